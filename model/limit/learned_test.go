package limit_test

import (
	"fmt"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

func TestAcceptedCallsBeyondAFitRefuteIt(t *testing.T) {
	after := func(l call.Limit, calls int, r reply) string {
		k := keyWith().learn(l).repeat(calls, r)
		return fmt.Sprint(shown(k.gauge(0)), " ", k.Strayed(), k.Strayed())
	}
	small, large, coarse := sliding(10, 10), sliding(50, 10), reply{traits: call.CoarseTime}
	all := small
	all.Counts = call.CountsAll
	later := func(l call.Limit) string {
		return shown(keyWith().learn(l).repeat(10, ok(0)).repeat(4, ok(5)).gauge(12))
	}
	cases[string]{
		"no calls":                        {after(small, 0, ok(0)), "- false false"},
		"20 beyond a small one":           {after(small, 30, ok(0)), "~10/10 false false"},
		"21 beyond it":                    {after(small, 31, ok(0)), "- true false"},
		"its size beyond a large one":     {after(large, 100, ok(0)), "~50/50 false false"},
		"one more":                        {after(large, 101, ok(0)), "- true false"},
		"whole seconds blur a short one":  {after(small, 99, coarse), "~10/10 false false"},
		"but not a long one":              {after(sliding(10, 600), 31, coarse), "- true false"},
		"refusals refute nothing":         {after(all, 99, refused(0)), "~10/10 false false"},
		"nor do calls with a reading":     {after(fixed(10, 10), 99, ok(0).says(fixed(10, 10), 10)), "10/10 false false"},
		"a refusal bears it out again":    {shown(keyWith().learn(small).repeat(30, ok(0)).send(refused(0)).repeat(20, ok(0)).gauge(0)), "~10/10"},
		"a new fit starts afresh":         {shown(keyWith().learn(small).repeat(31, ok(0)).learn(small).gauge(0)), "~10/10"},
		"calls beyond it are not counted": {later(small), "~0/10"},
		"unless it counts all":            {later(all), "~4/10"},
	}.check(t)
}

func TestARefusalFillsALearnedBucket(t *testing.T) {
	b := bucket(20, 1)
	// Each refusal comes 4 calls short of the 19 that it proves. Each accepted call excuses a tenth of a call.
	strays := func(refusals, accepted int) bool {
		k := keyWith().learn(b).repeat(19, ok(0))
		for i := 1; i < refusals; i++ {
			k.send(refused(float64(4 * i)))
		}
		now := float64(4 * (refusals - 1))
		for range accepted {
			now++
			k.send(ok(now))
		}
		return k.send(refused(now + 4)).Strayed()
	}
	cases[bool]{
		"48 short":            {strays(12, 0), false},
		"52 short":            {strays(13, 0), true},
		"52 less 1.9 excused": {strays(13, 19), true},
		"52 less 2.1 excused": {strays(13, 21), false},
	}.check(t)
	cases[string]{
		"a bucket":     {shown(keyWith().learn(b).repeat(15, ok(0)).send(refused(0)).gauge(0)), "~19/20"},
		"not a window": {shown(keyWith().learn(sliding(20, 9)).repeat(15, ok(0)).send(refused(0)).gauge(0)), "~15/20"},
		"not a stated": {shown(keyWith().learn(b).send(ok(0).says(b, 15), ok(1), refused(1)).gauge(1)), "~15/20"},
	}.check(t)
}

func TestWhichLimitsAFitMaySet(t *testing.T) {
	sized := func(l call.Limit) bool { return keyWith().send(ok(0).says(l, 1)).Sized }
	cases[bool]{
		"a stated window":  {sized(hourly), true},
		"a stated bucket":  {sized(bucket(9, 1)), false},
		"a stated time":    {sized(in(call.InSeconds, hourly)), false},
		"a profile's":      {keyWith(fixed(9, 60)).learn(fixed(5, 60)).Limits[0].Learned != nil, false},
		"one that was met": {keyWith().send(ok(0).says(hourly, 1)).learn(fixed(5000, 60)).Limits[0].Learned != nil, true},
		"its window stays": {keyWith().send(ok(0).says(fixed(9, 7), 1)).learn(fixed(9, 60)).Limits[0].StatedWindow() == seconds(7), true},
	}.check(t)
}

func TestALaterFitTakesOverEarlierCalls(t *testing.T) {
	relearn := func(k *key, explains int, refusesWith call.Status) string {
		fit := call.LearnedLimit{Limit: bucket(20, 1), Learned: call.Learned{Explained: explains}}
		fit.RefusesWith = refusesWith
		told := k.Relearn([]call.LearnedLimit{fit}, at(0), func(l limiter.Limiter, _ call.Limit) { l.Add(at(0), 7, 0) })
		g := k.gauge(0)
		return fmt.Sprint(shown(g), " ", g.Peak, g.Refusals, len(told))
	}
	refusedFive := func() *key { return keyWith().repeat(5, refused(0)) }
	cases[string]{
		"as many as it explains":   {relearn(refusedFive(), 3, 0), "~7/20 20 3 1"},
		"no more than there are":   {relearn(refusedFive(), 9, 0), "~7/20 20 5 1"},
		"none of another status":   {relearn(refusedFive(), 3, 503), "~7/20 20 0 0"},
		"calls are not added anew": {relearn(keyWith().learn(bucket(20, 1)).send(ok(0)), 3, 0), "~1/20 20 0 0"},
		"a profile is left alone":  {relearn(keyWith(bucket(40, 2)).send(ok(0), refused(0)), 3, 0), "~1/40 1 0 0"},
	}.check(t)
}

func TestWhatIsSaidOfLearning(t *testing.T) {
	unfit := keyWith().send(refused(0))
	why := func(why call.Unlearned, throttled int64) string { return unfit.Learning(why, throttled).String() }
	fit := func(learned call.Learned, limits ...call.Limit) string {
		k := keyWith().send(refused(0)).learn(limits...)
		for _, l := range k.Limits {
			*l.Learned = learned
		}
		return k.Learning(call.NoFit, 1).String()
	}
	b, sure := bucket(40, 2), call.Learned{Confident: true, Explained: 9, Refusals: 10}
	by503 := b
	by503.RefusesWith = 503
	for want, got := range map[string]string{
		"a few seconds.":             why(call.TooFewRefusals, 2),
		"together in the log.":       why(call.TooFewRefusals, 1),
		"not errors only.":           why(call.TooFewAccepted, 1),
		"one long window.":           why(call.TooFewSpells, 1),
		"do not depend on the rate.": why(call.NoFit, 1),
		"to this key.":               why(call.NoTimeToFit, 1),
		"It behaves like a bucket of 40 that drains 2 a second; that explains 9 of 10 refusals.":       fit(sure, b),
		"refusals. It also behaves like a limit of 4 calls in flight; that explains 9 of 10 refusals.": fit(sure, b, inFlight(4)),
		"a fixed window of 20 calls in 10 s, or 2 a second; that explains 9 of 10 refusals.":           fit(sure, fixed(20, 10)),
		"and refuses with 503; that explains 9 of 10 refusals.":                                        fit(sure, by503),
		"(1 to 3); that explains 0 of 0 refusals. Confidence is low.":                                  fit(call.Learned{RateRange: [2]float64{1, 3}}, b),
		"As good a fit: sliding. This one is the safest.":                                              fit(call.Learned{Confident: true, AlsoFits: []call.Algorithm{call.SlidingWindow}}, b),
		"from another key of the host.":                                                                fit(call.Learned{Borrowed: true}, b),
	} {
		if !strings.HasSuffix(got, want) {
			t.Errorf("%q does not end in %q", got, want)
		}
	}
	if told := keyWith().Learning(call.NoFit, 0); told.Template != "" {
		t.Errorf("with nothing to explain: %s", told)
	}
}
