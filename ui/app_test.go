package ui

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestHelpBarLeadsFromThePageToAPostmortem(t *testing.T) {
	t.Chdir(t.TempDir())
	d, _ := driveMorning(t, 80, 24)
	d.keys("down down").selects("mall-a").shows("n/p incident")
	d.keys("n n").shows("PAST", "09:00:", "incident 2 of 3", "enter open")
	d.keys("enter").shows("stock-push", "order-sync", "재고연동")
	d.keys("down enter").selects("429", "stock-push", "09:00:")
	d.keys("enter").shows("app.log:", "req-", "retry-after", "WAIT ASKED", "too early", `"status":429`, "s postmortem")
	d.keys("s").shows("Saved ratetop-postmortem-20260403-120019.html")
	contains(t, readFile(t, "ratetop-postmortem-20260403-120019.html"), "<svg", "cron-pileup", "06:00:", "pace all jobs together")
	contains(t, readFile(t, "ratetop-postmortem-20260403-120019.md"), "## Findings", "The replay covers mall-a")
	d.keys("esc esc esc").selects("mall-a").shows("PAST")
	d.keys("esc").shows("LIVE")
}

func TestSaveNeverOverwrites(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "ratetop-postmortem-20260403-120019"
	if err := os.WriteFile(name+".md", []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	d, _ := driveMorning(t, 80, 24)
	d.keys("s").shows(name + "-2.html").keys("s").shows(name + "-3.html")
	if files, _ := os.ReadDir("."); len(files) != 5 || readFile(t, name+".md") != "mine" {
		t.Errorf("got %v", files)
	}
}

func TestQuitWaitsForASave(t *testing.T) {
	t.Chdir(t.TempDir())
	d, _ := driveMorning(t, 80, 24)
	_, save := d.Update(keyMsg("s"))
	if _, cmd := d.Update(keyMsg("q")); cmd != nil {
		t.Fatal("it quit with the postmortem unwritten")
	}
	if _, cmd := d.Update(save()); cmd == nil || cmd() != (tea.QuitMsg{}) {
		t.Error("it did not quit afterwards")
	}
}

func TestSeek(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	d.keys("left").shows("PAST  12:00:09 KST").keys("H").shows("11:58:29").keys("u").shows("02:58:29 UTC").keys("u")
	d.send(feed.snapshot(model.Options{}, snapshot.LiveMode, feed.end.Add(time.Second)))
	d.shows("PAST  11:58:29").keys("L L").shows("LIVE  12:00:20")
	d.keys("!").selects("mall-a", "BUCKET").shows("Incident 2 of 3", "timeline 2m")
	d.keys("p").shows("Incident 1 of 3").keys("p").shows("Incident 3 of 3").keys("0 p").shows("Incident 3 of 3")
	d.keys("+++++++++").shows("timeline 1m").keys("---------").shows("timeline 24h")
}

func TestSeekingThroughAGapKeepsTheKey(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("! ----- left").selects("mall-a", "stale").shows("no call in the last 10 minutes", "3 incidents")
}

func TestLatestSeekWins(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	_, first := d.Update(keyMsg("left"))
	_, second := d.Update(keyMsg("left"))
	d.run(second)
	d.run(first)
	if want := feed.end.Add(-20 * time.Second); !d.scene.Now.Equal(want) {
		t.Errorf("showing %v, want %v", d.scene.Now, want)
	}
	_, late := d.Update(keyMsg("left"))
	d.keys("0").run(late)
	d.shows("LIVE").hides("counts cover")
}

func TestFeedErrorsAreShown(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	feed.err = errors.New("app.log is gone")
	d.keys("left").shows("LIVE", "Cannot go back: app.log is gone")
	d.keys("w").shows("app.log is gone").keys("esc enter enter").shows("app.log is gone")
}

func TestPauseHoldsTheScreenButNotTheFeed(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	d.keys("space").send(feed.snapshot(model.Options{}, snapshot.LiveMode, feed.end.Add(30*time.Second)))
	d.shows("PAUSED  12:00:19", "1m46s").keys("space").shows("LIVE  12:00:49", "76s")
}

func TestSelectionSticksToItsRow(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	later := feed.snapshot(model.Options{}, snapshot.LiveMode, feed.end.Add(3*time.Minute))
	d.selects("mall-b").send(later)
	d.selects(later.Keys[0].Name).send(feed.present())
	d.keys("jj").selects("mall-a").send(later)
	d.selects("mall-a").keys("o o O").selects("mall-a")
}

func TestKeysThatArriveTogether(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("jjj").selects("mall-c").keys("enter")
	d.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("k"), Alt: true})
	d.selects("mall-a").keys("/mall-d enter").hides("mall-a")
	d.keys("esc / end enter").shows("/end")
}

