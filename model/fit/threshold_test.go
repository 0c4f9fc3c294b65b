package fit

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

var update = flag.Bool("update", false, "rewrite testdata/searches.golden")

// Most thresholds of a search trade time against a few logs in a hundred, which no single log shows. So the course of
// many searches is on record. After a change, judge it by the manual's tables with -draws 400, and then -update.
func TestSearchesTakeTheRecordedCourse(t *testing.T) {
	t.Parallel()
	var got []string
	record := func(name string, e Evidence) {
		line := name
		if tr := newTrace(e); len(tr.spells) > 0 {
			by := byRefusals
			if hasReadings(e) {
				by = byReadings
			}
			s := searchAll(tr, by)
			var scores, errors float64
			for _, c := range s.candidates {
				scores += c.score
				errors += c.errors
			}
			line += fmt.Sprintf(": %d shapes score %.4g with %.4g errors, %d tie, %.4g alone", len(s.candidates), scores, errors, len(s.choose().ties), s.partial.alone)
		}
		limits, why := Fit(e)
		for _, l := range limits {
			line += fmt.Sprintf("; %v %v at %.4g %.4g %v sure %v at least %v %d/%d",
				l.Algorithm, l.Capacity, call.Rate(l.Limit), l.RateRange, l.SizeRange, l.Confident, l.AtLeast, l.Explained, l.Refusals)
		}
		got = append(got, fmt.Sprintf("%s; reason %d", line, why))
	}
	for i := range 80 {
		r := seeded(70, i)
		s := drawScenario(r, allAlgorithms[i%len(allAlgorithms)])
		if i%8 == 7 {
			s.logged = 0.9
		}
		record(fmt.Sprint("client ", i), s.play(r))
	}
	for i := range 30 {
		r := seeded(71, i)
		p := drawPool(r, 1, 1+i, 1+i%4)
		p.takes = 0.05 * float64(i%3)
		record(fmt.Sprint("pool ", i), p.play(r))
	}
	const golden = "testdata/searches.golden"
	if *update {
		if err := os.WriteFile(golden, []byte(strings.Join(got, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(golden)
	want := strings.Split(strings.TrimSpace(string(text)), "\n")
	if err != nil || len(want) != len(got) {
		t.Fatalf("%d lines for %d searches: %v", len(want), len(got), err)
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("got  %s\nwant %s", got[i], want[i])
		}
	}
}

func TestTheLeastThatAFitNeeds(t *testing.T) {
	for text, want := range map[string]call.Unlearned{
		".....xxx..xxx...xxxx":  call.NoReason,
		".....xxx..xxx...xxx":   call.TooFewRefusals,
		"....xxx..xxx...xxxx":   call.TooFewAccepted,
		".....xxxxxx.....xxxx":  call.TooFewSpells,
		"......xxx..xxx..xxxx":  call.TooFewSpells,
		".....xxx.....xxxoxxxx": call.TooFewSpells,
	} {
		if got := shortage(pattern(text).Samples, minSpells); got != want {
			t.Errorf("%s: got reason %d, want %d", text, got, want)
		}
	}
}

func TestTheLeastThatAFitToReadingsNeeds(t *testing.T) {
	for readings, want := range map[string]bool{
		"12341234123412341234": true,
		"1234123412341234123":  false,
		"12312312312312312312": false,
		"abcdefghijabcdefghij": false,
		"abcdefghijabcdefghii": true,
	} {
		e := pattern(readings)
		e.Size = 50
		for i, digit := range readings {
			e.Samples[i].Used = float32(digit % 16)
		}
		if got := hasReadings(e); got != want {
			t.Errorf("%s: got %v", readings, got)
		}
	}
}

func TestHowManyCallsALimitMayGetWrong(t *testing.T) {
	for s, most := range map[*standard][3]int{&closely: {60, 120, 24}, &roughly: {150, 200, 75}} {
		for over := range 4 {
			wrong := most
			if over < len(wrong) {
				wrong[over]++
			}
			v := verdict{refusals: 600, explained: 600 - wrong[0], spells: 600, spellsExplained: 600 - wrong[1], accepted: 600, excess: wrong[2]}
			if got := v.holds(*s); got != (wrong == most) {
				t.Errorf("%+v by %+v: got %v", v, *s, got)
			}
		}
	}
}

func windowFit(capacity, seconds float64) choice {
	return choice{candidate: candidateOf(fixedWindow(capacity, seconds))}
}

func TestTwoLimitsMustDiffer(t *testing.T) {
	inFlight := choice{candidate: candidate{Shape: limiter.Shape{Algorithm: call.Concurrency}}}
	for name, c := range map[string]struct {
		a, b choice
		want bool
	}{
		"larger and slower":      {windowFit(100, 10), windowFit(150, 17.3), true},
		"in either order":        {windowFit(150, 17.3), windowFit(100, 10), true},
		"hardly larger":          {windowFit(100, 10), windowFit(149, 60), false},
		"hardly slower":          {windowFit(100, 10), windowFit(150, 17.2), false},
		"a rate and in flight":   {windowFit(100, 10), inFlight, true},
		"two on calls in flight": {inFlight, inFlight, false},
	} {
		if got := distinct(c.a, c.b); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatConfidenceNeeds(t *testing.T) {
	windows := func(n int) *trace { return newTrace(pattern(strings.Repeat(".....xxxxx", n))) }
	for name, c := range map[string]struct {
		change func(f *choice, rates *[2]float64)
		want   bool
	}{
		"everything at its edge":      {func(*choice, *[2]float64) {}, true},
		"a lower rate ties":           {func(_ *choice, r *[2]float64) { r[0] = 0.439 }, false},
		"a higher rate ties":          {func(_ *choice, r *[2]float64) { r[1] = 0.561 }, false},
		"a worse score":               {func(f *choice, _ *[2]float64) { f.score = 0.081 }, false},
		"two spells":                  {func(f *choice, _ *[2]float64) { f.trace = windows(2) }, false},
		"another size":                {func(f *choice, _ *[2]float64) { f.capacity, f.Window = 4, 8 }, false},
		"refusals count, in 5 spells": {func(f *choice, _ *[2]float64) { f.trace, f.Counting = windows(5), limiter.CountsAll }, false},
		"refusals count, in 6 spells": {func(f *choice, _ *[2]float64) { f.trace, f.Counting = windows(6), limiter.CountsAll }, true},
		"close readings":              {func(f *choice, _ *[2]float64) { f.by, f.score = byReadings, 0.05 }, true},
		"loose readings":              {func(f *choice, _ *[2]float64) { f.by, f.score = byReadings, 0.051 }, false},
		"4 s in whole seconds": {func(f *choice, _ *[2]float64) {
			f.by, f.score, f.trace.coarse, f.capacity, f.Window = byReadings, 0, 30, 2, 4
		}, true},
		"3 s in whole seconds": {func(f *choice, _ *[2]float64) {
			f.by, f.score, f.trace.coarse, f.capacity, f.Window = byReadings, 0, 30, 1.5, 3
		}, false},
	} {
		f, rates := windowFit(5, 10), [2]float64{0.441, 0.559}
		f.trace, f.score, f.Counting = windows(3), 0.08, limiter.CountsAccepted
		c.change(&f, &rates)
		if got := f.confident(rates); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAWindowAloneMustFillAtOneCount(t *testing.T) {
	for name, c := range map[string]struct {
		counts []int
		inUse  bool
		want   bool
	}{
		"the same count":            {[]int{60, 60, 60}, false, true},
		"a variance of 0.11 a call": {[]int{57, 60, 62}, false, true},
		"a variance of 0.16 a call": {[]int{56, 60, 62}, false, false},
		"in use, with 3 known":      {[]int{60, 60, 60, 60}, true, false},
		"in use, with 4 known":      {[]int{60, 60, 60, 60, 60}, true, true},
	} {
		var text string
		for _, n := range c.counts {
			text += strings.Repeat(".", n) + strings.Repeat("x", 100-n)
		}
		f := windowFit(60, 100)
		f.trace, f.InUse, f.Counting = newTrace(pattern(text)), c.inUse, limiter.CountsAccepted
		if got := f.usableAlone(); got != c.want {
			t.Errorf("%s: got %v with a share of %.3f", name, got, f.missingShare())
		}
	}
}

func TestAWindowIsNoShorterThanAStatedReset(t *testing.T) {
	for reset, want := range map[float32]bool{11: false, 12: true} {
		e, f := pattern("..."), windowFit(5, 10)
		e.Samples[1].Reset = reset
		f.trace = newTrace(e)
		if got := f.endsBeforeReset(); got != want {
			t.Errorf("a reset in %v s: got %v", reset, got)
		}
	}
}

func TestBoundsMustBeatChanceAndRivals(t *testing.T) {
	for _, c := range []struct {
		shuffles int
		start    float64
		want     bool
	}{{0, 1, true}, {1, 0.24, true}, {1, 0.25, false}, {19, 0.01, true}, {20, 0, false}} {
		if got := (bounds{luckyShuffles: c.shuffles, luckyStart: c.start}).beatsChance(); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	for _, c := range []struct {
		leastRate, score float64
		want             bool
	}{{1.21, 0.01, true}, {1.19, 0.01, false}, {1.21, 0.011, false}} {
		window := windowFit(10, 10)
		window.score = c.score
		if got := rivals(window, bounds{rates: [2]float64{c.leastRate, math.Inf(1)}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestARiseMustBePlainlyDeeper(t *testing.T) {
	if isDeeper(115.9, 100) || !isDeeper(116.1, 100) || isDeeper(2.1, 1) || !isDeeper(2.2, 1) {
		t.Error("want 15% and one call more")
	}
}

func TestWholeSecondsAreSureOfNoBucketBelowThree(t *testing.T) {
	e := pattern(strings.Repeat("..x", 10))
	for size, want := range map[float64]bool{2: false, 3: true} {
		e.Size = size
		b := bounds{TrialBucket: limiter.TrialBucket{Size: size}, rates: [2]float64{1, 1.01}, leastIfDisordered: 1}
		if got := b.describe(newTrace(e)); got.Confident != want {
			t.Errorf("size %v: got %+v", size, got)
		}
	}
}

func TestAWindowOnTheClockGoesIntoADay(t *testing.T) {
	for shape, want := range map[limiter.Shape]bool{
		{Window: 60}: true, {Window: 7}: false, {Window: 7, FromFirstCall: true}: true, {Window: 7, Algorithm: call.SlidingWindow}: true,
	} {
		if got := (candidate{Shape: shape}).plausible(); got != want {
			t.Errorf("%+v: got %v", shape, got)
		}
	}
}
