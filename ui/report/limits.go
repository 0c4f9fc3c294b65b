package report

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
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

// limitsTable lists the limits over all keys. It is empty where it would only repeat the keys' own lines.
func (r Report) limitsTable(few int) table {
	var limits []*snapshot.Limit
	tellsMore := false
	for i := range r.Limits {
		l := &r.Limits[i]
		limits = append(limits, l)
		tellsMore = tellsMore || goesBeyondKey(l)
	}
	if !tellsMore {
		return table{}
	}
	filled := slices.DeleteFunc(slices.Clone(columns.Limits), func(c columns.Column[*snapshot.Limit]) bool {
		return c.Filled != nil && !slices.ContainsFunc(limits, c.Filled)
	})
	return tableOf(r, "Limits", filled, limits, few)
}

// goesBeyondKey says whether a limit did something that no one key's line shows.
func goesBeyondKey(l *snapshot.Limit) bool {
	scoped := l.Scope.Broad() != call.PerKey || l.Routes != nil
	return l.WouldRefuse > 0 || l.Delayed > 0 || len(l.Keys) > 1 || scoped && l.Throttled > 0
}
