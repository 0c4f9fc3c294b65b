package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/fit"
	"ratetop/model/limiter"
)

// A grouping is a guess at which calls share an allowance.
type grouping struct {
	scope  call.Scope
	routes routeChoice
}

// A routeChoice says which endpoints a limit is taken to cover.
type routeChoice uint8

const (
	allRoutes routeChoice = iota
	refusedRoutes
	mostRefusedRoute
)

// The groupings that are tried. Of those that explain as much, the first is taken.
var (
	otherScopes = []grouping{
		{call.PerEndpoint, allRoutes}, {call.PerEndpoint, mostRefusedRoute}, {call.PerAddress, allRoutes},
		{call.Shared, allRoutes}, {call.Shared, refusedRoutes}, {call.Shared, mostRefusedRoute},
	}
	zoneScopes = []grouping{
		{call.PerKey, allRoutes}, {call.PerAddress, allRoutes}, {call.PerEndpoint, allRoutes}, {call.Shared, allRoutes},
		{call.PerKey, refusedRoutes}, {call.PerAddress, refusedRoutes}, {call.Shared, refusedRoutes},
	}
)

// allowanceOf tells apart the allowances of a scope. With no address in the log, each key is taken to have its own.
func allowanceOf(scope call.Scope, e *entry) uint64 {
	switch {
	case scope == call.Shared:
		return 0
	case scope == call.PerEndpoint:
		return uint64(e.endpoint)<<32 | uint64(e.key)
	case scope == call.PerAddress && e.address != 0:
		return uint64(e.address) << 32
	}
	return uint64(e.key)
}

// A scopeSearch looks for the limit behind some of a host's refusals, and for its scope.
type scopeSearch struct {
	*Learner
	calls  hostCalls
	likely []call.Limit
	sought map[*entry]bool
}

func (l *Learner) newScopeSearch(calls hostCalls, had []call.LearnedLimit, sought func(*entry) bool) *scopeSearch {
	s := &scopeSearch{Learner: l, calls: calls, likely: definitions(had), sought: map[*entry]bool{}}
	for _, e := range calls.entries {
		if sought(e) {
			s.sought[e] = true
		}
	}
	return s
}

func (s *scopeSearch) seeks(e *entry) bool { return e.zone != noZone && s.sought[e] }

// A scopedLimit is a limit that holds for all allowances of its scope.
type scopedLimit struct {
	limit     call.LearnedLimit
	explained []*entry // the refusals of the allowances where it explains nearly all
}

// explainsMostOf is false where one name stands for several limits.
func (f *scopedLimit) explainsMostOf(s *scopeSearch) bool { return 2*len(f.explained) > len(s.sought) }

// An allowance is the calls that a grouping counts together.
type allowance struct {
	entries  []*entry
	refusals int // that are sought
}

// An allowanceID is the same for allowances of two groupings that have the same calls.
type allowanceID struct {
	first, last     *entry
	calls, refusals int
}

func (a *allowance) id() allowanceID {
	return allowanceID{a.entries[0], a.entries[len(a.entries)-1], len(a.entries), a.refusals}
}

// run fits the most refused allowance of each grouping, and returns the limit that explains most refusals, or nil.
func (s *scopeSearch) run(groupings []grouping) (best *scopedLimit) {
	if len(s.sought) < fewRefusals {
		return nil
	}
	named := groupings[0].scope == call.PerKey
	fits := map[allowanceID][]call.LearnedLimit{}
	if !named {
		for _, a := range s.allowances(call.PerKey, nil) {
			fits[a.id()] = nil // the key has had its own turn
		}
	}
	for _, g := range groupings {
		routes := s.routes(g.routes)
		all := s.allowances(g.scope, routes)
		top := all[0]
		limits, tried := fits[top.id()]
		if !tried {
			limits = s.fitAllowance(top, named)
			fits[top.id()] = limits
		}
		if limits == nil {
			continue
		}
		found := s.check(limits[0], all)
		if found == nil || best != nil && !found.outranks(best) {
			continue
		}
		found.limit.Scope, found.limit.Routes, found.limit.OfHost = g.scope, s.history.routesOf(routes), true
		best = found
		if best.limit.SureRate && len(best.explained) == len(s.sought) {
			break
		}
	}
	return best
}

func (f *scopedLimit) outranks(other *scopedLimit) bool {
	if f.limit.SureRate != other.limit.SureRate {
		return f.limit.SureRate
	}
	return f.limit.Explained > other.limit.Explained
}

// routes returns the endpoints of a choice by their numbers, or nil for all.
func (s *scopeSearch) routes(choice routeChoice) []uint16 {
	if choice == allRoutes {
		return nil
	}
	refusals := map[uint16]int{}
	for e := range s.sought {
		refusals[e.endpoint]++
	}
	routes := slices.Sorted(maps.Keys(refusals))
	if choice == mostRefusedRoute {
		return []uint16{slices.MaxFunc(routes, func(a, b uint16) int { return cmp.Compare(refusals[a], refusals[b]) })}
	}
	return routes
}

