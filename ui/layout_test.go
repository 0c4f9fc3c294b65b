package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
)

// corners lists where the frames of a screen start and end.
func corners(screen string) (places []string) {
	for y, line := range strings.Split(screen, "\n") {
		for i, r := range line {
			if strings.ContainsRune("╭╮╰╯├", r) {
				places = append(places, fmt.Sprintf("%c%d,%d", r, ansi.StringWidth(line[:i]), y))
			}
		}
	}
	return places
}

func TestNoFrameMovesWithTheSelection(t *testing.T) {
	for _, size := range []draw.Size{framedFrom, {Width: 160, Height: 45}} {
		for _, page := range []string{"1", "2", "3", "4", "5", "6", "j j enter"} {
			d, _ := driveMorning(t, size.Width, size.Height)
			want := corners(d.keys(page).View())
			for range 6 {
				if got := corners(d.keys("j").View()); len(got) == 0 || !slices.Equal(got, want) {
					t.Fatalf("%q at %v: frames at %v, and before at %v", page, size, got, want)
				}
			}
		}
	}
}

func TestTheFirstScreenHasFewEmptyRows(t *testing.T) {
	for _, script := range []string{"", "j", "jj", "jjj", "/mall-a enter"} {
		d, _ := driveMorning(t, 160, 45)
		empty := 0
		for line := range strings.SplitSeq(d.keys(script).View(), "\n") {
			if strings.Trim(line, " │") == "" {
				empty++
			}
		}
		if empty > 9 {
			t.Errorf("%d empty rows:\n%s", empty, d.View())
		}
	}
}

func TestBucketQuotaAndWaitsShowAtEverySize(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("jj")
	for _, width := range []int{80, 99, 100, 160, 250} {
		for height := 24; height <= 50; height++ {
			d.size = draw.Size{Width: width, Height: height}
			d.shows("39/40", "10m calls", "/3000", "Retry-After", "≤5s", "≤30s", "who spends bucket", "stock-push", "×", "┄", "→")
		}
	}
}

func TestGoldenScreensInASCIIAndWithoutColour(t *testing.T) {
	var all strings.Builder
	for _, size := range []draw.Size{{Width: 80, Height: 24}, {Width: 160, Height: 45}} {
		d, _ := driveMorning(t, size.Width, size.Height)
		d.keys("!").scene.theme = draw.Theme{ASCII: true}
		fmt.Fprintf(&all, "=== %dx%d --ascii\n%s\n", size.Width, size.Height, d.View())
		d.scene.theme = draw.Theme{Palette: draw.Mono}
		fmt.Fprintf(&all, "=== %dx%d NO_COLOR\n%s\n", size.Width, size.Height, strings.ReplaceAll(d.View(), "\x1b", "␛"))
	}
	golden(t, "screens/plain.txt", all.String())
}

func TestNoColourRunsPastItsLine(t *testing.T) {
	for name, script := range screens {
		d, _ := driveMorning(t, 120, 32)
		d.scene.theme.Palette = draw.Dark
		for line := range strings.SplitSeq(d.keys(script).View(), "\n") {
			if codes := colours.FindAllString(line, -1); len(codes) > 0 && codes[len(codes)-1] != ansi.ResetStyle {
				t.Errorf("%s: %q", name, line)
			}
		}
	}
}

func TestColumnsFollowTheData(t *testing.T) {
	d, feed := driveMorning(t, 160, 45)
	d.shows("QUOTA", " 401 ").hides(" 403 ", " 503 ", "TOKENS", "LOST")
	s := feed.present()
	key := snapshot.Key{KeyID: call.KeyID{Name: "llm"}, Stats: snapshot.Stats{Calls: 9, Throttled: 3, Lost: 2, Tokens: 4321}}
	s.Keys, s.Findings = []*snapshot.Key{&key}, nil
	d.send(s)
	d.shows("TOKENS", "LOST").selects("4321").hides("BUCKET", "QUOTA", "TIME", " 401 ", "JOBS", "HOST")
	d.keys("o o").shows("Sorted by calls")
}

func TestANameFiltersAlikeWithOrWithoutItsField(t *testing.T) {
	for _, word := range []string{"key:mall-b", "job:catalog-crawl", "endpoint:customers"} {
		_, free, _ := strings.Cut(word, ":")
		for _, view := range []string{"1", "2", "3", "4", "5", "6"} {
			var rows [2]string
			for i, filter := range []string{word, free} {
				d, _ := driveMorning(t, 160, 45)
				_, rows[i], _ = strings.Cut(d.keys(view+" /"+filter+" enter").hides("Nothing here matches").View(), "╭")
			}
			if rows[0] != rows[1] {
				t.Errorf("view %s under %s:\n%s\nand under %s:\n%s", view, word, rows[0], free, rows[1])
			}
		}
	}
}

func TestKeysTypedTogetherDoWhatTheyDoApart(t *testing.T) {
	for _, typed := range []string{"jj", "2jjk", "?jjj", "4Gk", "joO"} {
		together, _ := driveMorning(t, 80, 12)
		apart, _ := driveMorning(t, 80, 12)
		if got, want := together.keys(typed).View(), apart.keys(strings.Join(strings.Split(typed, ""), " ")).View(); got != want {
			t.Errorf("%q gives\n%s\nnot\n%s", typed, got, want)
		}
	}
}
