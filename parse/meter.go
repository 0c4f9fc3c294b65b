package parse

import (
	"cmp"
	"io"
	"time"
	"unique"

	prom "github.com/prometheus/common/model"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse/metric"
)

// IsScrape says whether head is the start of a saved Prometheus or OpenMetrics page, rather than of a log.
func IsScrape(head []byte) bool { return metric.IsPage(head) }

// A Meter turns the successive pages, or the query results, of one source into metrics. One goroutine owns it.
type Meter struct{ meter *metric.Meter }

// NewMeter returns a Meter for the source with this name. target is the key and the job of series that name none,
// and job, unless it is empty, is the job of all series.
func (p *Parser) NewMeter(source, target, job string) *Meter {
	opts := metric.Options{Source: source, Target: target, Job: job, Endpoint: p.namer.Endpoint}
	for _, m := range p.opts.Metrics {
		if m.Validate() == nil {
			opts.Mappings = append(opts.Mappings, m)
		}
	}
	opts.Caller = func(w metric.Who) unique.Handle[call.Caller] {
		w.Profile = cmp.Or(p.namer.Profile, p.namer.Providers.Named(w.Provider))
		return p.namer.Identify(&w.Who).Caller
	}
	opts.KeyLabel = p.opts.keyField()
	return &Meter{metric.New(opts)}
}

// ReadPage takes a scrape made at a time, which may be zero. The first page gives the counters' totals, and each
// later one their rise. Every key on the page also gets a rise of zero. A page that fails changes no counter.
func (m *Meter) ReadPage(page io.Reader, at time.Time) (*call.Metrics, error) {
	return m.meter.ReadPage(page, call.InstantOf(at))
}

// Flush is for after the last page. It returns the rises that were held in case another worker had answered, or nil.
func (m *Meter) Flush(at time.Time) *call.Metrics { return m.meter.Flush(call.InstantOf(at)) }

// Plan picks the families to ask a server for, given the names of its labels. list returns the names of the
// server's metrics that have one of some labels, or of all its metrics when given none.
func (m *Meter) Plan(labels []string, list func(having []string) ([]string, error)) ([]metric.Query, error) {
	return m.meter.Plan(labels, list)
}

// ReadRange takes the results of planned queries, each stream with its metric's name, and returns their steps in
// time order.
func (m *Meter) ReadRange(results prom.Matrix) []*call.Metrics { return m.meter.ReadRange(results) }

// Describe gives the latest page's Lines, Malformed and Problems, the families read as Formats, Notes on why, and Warnings.
func (m *Meter) Describe() snapshot.Source { return m.meter.Describe() }
