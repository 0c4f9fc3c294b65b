package fit

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

func TestAJobLogsErrorsOnlyIfThatIsNoChance(t *testing.T) {
	for name, c := range map[string]struct {
		first, second string // the calls of two jobs
		want          float64
	}{
		"three refusals among many successes": {strings.Repeat(".", 40) + "x", "xxx", 0.75},
		"two":                                 {strings.Repeat(".", 40), "xx", 0},
		"one success":                         {strings.Repeat(".", 40), "xxxx.", 0},
		"six where half are refused":          {"..........xxxx", "xxxxxx", 0},
		"seven where half are refused":        {"..............xxxxxxx", "xxxxxxx", 0.5},
	} {
		samples := pattern(c.first + c.second).Samples
		for i := len(c.first); i < len(samples); i++ {
			samples[i].Job = 1
		}
		if got := errorsOnlyShare(samples); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAJobThatLogsErrorsOnlyMakesAFitSayLess(t *testing.T) {
	for percent, want := range map[int]string{4: "high", 6: "low", 32: "low", 35: "none"} {
		e, refusals := steady(9, 200, fixedWindow(50, 10)).play(seeded(60, 0)), 0
		for i := range e.Samples {
			if e.Samples[i].Outcome == limiter.Refused {
				refusals++
				if refusals*percent%100 < percent {
					e.Samples[i].Job = 1
				}
			}
		}
		got := "low"
		switch limits, why := Fit(e); {
		case why == call.TooFewAccepted:
			got = "none"
		case limits[0].Confident:
			got = "high"
		}
		if got != want {
			t.Errorf("with %d%% of the refusals: got %s, want %s", percent, got, want)
		}
	}
}

func TestFitWithCallsMissingIsCloseOrAbstains(t *testing.T) {
	t.Parallel()
	for k, kind := range []struct {
		name    string
		missing func(*rand.Rand, Sample) bool
	}{
		{"a tenth of the calls", func(r *rand.Rand, _ Sample) bool { return r.IntN(10) == 0 }},
		{"half of the calls", func(r *rand.Rand, _ Sample) bool { return r.IntN(2) == 0 }},
		{"three successes in four", func(r *rand.Rand, s Sample) bool { return s.Outcome == limiter.Accepted && r.IntN(4) > 0 }},
	} {
		t.Run(kind.name, func(t *testing.T) {
			var near, off, sureAndOff int
			for i := range *draws / 2 {
				r := seeded(61+k, i)
				s := drawScenario(r, oneOf(r, call.LeakyBucket, call.FixedWindow))
				s.headers = false
				e := s.play(r)
				e.Samples = slices.DeleteFunc(e.Samples, func(s Sample) bool { return kind.missing(r, s) })
				switch limits, _ := Fit(e); {
				case limits == nil:
				case rateWithin(limits[0].Limit, s.limits[0], 0.2):
					near++
				case limits[0].Confident:
					sureAndOff++
					t.Logf("draw %d: confident of %s for %v", i, limitText(limits[0].Limit), s)
				default:
					off++
					t.Logf("draw %d: %s for %v", i, limitText(limits[0].Limit), s)
				}
			}
			checkDocumented(t, kind.name, *draws/2, atLeast(near), atMost(off), never(sureAndOff))
		})
	}
}

func TestOnlyWholeSecondsAreSpread(t *testing.T) {
	e := pattern("....")
	for i := range e.Samples {
		e.Samples[i].End, e.Samples[i].Coarse = epoch, i%2 == 0
	}
	e.Samples[3].End = epoch.Add(call.Seconds(0.5))
	var got []float64
	for _, c := range newTrace(e).Calls {
		got = append(got, c.At)
	}
	if want := []float64{0, 0.25, 0.5, 0.75}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
