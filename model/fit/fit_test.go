package fit

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

var allAlgorithms = []call.Algorithm{call.LeakyBucket, call.FixedWindow, call.SlidingWindow, call.WeightedWindow, call.Concurrency}

func seeded(kind, i int) *rand.Rand { return rand.New(rand.NewPCG(uint64(kind), uint64(i))) }

func rateWithin(got, want call.Limit, share float64) bool {
	return math.Abs(call.Rate(got)-call.Rate(want)) <= share*call.Rate(want)
}

func isFound(got, want call.Limit) bool {
	return rateWithin(got, want, 0.05) && math.Abs(got.Capacity-want.Capacity) <= max(2, 0.15*want.Capacity)
}

// isLowerBound is the best that can be had of a bucket that the log never shows empty.
func isLowerBound(got call.LearnedLimit, want call.Limit) bool {
	return got.AtLeast && want.Algorithm == call.LeakyBucket && rateWithin(got.Limit, want, 0.05) && got.Capacity < want.Capacity
}

func plainLimits(limits []call.LearnedLimit) (plain []call.Limit) {
	for _, l := range limits {
		plain = append(plain, l.Limit)
	}
	return plain
}

func TestFitFindsTheLimitOrAbstains(t *testing.T) {
	t.Parallel()
	for _, a := range allAlgorithms {
		t.Run(a.String(), func(t *testing.T) {
			var enough, found, confident, abstained, held, wrong int
			for i := range *draws {
				r := seeded(int(a), i)
				s := drawScenario(r, a)
				e := s.play(r)
				limits, reason := Fit(e)
				if reason != call.NoReason && reason != call.NoFit {
					continue
				}
				enough++
				if _, ok := Holds(e, s.limits); ok {
					held++
				} else {
					t.Logf("draw %d does not hold: %v", i, s)
				}
				if reason == call.NoFit {
					abstained++
					t.Logf("draw %d has no fit: %v", i, s)
					continue
				}
				for _, l := range limits {
					switch {
					case isFound(l.Limit, s.limits[0]) || s.midway && isLowerBound(l, s.limits[0]):
						found++
						if l.Confident {
							confident++
						}
					case l.Confident && !rateWithin(l.Limit, s.limits[0], 0.15):
						wrong++
						t.Logf("draw %d: confident of %s for %v", i, limitText(l.Limit), s)
					default:
						t.Logf("draw %d: %s of %d for %v", i, limitText(l.Limit), len(limits), s)
					}
				}
			}
			checkDocumented(t, a.String(), *draws, atLeast(enough), atLeast(found), atLeast(confident), atMost(abstained), never(wrong))
			if 10*held < 8*enough {
				t.Error("the true limit seldom holds")
			}
		})
	}
}

func TestFitDoesNotInventALimit(t *testing.T) {
	t.Parallel()
	kinds := []struct {
		name   string
		change func(*rand.Rand, *scenario)
	}{
		{"random refusals", func(r *rand.Rand, s *scenario) {
			share := 0.05 + r.Float64()/2
			s.limits, s.refuses = nil, func(float64) bool { return r.Float64() < share }
		}},
		{"one overload", func(r *rand.Rand, s *scenario) {
			from, lasts, share := 0.8*r.Float64()*s.seconds, (0.05+r.Float64()/4)*s.seconds, oneOf(r, 1, 0.9, 0.6)
			s.limits, s.refuses = nil, func(at float64) bool { return at > from && at < from+lasts && r.Float64() < share }
		}},
		{"three outages", func(r *rand.Rand, s *scenario) {
			starts := []float64{0.05 + r.Float64()/5, 0.35 + r.Float64()/5, 0.7 + r.Float64()/5}
			s.limits, s.refuses = nil, func(at float64) bool {
				return slices.ContainsFunc(starts, func(from float64) bool { return at/s.seconds > from && at/s.seconds < from+0.06 })
			}
		}},
		{"a third of the traffic", func(_ *rand.Rand, s *scenario) { s.logged, s.seconds = 1.0/3, 2*s.seconds }},
	}
	for k, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			var doubtful, confident int
			for i := range *draws {
				r := seeded(10+k, i)
				s := drawScenario(r, oneOf(r, allAlgorithms...))
				s.headers = false
				kind.change(r, &s)
				limits, _ := Fit(s.play(r))
				switch {
				case slices.ContainsFunc(limits, func(l call.LearnedLimit) bool { return l.Confident }):
					confident++
					t.Logf("draw %d: confident of %v for %v", i, plainLimits(limits), s)
				case limits != nil:
					doubtful++
				}
			}
			checkDocumented(t, kind.name, *draws, atMost(doubtful), never(confident))
		})
	}
}

