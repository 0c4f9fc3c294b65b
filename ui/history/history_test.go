package history

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestSampleKeepsPeaksAndLeavesGapsUnknown(t *testing.T) {
	start := time.Unix(1_000_000, 0)
	point := func(second int, seconds, refused uint32, peak int8) snapshot.Point {
		at := call.InstantOf(start.Add(time.Duration(second) * time.Second))
		return snapshot.Point{At: at, Seconds: seconds, Refused: refused, Peak: [3]int8{peak, call.Unknown, call.Unknown}}
	}
	cells := Window{From: start, To: start.Add(4 * time.Minute), Cells: 4}.Sample([]snapshot.Point{
		point(-5, 1, 9, 127), point(1, 1, 2, 100), point(2, 1, 1, 10), point(120, 120, 8, 50),
	})
	for i, want := range []struct {
		refused float64
		peak    int8
	}{{3, 100}, {0, call.Unknown}, {4, 50}, {4, 50}} {
		if c := cells[i]; c.Refused != want.refused || c.Peak[call.BucketTrack] != want.peak {
			t.Errorf("cell %d is %+v, want %+v", i, c, want)
		}
	}
	if Known(cells, call.QuotaTrack) {
		t.Error("a quota was made up")
	}
}
