package sketch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// shapes draw durations that take each way through the sketches.
var shapes = map[string]func(*rand.Rand) time.Duration{
	"one value": func(*rand.Rand) time.Duration { return 80 * time.Millisecond },
	"all zero":  func(*rand.Rand) time.Duration { return 0 },
	"close":     func(r *rand.Rand) time.Duration { return time.Duration(50e6 + r.IntN(200e6)) },
	"far apart": func(r *rand.Rand) time.Duration { return time.Duration(math.Pow(10, 3+10*r.Float64())) },
	"mostly 0":  func(r *rand.Rand) time.Duration { return time.Duration(r.IntN(3) / 2 * (1e6 + r.IntN(1e9))) },
	"seconds":   func(r *rand.Rand) time.Duration { return time.Duration(r.IntN(3000)) * time.Second },
}

// sizes lie on both sides of each change in how a Latency is stored.
var sizes = []int{1, 2, 10, 15, 16, 24, 25, 100, 240, 241, 256, 300, 2000}

func forEachSample(t *testing.T, test func(t *testing.T, sample []time.Duration)) {
	t.Helper()
	for name, draw := range shapes {
		t.Run(name, func(t *testing.T) {
			for _, size := range sizes {
				rng := rand.New(rand.NewPCG(uint64(size), 0))
				sample := make([]time.Duration, size)
				for i := range sample {
					sample[i] = draw(rng)
				}
				test(t, sample)
			}
		})
	}
}

func checkQuantiles(t *testing.T, way string, got [3]time.Duration, sample []time.Duration, within float64) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(sample))
	for i, percent := range []float64{50, 90, 99} {
		want := sorted[int(math.Ceil(percent*float64(len(sorted))/100))-1]
		if float64((got[i] - want).Abs()) > within*float64(want) {
			t.Errorf("%d %s: p%v is %v, want %v", len(sample), way, percent, got[i], want)
		}
	}
}

func TestLatencyQuantilesAreWithinOnePercent(t *testing.T) {
	var reused Latency
	forEachSample(t, func(t *testing.T, sample []time.Duration) {
		var listed, counted, merged, asked Latency
		var parts [3]Latency
		reused.Reset()
		for i, d := range sample {
			listed.List(BinOf(d))
			counted.List(BinOf(d))
			reused.List(BinOf(d))
			parts[i*i%7%3].List(BinOf(d))
			asked.List(BinOf(d))
			if i%50 == 0 {
				asked.Quantiles()
			}
		}
		for i := range parts {
			merged.Merge(&parts[i])
		}
		for way, l := range map[string]*Latency{"listed": &listed, "counted": &counted, "merged": &merged, "asked on the way": &asked, "after a reset": &reused} {
			got, ok := l.Quantiles()
			if !ok {
				t.Errorf("%d %s: empty", len(sample), way)
			}
			checkQuantiles(t, way, got, sample, 0.008)
		}
	})
}

func TestAnEmptyLatencyHasNoQuantiles(t *testing.T) {
	var l Latency
	for range 2 {
		if q, ok := l.Quantiles(); ok {
			t.Errorf("got %v", q)
		}
		for range 1000 {
			l.List(BinOf(time.Second))
		}
		l.Reset()
	}
}

func TestLatencyTakesNoMoreMemoryForMoreCalls(t *testing.T) {
	var l Latency
	for i := range 10_000 {
		l.List(BinOf(time.Duration(i%3) * time.Second))
	}
	if len(l.pending) != 0 || len(l.bins) != 65 { // 64 bins to a doubling
		t.Errorf("%d pending and %d bins", len(l.pending), len(l.bins))
	}
}

func TestWaitQuantilesKeepThreeDigits(t *testing.T) {
	var merged Waits
	forEachSample(t, func(t *testing.T, sample []time.Duration) {
		var added Waits
		var parts [3]Waits // the last stays empty
		for i, d := range sample {
			added.Add(d, 1)
			parts[i%2].Add(d, 1)
		}
		merged.Reset()
		for i := range parts {
			merged.Merge(&parts[i])
		}
		for way, w := range map[string]*Waits{"added": &added, "merged": &merged} {
			checkQuantiles(t, way, w.Quantiles(), sample, 0.005)
			if w.Count != int64(len(sample)) || w.Min != slices.Min(sample) || w.Max != slices.Max(sample) {
				t.Errorf("%d %s: %d from %v to %v", len(sample), way, w.Count, w.Min, w.Max)
			}
		}
	})
}

func TestWaitsAreRoundedButStayWithinWhatWasSeen(t *testing.T) {
	const ms = time.Millisecond
	var w Waits
	w.Add(time.Hour, 0)
	w.Add(1234*ms, 50)
	w.Add(999*time.Second, 40)
	w.Add(1004*time.Second, 8)
	w.Add(1006*time.Second, 2)
	if got, want := w.Quantiles(), [3]time.Duration{1234 * ms, 999 * time.Second, 1006 * time.Second}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	for upTo, want := range map[time.Duration]int64{1229 * ms: 0, 1230 * ms: 50, 999 * time.Second: 90, 1000 * time.Second: 98, time.Hour: 100} {
		if got := w.UpTo(upTo); got != want {
			t.Errorf("%d waits up to %v, want %d", got, upTo, want)
		}
	}
}

func TestEqualWaitsAreKeptOnce(t *testing.T) {
	var w Waits
	for i := range 1000 {
		w.Add(time.Duration(i*7%20)*time.Second, 1)
	}
	if len(w.values) != 20 {
		t.Errorf("%d values", len(w.values))
	}
}
