package history

import (
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestCellsBetweenCallsGetAnEstimate(t *testing.T) {
	start := time.Unix(1_200_000, 0) // on the boundary of a 4-minute window
	w := Window{From: start, To: start.Add(8 * time.Minute), Cells: 8}
	const none = call.Unknown
	for name, c := range map[string]struct {
		limit call.Limit
		want  []int8
	}{
		"a fixed window holds until it resets": {call.Limit{Algorithm: call.FixedWindow, Window: 4 * time.Minute}, []int8{none, 40, 80, 80, 0, 0, 0, 0}},
		"a sliding window empties":             {call.Limit{Algorithm: call.SlidingWindow, Window: 4 * time.Minute}, []int8{none, 40, 80, 60, 40, 20, 0, 0}},
		"a bucket drains":                      {call.Limit{Algorithm: call.LeakyBucket, Window: 2 * time.Minute}, []int8{none, 40, 80, 30, 0, 0, 0, 0}},
		"calls in flight leave nothing":        {call.Limit{Algorithm: call.Concurrency}, []int8{none, 40, 80, none, none, none, none, none}},
	} {
		track := c.limit.Track()
		var points []snapshot.Point
		for i, peak := range []int8{40, 80} {
			p := snapshot.Point{At: call.InstantOf(start.Add(time.Duration(i+1) * time.Minute)), Seconds: 1, Peak: [3]int8{none, none, none}}
			p.Peak[track] = peak
			points = append(points, p)
		}
		cells := w.Sample(points)
		w.FillGaps(cells, points, snapshot.Gauge{Limit: c.limit}, w.To)
		var got []int8
		for _, cell := range cells {
			got = append(got, cell.Peak[track])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
