package snapshot

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestAKeysGaugeIsTheFullestThatIsKnown(t *testing.T) {
	gauge := func(name string, used float64, basis Basis) Gauge {
		return Gauge{Limit: call.Limit{Name: name, Capacity: 10}, Used: used, Basis: basis}
	}
	unknown, low, high := gauge("unknown", 9, NoBasis), gauge("low", 1, Estimated), gauge("high", 5, Reported)
	for _, c := range []struct {
		limits []Gauge
		want   string
	}{
		{[]Gauge{unknown}, "unknown"}, {[]Gauge{unknown, low}, "low"}, {[]Gauge{low, unknown}, "low"},
		{[]Gauge{low, high}, "high"}, {[]Gauge{high, low}, "high"}, {[]Gauge{high, gauge("equal", 5, Reported)}, "high"},
	} {
		k := Key{Limits: c.limits}
		if got, ok := k.Gauge(call.QuotaTrack); !ok || got.Name != c.want {
			t.Errorf("got %q, want %q", got.Name, c.want)
		}
		if got, ok := k.Gauge(call.BucketTrack); ok {
			t.Errorf("%q is no bucket", got.Name)
		}
	}
}

func busyKey(limits ...Gauge) *Key {
	return &Key{
		Stats: Stats{Calls: 10, Throttled: 2, Busy: 10 * time.Second}, Limits: limits,
		Jobs: []Row{{Name: "a", Stats: Stats{Calls: 4, Throttled: 2, Busy: 9 * time.Second}}},
	}
}

func TestAShareIsInTheLimitsUnit(t *testing.T) {
	for name, c := range map[string]struct {
		gauge *Gauge
		want  float64
	}{
		"no limit":                 {nil, 0.4},
		"a window counts refusals": {&Gauge{}, 0.4},
		"a bucket does not":        {&Gauge{Limit: call.Limit{Algorithm: call.LeakyBucket}}, 0.25},
		"call time":                {&Gauge{Limit: call.Limit{Unit: call.InSeconds}}, 0.9},
		"a percentage":             {&Gauge{Limit: call.Limit{Unit: call.InPercent}}, call.Unknown},
		"tokens":                   {&Gauge{Spent: &Spent{ByJob: map[string]float64{"a": 0.125}, Total: 1}}, 0.125},
		"nothing spent":            {&Gauge{Spent: new(Spent)}, call.Unknown},
	} {
		k := busyKey()
		if got := k.Share(&k.Jobs[0], c.gauge); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestTheTightestLimitRefusedMostOrCameNearest(t *testing.T) {
	gauge := func(refusals int64, peak, capacity float64) Gauge {
		return Gauge{Limit: call.Limit{Capacity: capacity}, Peak: peak, Refusals: refusals}
	}
	for name, pair := range map[string][2]Gauge{
		"more refusals": {gauge(2, 1, 10), gauge(1, 10, 10)},
		"fuller":        {gauge(1, 9, 10), gauge(1, 50, 100)},
		"shares known":  {{Limit: call.Limit{Capacity: 1}, Spent: &Spent{Total: 1}}, {Limit: call.Limit{Unit: call.InPercent, Capacity: 100}, Peak: 50}},
	} {
		for _, k := range []*Key{busyKey(pair[0], pair[1]), busyKey(pair[1], pair[0])} {
			if got := k.Tightest(); got == nil || *got != pair[0] {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
	if got := busyKey(gauge(0, 9, 10), Gauge{Refusals: 5, Unseen: call.Unknown}).Tightest(); got != nil {
		t.Errorf("another limit stands in for the one that refused: %+v", got)
	}
	if got := (&Key{Limits: []Gauge{gauge(1, 1, 1)}}).Tightest(); got != nil {
		t.Errorf("with no jobs: %+v", got)
	}
}

func TestAClassIsCountedOverItsStatuses(t *testing.T) {
	s := Stats{Status: []StatusCount{{1, 429, call.Throttled}, {2, 403, call.Throttled}, {4, 403, call.Forbidden}}}
	if got := s.Count(call.Throttled); got != 3 {
		t.Errorf("got %d", got)
	}
}

func TestOnlyScrapesAndQueriesAreMetrics(t *testing.T) {
	for kind, want := range map[SourceKind]call.Origin{
		ScrapeSource: call.FromMetrics, PrometheusSource: call.FromMetrics, FileSource: call.FromLog, OTLPSource: call.FromLog,
	} {
		if kind.Origin() != want {
			t.Errorf("%s is not %v", kind, want)
		}
	}
}

func TestABriefSnapshotListsTheWhole(t *testing.T) {
	s := &Snapshot{Keys: make([]*Key, 1), Findings: make([]Finding, 2)}
	counts := func() [3]int {
		return [3]int{s.KeyCount(), len(slices.Collect(s.AllKeys())), len(slices.Collect(s.AllFindings()))}
	}
	if got := counts(); got != [3]int{1, 1, 2} {
		t.Errorf("by itself: %v", got)
	}
	Extend(s, &Whole{KeyCount: 3, Keys: slices.Values(make([]*Key, 3)), Findings: slices.Values(make([]*Finding, 4))})
	if got := counts(); got != [3]int{3, 3, 4} {
		t.Errorf("extended: %v", got)
	}
}

func second(n int) call.Instant { return call.Instant(1_800_000_000+n) * 1e9 }

func TestALatePointJoinsTheLatestSecond(t *testing.T) {
	var line Timeline
	if line.Points() != nil {
		t.Error("an empty timeline has points")
	}
	for _, at := range []int{0, 5, 5, 2} {
		Record(&line, Point{At: second(at), Seconds: 1, Calls: 3, Refused: 2, Failed: 1, Peak: [3]int8{int8(at), call.Unknown, 7}}, 64)
	}
	want := []Point{{second(0), 1, 3, 2, 1, [3]int8{0, call.Unknown, 7}}, {second(5), 1, 9, 6, 3, [3]int8{5, call.Unknown, 7}}}
	if got := line.Points(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATimelineCoarsensWithAgeAndLosesNothing(t *testing.T) {
	const seconds = 5000
	for _, budget := range []int{8, 64, 512} {
		rng := rand.New(rand.NewPCG(uint64(budget), 0))
		var line Timeline
		peaks := make([]int8, seconds)
		for i := range peaks {
			peaks[i] = int8(rng.IntN(128))
			Record(&line, Point{At: second(i), Seconds: 1, Calls: 1, Peak: [3]int8{peaks[i]}}, budget)
			if n := len(line.Points()); n > budget || i < budget && n != i+1 || i == budget && n > budget*3/4+1 {
				t.Fatalf("budget %d: %d points after %d", budget, n, i+1)
			}
		}
		from := 0
		for _, p := range line.Points() {
			to := from + int(p.Seconds)
			if p.At != second(from) || p.Calls != p.Seconds || p.Peak[0] != slices.Max(peaks[from:to]) {
				t.Fatalf("budget %d: %+v at second %d", budget, p, from)
			}
			if age := seconds - from; budget == 512 && int(p.Seconds) > max(age/32, 1) {
				t.Errorf("a point %d s old is %d s wide", age, p.Seconds)
			}
			from = to
		}
		if from != seconds {
			t.Errorf("budget %d: it covers %d s", budget, from)
		}
	}
}
