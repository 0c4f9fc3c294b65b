package fit

import (
	"math"
	"testing"

	"ratetop/model/call"
)

// twice joins two logs with a pause of so many seconds between them.
func twice(a, b Evidence, pause float64) Evidence {
	shift := a.Samples[len(a.Samples)-1].End.Sub(b.Samples[0].End) + call.Seconds(pause)
	for _, s := range b.Samples {
		s.End = s.End.Add(shift)
		a.Samples = append(a.Samples, s)
	}
	return a
}

func from(e Evidence, first int) Evidence {
	e.Samples = e.Samples[first:]
	return e
}

func TestASizeIsSureOnlyWhereTheBucketRanDry(t *testing.T) {
	t.Parallel()
	for _, view := range []string{"timed", "untimed", "coarse"} {
		s := steady(8, 200, bucket(100, 4))
		s.view = view
		play := func(i int) Evidence { return s.play(seeded(50, i)) }
		for name, c := range map[string]struct {
			evidence           Evidence
			least, most        float64
			atLeast, confident bool
		}{
			"it runs dry in a pause":    {twice(play(0), play(1), 60), 97, 103, false, true},
			"the log opens by filling":  {play(0), 97, 103, true, true},
			"the log opens half way up": {from(play(0), 100), 40, 60, true, true},
			"the log opens full":        {from(play(0), 600), 1, 12, true, false},
		} {
			limits, _ := Fit(c.evidence)
			if len(limits) != 1 {
				t.Errorf("%s, %s: got %v", view, name, limits)
				continue
			}
			l := limits[0]
			if l.Capacity < c.least || l.Capacity > c.most || l.AtLeast != c.atLeast || l.Confident != c.confident || !l.SureRate && view != "coarse" || !rateWithin(l.Limit, s.limits[0], 0.02) {
				t.Errorf("%s, %s: got %s, %+v", view, name, limitText(l.Limit), l.Learned)
			}
		}
	}
}

func TestASizeFromALogCutAnywhereIsTrueOrALowerBound(t *testing.T) {
	t.Parallel()
	for i := range *draws {
		r := seeded(51, i)
		s := drawScenario(r, call.LeakyBucket)
		s.headers = false
		e := s.play(r)
		limits, _ := Fit(from(e, r.IntN(len(e.Samples)/2)))
		for _, l := range limits {
			if l.Confident && !l.AtLeast && l.Capacity < 0.75*s.limits[0].Capacity-2 {
				t.Errorf("draw %d: sure of %s for %v", i, limitText(l.Limit), s)
			}
		}
	}
}

func TestEarlierCallsDeepenABucket(t *testing.T) {
	s := steady(8, 400, bucket(100, 4))
	whole := s.play(seeded(52, 0))
	limits, _ := Fit(from(whole, 2000))
	shallow := limits[0]
	doubtful := shallow
	doubtful.SureRate = false
	for name, c := range map[string]struct {
		limit       call.LearnedLimit
		evidence    Evidence
		ok, atLeast bool
	}{
		"the log opens by filling":      {shallow, whole, true, true},
		"it ran dry":                    {shallow, twice(s.play(seeded(52, 1)), whole, 60), true, false},
		"it was always full":            {shallow, from(whole, 600), false, true},
		"the rate is in doubt":          {doubtful, whole, false, true},
		"the earlier limit was another": {shallow, twice(steady(8, 400, bucket(10, 6)).play(seeded(52, 2)), from(whole, 600), 0), false, true},
		"no calls":                      {shallow, Evidence{}, false, true},
	} {
		got, ok := Deepen(c.limit, c.evidence)
		deep := math.Abs(got.Capacity-100) <= 1 && got.SizeRange[0] <= 100 && got.SizeRange[1] >= 100 && got.Confident
		if ok != c.ok || deep != ok || got.AtLeast != c.atLeast || !rateWithin(got.Limit, shallow.Limit, 1e-6) {
			t.Errorf("%s: got %v and %s, %+v", name, ok, limitText(got.Limit), got.Learned)
		}
	}
}

func TestALowerBoundDoesNotReplaceASize(t *testing.T) {
	sure := call.LearnedLimit{Limit: bucket(100, 4), Learned: call.Learned{Confident: true, SureRate: true}}
	bound := func(size, rate float64) call.LearnedLimit {
		return call.LearnedLimit{Limit: bucket(size, rate), Learned: call.Learned{SureRate: true, AtLeast: true}}
	}
	for name, c := range map[string]struct {
		later, earlier call.LearnedLimit
		kept           bool
	}{
		"the same rate":                {bound(6, 4.4), sure, true},
		"another rate":                 {bound(6, 4.6), sure, false},
		"a higher bound":               {bound(120, 4), sure, false},
		"a smaller size that was seen": {call.LearnedLimit{Limit: bucket(6, 4)}, sure, false},
		"a doubtful earlier fit":       {bound(6, 4), call.LearnedLimit{Limit: sure.Limit}, false},
		"an earlier window":            {bound(6, 4), call.LearnedLimit{Limit: fixedWindow(100, 25), Learned: sure.Learned}, false},
	} {
		got := KeepSize(c.later, c.earlier)
		kept := got.Capacity == 100 && got.Confident && !got.AtLeast
		if kept != c.kept || !kept && got.Capacity != c.later.Capacity || !rateWithin(got.Limit, c.later.Limit, 1e-6) {
			t.Errorf("%s: got %s, %+v", name, limitText(got.Limit), got.Learned)
		}
	}
}
