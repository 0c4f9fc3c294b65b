package limit

import (
	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

// reported is a limit that is known only from what replies or gauges state.
type reported struct{}

func asReported(*Limit) kind { return reported{} }

func (reported) Observe(*Limit, *Call, bool)       {}
func (reported) Blamed(*Limit, *Call)              {}
func (reported) Lack(*Limit, call.Instant) float64 { return 1 }
func (reported) Refuted(*Limit) bool               { return false }

func (reported) Cost(l *Limit, c *Call) float64 {
	if l.Unit == call.InCalls {
		return float64(c.Calls)
	}
	return call.CostOf(c.Call, &l.Limit)
}

// Use ages the reading. One with no window and no reset says nothing after a while.
func (reported) Use(l *Limit, t call.Instant) use {
	r := l.reading()
	switch {
	case r.At == 0:
		return use{capacity: l.Capacity}
	case l.Window == 0 && r.ResetAt == 0 && r.Arrived != limiter.NoTime && t.Sub(r.At) > limiter.ReadingLife:
		return use{capacity: r.Capacity}
	}
	return use{used: l.limiter.Aged(r.Reading, t), capacity: r.Capacity, basis: snapshot.Reported}
}

// How far below its capacity a use still counts as full.
const (
	inFlightShare = 0.02  // other calls were in flight, and are not counted yet
	inFlightCalls = 3     // the same for a small limit on calls
	percentShare  = 0.001 // a quota's reading may be a rounded percentage
	drainedCalls  = 1     // a bucket's reading may have drained by a call since the refusal
	mostSlack     = 0.25  // no number of calls is more than this share of a limit
)

func (reported) Full(l *Limit, u use, _ bool) bool {
	slack := inFlightShare * u.capacity
	switch {
	case u.exact && !l.bucket:
		slack = percentShare * u.capacity
	case u.exact && l.Unit == call.InCalls:
		slack = min(drainedCalls, mostSlack*u.capacity)
	case l.Unit == call.InCalls:
		slack = max(slack, min(inFlightCalls, mostSlack*u.capacity))
	}
	return u.used >= u.capacity-slack
}
