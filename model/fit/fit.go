package fit

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A Sample is one call of a key.
type Sample struct {
	End      call.Instant
	Duration time.Duration // or Unknown
	Wait     time.Duration // or Unknown
	Used     float32       // what its reply stated of the limit that Evidence.Size is of, or Unknown
	Reset    float32       // and the seconds to that limit's reset, or Unknown
	Outcome  limiter.Outcome
	Job      uint8 // tells the key's jobs apart; two may share a number
	Coarse   bool  // End is a whole second, cut down from the true time
}

// Evidence is what a fit goes by.
type Evidence struct {
	Samples   []Sample // by their end
	FromStart bool     // the first sample is the first of the log; else the limit may be in use by then

	// What headers state of a limit whose algorithm they leave open; zero when they do not.
	Size   float64
	Window time.Duration

	Likely []call.Limit // limits of this key before, or of its siblings, which are worth trying first
}

// The least that a fit to refusals needs. A search tries hundreds of shapes, and one of them would fit less by chance.
const (
	minRefusals = 10
	minAccepted = 10
	minSpells   = 3 // one overload, or two, look just like a long window
	// minPairSpells is for each of two limits. They share the spells, and the longer one fills seldom.
	minPairSpells = 2
)

// A second limit doubles the numbers that a fit can adjust, so it must earn its place.
const (
	pairGain     = 3               // both limits score so many times better than one alone
	minPairAlone = 8               // where no single limit comes near, some shape explains so many refusals alone
	minPairFirst = minRefusals / 2 // the limit that is set aside first explains so many alone

	// The larger of two limits is so much larger and so much slower, which is more than two fits of one limit differ by.
	pairSizeRatio, pairRateRatio = 1.5, 1.15
)

// Fit returns the one or two limits that explain the refusals, or why there is none.
func Fit(e Evidence) ([]call.LearnedLimit, call.Unlearned) {
	reason := shortage(e.Samples, minSpells)
	if reason == call.NoReason && errorsOnlyShare(e.Samples) > maxErrorsOnly {
		reason = call.TooFewAccepted
	}
	if reason != call.NoReason && !hasReadings(e) {
		return nil, reason
	}
	t := newTrace(e)
	if fits := fitReadings(t); fits != nil {
		return describe(fits), call.NoReason
	}
	if reason != call.NoReason {
		return nil, reason
	}
	if t.coarse == len(t.Calls) {
		if b, ok := boundBucket(e); ok {
			return fitWithBounds(t, b)
		}
	}
	fits := fitRefusals(t)
	if fits == nil {
		return nil, call.NoFit
	}
	return describe(fits), call.NoReason
}

// shortage says what the samples have too little of, or call.NoReason. A spell is a run of refusals.
func shortage(samples []Sample, leastSpells int) call.Unlearned {
	var accepted, refused, spells, acceptedBefore, acceptedBetween int
	inSpell := false
	for _, s := range samples {
		switch s.Outcome {
		case limiter.Accepted:
			accepted++
			inSpell = false
		case limiter.Refused:
			if refused == 0 {
				acceptedBefore = accepted
			}
			if !inSpell {
				spells++
			}
			refused++
			inSpell = true
			acceptedBetween = accepted - acceptedBefore
		case limiter.RefusedOtherwise:
		}
	}
	switch {
	case refused < minRefusals:
		return call.TooFewRefusals
	case accepted < minAccepted:
		return call.TooFewAccepted
	case spells < leastSpells || acceptedBetween < minAccepted/2:
		return call.TooFewSpells
	}
	return call.NoReason
}

// fitReadings finds the limit whose use the headers state, and a second one if that is sure and leaves refusals unexplained.
func fitReadings(t *trace) []choice {
	if !hasReadings(t.Evidence) {
		return nil
	}
	stated := searchAll(t, byReadings).choose()
	if stated.score > maxReadingScore {
		return nil
	}
	if !describe([]choice{stated})[0].SureRate {
		if stated.endsBeforeReset() {
			return nil
		}
		return []choice{stated} // the refusals that it misses may be its own
	}
	rest := stated.trace.without(stated.candidate).retimed(timing{})
	if shortage(rest.Samples, minSpells) == call.NoReason {
		if other := searchAll(rest, byRefusals).chooseByRefusals(); other.usable() && distinct(stated, other) {
			return []choice{stated, other}
		}
	}
	return []choice{stated}
}

