package export

import (
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("ratetop_"+name, help, labels, nil)
}

// limitDescs are the series of a limit.
type limitDescs struct{ used, capacity, window, reset, lowerBound *prometheus.Desc }

func describeLimits(more ...string) limitDescs {
	labels := append([]string{"key", "host", "limit", "algorithm", "unit", "basis"}, more...)
	return limitDescs{
		used:     describe("limit_used", "Use of a limit, in its unit.", labels...),
		capacity: describe("limit_capacity", "Size of a limit, in its unit.", labels...),
		window:   describe("limit_window_seconds", "Window of a limit, or the time that a full bucket takes to drain.", labels...),
		reset:    describe("limit_reset_timestamp_seconds", "When a limit resets.", labels...),
		lowerBound: describe("limit_lower_bound", "1 when a limit's use or capacity is only known to be at least what is served.",
			append(slices.Clip(labels), "figure")...),
	}
}

// The job's label is job_name, since Prometheus gives job to every series.
var (
	callsDesc              = describe("calls_total", "Calls by key, job and status.", "key", "host", "job_name", "status", "class")
	noResponseDesc         = describe("no_response_total", "Requests that got no response.", "key", "host", "job_name")
	endpointCallsDesc      = describe("endpoint_calls_total", "The same calls by key, endpoint and status.", "key", "host", "endpoint", "status", "class")
	endpointNoResponseDesc = describe("endpoint_no_response_total", "The same requests without a response, by endpoint.", "key", "host", "endpoint")
	refusalsDesc           = describe("refusals_total", "The refused calls, by the limit that refused them.", "key", "host", "limit")
	durationDesc           = describe("call_duration_seconds_total", "Time that calls took.", "key", "host", "endpoint")
	waitsDesc              = describe("retry_after_seconds", "Waits that replies asked for. The sum is an upper bound.", "key", "host", "endpoint")

	limitsOfKeys, limitsOfModels = describeLimits(), describeLimits("model")

	stateDesc    = describe("key_state", "1 for the state that a key is in.", "key", "host", "state")
	resumeDesc   = describe("key_resume_timestamp_seconds", "When the calls of a blocked key can resume.", "key", "host")
	findingsDesc = describe("findings_active", "Findings whose cause is recent.", "key", "host", "provider", "rule", "severity")

	unlistedDesc  = describe("unlisted_calls", "Calls in the series of ratetop_calls_total that have made way for others.")
	loadingDesc   = describe("loading", "1 while the past is being read; figures of keys are left out until then.")
	upDesc        = describe("source_up", "0 while a source fails.", "source", "kind")
	linesDesc     = describe("source_lines_total", "Lines read from a log.", "source", "kind")
	malformedDesc = describe("source_malformed_lines_total", "Broken lines in a log.", "source", "kind")
	lastCallDesc  = describe("source_last_call_timestamp_seconds", "Time of a source's latest call.", "source", "kind")
)

type collector struct {
	latest func() *snapshot.Snapshot

	mu       sync.Mutex
	loaded   bool
	counters *counters
	sources  map[string]bool // the sources that the previous scrape listed
}

func newCollector(latest func() *snapshot.Snapshot) *collector {
	return &collector{latest: latest, counters: newCounters()}
}

// Describe sends nothing, which leaves the checking to each scrape.
func (c *collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(ch chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out, s := page(ch), c.latest()
	// Counters that climbed through an old log would look like a flood of calls.
	c.loaded = c.loaded || s != nil && !s.Loading
	out.gauge(loadingDesc, oneIf(!c.loaded))
	if s == nil {
		return
	}
	c.sources = chooseSources(s, c.sources)
	out.sources(s.Sources, c.sources)
	if !c.loaded {
		return
	}

	// Rows from logs and from metrics may be the same calls, so a page has only one kind.
	origin := call.FromLog
	if len(s.Sources) > 0 && !slices.ContainsFunc(s.Sources, isLog) {
		origin = call.FromMetrics
	}
	keys := slices.DeleteFunc(slices.Clone(s.Keys), func(k *snapshot.Key) bool { return k.Origin != origin })
	c.counters.update(s, keys)
	for _, k := range keys {
		if c.counters.keys[labelsOf(k.KeyID)] {
			out.key(k)
		}
	}
	out.counters(c.counters)
	out.findings(s.Findings, c.counters, origin)
}

func isLog(s snapshot.Source) bool { return s.Kind.Origin() == call.FromLog }

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

type page chan<- prometheus.Metric

func (p page) gauge(d *prometheus.Desc, v float64, labels ...string) {
	p <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, v, labels...)
}

func (p page) counter(d *prometheus.Desc, v float64, labels ...string) {
	p <- prometheus.MustNewConstMetric(d, prometheus.CounterValue, v, labels...)
}

