package ui

import (
	"context"
	"encoding/base64"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/whatif"
)

func (d *driver) types(text string) *driver {
	d.keys("e ctrl+u")
	d.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)})
	return d.keys("enter")
}

func TestWorkbenchMovesThePickedValue(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("! w").types("--shift order-sync=1m --pace stock-push=2s").selects("--pace stock-push=2s")
	d.keys("right").selects("--pace stock-push=2.2s")
	d.keys("down left").selects("--shift order-sync=50s").shows("start order-sync 50 s later")
	d.types("--obey stock-push").keys("right").shows("no further value").hides("order-sync=50s")
	d.types("").hides("--obey stock-push ").selects("→ 0")
}

func TestWorkbenchTakesEveryFlag(t *testing.T) {
	d, _ := driveMorning(t, 160, 45)
	d.keys("! w").types(`--try-limit 'bucket=400/20s'`).selects("→ 0")
	d.types(`--scale="재고연동"=3`).shows("3 times the requests", "It would refuse")
	d.types("--key mall-b --concurrency catalog-crawl=1").shows("spared mall-b", "limit catalog-crawl to 1 request")
}

func TestWorkbenchListsEachKeyUnderATriedLimit(t *testing.T) {
	d, _ := driveMorning(t, 160, 45)
	d.keys("! w").types("--key mall-b --try-limit window=5/1m").shows("Refusals by key", "mall-c", "mall-d cannot be replayed")
}

func TestWorkbenchShowsErrorsInPlace(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("! w")
	for text, want := range map[string]string{
		"--pace a=fast": "want JOB=DURATION", "--speed 2": "unknown flag: --speed", "--obey 'a": "quote is not closed",
		"--key nobody": `no key "nobody"`, "quit": `"quit" is no flag`,
	} {
		d.types(text).shows("› "+text, want).keys("esc").hides(want).shows("SIMULATED")
	}
	d.types("--obey nobody").shows(`no job "nobody"`)
}

func TestWorkbenchCopiesTheCommand(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.opts.ReadFlags = "--profile=cafe24"
	d.keys("! w").types("--pace stock-push=2s").keys("y")
	text, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(strings.TrimPrefix(d.emitted.String(), "\x1b]52;c;"), "\a"))
	contains(t, string(text), "ratetop whatif --pace stock-push=2s --key mall-a --since 2026-04-03T08:55", "--until 2026-04-03T09:05", "--profile=cafe24 app.log")
}

// watchedFeed notes how each replay ended.
type watchedFeed struct {
	Feed
	ended []error
}

func (f *watchedFeed) WhatIf(ctx context.Context, key call.KeyID, from, to time.Time, changes []whatif.Change) (whatif.WhatIf, error) {
	w, err := f.Feed.WhatIf(ctx, key, from, to, changes)
	f.ended = append(f.ended, err)
	return w, err
}

func TestANewerValueCancelsTheOlderReplay(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("! w").types("--pace stock-push=2s")
	feed := &watchedFeed{Feed: d.feed}
	d.feed = feed
	_, older := d.Update(keyMsg("right"))
	_, newer := d.Update(keyMsg("right"))
	d.selects("=2.5s").shows("Replaying")
	d.run(newer)
	d.run(older)
	d.shows("one call per 2.5 s")
	if len(feed.ended) != 2 || feed.ended[0] != nil || feed.ended[1] == nil {
		t.Errorf("the replays ended with %v", feed.ended)
	}
}