// fitWithBounds takes the bucket that whole seconds bound, unless a fit to evenly spread calls knows more: of a window,
// or of what lines out of order hide from the bounds. Bounds that may be chance need that fit to show some limit.
func fitWithBounds(t *trace, b bounds) ([]call.LearnedLimit, call.Unlearned) {
	bucket := b.describe(t)
	fits := fitSpread(t, b)
	if fits == nil && !b.beatsChance() {
		return nil, call.NoFit
	}
	limits := describe(fits)
	if len(fits) > 1 || len(fits) == 1 && outranks(fits[0], limits[0].SureRate, b, bucket.SureRate) {
		return limits, call.NoReason
	}
	if len(fits) == 1 && rivals(fits[0], b) {
		return nil, call.NoFit
	}
	return []call.LearnedLimit{bucket}, call.NoReason
}

// fitSpread is fitRefusals, cut short where the bounds already explain the log.
func fitSpread(t *trace, b bounds) []choice {
	if !b.beatsChance() {
		return fitRefusals(t)
	}
	s := newSearch(t, byRefusals, b.InUse)
	s.bounded = true
	if one := s.run().choose(); one.usable() {
		return []choice{one}
	}
	return nil
}

func outranks(spread choice, spreadIsSure bool, b bounds, boundsAreSure bool) bool {
	if spread.Algorithm != call.LeakyBucket {
		return spreadIsSure || spread.errors == 0 && spread.rate() >= b.rates[0]
	}
	return spreadIsSure && !boundsAreSure && (b.Disorder > 0 || spread.rate() < b.rates[0])
}

// rivals says whether a window explains the log cleanly at a far lower rate than the bounds, so that neither is known.
func rivals(spread choice, b bounds) bool {
	return spread.Window > 0 && spread.score <= cleanScore && maxRateSpread*spread.rate() < b.rates[0]
}

// fitRefusals finds one limit, or two where they fit far better.
func fitRefusals(t *trace) []choice {
	s := searchAll(t, byRefusals)
	one := s.chooseByRefusals()
	enough := one.usableAlone() && one.Counting != limiter.CountsAll && one.check.holds(closely) && one.check.refusals-one.check.explained < minRefusals
	if !enough && !s.clean() {
		if two := fitPair(s); two != nil && max(two[0].score, two[1].score) < one.score/pairGain && credible(two) {
			return two
		}
	}
	if !one.usableAlone() {
		return nil
	}
	return []choice{one}
}

// credible is false for two limits that are both in doubt. One limit with calls missing passes for such a pair.
func credible(two []choice) bool {
	return slices.ContainsFunc(describe(two), func(l call.LearnedLimit) bool { return l.SureRate })
}

// fitPair looks for two limits, if anything explains some refusals alone.
func fitPair(s *search) []choice {
	if s.partial.alone < minPairAlone && s.best.score > hopelessScore {
		return nil
	}
	if pair := fitPairFrom(s, s.partialWindow()); pair != nil {
		return pair
	}
	return fitPairFrom(s, s.partial)
}

// fitPairFrom sets aside the refusals that one candidate explains alone and fits the rest, then does the reverse.
func fitPairFrom(s *search, first candidate) []choice {
	if first.alone < minPairFirst {
		return nil
	}
	first.capacity = first.aloneCapacity
	rest := first.trace.without(first).retimed(timing{})
	if shortage(rest.Samples, minPairSpells) != call.NoReason {
		return nil
	}
	a := searchAll(rest, byRefusals).choose()
	if !a.usable() {
		return nil
	}
	samples := a.trace.without(a.candidate).Samples
	for i, setAside := range rest.Samples {
		if setAside.Outcome == limiter.RefusedOtherwise {
			samples[i].Outcome = s.trace.Samples[i].Outcome
		}
	}
	rest = s.trace.withOutcomes(samples)
	if shortage(rest.Samples, minPairSpells) != call.NoReason {
		return nil
	}
	b := searchAll(rest, byRefusals).choose()
	if !b.usable() || !distinct(a, b) {
		return nil
	}
	if a.capacity > b.capacity {
		return []choice{b, a}
	}
	return []choice{a, b}
}

// distinct says whether each of two limits holds back what the other allows. If not, they are one limit and its noise.
func distinct(a, b choice) bool {
	if a.Algorithm == call.Concurrency || b.Algorithm == call.Concurrency {
		return a.Algorithm != b.Algorithm
	}
	if a.capacity > b.capacity {
		a, b = b, a
	}
	return b.capacity >= pairSizeRatio*a.capacity && a.rate() >= pairRateRatio*b.rate()
}
