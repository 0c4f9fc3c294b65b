package metric

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"ratetop/model/call"
)

const (
	maxPage = 128 << 20
	maxLine = 64 << 10
)

// ReadPage takes the next scrape. The first gives the counters' totals, and each later one their rise. A page that
// fails changes no counter.
func (m *Meter) ReadPage(r io.Reader, at call.Instant) (*call.Metrics, error) {
	m.buffer.Reset()
	if n, err := m.buffer.ReadFrom(io.LimitReader(r, maxPage+1)); err != nil {
		return nil, err
	} else if n > maxPage {
		return nil, fmt.Errorf("the page is over %d MB", maxPage>>20)
	}
	m.evict()
	m.health.begin()
	p := pageReader{Meter: m}
	m.page++
	p.scan(bytes.TrimPrefix(m.buffer.Bytes(), bom))
	if p.samples == 0 && m.health.malformed > 0 {
		m.page--
		return nil, errors.New("this is not a page of Prometheus metrics")
	}
	m.seen = p.onPage
	out := m.metrics(p.observations(at), at)
	out.Totals = m.page == 1
	return out, nil
}

// Flush is for after the last page. It returns the rises that were held in case another worker had answered, or nil.
func (m *Meter) Flush(at call.Instant) *call.Metrics {
	if m.processes.releaseAt == 0 {
		return nil
	}
	observations := make([]observation, len(m.seen))
	for i, s := range m.seen {
		observations[i].series = s
		if s.gauge != nil {
			observations[i].amount = s.value
		}
	}
	return m.metrics(m.withHeld(observations), at)
}

// withHeld releases the held rises into the observations of the latest page.
func (m *Meter) withHeld(observations []observation) []observation {
	held := m.processes.release(m.series)
	for i, o := range observations {
		observations[i].amount += held[o.series]
		delete(held, o.series)
	}
	for s, amount := range held {
		observations = append(observations, observation{s, amount})
	}
	return observations
}

// A pageReader cuts a page into samples, and parses the labels only of wanted series that are new. expfmt cannot be
// given whole pages: it stops at OpenMetrics and at the first bad line, and takes 0.4 s for 100,000 series.
type pageReader struct {
	*Meter
	labels  labelParser
	samples int
	started float64
	onPage  []*series
}

func (p *pageReader) scan(page []byte) {
	var typed, declared []byte
	var name string
	var meanings []*meaning
	for line := range bytes.Lines(page) {
		p.health.lines++
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if line[0] == '#' {
			if n, d, ok := cutType(line); ok {
				typed, declared = n, d
			}
			continue
		}
		s, ok := cutSample(line)
		if !ok || len(s.series) > maxLine {
			p.health.problem(p.health.lines, "not a sample")
			continue
		}
		p.samples++
		if string(s.name) != name {
			name = string(s.name)
			meanings = p.meaningsOf(name, typeOf(s.name, typed, declared))
		}
		switch {
		case name == "process_start_time_seconds":
			p.started = s.value
		case len(meanings) == 0, math.IsNaN(s.value):
		case len(meanings) == 1 && meanings[0].needsStatus() && meanings[0].labels.usual && !mayHaveStatus(s.series[len(s.name):]):
		default:
			if known := p.byText[string(s.series)]; known != nil {
				p.take(known, s.value)
			} else {
				p.takeNew(s, name, meanings)
			}
		}
	}
}

func typeOf(name, typed, declared []byte) string {
	if len(typed) == 0 || string(declared) == "untyped" || string(declared) == "unknown" {
		return ""
	}
	suffix, ok := bytes.CutPrefix(name, typed)
	switch string(suffix) {
	case "", "_total", "_count", "_sum", "_bucket", "_created":
		if ok && (len(suffix) == 0 || string(declared) != "gauge") {
			return string(declared)
		}
	}
	return ""
}

// mayHaveStatus saves parsing most counters, which have none of the usual status labels. A first page of
// such counters takes 3.8 times as long without it.
func mayHaveStatus(labels []byte) bool {
	for _, part := range [...]string{"ode", "tatus", "esult", "utcome", "ODE", "TATUS"} {
		if bytes.Contains(labels, []byte(part)) {
			return true
		}
	}
	return false
}

// takeNew reads the labels of a series whose text is new.
func (p *pageReader) takeNew(s sample, name string, meanings []*meaning) {
	text := string(s.series)
	labels, ok := p.labels.parse(text)
	if !ok {
		p.health.problem(p.health.lines, "bad labels")
		return
	}
	if known := p.seriesOf(name, meanings, labels); known != nil {
		if len(p.byText) < 2*maxSeries {
			p.byText[text] = known
		}
		p.take(known, s.value)
	}
}

// take notes a value. Of a series that a page repeats, the last counts.
func (p *pageReader) take(s *series, value float64) {
	if s.family != nil && (value < 0 || value > maxValue) {
		if s.gauge == nil { // a gauge says -1 or +Inf for no limit
			p.health.problem(p.health.lines, "a counter is negative or too large")
		}
		return
	}
	if s.page != p.page && s.family != nil {
		p.onPage = append(p.onPage, s)
	}
	s.page, s.value = p.page, value
}

// observations compares the page with what came before.
func (p *pageReader) observations(at call.Instant) []observation {
	observations := make([]observation, len(p.onPage))
	current := scrape{page: p.page, started: p.started, counters: make([]*observation, 0, len(p.onPage))}
	for i, s := range p.onPage {
		observations[i] = observation{s, s.value}
		if s.gauge == nil {
			current.counters = append(current.counters, &observations[i])
			current.total += s.value
			current.fell = current.fell || s.value < s.last
		}
	}
	p.takeRises(current.counters)
	if len(current.counters) > 0 {
		p.processes.correct(&current, at, p.series)
	}
	if due := p.processes.releaseAt; due > 0 && p.page >= due {
		return p.withHeld(observations)
	}
	return observations
}

// takeRises sets each counter's rise as if one process at a time answered. One that is new, or has fallen, counts from 0.
func (p *pageReader) takeRises(counters []*observation) {
	restarted, resetsAll := false, false
	for _, c := range counters {
		if c.value < c.last || c.started != 0 && p.started != 0 && math.Abs(p.started-c.started) > startJitter {
			// A counter that falls by less than half says nothing of the series that are off the page.
			resetsAll = resetsAll || c.value < c.last/2 || c.value >= c.last
			c.last = 0
			restarted = true
		}
		c.amount = c.riseFrom(c.last)
		c.last, c.started = c.value, p.started
	}
	if restarted {
		p.health.restarts++
	}
	if resetsAll {
		for _, s := range p.series {
			if s.page != p.page && s.started == 0 {
				s.last = 0
			}
		}
	}
}

// riseFrom is in whole calls, unless the series sums durations.
func (s *series) riseFrom(earlier float64) float64 {
	if s.family.meaning.kind == duration {
		return s.value - earlier
	}
	return math.Floor(s.value) - math.Floor(earlier)
}
