package model

import (
	"time"
	"unique"
)

// Metrics is what one scrape, or one step of a query, says.
type Metrics struct {
	Source string
	Time   Instant
	Totals bool // Rises are the counters' whole values, which belong to no particular time
	Rises  []Rise
	Gauges []GaugeReading
}

// A Rise is the growth of the counters of one series.
type Rise struct {
	Caller   unique.Handle[Caller]
	Endpoint unique.Handle[string]
	Status   Status
	Class    Class
	Calls    int64         // 0 when the rise is of Busy or Waits only, or only says that the key exists
	Busy     time.Duration // summed durations, or Unknown
	Waits    []WaitBin     // Retry-After values, each counted at its bin's upper bound
}

// A GaugeReading is a limit's use as a gauge gave it.
type GaugeReading struct {
	Caller unique.Handle[Caller]
	Reading
}

// AddMetrics takes one scrape. Scrapes of a source must come in time order.
func (e *Engine) AddMetrics(m *Metrics) {
	if m.Time > e.until {
		return
	}
	counted := e.counts(m.Time)
	if counted {
		e.extend(m.Time)
	}
	for _, g := range m.Gauges {
		c := Call{Time: m.Time, Duration: Unknown, Wait: Unknown, Caller: g.Caller, Source: m.Source, Class: OtherClass}
		c.Limits = []Reading{g.Reading}
		l := e.scraped(m, g.Caller, unique.Make(""), false)
		if k := l.key; !k.overflow {
			k.arrive(&c, l, counted)
			e.analyse(&c, l, 0)
		}
	}
	// A scrape does not say in what order its calls came. The accepted ones go first, so that they end no block,
	// and failures beside them make no run.
	accepted := map[unique.Handle[Caller]]bool{}
	for i := range m.Rises {
		if r := &m.Rises[i]; r.Class == OK && r.Calls > 0 {
			accepted[r.Caller] = true
		}
	}
	for _, ok := range [...]bool{true, false} {
		for i := range m.Rises {
			if r := &m.Rises[i]; (r.Class == OK) == ok {
				e.addRise(m, r, accepted[r.Caller])
			}
		}
	}
}

func (e *Engine) scraped(m *Metrics, caller unique.Handle[Caller], name unique.Handle[string], urgent bool) *lane {
	l := e.laneOf(caller, name, FromMetrics, urgent)
	k := l.key
	k.last, k.stale, k.scrape, k.rejudge = max(k.last, m.Time), false, m.Source, true
	k.counted = k.counted || e.counts(m.Time)
	return l
}

func (e *Engine) addRise(m *Metrics, r *Rise, mixed bool) {
	l := e.scraped(m, r.Caller, r.Endpoint, r.Class == Throttled && r.Calls > 0)
	if r.Calls == 0 && r.Busy <= 0 && len(r.Waits) == 0 {
		return
	}
	if e.counts(m.Time) {
		l.addRise(r)
		l.endpoint.addRise(r)
		l.touch()
	}
	k := l.key
	if k.overflow {
		return
	}
	c := Call{Time: m.Time, Duration: r.Busy, Wait: Unknown, Caller: r.Caller, Endpoint: r.Endpoint, Source: m.Source}
	c.Status, c.Class, c.Traits = r.Status, r.Class, CoarseTime
	if m.Totals {
		c.Time = 0
	} else {
		e.rates[FromMetrics].add(m.Time, float64(r.Calls), rateSpan)
	}
	if r.Calls == 0 || mixed && c.Class != OK && c.Class != Throttled {
		c.Class, c.Status = OtherClass, 0
	}
	k.accepted, k.timed = k.accepted || c.Class == OK, k.timed || r.Busy >= 0
	k.noteTrouble(&c, r.Calls)
	e.analyse(&c, l, r.Calls)
}

func (c *counter) addRise(r *Rise) {
	if r.Calls > 0 {
		c.addStatus(r.Status, r.Class, r.Calls)
	}
	c.busy += max(r.Busy, 0)
	if r.Class == Throttled && r.Calls > 0 {
		c.refused()
	}
	for _, bin := range r.Waits {
		refusals := c.refused()
		refusals.waits.Add(bin.UpTo, bin.Count)
		refusals.waited, refusals.binned = refusals.waited+bin.Count, true
	}
}

// ScrapeFailed marks the keys of a metrics source as stale until its next scrape.
func (e *Engine) ScrapeFailed(source string) {
	for _, k := range e.keyList {
		if k.Origin == FromMetrics && k.scrape == source {
			k.stale, k.rejudge = true, true
		}
	}
}
