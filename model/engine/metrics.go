package engine

import (
	"unique"

	"ratetop/model/call"
)

// AddMetrics takes one scrape. Scrapes of a source must come in time order.
func (e *Engine) AddMetrics(m *call.Metrics) {
	if m.Time > e.opts.Until {
		return
	}
	e.makeRoom()
	counted := e.counts(m.Time)
	if counted {
		e.extend(m.Time)
	}
	for _, g := range m.Gauges {
		c := call.Call{Time: m.Time, Duration: call.Unknown, Wait: call.Unknown, Caller: g.Caller, Source: m.Source, Class: call.OtherClass}
		c.Limits = []call.Reading{g.Reading}
		row := e.scraped(m, g.Caller, noEndpoint, false)
		if k := row.Key; !k.overflow {
			k.arrive(&c, row.Endpoint, counted)
			e.analyse(&c, row, 0)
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

func (e *Engine) scraped(m *call.Metrics, caller unique.Handle[call.Caller], name unique.Handle[string], urgent bool) *Row {
	row := e.placeOf(caller, name, call.FromMetrics, urgent).row
	k := row.Key
	k.rejudge = true
	k.keeps().scrape, k.stale = m.Source, false
	k.last = max(k.last, m.Time)
	k.Counted = k.Counted || e.counts(m.Time)
	return row
}

func (e *Engine) addRise(m *call.Metrics, r *call.Rise, besideAccepted bool) {
	row := e.scraped(m, r.Caller, r.Endpoint, r.Class == call.Throttled && r.Calls > 0)
	if r.Calls == 0 && r.Busy <= 0 && len(r.Waits) == 0 {
		return
	}
	k := row.Key
	if e.counts(m.Time) {
		row.addRise(r)
		row.Endpoint.addRise(r)
		row.Job.overall(call.FromMetrics).addRise(r)
		row.countsChanged()
	}
	if k.overflow {
		return
	}
	c := call.Call{
		Time: m.Time, Duration: r.Busy, Wait: call.Unknown, Caller: r.Caller, Endpoint: r.Endpoint, Source: m.Source,
		Status: r.Status, Class: r.Class, Traits: call.CoarseTime,
	}
	if m.Totals {
		c.Time = 0
	} else {
		e.rates[call.FromMetrics].Add(m.Time, float64(r.Calls), 0)
	}
	if r.Calls == 0 || besideAccepted && c.Class != call.OK && c.Class != call.Throttled {
		c.Class, c.Status = call.OtherClass, 0
	}
	k.Accepted = k.Accepted || c.Class == call.OK
	k.Timed = k.Timed || r.Busy >= 0
	k.noteOutcome(&c, r.Calls)
	e.analyse(&c, row, r.Calls)
}

// ScrapeFailed marks the keys of a metrics source as stale until its next scrape.
func (e *Engine) ScrapeFailed(source string) {
	for _, k := range e.keyList {
		if k.Origin == call.FromMetrics && k.has().scrape == source {
			k.stale, k.rejudge = true, true
		}
	}
}
