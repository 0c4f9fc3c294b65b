package report

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// limit writes one limit over all its keys. Of one that is known only by name, it writes the name and the counts.
func (e *encoder) limit(l *snapshot.Limit) {
	e.string("name", l.Name)
	e.optional("provider", l.Provider)
	e.optional("model", l.Model)
	if l.Capacity > 0 {
		e.size(l.Limit)
	}
	if l.Learned != nil {
		e.learned(&snapshot.Gauge{Limit: l.Limit, Learned: l.Learned})
	}
	if l.Learned != nil && l.Learned.AtLeast {
		e.bool("at_least", true)
	}
	if l.PeakDemand > 0 {
		e.float("peak_demand_per_s", l.PeakDemand)
	}
	e.int("throttled", l.Throttled)
	e.int("would_refuse", l.WouldRefuse)
	e.int("delayed", l.Delayed)
	e.open("keys", '[')
	for _, k := range l.Keys {
		e.open("", '{')
		e.string("key", k.Name)
		e.int("throttled", k.Throttled)
		if k.WouldRefuse > 0 {
			e.int("would_refuse", k.WouldRefuse)
		}
		if k.Delayed > 0 {
			e.int("delayed", k.Delayed)
		}
		e.close('}')
	}
	e.close(']')
}

// size writes how much a limit allows, and to whom.
func (e *encoder) size(l call.Limit) {
	e.string("scope", l.Scope.Broad().String())
	if l.Routes != nil {
		e.string("routes", l.Routes.Name)
	}
	e.float("limit", l.Capacity)
	e.string("unit", l.Unit.String())
	e.string("algorithm", l.Algorithm.String())
	if l.Window > 0 {
		e.duration("window_s", l.Window, time.Second)
	}
}
