package headroom_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"ratetop/model"
	"ratetop/model/headroom"
	. "ratetop/sources/simtest"
)

// percents writes each key's peaks, as in "k 50 ? 20", where a question mark is unknown.
func percents(table headroom.Table) string {
	var rows []string
	for _, k := range table.Keys {
		row := k.Name
		for _, peak := range k.Peaks {
			if peak < 0 {
				row += " ?"
			} else {
				row += fmt.Sprintf(" %.0f", 100*peak)
			}
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "; ")
}

func tableOf(t *testing.T, script string, opts model.Options) headroom.Table {
	t.Helper()
	opts.NoLearn = true
	table, err := Run(t, script, opts).Headroom()
	if err != nil {
		t.Fatal(err)
	}
	return table
}

var byMinute = model.Options{Step: time.Minute, Zone: time.UTC}

func TestPeaksFromCallsAndFromTimelinesAgree(t *testing.T) {
	for _, c := range []struct {
		name, script, want string
		noLimit            int
	}{
		{"the highest of a step", "0s 200 bucket=4/40; 1s 200 bucket=20/40; 59999ms 200 bucket=8/40; 60s 200 bucket=12/40", "k 50 30", 0},
		{"a step with no call at all", "0s 200 bucket=20/40; 2m 200 bucket=4/40", "k 50 ? 10", 0},
		{"steps with only another key's calls", "0s 200 x3/1m key=l; 1m 200 bucket=20/40", "k 0 50 0", 1},
		{"use that lasts into later steps", "0s 200 time=240/600; 1m 200 x2/1m key=l", "k 40 36 32", 1},
		{"the fullest of two limits", "0s 200 bucket=20/40 minute=10/100; 1m 200 bucket=4/40 minute=70/100", "k 50 70", 0},
		{"a refusal shows a full limit", "0s 429 bucket=39/40 cause=bucket", "k 100", 0},
		{"unless the call was too large", "0s 429 tokens=300/600 cost=400 cause=tokens", "k 50", 0},
		{"the tightest key first", "0s 200 x2/1m bucket=20/40; 0s 200 bucket=24/40 key=l", "l 60 0; k 50 50", 0},
		{"of full keys the busiest first", "0s 200 minute=120/100; 0s 200 x2/1m bucket=40/40 key=l; 1m 200 minute=0/100", "l 100 100; k 120 0", 0},
	} {
		table := tableOf(t, c.script, byMinute)
		if got := percents(table); got != c.want || table.NoLimit != c.noLimit {
			t.Errorf("%s: got %q and %d with no limit, want %q", c.name, got, table.NoLimit, c.want)
		}
		s := Run(t, c.script, model.Options{NoLearn: true, History: true}).Snapshot(time.Time{})
		table = headroom.FromTimelines(s.Keys, s.From, s.To, time.Minute, time.UTC)
		if got := percents(table); got != c.want || table.NoLimit != c.noLimit {
			t.Errorf("%s, from timelines: got %q and %d with no limit, want %q", c.name, got, table.NoLimit, c.want)
		}
	}
}

func TestTimeoutsAndCallsBeforeSinceMakeNoStep(t *testing.T) {
	opts := byMinute
	opts.Since = Epoch.Add(time.Minute)
	table := tableOf(t, "0s 200 bucket=40/40; 0s 200 key=l; 1m 200 bucket=4/40; 2m 0", opts)
	if got := percents(table); got != "k 10" || table.NoLimit != 0 {
		t.Errorf("got %q and %d with no limit", got, table.NoLimit)
	}
}

func TestALateCallCountsInItsOwnStep(t *testing.T) {
	e := Run(t, "0s 200 bucket=4/40; 2m 200 bucket=8/40", byMinute)
	e.Add(Script("1s 200 bucket=12/40; 1m 200 bucket=20/40"))
	e.Finish()
	if table, err := e.Headroom(); err != nil || percents(table) != "k 30 50 20" {
		t.Errorf("got %q, %v", percents(table), err)
	}
}

func TestTheQuietestStepsAreTheBestThirdUpToThree(t *testing.T) {
	for script, want := range map[string][]int{
		"0s 200 bucket=1/40":                                               {},
		"0s 200 bucket=9/40; 9m 200 bucket=1/40":                           {9}, // a step with no call is unknown, not quiet
		"0s 200 x4/1m bucket=1+1/40":                                       {0},
		"0s 200 x5/1m bucket=1+1/40":                                       {0, 1},
		"0s 200 x20/1m bucket=1+1/40":                                      {0, 1, 2},
		"0s 200 x2/1m bucket=9/40; 0s 200 bucket=1/40 key=l":               {1},
		"0s 200 bucket=9/40; 1m 200 bucket=8/40; 1m 200 bucket=8/40 key=l": {1},
	} {
		if got := tableOf(t, script, byMinute).Quietest; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}

func TestStepsFollowTheZonesClock(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		zone, script string
		step         time.Duration
		want         string
	}{
		{"Asia/Kolkata", "0s 200 x2/1h", time.Hour, "03-01 14:00, 03-01 15:00"},
		{"Asia/Seoul", "0s 200 x2/6h", day, "03-01 00:00, 03-02 00:00"},
		{"America/New_York", "144h 200 x3/24h", day, "03-07 00:00, 03-08 00:00, 03-09 00:00"},  // a day of 23 hours
		{"America/New_York", "5856h 200 x3/24h", day, "10-31 00:00, 11-01 00:00, 11-02 00:00"}, // a day of 25 hours
		{"America/New_York", "165h 200 x2/1h", time.Hour, "03-08 01:00, 03-08 03:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		table := tableOf(t, "all bucket=4/40; "+c.script, model.Options{Step: c.step, Zone: zone})
		var steps []string
		for _, step := range table.Steps {
			steps = append(steps, step.In(zone).Format("01-02 15:04"))
		}
		if got := strings.Join(steps, ", "); got != c.want || percents(table) != "k"+strings.Repeat(" 10", len(steps)) {
			t.Errorf("%s: got %s with %s, want %s", c.zone, got, percents(table), c.want)
		}
	}
}

func TestATableHasAtMost10000StepsAnd5MillionCells(t *testing.T) {
	for script, want := range map[string]error{
		"0s 200 x2/9999m":                          nil,
		"0s 200 x2/10000m":                         headroom.ErrTooManyCells,
		"0s 200 x2/9999m; 1s 200 x500/0s key=k1+1": headroom.ErrTooManyCells,
	} {
		if _, err := Run(t, "all bucket=1/40; "+script, byMinute).Headroom(); !errors.Is(err, want) {
			t.Errorf("%s: got %v", script, err)
		}
	}
}

func TestNoCallsMakeNoSteps(t *testing.T) {
	fromTimelines := headroom.FromTimelines(nil, time.Time{}, time.Time{}, time.Minute, time.UTC)
	if fromCalls := tableOf(t, "", byMinute); len(fromCalls.Steps)+len(fromTimelines.Steps) > 0 {
		t.Errorf("got %v and %v", fromCalls.Steps, fromTimelines.Steps)
	}
}
