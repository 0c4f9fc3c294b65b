package learn

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// hasReadings says whether replies state enough use, rising and falling, to show how a limit refills.
func hasReadings(e Evidence) bool {
	if e.Size <= 0 {
		return false
	}
	var readings, refills int
	var last, highest float32
	for _, s := range e.Samples {
		if s.Outcome != Accepted || s.Used < 0 {
			continue
		}
		if readings > 0 && s.Used <= last {
			refills++
		}
		readings++
		last = s.Used
		highest = max(highest, s.Used)
	}
	return readings >= 2*minAccepted && refills >= 2 && highest >= 4
}

// reading is the use that an accepted call's reply stated.
func (t *trace) reading(c placed) (used float64, ok bool) {
	used = float64(t.Samples[c.sample].Used)
	return used, c.outcome == Accepted && used >= 0
}

// scoreReadings is how far the readings lie from the measured loads, over how far they lie from their own mean.
func (t *trace) scoreReadings(s shape, from, n int) candidate {
	result := candidate{shape: s, capacity: t.Size, score: chanceScore}
	var stated, errs tally
	for i := from; i < n; i++ {
		if used, ok := t.reading(t.calls[i]); ok {
			stated.add(tally{1, used})
			errs.add(tally{1, used - max(t.loads[i], 0) - 1})
		}
	}
	if stated.n < minAccepted {
		return result
	}
	// A bucket that is in use may never run dry, so its loads are known only up to a constant.
	var offset float64
	if s.inUse && s.algorithm == call.LeakyBucket {
		offset = errs.sum / errs.n
	}
	const rounding = 0.75
	var wrong, chance float64
	for i := from; i < n; i++ {
		if used, ok := t.reading(t.calls[i]); ok {
			wrong += max(math.Abs(used-max(t.loads[i], 0)-1-offset)-rounding, 0)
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
	var longest float32
	for _, s := range t.Samples {
		longest = max(longest, s.Reset)
	}
	lengths := []float64{math.Round(float64(longest))}
	opened := 0
	for _, spell := range t.spells[:min(len(t.spells), minSpells)] {
		for opened < spell && t.calls[opened].outcome != Accepted {
			opened++
		}
		if wait := t.Samples[t.calls[spell].sample].Wait; wait > 0 {
			lengths = append(lengths, math.Floor(t.calls[spell].at+wait.Seconds()-t.calls[opened].at+0.01))
		}
		opened = spell
	}
	return lengths
}

// The replay that holds tied candidates against stated times is cut short by these.
const (
	maxStatedTimes = 32
	maxReplays     = 512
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
	if best < 0.7 {
		return ties
	}
	var kept []candidate
	for i, c := range ties {
		if shares[i] >= best-0.1 {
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
		case s.Outcome != Refused || s.Wait < 0:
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
	from, start := t.firstKnown(c.shape), 0
	if c.algorithm == call.FixedWindow {
		start = from
	}
	var stated, agreed float64
	stride := len(t.calls)/maxStatedTimes + 1
	for i := start; i < len(t.calls) && stated < 2*maxStatedTimes; i++ {
		p := t.calls[i]
		s, at := t.Samples[p.sample], t.instant(p.at)
		if costs[c.counting][p.outcome] > 0 {
			lim.Add(at, 1, s.Duration)
		}
		roomIn := func(seconds, cost float64) bool {
			late := seconds - lim.RoomAt(at, cost).Sub(at).Seconds()
			return late > -t.jitter() && late < 1+t.jitter()
		}
		var agrees bool
		switch {
		case i < from:
			continue
		case waits && p.outcome == Refused && s.Wait >= 0:
			agrees = roomIn(s.Wait.Seconds(), 1)
		case resets && p.outcome == Accepted && s.Reset >= 0 && i%stride == 0:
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