// allowances groups the calls to some routes, or to all if those are nil. The most refused come first.
func (s *scopeSearch) allowances(scope call.Scope, routes []uint16) (all []*allowance) {
	byID := map[uint64]*allowance{}
	for _, e := range s.calls.entries {
		if _, covered := slices.BinarySearch(routes, e.endpoint); !covered && routes != nil {
			continue
		}
		id := allowanceOf(scope, e)
		a := byID[id]
		if a == nil {
			a = new(allowance)
			byID[id] = a
			all = append(all, a)
		}
		a.entries = append(a.entries, e)
		if s.seeks(e) {
			a.refusals++
		}
	}
	slices.SortStableFunc(all, func(a, b *allowance) int { return cmp.Compare(b.refusals, a.refusals) })
	return all
}

// evidence returns at most maxSamples of an allowance's calls: the first if the log starts with them and they have
// enough refusals, since those show a bucket's size, and otherwise those up to its latest refusal.
func (s *scopeSearch) evidence(a *allowance) fit.Evidence {
	entries := a.entries
	from, refusals := 0, 0
	for i, e := range entries {
		if !s.seeks(e) {
			continue
		}
		if i >= maxSamples && s.calls.fromStart && refusals >= enoughRefusals && from == 0 {
			break
		}
		refusals++
		from = max(i+1-maxSamples, 0)
	}
	entries = entries[from:min(from+maxSamples, len(entries))]
	ev := fit.Evidence{Samples: make([]fit.Sample, len(entries)), FromStart: s.calls.fromStart && from == 0, Likely: s.likely}
	for i, e := range entries {
		ev.Samples[i] = e.sample(s.seeks(e))
	}
	return ev
}

// fitAllowance returns the one limit that fits, or nil. Unless a gateway names it, it must be sure or plainly one
// endpoint's, since an overload refuses many keys together too.
func (s *scopeSearch) fitAllowance(a *allowance, named bool) []call.LearnedLimit {
	if a.refusals < fewRefusals || s.budget.left <= -overdraft {
		return nil
	}
	ev := s.evidence(a)
	s.budget.spendOnCheck(ev)
	if !named && !fit.DependsOnRate(ev.Samples) {
		return nil
	}
	limits, _ := s.fit(ev)
	if len(limits) != 1 {
		return nil
	}
	if l := limits[0]; named || l.SureRate && !doubtful(l) || l.Explained == l.Refusals && s.refusedAlone(a) {
		return limits
	}
	return nil
}

// refusedAlone says whether an allowance is one endpoint of a key whose other endpoints are never refused, though
// they are often called while it is.
func (s *scopeSearch) refusedAlone(a *allowance) bool {
	one := allowanceOf(call.PerEndpoint, a.entries[0])
	if slices.ContainsFunc(a.entries, func(e *entry) bool { return allowanceOf(call.PerEndpoint, e) != one }) {
		return false
	}
	var waitEnds call.Instant
	acceptedMeanwhile := 0
	for _, e := range s.calls.entries {
		switch {
		case e.key != a.entries[0].key:
		case allowanceOf(call.PerEndpoint, e) == one:
			waitEnds = max(waitEnds, e.end.Add(duration(e.wait)))
		case s.seeks(e):
			return false
		case e.reply == passed && e.end.Add(-max(duration(e.duration), 0)) < waitEnds:
			acceptedMeanwhile++
		}
	}
	return acceptedMeanwhile >= fewRefusals
}

// check holds a limit against every allowance of its scope. It returns nil if one of them accepted more than it allows.
func (s *scopeSearch) check(l call.LearnedLimit, all []*allowance) *scopedLimit {
	found := &scopedLimit{limit: l}
	found.limit.Explained, found.limit.Refusals = 0, 0
	limits := []call.Limit{l.Limit}
	for i, a := range all {
		if float64(len(a.entries)) <= l.Capacity {
			continue
		}
		ev := s.evidence(a)
		explained, holds := l.Explained, true
		if i > 0 {
			s.budget.spendOnCheck(ev)
			explained, holds = fit.Holds(ev, limits)
		}
		if !holds {
			if _, allows := fit.Holds(withoutRefusals(ev), limits); !allows {
				return nil
			}
			continue
		}
		found.limit.Explained += explained
		found.limit.Refusals += countRefused(ev.Samples)
		for _, e := range a.entries {
			if s.seeks(e) {
				found.explained = append(found.explained, e)
			}
		}
	}
	return found
}

func withoutRefusals(ev fit.Evidence) fit.Evidence {
	ev.Samples = slices.Clone(ev.Samples)
	for i := range ev.Samples {
		if ev.Samples[i].Outcome == limiter.Refused {
			ev.Samples[i].Outcome = limiter.RefusedOtherwise
		}
	}
	return ev
}

// routesOf returns the routes of some endpoints, by their numbers. Both are nil for all.
func (h *history) routesOf(endpoints []uint16) *call.Routes {
	if endpoints == nil {
		return nil
	}
	var names []string
	for _, number := range endpoints {
		names = append(names, h.endpoints[number].Name)
	}
	slices.Sort(names)
	return &call.Routes{Name: strings.Join(names, ", "), Covers: func(endpoint string) bool { return slices.Contains(names, endpoint) }}
}
