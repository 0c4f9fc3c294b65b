package limit

import (
	"ratetop/model/call"
)

// costed is a limit on tokens or points, of which each call spends its own amount.
type costed struct{ estimated }

func asCosted(l *Limit) kind {
	if !l.Costed() {
		return nil
	}
	return costed{}
}

// Costed says whether calls state their costs in the limit's unit.
func (l *Limit) Costed() bool { return l.Unit == call.InTokens || l.Unit == call.InPoints }

func (costed) Observe(l *Limit, c *Call, _ bool) {
	if l.counts(c) && c.Call.Class == call.OK {
		l.noteOverrun(c)
		l.add(c)
	}
}

func (k costed) Use(l *Limit, t call.Instant) use {
	if l.lacksCosts() {
		return k.reported.Use(l, t)
	}
	return k.newest(l, t)
}

const (
	// A call that does not say what it needs may need as much as the largest before it, within these shares of the limit.
	leastNeed, mostNeed = 0.1, 0.5
	// crowdedFrom is the fill below which an accepted call is no sign of a full limit, however large the next may be.
	crowdedFrom = 0.7
)

func (costed) Full(l *Limit, u use, refused bool) bool {
	need := max(leastNeed*u.capacity, min(l.spends().largest, mostNeed*u.capacity))
	if refused && l.Cost > 0 {
		need = l.Cost
	}
	return u.capacity-u.used < need && (refused || u.fill() >= crowdedFrom)
}

func (costed) Blamed(l *Limit, c *Call) {
	s := l.spendsToChange()
	s.needed = max(call.CostOf(c.Call, &l.Limit), 0)
	if s.needed > l.Size() {
		s.oversized = max(s.oversized, s.needed)
	}
}

func (costed) Lack(l *Limit, t call.Instant) float64 {
	needed := l.spends().needed
	if needed > l.Capacity {
		return 0
	}
	return needed + max(l.limiter.Aged(l.Reading(), t), l.limiter.Used(t)) - l.Capacity
}

// costOf is what a call takes of the limit, or Unknown. Where it does not say, the rise to its own reading does.
// own is nil when it has none.
func (l *Limit) costOf(c *Call, own *reading) float64 {
	cost := l.kind.Cost(l, c)
	if cost >= 0 || !l.Costed() || own == nil || c.Call.Class != call.OK {
		return cost
	}
	if before := l.reading(); before.At != 0 && own.At >= before.At {
		return max(own.Used-l.limiter.Aged(before.Reading, own.At), 0)
	}
	return cost
}

// costedPerUncosted is how many calls must state their cost, for each that does not, for their sum to mean anything.
const costedPerUncosted = 10

func (l *Limit) lacksCosts() bool {
	s := l.spends()
	return l.Costed() && (s.costed == 0 || costedPerUncosted*s.uncosted > s.costed)
}

// UsualCost is the mean cost of the accepted calls, or Unknown when too few state theirs.
func (l *Limit) UsualCost() float64 {
	s := l.spends()
	if l.lacksCosts() && l.stated == nil || s.costed == 0 {
		return call.Unknown
	}
	return sum(s.byJob) / float64(s.costed)
}

// Oversized is the largest cost that was refused for being more than the whole limit, or 0.
func (l *Limit) Oversized() float64 { return l.spends().oversized }