func bucket(capacity, rate float64) call.Limit {
	return call.Limit{Algorithm: call.LeakyBucket, Capacity: capacity, Window: call.Seconds(capacity / rate)}
}

func fixedWindow(capacity, seconds float64) call.Limit {
	return call.Limit{Capacity: capacity, Window: call.Seconds(seconds), FromFirstCall: true}
}

func steady(rate, seconds float64, limits ...call.Limit) scenario {
	return scenario{limits: limits, rate: rate, seconds: seconds, takes: 0.05, pacing: "poisson", retry: "none", view: "timed"}
}

func TestFitFindsTwoLimits(t *testing.T) {
	t.Parallel()
	found, pairs := 0, *draws/2
	for i := range pairs {
		r := seeded(20, i)
		drain := 3 + 5*r.Float64()
		s := drawScenario(r, call.LeakyBucket)
		s.limits = []call.Limit{bucket(float64(3+r.IntN(10)), drain), fixedWindow(math.Round(drain*30), 60)}
		s.rate, s.seconds, s.view, s.headers = 1.2*drain, 300, oneOf(r, "timed", "untimed"), false
		s.pacing = oneOf(r, "workers", "poisson")
		limits, _ := Fit(s.play(r))
		if slices.EqualFunc(plainLimits(limits), s.limits, isFound) {
			found++
			continue
		}
		t.Logf("draw %d: %v for %v", i, plainLimits(limits), s)
		for _, l := range limits {
			if l.Confident && !slices.ContainsFunc(s.limits, func(want call.Limit) bool { return rateWithin(l.Limit, want, 0.15) }) {
				t.Errorf("draw %d: confident of %s for %v", i, limitText(l.Limit), s)
			}
		}
	}
	checkDocumented(t, "a bucket in front of a window", pairs, atLeast(found))
}

func TestStrayRefusalsDoNotHideALimit(t *testing.T) {
	for _, want := range []call.Limit{fixedWindow(50, 10), {Algorithm: call.SlidingWindow, Capacity: 50, Window: 10 * time.Second, Counts: call.CountsAccepted}} {
		e := steady(9, 120, want).play(seeded(27, 0))
		for i := len(e.Samples) - 1; i > 0; i -= 100 {
			stray := e.Samples[i]
			stray.Outcome = limiter.Refused
			e.Samples = slices.Insert(e.Samples, i, stray)
		}
		if limits, _ := Fit(e); len(limits) != 1 || !isFound(limits[0].Limit, want) || limits[0].Explained == limits[0].Refusals {
			t.Errorf("got %v, want %s with some refusals left", limits, limitText(want))
		}
	}
}

// pattern makes one call a second from a text: "." is accepted, "x" refused and "o" refused otherwise.
func pattern(text string) Evidence {
	e := Evidence{FromStart: true}
	for i, letter := range text {
		e.Samples = append(e.Samples, Sample{
			End: epoch.Add(time.Duration(i) * time.Second), Duration: call.Unknown, Wait: call.Unknown,
			Used: call.Unknown, Reset: call.Unknown, Outcome: map[rune]limiter.Outcome{'x': limiter.Refused, 'o': limiter.RefusedOtherwise}[letter],
		})
	}
	return e
}

