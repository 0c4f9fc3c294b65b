package history

import (
	"testing"
	"time"

	"ratetop/model"
)

func TestSampleKeepsPeaksAndLeavesGapsUnknown(t *testing.T) {
	start := time.Unix(1_000_000, 0)
	point := func(second int, seconds, refused uint32, peak int8) model.Point {
		at := model.InstantOf(start.Add(time.Duration(second) * time.Second))
		return model.Point{At: at, Seconds: seconds, Refused: refused, Peak: [3]int8{peak, model.Unknown, model.Unknown}}
	}
	cells := Window{From: start, To: start.Add(4 * time.Minute), Cells: 4}.Sample([]model.Point{
		point(-5, 1, 9, 127), point(1, 1, 2, 100), point(2, 1, 1, 10), point(120, 120, 8, 50),
	})
	for i, want := range []struct {
		refused float64
		peak    int8
	}{{3, 100}, {0, model.Unknown}, {4, 50}, {4, 50}} {
		if c := cells[i]; c.Refused != want.refused || c.Peak[model.BucketTrack] != want.peak {
			t.Errorf("cell %d is %+v, want %+v", i, c, want)
		}
	}
	if Known(cells, model.QuotaTrack) {
		t.Error("a quota was made up")
	}
}
