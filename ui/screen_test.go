package ui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
)

// screens are the keys that lead to each page.
var screens = map[string]string{
	"keys": "", "endpoints": "2", "jobs": "3", "findings": "4", "calls": "5", "sources": "6",
	"incident": "!", "key": "! enter", "job-calls": "! enter j enter", "call": "! enter j enter enter",
	"evidence": "4 enter", "whatif": "! w", "whatif-edit": "! w e ctrl+u --pace space a=fast enter", "headroom": "7", "help": "?",
}

func TestGoldenScreens(t *testing.T) {
	for name, script := range screens {
		t.Run(name, func(t *testing.T) {
			var all strings.Builder
			for _, size := range []draw.Size{{Width: 80, Height: 24}, {Width: 160, Height: 45}, {Width: 32, Height: 8}} {
				d, _ := driveMorning(t, size.Width, size.Height)
				fmt.Fprintf(&all, "=== %dx%d\n%s\n", size.Width, size.Height, d.keys(script).View())
			}
			d := drive(t, new(fakeFeed), Options{Saver: new(markdownSaver)}, 80, 10)
			d.send(following("app.log"))
			fmt.Fprintf(&all, "=== empty\n%s\n", d.keys(script).View())
			golden(t, "screens/"+name+".txt", all.String())
		})
	}
}

func hostile(s string) string {
	return s + "\x1b[2J\x1b]0;owned\a\r\n\u009b31m\u202e\xff한글👩‍👩‍👧é<script>alert(1)</script>|`[x](http://evil.example)" + strings.Repeat("넓", len(s)%7*9)
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestAnySizeKeysAndNamesStayInsideTheScreen(t *testing.T) {
	t.Chdir(t.TempDir())
	presses := strings.Fields(`1 2 3 4 5 6 7 e tab enter enter enter enter esc up down jjj G g pgdown left right H L n p ! 0 + - space u
		o O f w y ? / /mall /status:4 한글`)
	feed := morning(hostile)
	present := feed.present()
	present.Notices, present.Simulated = []string{hostile("one"), hostile("two")}, true
	palettes := []draw.Palette{draw.Mono, draw.Neutral, draw.Dark, draw.Light}

	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		d := drive(t, feed, Options{ASCII: seed%3 == 0, Lang: []message.Lang{message.English, message.Korean}[seed/4%2]}, 80, 24)
		d.scene.theme.Palette = palettes[seed%4]
		d.send(present)
		for range 60 {
			most := []int{4, 30, 220}[rng.IntN(3)]
			size := tea.WindowSizeMsg{Width: 1 + rng.IntN(most), Height: 1 + rng.IntN(min(most, 60))}
			d.send(size)
			screen := colours.ReplaceAllString(d.keys(presses[rng.IntN(len(presses))]).View(), "")
			lines := strings.Split(screen, "\n")
			if len(lines) != size.Height {
				t.Fatalf("seed %d: %d lines at %v", seed, len(lines), size)
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > size.Width || !printable(line) {
					t.Fatalf("seed %d at %v: %q", seed, size, line)
				}
			}
		}
	}
}

func printable(line string) bool {
	return utf8.ValidString(line) && !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) })
}

func TestASCIIModeDrawsOnlyASCII(t *testing.T) {
	feed := morning(strings.NewReplacer("재고연동", "inventory").Replace)
	for name, script := range screens {
		d := drive(t, feed, Options{ASCII: true}, 140, 40)
		d.send(feed.present())
		if screen := d.keys(script).View(); strings.ContainsFunc(screen, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("%s is not ASCII:\n%s", name, screen)
		}
	}
}

func TestPaletteFollowsThemeAndEnvironment(t *testing.T) {
	for _, c := range []struct {
		theme, variable, value string
		want                   draw.Palette
	}{
		{"auto", "", "", draw.Neutral},
		{"", "COLORFGBG", "15;0", draw.Dark},
		{"auto", "COLORFGBG", "0;default;15", draw.Light},
		{"auto", "COLORFGBG", "default;default", draw.Neutral},
		{"dark", "COLORFGBG", "0;15", draw.Dark},
		{"light", "NO_COLOR", "1", draw.Mono},
	} {
		env := map[string]string{c.variable: c.value}
		if got, err := choosePalette(c.theme, func(name string) string { return env[name] }); got != c.want || err != nil {
			t.Errorf("theme %q with %v: got %v, %v", c.theme, env, got, err)
		}
	}
	if _, err := choosePalette("pink", func(string) string { return "" }); err == nil {
		t.Error("an unknown theme was accepted")
	}
}

func TestEmptyScreensSayWhatTheyWaitFor(t *testing.T) {
	for want, change := range map[string]func(*snapshot.Snapshot){
		"Waiting for the first call from app.log": func(*snapshot.Snapshot) {},
		"loading ████░░░░░░ 40%":                  func(s *snapshot.Snapshot) { s.Loading, s.Progress = true, 0.4 },
		"No API call in the 9 lines":              func(s *snapshot.Snapshot) { s.Sources[0].Lines = 9 },
		"The input ended with nothing in it":      func(s *snapshot.Snapshot) { s.Sources[0].State = snapshot.SourceEnded },
		"failing: no such host": func(s *snapshot.Snapshot) {
			s.Sources[0].State, s.Sources[0].Error = snapshot.SourceFailing, "no such host"
		},
	} {
		d, s := drive(t, new(fakeFeed), Options{}, 80, 24), following("app.log")
		change(s)
		d.send(s)
		d.shows(want)
	}
}

func TestWarningsShowOnEveryPage(t *testing.T) {
	feed := morning(same)
	s := feed.snapshot(model.Options{}, snapshot.LiveMode, feed.end.Add(7*time.Minute))
	s.Simulated, s.Notices = true, []string{"Lines arrive 9 hours off the clock."}
	for _, script := range screens {
		d := drive(t, feed, Options{}, 80, 24)
		d.send(s)
		d.keys(script).shows("SIMULATED", "last call 7m ago", "9 hours off")
	}
}

// crowd has many keys, each with many endpoints.
func crowd(keys, endpoints int) *fakeFeed {
	l := log{rename: same}
	for i := range keys * endpoints {
		r := request{fmt.Sprint("mall-", i%keys), "sync", fmt.Sprint("/api/v2/admin/resource", i/keys), i, 90 * time.Millisecond}
		at := dawn.Add(time.Duration(i) * time.Millisecond)
		l.add(r, at, 200, call.Unknown)
		if i%10 == 0 {
			l.add(r, at, 429, time.Minute)
		}
	}
	return &fakeFeed{log: l, end: l.calls[len(l.calls)-1].Time.Time()}
}

// BenchmarkFrame takes a new snapshot of 10,000 keys and draws it at 140x40.
func BenchmarkFrame(b *testing.B) {
	feed := crowd(10_000, 2)
	s := feed.present()
	for _, c := range []struct{ name, keys string }{
		{"keys", ""}, {"last", "G"}, {"filtered", "/mall-1 enter"}, {"sorted", "o o o"}, {"jobs", "3"}, {"findings", "4"}, {"calls", "5"},
		{"headroom", "7"},
	} {
		b.Run(c.name, func(b *testing.B) {
			d := drive(b, feed, Options{}, 140, 40)
			d.send(s)
			d.keys(c.keys)
			d.scene.theme.Palette = draw.Dark
			for b.Loop() {
				fresh := *s
				d.Update(&fresh)
				d.View()
			}
		})
	}
}
