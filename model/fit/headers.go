package fit

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// The least that a fit to readings needs.
const (
	minReadings = 20
	minRefills  = 2 // readings that are no higher than the one before
	minPeakUse  = 4 // readings are rounded, so lower ones suit any algorithm
)

// hasReadings says whether replies state enough use, rising and falling, to show how a limit refills.
func hasReadings(e Evidence) bool {
	if e.Size <= 0 {
		return false
	}
	var readings, refills int
	var last, highest float32
	for _, s := range e.Samples {
		if s.Outcome != limiter.Accepted || s.Used < 0 {
			continue
		}
		if readings > 0 && s.Used <= last {
			refills++
		}
		readings++
		last = s.Used
		highest = max(highest, s.Used)
	}
	return readings >= minReadings && refills >= minRefills && highest >= minPeakUse
}

// reading is the use that an accepted call's reply stated.
func (t *trace) reading(c limiter.Call) (used float64, ok bool) {
	used = float64(t.Samples[c.Sample].Used)
	return used, c.Outcome == limiter.Accepted && used >= 0
}

// scoreReadings is how far the readings lie from the measured loads, over how far they lie from their own mean.
func (t *trace) scoreReadings(s limiter.Shape, from, n int) candidate {
	result := candidate{Shape: s, capacity: t.Size, score: chanceScore}
	var stated, errs tally
	for i := from; i < n; i++ {
		if used, ok := t.reading(t.Calls[i]); ok {
			stated.add(tally{1, used})
			errs.add(tally{1, used - max(t.Loads[i], 0) - 1})
		}
	}
	if stated.n < minAccepted {
		return result
	}
	// A bucket that is in use may never run dry, so its loads are known only up to a constant.
	var offset float64
	if s.InUse && s.Algorithm == call.LeakyBucket {
		offset = errs.sum / errs.n
	}
	const rounding = 0.75 // servers round their use up or down, and times add a little
	var wrong, chance float64
	for i := from; i < n; i++ {
		if used, ok := t.reading(t.Calls[i]); ok {
			wrong += max(math.Abs(used-max(t.Loads[i], 0)-1-offset)-rounding, 0)
			chance += max(math.Abs(used-stated.sum/stated.n)-rounding, 0)
		}
	}
	if chance > minAccepted {
		result.score = min(wrong/chance, chanceScore)
	}
	return result
}

// statedWindows guesses at a window's length from the longest reset, and from where Retry-After ends the first windows.
func (t *trace) statedWindows() []float64 {
	lengths := []float64{math.Round(t.longestReset())}
	const rounding = 0.01 // seconds, so that a whole length that times put a little short is kept
	opened := 0
	for _, spell := range t.spells[:min(len(t.spells), minSpells)] {
		for opened < spell && t.Calls[opened].Outcome != limiter.Accepted {
			opened++
		}
		if wait := t.Samples[t.Calls[spell].Sample].Wait; wait > 0 {
			lengths = append(lengths, math.Floor(t.Calls[spell].At+wait.Seconds()-t.Calls[opened].At+rounding))
		}
		opened = spell
	}
	return lengths
}

// Tied candidates are replayed and held against Retry-After and resets.
const (
	maxStatedTimes  = 32  // of each kind, which give a share to within a few percent
	maxReplays      = 512 // with more ties, replays would cost more than the search
	minAgreement    = 0.7 // below this share, the server works its times out in some other way
	agreementMargin = 0.1 // candidates so close to the best share still tie
)

// byStatedTimes keeps the candidates that agree best with Retry-After and with resets, if any agrees well.
func (t *trace) byStatedTimes(ties []candidate, by criterion) []candidate {
	if len(ties) < 2 || len(ties) > maxReplays {
		return ties
	}
	waits, resets := t.waitsVary(), by == byReadings
	if !waits && !resets {
		return ties
	}
	shares := make([]float64, len(ties))
	for i, c := range ties {
		shares[i] = c.trace.agreement(c, waits, resets)
	}
	best := slices.Max(shares)
	if best < minAgreement {
		return ties
	}
	var kept []candidate
	for i, c := range ties {
		if shares[i] >= best-agreementMargin {
			kept = append(kept, c)
		}
	}
	return kept
}

// waitsVary says whether Retry-After is worked out for each call. A constant says nothing of the limit.
func (t *trace) waitsVary() bool {
	first := -1
	for i, s := range t.Samples {
		switch {
		case s.Outcome != limiter.Refused || s.Wait < 0:
		case first < 0:
			first = i
		case s.Wait != t.Samples[first].Wait:
			return true
		}
	}
	return false
}

// agreement is the share of stated times that c's limiter gives too. A reset may be when one call is given back or
// when all are. Either may be rounded up to a second.
func (t *trace) agreement(c candidate, waits, resets bool) float64 {
	l := c.limit()
	lim := limiter.NewExact(l)
	from, start := t.FirstKnown(c.Shape), 0
	if c.Algorithm == call.FixedWindow {
		start = from
	}
	var stated, agreed float64
	stride := len(t.Calls)/maxStatedTimes + 1
	for i := start; i < len(t.Calls) && stated < 2*maxStatedTimes; i++ {
		p := t.Calls[i]
		s, at := t.Samples[p.Sample], t.Instant(p.At)
		if c.Counting.Includes(p.Outcome) {
			lim.Add(at, 1, s.Duration)
		}
		roomIn := func(seconds, cost float64) bool {
			late := seconds - lim.RoomAt(at, cost).Sub(at).Seconds()
			return late > -t.Jitter && late < 1+t.Jitter
		}
		var agrees bool
		switch {
		case i < from:
			continue
		case waits && p.Outcome == limiter.Refused && s.Wait >= 0:
			agrees = roomIn(s.Wait.Seconds(), 1)
		case resets && p.Outcome == limiter.Accepted && s.Reset >= 0 && i%stride == 0:
			reset := float64(s.Reset)
			agrees = roomIn(reset, l.Capacity) || roomIn(reset, math.Floor(l.Capacity-lim.Used(at))+1)
		default:
			continue
		}
		stated++
		if agrees {
			agreed++
		}
	}
	return agreed / max(stated, 1)
}

// endsBeforeReset says whether replies state a reset that lies further off than the fit's window is long.
func (f choice) endsBeforeReset() bool {
	simple := f.Algorithm == call.FixedWindow || f.Algorithm == call.SlidingWindow
	return simple && f.trace.longestReset() > f.Window+1+f.trace.Jitter // a reset may be rounded up to a second
}

func (t *trace) longestReset() float64 {
	var longest float32
	for _, s := range t.Samples {
		longest = max(longest, s.Reset)
	}
	return float64(longest)
}