func (p page) timestamp(d *prometheus.Desc, t time.Time, labels ...string) {
	if !t.IsZero() {
		p.gauge(d, float64(t.UnixMilli())/1000, labels...)
	}
}

func chooseSources(s *snapshot.Snapshot, listed map[string]bool) map[string]bool {
	var claims []claim[string]
	for _, source := range s.Sources {
		n := needSince(source.Last, s.Now)
		if source.State == snapshot.SourceFailing {
			n = troubled
		}
		claims = append(claims, claim[string]{source.Name, n, listed[source.Name], source.Last})
	}
	return choose(claims, maxSources)
}

func (p page) sources(sources []snapshot.Source, chosen map[string]bool) {
	listed := map[string]bool{}
	for _, s := range sources {
		name := valid(s.Name)
		if listed[name] || !chosen[s.Name] {
			continue
		}
		listed[name] = true
		p.gauge(upDesc, oneIf(s.State != snapshot.SourceFailing), name, string(s.Kind))
		p.timestamp(lastCallDesc, s.Last, name, string(s.Kind))
		if isLog(s) {
			p.counter(linesDesc, float64(s.Lines), name, string(s.Kind))
			p.counter(malformedDesc, float64(s.Malformed), name, string(s.Kind))
		}
	}
}

func (p page) key(k *snapshot.Key) {
	id := labelsOf(k.KeyID)
	p.gauge(stateDesc, 1, id.key, id.host, k.State.String())
	p.timestamp(resumeDesc, k.ResumeAt, id.key, id.host)
	for _, g := range k.Limits {
		if g.Basis == snapshot.NoBasis {
			continue
		}
		labels := []string{id.key, id.host, valid(g.Name), g.Algorithm.String(), g.Unit.String(), g.Basis.String()}
		descs := &limitsOfKeys
		if g.Model() != "" {
			descs, labels = &limitsOfModels, append(labels, valid(g.Model()))
		}
		p.gauge(descs.used, g.Used, labels...)
		p.gauge(descs.capacity, g.Capacity, labels...)
		if g.AtLeast {
			p.gauge(descs.lowerBound, 1, append(labels, "used")...)
		}
		if g.Learned != nil && g.Learned.AtLeast {
			p.gauge(descs.lowerBound, 1, append(labels, "capacity")...)
		}
		p.timestamp(descs.reset, g.ResetAt, labels...)
		if g.Window > 0 {
			p.gauge(descs.window, g.Window.Seconds(), labels...)
		}
	}
}

func (p page) counters(c *counters) {
	unlisted := c.jobs.dropped
	for id, a := range c.jobs.rows {
		if c.serves(&c.jobs, id) {
			p.outcomes(callsDesc, noResponseDesc, id, a)
		} else {
			unlisted += a.calls(anyStatus)
		}
	}
	if unlisted > 0 {
		p.gauge(unlistedDesc, float64(unlisted))
	}
	for id, a := range c.limits.rows {
		if c.serves(&c.limits, id) {
			p.counter(refusalsDesc, float64(a.calls(isThrottled)), id.key, id.host, id.name)
		}
	}
	for id, a := range c.endpoints.rows {
		if !c.serves(&c.endpoints, id) {
			continue
		}
		p.outcomes(endpointCallsDesc, endpointNoResponseDesc, id, a)
		if a.busy > 0 {
			p.counter(durationDesc, a.busy.Seconds(), id.key, id.host, id.name)
		}
		if len(a.waits) == 0 {
			continue
		}
		var count uint64
		buckets := map[float64]uint64{}
		for _, bin := range a.waits {
			count += uint64(bin.Count)
			if bin.UpTo != call.Unknown {
				buckets[bin.UpTo.Seconds()] = count
			}
		}
		p <- prometheus.MustNewConstHistogram(waitsDesc, count, a.waited.Seconds(), buckets, id.key, id.host, id.name)
	}
}

func (p page) outcomes(calls, noResponse *prometheus.Desc, id rowLabels, a *row) {
	if a.noResponse > 0 {
		p.counter(noResponse, float64(a.noResponse), id.key, id.host, id.name)
	}
	for _, s := range a.statuses {
		p.counter(calls, float64(s.Count), id.key, id.host, id.name, s.Status.String(), s.Class.String())
	}
}

func (p page) findings(findings []snapshot.Finding, c *counters, origin call.Origin) {
	counts := map[[5]string]float64{}
	for _, f := range findings {
		id := labelsOf(f.Key)
		if !f.Active || id.key != "" && f.Key.Origin != origin {
			continue
		}
		provider := valid(f.Provider)
		if id.key != "" && !c.keys[id] || len(counts) >= 4*maxRows {
			id, provider = overflowKey, ""
		}
		counts[[5]string{id.key, id.host, provider, f.Rule, f.Severity.String()}]++
	}
	for labels, n := range counts {
		p.gauge(findingsDesc, n, labels[:]...)
	}
}
