package headroom

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestUseBetweenCallsFollowsTheAlgorithm(t *testing.T) {
	start := time.Unix(1_200_000, 0) // on the boundary of a 4-minute window
	sliding := call.Limit{Algorithm: call.SlidingWindow, Window: 4 * time.Minute}
	fixed := call.Limit{Algorithm: call.FixedWindow, Window: 4 * time.Minute}
	fromFirst := fixed
	fromFirst.FromFirstCall = true
	// The limit is 80% full at minute 2, and next seen at minute end. want is its use in each minute between.
	for name, c := range map[string]struct {
		limit call.Limit
		end   int
		after float64
		want  string
	}{
		"a bucket drains":                 {call.Limit{Algorithm: call.LeakyBucket, Window: 2 * time.Minute}, 5, 90, "[80 30 0]"},
		"a fixed window resets":           {fixed, 5, 10, "[80 80 0]"},
		"a fixed window that did not":     {fixed, 5, 80, "[80 80 80]"},
		"a window from the first call":    {fromFirst, 5, 20, "[80 60 40]"},
		"a sliding window in a short gap": {sliding, 5, 50, "[80 70 60]"},
		"a sliding window in a long gap":  {sliding, 8, 90, "[80 60 40 20 0 0]"},
		"a quota with no known window":    {call.Limit{Algorithm: call.FixedWindow}, 4, 30, "[30 30]"},
		"calls in flight leave nothing":   {call.Limit{Algorithm: call.Concurrency}, 5, 10, "[]"},
	} {
		c.limit.Capacity = 100
		unknown := snapshot.Point{At: call.InstantOf(start), Seconds: 1, Peak: [3]int8{call.Unknown, call.Unknown, call.Unknown}}
		known := snapshot.Point{At: call.InstantOf(start.Add(time.Minute)), Seconds: 60, Peak: [3]int8{80, 80, 80}}
		g := snapshot.Gauge{Limit: c.limit, Used: c.after, Basis: snapshot.Reported}
		var got []float64
		for gap := range Gaps([]snapshot.Point{unknown, known}, g, start.Add(time.Duration(c.end)*time.Minute)) {
			for at := gap.From; at.Before(gap.To); at = at.Add(time.Minute) {
				got = append(got, gap.PercentAt(at))
			}
		}
		if fmt.Sprintf("%.0f", got) != c.want {
			t.Errorf("%s: got %.0f, want %s", name, got, c.want)
		}
	}
}