func TestFilter(t *testing.T) {
	for _, c := range []struct{ keys, shown, hidden string }{
		{"/MALL-C", "mall-c", "mall-a"},
		{"/job:재고", "mall-a", "mall-b"},
		{"/status:401", "mall-d", "mall-a"},
		{"/status:4xx space endpoint:orders", "mall-a", "mall-b"},
		{"f", "mall-d", "mall-c"},
		{"/nothing", "Nothing here matches /nothing", "mall-a"},
		{"/nothing esc", "mall-a", "/nothing"},
		{"2 /key:mall-b", "admin/products", "admin/orders"},
		{"3 /job:sync", "order-sync", "stock-push"},
		{"4 /early", "early-retry", "auth-failure"},
		{"4 /status:401", "auth-failure", "early-retry"},
		{"5 /status:429 space key:mall-b", "catalog-crawl", " 200 "},
		{"/job:stock enter 3", "stock-push", "order-sync"},
		{"4 /early enter enter", "evidence", "Nothing here"},
	} {
		t.Run(c.keys, func(t *testing.T) {
			d, _ := driveMorning(t, 80, 24)
			d.keys(c.keys).shows(c.shown).hides(c.hidden)
		})
	}
}

func TestSort(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("o").shows("KEY↓").selects("mall-a").keys("O").shows("KEY↑").selects("mall-d")
	d.keys("o o").shows("Sorted by quota").selects("mall-b")
}

func TestOpenCallsFollowTheLog(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	d.keys("G enter enter").shows("of 60")
	feed.add(request{"mall-c", "storefront", "/cart", 0, time.Millisecond}, feed.end.Add(time.Second), 503, call.Unknown)
	d.send(feed.present())
	d.selects("503", "/cart").shows("of 61")
}

func TestWhatIfReplaysTheIncidentAtTheCursor(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	d.keys("! w").shows("SIMULATED", "refused in the log", "replayed with no change", "→ 0", "before", "after")
	second := dawn.Add(3 * time.Hour)
	if r := feed.replayed[0]; r.key.Name != "mall-a" || !r.from.Before(second) || !r.to.After(second.Add(time.Minute)) || r.to.Sub(r.from) > time.Hour {
		t.Errorf("replayed %v", r)
	}
}

func TestCopy(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	encoded, ok := strings.CutPrefix(d.keys("y").emitted.String(), "\x1b]52;c;")
	text, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "\a"))
	if !ok || err != nil {
		t.Fatalf("emitted %q", d.emitted.String())
	}
	contains(t, string(text), "12:00:19 KST", "mall-b is blocked by call time until 12:02:05 (1m46s). Stop catalog-crawl", "raise limit=")
}

func TestBellRingsOnceForNews(t *testing.T) {
	for opts, want := range map[Options]string{{}: "", {Bell: true}: "\a"} {
		feed := morning(same)
		d := drive(t, feed, opts, 80, 24)
		d.send(feed.snapshot(model.Options{Until: dawn.Add(time.Minute)}, snapshot.LiveMode, time.Time{}))
		d.send(feed.present())
		d.send(feed.present())
		if got := d.emitted.String(); got != want {
			t.Errorf("with %+v it emitted %q", opts, got)
		}
	}
}

func TestMouse(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.send(tea.MouseMsg{Button: tea.MouseButtonLeft, Y: 5})
	d.selects("mall-a").send(tea.MouseMsg{Button: tea.MouseButtonWheelDown})
	d.selects("mall-c")
}

type silentFeed struct{ Feed }

func (silentFeed) Snapshots() <-chan *snapshot.Snapshot { return nil }

func TestEndsWithTheFeedOrTheContext(t *testing.T) {
	d := drive(t, new(fakeFeed), Options{}, 80, 24)
	if d.nextSnapshot() != (tea.QuitMsg{}) {
		t.Error("it outlived the feed")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	d.ctx, d.feed = ctx, (silentFeed{})
	if d.nextSnapshot() != (tea.QuitMsg{}) {
		t.Error("it outlived the context")
	}
}

func TestSpinnerStopsWhenIdle(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	if _, cmd := d.Update(d.spinner.Tick()); cmd != nil {
		t.Error("an idle dashboard asked for another tick")
	}
}
