package engine

import (
	"unique"

	"ratetop/model/call"
	"ratetop/model/tally"
)

// AddMetrics takes one scrape. Scrapes of a source must come in time order.
func (e *Engine) AddMetrics(m *call.Metrics) {
	if m.Time > e.opts.Until {
		return
	}
	e.countWaiting()
	e.evictStaleKeys()
	if e.counts(m.Time) {
		e.extend(m.Time)
	}
	for _, g := range m.Gauges {
		c := call.Call{Time: m.Time, Duration: call.Unknown, Wait: call.Unknown, Caller: g.Caller, Source: m.Source, Class: call.OtherClass}
		c.Limits = []call.Reading{g.Reading}
		from, row := e.scraped(m, g.Caller, noEndpoint, false)
		if !row.job.key.overflow {
			e.takeTurn(&c, from, row, 0)
		}
	}
	// A scrape does not say in what order its calls came. The accepted ones go first, so that they end no block,
	// and failures beside them make no run.
	accepted := map[unique.Handle[call.Caller]]bool{}
	for i := range m.Rises {
		if r := &m.Rises[i]; r.Class == call.OK && r.Calls > 0 {
			accepted[r.Caller] = true
		}
	}
	for _, ok := range [...]bool{true, false} {
		for i := range m.Rises {
			if r := &m.Rises[i]; (r.Class == call.OK) == ok {
				e.addRise(m, r, accepted[r.Caller])
			}
		}
	}
}

func (e *Engine) scraped(m *call.Metrics, who unique.Handle[call.Caller], name unique.Handle[string], urgent bool) (*caller, *row) {
	from, row := e.placeOf(who, name, call.FromMetrics, urgent)
	k := row.job.key
	k.scrape, k.stale = m.Source, false
	k.ordered.changed = true
	k.last = max(k.last, m.Time)
	k.counted = k.counted || e.counts(m.Time)
	return from, row
}

func (e *Engine) addRise(m *call.Metrics, r *call.Rise, besideAccepted bool) {
	from, row := e.scraped(m, r.Caller, r.Endpoint, r.Class == call.Throttled && r.Calls > 0)
	if r.Calls == 0 && r.Busy <= 0 && len(r.Waits) == 0 {
		return
	}
	if e.counts(m.Time) {
		row.change(func(to *tally.Counter) { to.AddRise(r) })
	}
	if row.job.key.overflow {
		return
	}
	c := call.Call{
		Time: m.Time, Duration: r.Busy, Wait: call.Unknown, Caller: r.Caller, Endpoint: r.Endpoint, Source: m.Source,
		Status: r.Status, Class: r.Class, Traits: call.CoarseTime,
	}
	if r.Denied {
		c.Cause = call.DeniedByGateway
	}
	if r.Served {
		c.Traits |= call.AccessLog
	}
	if m.Totals {
		c.Time = 0
	} else {
		e.rates[call.FromMetrics].Add(m.Time, float64(r.Calls), 0)
	}
	if r.Calls == 0 || c.Class == call.NoResponse || besideAccepted && c.Class != call.OK && c.Class != call.Throttled {
		c.Class, c.Status = call.OtherClass, 0
	}
	e.takeTurn(&c, from, row, r.Calls)
}

// ScrapeFailed marks the keys of a metrics source as stale until its next scrape.
func (e *Engine) ScrapeFailed(source string) {
	for _, k := range e.keyList {
		if k.ordered.Origin == call.FromMetrics && k.scrape == source {
			k.stale, k.ordered.changed = true, true
		}
	}
}