func TestFitSaysWhyItAbstains(t *testing.T) {
	for text, want := range map[string]call.Unlearned{
		"":                                   call.TooFewRefusals,
		".....xx.....xx.....xx.....":         call.TooFewRefusals,
		".....oooo.....oooo.....oooo.....":   call.TooFewRefusals,
		"xxxxxxxxxxxxxxxxxxxx":               call.TooFewAccepted,
		"..........xxxxxxxxxxxx..........":   call.TooFewSpells,
		"..........x.xxxxxxxxxx.x..........": call.TooFewSpells,
		".x..xxx.........x.x....xxxx.x.............xx..x.......x.xx...": call.NoFit,
	} {
		if limits, got := Fit(pattern(text)); got != want || limits != nil {
			t.Errorf("%q: got %v and reason %d, want reason %d", text, limits, got, want)
		}
	}
}

func TestReadingsShowTheAlgorithmWithNoRefusal(t *testing.T) {
	sliding := call.Limit{Algorithm: call.SlidingWindow, Capacity: 100, Window: 10 * time.Second}
	for _, want := range []call.Limit{bucket(100, 4), fixedWindow(100, 10), sliding} {
		s := steady(3, 120, want)
		s.pacing, s.headers = "batches", true
		limits, _ := Fit(s.play(seeded(21, 0)))
		if len(limits) != 1 || limits[0].Algorithm != want.Algorithm || !isFound(limits[0].Limit, want) || limits[0].Refusals != 0 {
			t.Errorf("got %v, want %s", limits, limitText(want))
		}
	}
}

// In each minute the client has 10 calls accepted and the next 5 refused, so any window from 15 s to 60 s fits.
func TestTiesGoToTheSafestUnlessMoreIsKnown(t *testing.T) {
	log := func(withWait bool) Evidence {
		var e Evidence
		for minute := range 5 {
			for i, s := range pattern("..........xxxxx").Samples {
				s.End = s.End.Add(time.Duration(minute)*time.Minute + 7*time.Second)
				if withWait && s.Outcome == limiter.Refused {
					s.Wait = time.Duration(37-i) * time.Second
				}
				e.Samples = append(e.Samples, s)
			}
		}
		e.FromStart = true
		return e
	}
	likely := log(false)
	likely.Likely = []call.Limit{fixedWindow(10, 43)}
	for name, c := range map[string]struct {
		evidence  Evidence
		window    time.Duration
		confident bool
	}{
		"nothing more": {log(false), time.Minute, false},
		"Retry-After":  {log(true), 37 * time.Second, true},
		"a likely one": {likely, 43 * time.Second, false},
	} {
		limits, _ := Fit(c.evidence)
		if len(limits) != 1 || limits[0].Capacity != 10 || limits[0].Window != c.window || limits[0].Confident != c.confident || limits[0].AlsoFits == nil {
			t.Errorf("%s: got %+v, want 10 in %v and a tie", name, limits, c.window)
		}
	}
}

func TestARateRangeLeavesOutDrainsTooSlowForTheAcceptedCalls(t *testing.T) {
	truth := bucket(12, 5)
	s := newSearch(newTrace(steady(8, 60, truth).play(seeded(28, 0))), byRefusals, false).run()
	tooSlow := s.best
	tooSlow.Counting, tooSlow.Drain = limiter.CountsAll, 3
	s.candidates = append(s.candidates, tooSlow)
	if got := describe([]choice{s.choose()})[0]; got.RateRange[0] < 4.75 || !isFound(got.Limit, truth) {
		t.Errorf("got %s with rates %v, want %s", limitText(got.Limit), got.RateRange, limitText(truth))
	}
}

