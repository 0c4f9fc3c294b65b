package limit

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

const (
	// leastShare is the part of a limit that may go unexplained by rounding and by calls in flight.
	leastShare = 0.15
	// explainedFrom is the part of a limit's use that the logs must account for, for what they leave out not to matter.
	explainedFrom = 1 - leastShare
)

// An audit holds a quota's readings against what the logged calls have spent of it.
type audit struct {
	logged  limiter.Limiter
	opening float64 // the use at the first reading that no logged call explains

	// Summed over the readings under pressure.
	stated, explained float64
}

// audit takes a call on a quota that replies state and that calls can be counted against. own is its reading, or nil.
// It must come before the estimate is first anchored.
func (l *Limit) audit(c *Call, own *reading) {
	a := l.stated.audit
	if a == nil {
		before := l.limiter.Used(c.At)
		a = &audit{logged: limiter.New(l.Limit), opening: max(l.reading().Used-before, 0)}
		a.logged.Add(c.At, before, 0)
		l.stated.audit = a
	} else if l.counts(c) {
		a.logged.Add(c.At, l.Cost, 0)
	}
	if own == nil || own.Used < pressedFrom*own.Capacity {
		return
	}
	// The logged jobs are taken to have spent before the log as they do in it.
	logged, covered := a.logged.Used(c.At), max(c.At.Sub(c.KeyBegan), l.horizon)
	earlier := min(a.opening, logged*float64(max(l.Window-covered, 0))/float64(covered))
	a.stated += own.Used
	a.explained += min(logged+earlier, own.Used)
}

// audited says whether the limit is a quota whose use the logged calls should add up to.
func (l *Limit) audited() bool {
	return l.countable && !l.bucket && l.Learned == nil && (l.Unit == call.InCalls || l.Unit == call.InSeconds) && l.Scope == call.PerKey
}

// unseenCalls counts those that the limit's readings have shown beyond the logged ones, if that is more than chance.
func (l *Limit) unseenCalls() float64 {
	if l.stated == nil || l.stated.ceiling == nil || l.stated.ceiling.rises == nil {
		return 0
	}
	r := l.stated.ceiling.rises
	if r.confirmed < LeastRises || r.confirmedCalls < leastUnseen || l.covered.MayBeLate(r.confirmedCalls) {
		return 0
	}
	return r.confirmedCalls
}

// roseUnexplained says that a limit which refused calls rose by more than all the accepted calls in the logs.
// Too few rises give no figure for the unseen calls, but the logged jobs did not fill it.
func (l *Limit) roseUnexplained() bool {
	if l.Refusals == 0 || l.stated == nil || l.stated.ceiling == nil || l.stated.ceiling.rises == nil {
		return false
	}
	r := l.stated.ceiling.rises
	accepted, _ := l.covered.Logged()
	return r.confirmedCalls+r.pending > max(float64(accepted), leastUnseen)
}

// unexplainedShare is the part of the limit's use that the logged calls do not account for, as far as anything shows.
func (l *Limit) unexplainedShare() (share float64) {
	accepted, _ := l.covered.Logged()
	if unseen := l.unseenCalls(); unseen > 0 {
		share = unseen / (unseen + float64(accepted))
	}
	if l.stated != nil && l.stated.audit != nil && l.stated.audit.stated > 0 {
		share = max(share, 1-l.stated.audit.explained/l.stated.audit.stated)
	}
	if l.Unit == call.InCalls && l.stated == nil && (l.Learned != nil || !l.filledByLog()) {
		share = max(share, l.covered.ErrorsOnlyShare())
	}
	return max(share, l.earlierShare())
}

// earlierShare is the part that was spent before the log of a quota that ran out as the log began, or else 0.
func (l *Limit) earlierShare() float64 {
	accepted, refused := l.covered.Logged()
	if part := float64(accepted+refused) / l.peak; l.Unit == call.InCalls && !l.bucket && l.Refusals > 0 && part > 0 && part < leastShare {
		return 1 - part
	}
	return 0
}

