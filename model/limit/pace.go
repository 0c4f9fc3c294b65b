package limit

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// paceMargin is how much slower than a limit's rate an advised pace is, since timers are uneven.
	paceMargin = 1.05
	// A limit of under tinyLimit calls has no burst to absorb that, and gets tinyLimitMargin.
	tinyLimit, tinyLimitMargin = 3, 1.12
)

// Safe returns the use a second and the size to plan with for a limit. The rate has a margin, and is 0 for a limit
// with no window. A learned limit is taken at the low end of what fits. learned may be nil.
func Safe(def call.Limit, learned *call.Learned) (rate, size float64) {
	rate, size = call.Rate(def)/paceMargin, def.Capacity
	if size < tinyLimit {
		rate = call.Rate(def) / tinyLimitMargin
	}
	if learned != nil {
		rate, size = leastKnown(rate, learned.RateRange[0]), leastKnown(size, learned.SizeRange[0])
	}
	return rate, size
}

// leastKnown is the smaller of two figures, of which 0 is unknown.
func leastKnown(a, b float64) float64 { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// Pace is the time from one call to the next that all advice quotes for so many calls a second. It is rounded up by
// at most 5%, to a figure that people would type. It is 0 for a rate of 0.
func Pace(perSecond float64) time.Duration {
	if perSecond <= 0 {
		return 0
	}
	gap := min(float64(time.Second)/perSecond, math.MaxInt64/2)
	unit := math.Pow(10, math.Floor(math.Log10(max(gap/20, 1))))
	return time.Duration(min(math.Ceil(gap/unit-1e-6)*unit, math.MaxInt64/2))
}

// Binding says whether a pace must keep to the limit: a burst can fill it, or it has refused calls.
func (l *Limit) Binding() bool { return l.short || l.Refusals > 0 }

func (l *Limit) safe() (rate, size float64) { return Safe(call.Resized(l.Limit, l.Size()), l.Learned) }

// LastingGap is the pace that a limit on calls allows for ever, or 0.
func (l *Limit) LastingGap() time.Duration {
	rate, _ := l.safe()
	return Pace(rate)
}

// LastingGap is the pace that the key's binding limits on calls allow calls to a model for ever, or 0.
func (s *Set) LastingGap(model string) (gap time.Duration) {
	for _, l := range s.Limits {
		othersShare := l.Scope == call.Shared && l.Refusals == 0
		if l.Binding() && !othersShare && l.Governs(model) && l.Unit == call.InCalls {
			gap = max(gap, l.LastingGap())
		}
	}
	return gap
}

// SafePace is the pace that all the key's limits allow. It takes a call's mean length for a limit on call time, which
// is 0 when unknown. There is no safe pace while a limit that may have refused calls cannot be counted.
func (s *Set) SafePace(meanCall float64) (p snapshot.Pace) {
	if s.Uncounted() != nil {
		return p
	}
	for _, l := range s.Limits {
		if l.elsewhere() {
			continue
		}
		if l.Learned != nil && l.Refusals > 0 && (l.Scope == call.Shared || l.Scope == call.PerAddress) {
			return snapshot.Pace{} // it depends on the other keys
		}
		cost := 1.0
		if l.Unit == call.InSeconds && meanCall > 0 {
			cost = meanCall
		} else if l.Unit != call.InCalls {
			continue
		}
		rate, size := l.safe()
		p.PerSecond, p.Burst = leastKnown(p.PerSecond, rate/cost), leastKnown(p.Burst, math.Floor(size/cost))
	}
	if p.PerSecond > 0 {
		p.PerSecond = 1 / Pace(p.PerSecond).Seconds()
	}
	return p
}