func TestHolds(t *testing.T) {
	truth := bucket(12, 5)
	e := steady(8, 60, truth).play(seeded(23, 0))
	for name, c := range map[string]struct {
		limits []call.Limit
		want   bool
	}{
		"the limit":              {[]call.Limit{truth}, true},
		"and one never reached":  {[]call.Limit{truth, fixedWindow(1000, 60)}, true},
		"and one that is passed": {[]call.Limit{truth, fixedWindow(100, 60)}, false},
		"faster":                 {[]call.Limit{bucket(12, 6)}, false},
		"slower":                 {[]call.Limit{bucket(12, 4)}, false},
		"no rate":                {[]call.Limit{{Capacity: 12}}, false},
		"none":                   {nil, false},
	} {
		if _, ok := Holds(e, c.limits); ok != c.want {
			t.Errorf("%s: got %v", name, ok)
		}
	}
	if explained, ok := Holds(pattern(".....xx"), []call.Limit{fixedWindow(5, 60)}); explained != 2 || !ok {
		t.Errorf("two refusals: got %d, %v", explained, ok)
	}
	for _, l := range []call.Limit{fixedWindow(50, 60), bucket(50, 0.5), bucket(50, 5)} {
		if explained, ok := Holds(pattern(".....xx"), []call.Limit{l}); ok {
			t.Errorf("%s explains %d refusals after 5 calls", limitText(l), explained)
		}
	}
}

func TestFitIsRepeatableAndLeavesItsEvidence(t *testing.T) {
	s := steady(8, 200, bucket(6, 6), fixedWindow(200, 60))
	e := s.play(seeded(24, 0))
	first, _ := Fit(e)
	second, _ := Fit(e)
	if len(first) != 2 || !reflect.DeepEqual(first, second) || !reflect.DeepEqual(e, s.play(seeded(24, 0))) {
		t.Errorf("got %v, then %v", first, second)
	}
}

// FuzzFit reads four bytes to a sample, with times that may stand still, go back or leap.
func FuzzFit(f *testing.F) {
	f.Add(slices.Repeat([]byte{0, 0, 0, 0, 0, 0, 0, 1}, 30), uint8(0))
	f.Add(slices.Repeat([]byte{9, 1, 5, 0, 9, 1, 9, 0, 200, 200, 1, 1, 127, 9, 0, 2}, 30), uint8(15))
	f.Fuzz(func(t *testing.T, data []byte, flags uint8) {
		e := Evidence{FromStart: flags&2 != 0, Size: float64(flags & 4), Window: time.Duration(flags&8) * time.Second}
		at := epoch
		for ; len(data) >= 4; data = data[4:] {
			gap := time.Duration(int8(data[0]))
			at = at.Add(gap * gap * gap * time.Millisecond)
			lasts := time.Duration(int8(data[1])) * 100 * time.Millisecond
			e.Samples = append(e.Samples, Sample{at, lasts, lasts, float32(int8(data[2])), float32(data[2]), limiter.Outcome(data[3] % 3), data[3] / 64, flags&1 != 0 && data[3] < 200})
		}
		limits, reason := Fit(e)
		if (reason == call.NoReason) != (len(limits) > 0) || slices.ContainsFunc(limits, func(l call.LearnedLimit) bool { return !call.Defined(l.Limit) }) {
			t.Errorf("got %v and reason %d", limits, reason)
		}
		Holds(e, append(plainLimits(limits), drawLimit(seeded(25, len(e.Samples)), allAlgorithms[flags%5])))
	})
}

func BenchmarkFit(b *testing.B) {
	random, r := steady(10, 500), seeded(26, 0)
	random.refuses = func(float64) bool { return r.Float64() < 0.15 }
	coarse := steady(10, 500, bucket(20, 7))
	coarse.view = "coarse"
	for _, c := range []struct {
		name string
		scenario
	}{
		{"bucket", steady(10, 500, bucket(20, 7))},
		{"coarse", coarse},
		{"window", steady(10, 500, fixedWindow(400, 60))},
		{"two", steady(10, 500, bucket(10, 8), fixedWindow(300, 60))},
		{"random", random},
	} {
		e := c.play(r)
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Fit(e)
			}
		})
	}
}