// SpentEarlier says that the unseen part of the limit was spent before the log began, and none of it since.
func (l *Limit) SpentEarlier() bool {
	return l.earlierShare() > 0 && l.stated != nil && l.stated.ceiling != nil && l.unseenCalls() == 0
}

// filledByLog says that the logged calls alone have all but filled a limit that no reply states.
func (l *Limit) filledByLog() bool { return l.stated == nil && l.peak >= explainedFrom*l.Capacity }

// costMissing says whether some job's log does not give its calls' cost in the limit's unit.
func (l *Limit) costMissing() bool {
	if l.Unit == call.InSeconds {
		return l.covered.Lacks(snapshot.NoDurations)
	}
	return l.Costed() && l.stated == nil && l.covered.Lacks(snapshot.NoTokens)
}

// Unseen is the part of the limit that was spent by callers who are not in the logs. It is Unknown in a log of
// errors only, or one that lacks costs which could account for it. Then so is each job's part.
func (l *Limit) Unseen() float64 {
	share := l.unexplainedShare()
	measured := l.stated != nil && l.stated.audit != nil && l.stated.audit.stated > 0
	switch {
	case !l.covered.Accepted:
		return call.Unknown
	case l.filledByLog() && l.Learned == nil:
		return 0
	case l.costMissing() && (!measured || share >= leastShare):
		return call.Unknown
	case l.Unit != call.InCalls && l.stated == nil && l.covered.Lacks(snapshot.NoSuccesses):
		return call.Unknown
	case l.bucket && l.covered.ErrorsOnlyShare() > share+leastShare:
		return call.Unknown // a full bucket's readings cannot rise, so they show only a part of the unseen calls
	case share < leastShare && l.roseUnexplained():
		return call.Unknown
	case share < leastShare:
		return 0
	}
	return share
}

// countsTooLow says whether the estimates leave out calls that are known to have been made.
func (s *Set) countsTooLow() bool {
	hasUnseen := func(l *Limit) bool { return l.Unseen() > 0 }
	return s.covered.Sampled || s.covered.Lacks(snapshot.NoSuccesses) || slices.ContainsFunc(s.Limits, hasUnseen)
}

// Suspect returns a stated limit that may have been full although the logs cannot show it, or nil. A limit that
// replies state would have shown itself.
func (s *Set) Suspect() *Limit {
	for _, l := range s.Limits {
		if l.countable && l.Learned == nil && l.stated == nil && l.costMissing() {
			return l
		}
	}
	return nil
}

// Uncounted returns a limit on time, tokens or points that may have refused calls and whose spending the logs do not
// account for, or nil.
func (s *Set) Uncounted() *Limit {
	for _, l := range s.Limits {
		if l.Unit != call.InCalls && (l.Refusals > 0 || s.MostlyUnexplained()) && l.Unseen() != 0 {
			return l
		}
	}
	return nil
}

// MostlyUnseen is the share of a limit from which slowing the logged jobs down would not help.
const MostlyUnseen = 0.5

// Gaps lists what the jobs' logs leave out, of what the key's limits and refusals need.
func (s *Set) Gaps() []snapshot.Gap {
	has := func(unit call.Unit) bool {
		return slices.ContainsFunc(s.Limits, func(l *Limit) bool { return l.Unit == unit && l.Unseen() < 0 })
	}
	unexplained := s.MostlyUnexplained()
	needed := []snapshot.Missing{snapshot.NoSuccesses}
	if has(call.InSeconds) {
		needed = append(needed, snapshot.NoDurations)
	}
	if has(call.InTokens) || has(call.InPoints) || unexplained && s.covered.Prompts() {
		needed = append(needed, snapshot.NoTokens)
	}
	if unexplained {
		needed = append(needed, snapshot.NoHeaders)
	}
	return s.covered.Gaps(needed)
}

// MostlyUnexplained says that nothing was blamed for over half of the refusals.
func (s *Set) MostlyUnexplained() bool { return 2*s.Unexplained() > s.Refusals }

// AtLeast says whether a limit's use is only a lower bound throughout: no reply states it, and the logs lack calls or costs.
func (s *Set) AtLeast(l *Limit) bool {
	return l.stated == nil && l.Learned == nil && (s.countsTooLow() || l.costMissing())
}
