package columns

import (
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
)

func keyColumn(title message.Template) Column[*snapshot.Key] {
	return Keys[slices.IndexFunc(Keys, func(c Column[*snapshot.Key]) bool { return c.Title == title })]
}

func TestTheScreenAbbreviatesWhatReportsSpellOut(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	k := &snapshot.Key{
		Stats:  snapshot.Stats{Calls: 123_456, Lost: call.Unknown, Status: []snapshot.StatusCount{{Count: 3, Status: 401, Class: call.Unauthorized}}},
		Jobs:   []snapshot.Row{{Name: "a"}, {Name: "b"}},
		Shared: true, ResumeAt: now.Add(1500 * time.Millisecond),
	}
	for _, want := range []struct {
		title          message.Template
		screen, report string
		filled         bool
	}{
		{"CALLS", "123k", "123456", true},
		{"401", "3", "3", true},
		{"403", "·", "0", false},
		{"REFUSED", "·", "0", true},
		{"LOST", "-", "-", false},
		{"BUCKET", "-", "-", false},
		{"JOBS", "2!", "2", true},
		{"RESUME", "2s", "2s", true},
	} {
		c, context := keyColumn(want.title), Context{Now: now}
		screen, report, filled := c.Cell(context, k).String(), c.Text(context, k), c.Filled == nil || c.Filled(k)
		if screen != want.screen || report != want.report || filled != want.filled {
			t.Errorf("got %q, %q and %v, want %+v", screen, report, filled, want)
		}
	}
}

func TestAColumnCanBelongToTheScreenOrToReportsAlone(t *testing.T) {
	for title, want := range map[message.Template][2]bool{"CALLS": {true, true}, "HOST": {true, false}, "REFUSED BY": {false, true}} {
		titled := func(c Column[*snapshot.Key]) bool { return c.Title == title }
		if got := [2]bool{slices.ContainsFunc(OnScreen(Keys), titled), slices.ContainsFunc(InReports(Keys), titled)}; got != want {
			t.Errorf("%s on the screen and in reports: %v, want %v", title, got, want)
		}
	}
}

func TestSortingIsStableAndPutsTheUnknownLast(t *testing.T) {
	var keys []*snapshot.Key
	for i, lost := range []int64{call.Unknown, 2, 0, 2, 7} {
		keys = append(keys, &snapshot.Key{KeyID: call.KeyID{Name: "abcde"[i : i+1]}, Stats: snapshot.Stats{Lost: lost}})
	}
	for _, c := range []struct {
		title message.Template
		want  string
	}{{"LOST", "ebdca"}, {"KEY", "abcde"}} {
		keyColumn(c.title).Sort(keys)
		got := ""
		for _, k := range keys {
			got += k.Name
		}
		if got != c.want {
			t.Errorf("by %s: %s, want %s", c.title, got, c.want)
		}
	}
}

func TestANearlyFullLimitChangesColour(t *testing.T) {
	for share, want := range map[float64]draw.Tone{0.79: draw.Good, 0.8: draw.Warn, 0.94: draw.Warn, 0.95: draw.Bad} {
		if got := FillTone(share); got != want {
			t.Errorf("%v has tone %v, want %v", share, got, want)
		}
	}
}
