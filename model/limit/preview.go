package limit

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/snapshot"
)

// A Preview is a copy of a set that takes the readings of calls ahead of their turn, so that a screen shows them at
// once. It shares its limiters with the set, and counts nothing.
type Preview struct{ Set }

// Preview returns a copy for a key with the given coverage. It holds until the set's next call.
func (s *Set) Preview(covered *coverage.Key) *Preview {
	p := &Preview{*s}
	p.covered, p.models, p.Limits = covered, slices.Clip(s.models), slices.Clone(s.Limits)
	for i, l := range s.Limits {
		own := *l
		own.covered = covered
		if l.stated != nil {
			own.stated = new(*l.stated)
		}
		if l.spending != nil {
			own.spending = new(*l.spending)
		}
		p.Limits[i] = &own
	}
	return p
}

// Read takes what a call's reply states. A refusal that states a full limit is put down to that for the time being.
func (p *Preview) Read(c *call.Call, from *call.Endpoint, counted bool) {
	model := p.Meet(c)
	for _, l := range p.Limits {
		var own reading
		if !l.Governs(model) || !l.readingIn(c, from, &own) {
			continue
		}
		l.keep(&own)
		if counted {
			l.peak = max(l.peak, own.Used)
		}
		if u := (use{own.Used, own.Capacity, snapshot.Reported, true}); c.Class == call.Throttled && l.kind.Full(l, u, false) {
			p.latestCause = l.ID()
		}
	}
}
