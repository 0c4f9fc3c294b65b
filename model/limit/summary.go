package limit

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A gated counts what a gateway's limit did to a key's calls, short of refusing them.
type gated struct {
	name                 string
	delayed, wouldRefuse int64
}

func (s *Set) gatedBy(name string) *gated {
	i := slices.IndexFunc(s.gated, func(g gated) bool { return g.name == name })
	if i >= 0 {
		return &s.gated[i]
	}
	if len(s.gated) == maxCauses {
		return new(gated)
	}
	s.gated = append(s.gated, gated{name: name})
	return &s.gated[len(s.gated)-1]
}

func (s *Set) noteGate(g *call.Gate) {
	if g.DelayedBy != "" {
		s.gatedBy(g.DelayedBy).delayed++
	}
	if g.WouldRefuse != "" {
		s.gatedBy(g.WouldRefuse).wouldRefuse++
	}
}

// named returns the limit that a reply or a gateway means by a name, or nil.
func (s *Set) named(name, model string) *Limit {
	if l := s.limitOf(name, model); l != nil {
		return l
	}
	for _, l := range s.Limits {
		if l.Model() == "" && call.Names(name, l.Name) {
			return l
		}
	}
	return nil
}

// Summaries yields each of the key's limits with what it did to this key, and then those that are only known by name.
// Each is written over by the next.
func (s *Set) Summaries(yield func(*snapshot.Limit) bool) {
	var one snapshot.Limit
	for _, l := range s.Limits {
		if l.standsForModels() {
			continue
		}
		one = snapshot.Limit{Limit: call.Resized(l.Limit, l.Size()), Model: l.Model(), Learned: l.Learned, PeakDemand: float64(s.peakDemand)}
		if l.pool != nil {
			one.PeakDemand = float64(l.peakDemand)
		}
		one.Throttled = l.Refusals
		for _, g := range s.gated {
			if s.named(g.name, "") == l {
				one.Delayed += g.delayed
				one.WouldRefuse += g.wouldRefuse
			}
		}
		if !yield(&one) {
			return
		}
	}
	for _, c := range s.otherCauses {
		one = snapshot.Limit{Effect: snapshot.Effect{Throttled: c.Count}}
		one.Name, one.Model = SplitID(c.Limit)
		if !yield(&one) {
			return
		}
	}
	for _, g := range s.gated {
		one = snapshot.Limit{Limit: call.Limit{Name: g.name}, Effect: snapshot.Effect{Delayed: g.delayed, WouldRefuse: g.wouldRefuse}}
		if s.named(g.name, "") == nil && !yield(&one) {
			return
		}
	}
}
