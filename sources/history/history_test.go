package history

import (
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func second(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

// recorded returns a history that was shown one call a second from a source.
func recorded(calls int, kind snapshot.SourceKind) *History {
	h := &History{Keep: true}
	c := call.NewCall(start, call.Caller{Key: "k"}, "GET /x", 200)
	for n := range calls {
		c.Time, c.Source = call.InstantOf(second(n)), "a.log"
		h.KeepCalls([]call.Call{c})
	}
	h.KeepSnapshot(&snapshot.Snapshot{Sources: []snapshot.Source{{Name: "a.log", Kind: kind, Calls: int64(calls)}}})
	return h
}

func TestAPipesCallsAreWholeOnlyWhileTheRingHasThem(t *testing.T) {
	h := recorded(maxKeptCalls+10, snapshot.PipeSource)
	for _, c := range []struct {
		from, want int
		whole      bool
	}{{9, 11, false}, {10, 11, true}, {15, 6, true}} {
		calls, whole, err := h.Calls(t.Context(), call.Query{From: second(c.from), To: second(20)})
		if err != nil || len(calls) != c.want || whole != c.whole || !slices.IsSortedFunc(calls, byTime) {
			t.Errorf("%+v: %d calls, whole %v, %v", c, len(calls), whole, err)
		}
	}
}

func TestAFileThatIsGoneOrTruncatedLeavesThePastIncomplete(t *testing.T) {
	for _, truncated := range []bool{false, true} {
		h, reopened := recorded(maxKeptCalls+10, snapshot.FileSource), false
		x := h.NewIndex("a.log", func(_, _ int64) (*pipeline.Log, func()) {
			reopened = true
			return nil, nil
		})
		x.marks, x.latest = []mark{{}}, call.InstantOf(second(maxKeptCalls))
		h.indexes = []*Index{x}
		if truncated {
			x.Lose()
		}
		if _, whole, err := h.Calls(t.Context(), call.Query{From: start, To: second(20)}); whole || err != nil || reopened == truncated {
			t.Errorf("truncated %v: whole %v, reopened %v, %v", truncated, whole, reopened, err)
		}
	}
}

func TestAFileIsReadAgainFromAMinuteBeforeTheTime(t *testing.T) {
	x := &Index{marks: []mark{{0, 1, 0}, {100, 11, call.InstantOf(second(600))}, {200, 21, call.InstantOf(second(1200))}}}
	for at, want := range map[int]int64{0: 0, 660: 0, 661: 100, 1260: 100, 1261: 200} {
		if got := x.partFrom(call.InstantOf(second(at))).from.offset; got != want {
			t.Errorf("second %d: from byte %d, want %d", at, got, want)
		}
	}
}

func TestStartingOverKeepsNoCall(t *testing.T) {
	h := recorded(maxKeptCalls+10, snapshot.PipeSource)
	h.Forget()
	if calls, whole, err := h.Calls(t.Context(), call.Query{}); len(calls) > 0 || !whole || err != nil {
		t.Errorf("%d calls, whole %v, %v", len(calls), whole, err)
	}
}

func TestTheOldestScrapesAreEvicted(t *testing.T) {
	h := &History{Keep: true}
	for n := range maxKeptRises + 5 {
		h.KeepMetrics(&call.Metrics{Time: call.InstantOf(second(n))})
	}
	if len(h.metrics) != maxKeptRises || h.metrics[0].Time != call.InstantOf(second(5)) {
		t.Errorf("%d scrapes, from %v", len(h.metrics), h.metrics[0].Time.Time())
	}
}
