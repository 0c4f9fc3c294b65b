package limit

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/snapshot"
)

// Settings are what the sets of all keys share.
type Settings struct {
	Overrides []call.Override
	Near      float64 // the fill that counts as near a limit

	definitions map[definitionID]*definition
	pools       map[poolID]*pool
}

type definitionID struct {
	call.Limit
	countable bool
}

// maxDefinitions caps those that are kept to be shared.
const maxDefinitions = 1024

func (s *Settings) definition(def call.Limit, countable bool) *definition {
	id := definitionID{def, countable && call.Defined(def)}
	d := s.definitions[id]
	if d == nil {
		if s.definitions == nil || len(s.definitions) == maxDefinitions {
			s.definitions = map[definitionID]*definition{}
		}
		d = newDefinition(def, id.countable)
		s.definitions[id] = d
	}
	return d
}

// A Set is one key's limits.
type Set struct {
	Limits   []*Limit
	Refusals int64 // within the span that was asked for
	Sized    bool  // replies state a limit that a fit may complete

	settings   *Settings
	covered    *coverage.Key
	host       string
	demand     demand
	peakDemand int32
	gated      []gated
	costed     bool     // some call had a Cost
	models     []string // that have limits of their own

	latestCause string
	otherCauses []snapshot.Cause // refusals by a limit that only the reply names, or that is no longer held
	unexplained unexplained
}

// NewSet returns a set with no limits, for a key whose coverage the caller keeps up to date.
func NewSet(settings *Settings, covered *coverage.Key) Set {
	return Set{settings: settings, covered: covered}
}

// SetProfile gives the key its provider's limits, as overridden. profile may be nil.
func (s *Set) SetProfile(id call.KeyID, profile *call.Provider) {
	s.host = id.Host
	defs := call.LimitsOf(id, profile, s.settings.Overrides)
	s.Limits = slices.Grow(s.Limits, len(defs))
	for _, def := range defs {
		if l := s.Limit(def.Name); l != nil {
			l.Learned = nil
			s.redefine(l, def)
		} else {
			s.addLimit(def, "", true)
		}
	}
}

func (s *Set) redefine(l *Limit, def call.Limit) {
	d := s.settings.definition(def, true)
	if d.Limit != l.Limit || !l.countable {
		l.pool = s.poolFor(d)
	}
	l.redefine(d)
}

// maxLimits caps the limits that replies can add to a key, of all its models.
const maxLimits = 96

// Meet adds the limits that a call is the first to show, and returns the model that it counts against.
func (s *Set) Meet(c *call.Call) (model string) {
	if c.Cost != nil {
		s.meetModel(c.Cost.Model)
	}
	model = s.modelOf(c)
	for i := range c.Limits {
		def := &c.Limits[i].Limit
		l := s.statedLimit(def, model)
		if l == nil {
			if len(s.Limits) >= maxLimits {
				continue
			}
			l = s.addLimit(*def, modelFor(def, model), false)
		}
		if !l.countable && l.bucket && (l.Costed() || l.spends().perModel) && l.Limit != *def && def.Algorithm == l.Algorithm {
			l.define(s.settings.definition(*def, false)) // a new size refills at a new rate
		}
		s.Sized = s.Sized || l.Fitted()
	}
	return model
}

// Gauges returns each limit's use at a time. jobName names a job by its number.
func (s *Set) Gauges(now call.Instant, jobName func(int) string) []snapshot.Gauge {
	gauges := make([]snapshot.Gauge, 0, len(s.Limits))
	tooLow := s.countsTooLow()
	for _, l := range s.Limits {
		if l.standsForModels() || l.elsewhere() {
			continue
		}
		g := l.gauge(now, jobName)
		g.AtLeast = g.Basis == snapshot.Estimated && l.Learned == nil && (tooLow || l.costMissing())
		gauges = append(gauges, g)
	}
	return gauges
}

// Pressed says whether any of the set's gauges is near enough to warn of.
func (s *Set) Pressed(gauges []snapshot.Gauge) bool {
	return slices.ContainsFunc(gauges, func(g snapshot.Gauge) bool { return s.limitOf(g.Name, g.Model()).Presses(g, s.settings.Near) })
}
