package report

import (
	"io"
	"iter"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/phrase"
)

const schema = 1

// writeJSON writes the report with a key, endpoint or finding to a line.
func writeJSON(w io.Writer, r Report) error {
	e := &encoder{w: w, lang: r.Lang, buf: make([]byte, 0, 2*flushAt)}
	e.open("", '{')
	e.int("schema", schema)
	e.time("from", r.From)
	e.time("to", r.To)
	if r.Simulated {
		e.bool("simulated", true)
	}
	e.open("input", '{')
	e.lineCounts(phrase.Input(r.Snapshot))
	e.int("late", r.Late)
	e.close('}')
	e.line()
	e.open("total", '{')
	e.stats(&r.Total)
	e.close('}')

	objectsOf(e, "keys", r.AllKeys(), func(k *snapshot.Key) { e.key(k, r.now(k)) })
	e.line()
	e.open("endpoints", '[')
	for i := range r.Endpoints {
		if row := &r.Endpoints[i]; row.Name != "" {
			e.line()
			e.open("", '{')
			e.string("endpoint", row.Name)
			e.string("origin", row.Origin.String())
			e.stats(&row.Stats)
			e.close('}')
		}
	}
	e.close(']')
	objects(e, "jobs", r.Jobs, e.job)
	objects(e, "limits", r.Limits, e.limit)
	objects(e, "groups", r.Groups, e.group)
	objectsOf(e, "findings", r.AllFindings(), e.finding)
	objects(e, "sources", r.Sources, e.source)
	e.line()
	e.strings("notices", phrase.Lang{}.Notices(r.Snapshot))
	if r.WhatIf != nil {
		e.line()
		e.whatIf("whatif", r.WhatIf)
	}
	e.close('}')
	return e.finish()
}

func objects[T any](e *encoder, name string, list []T, members func(*T)) {
	objectsOf(e, name, slices.Values(list), func(value T) { members(&value) })
}

func objectsOf[T any](e *encoder, name string, list iter.Seq[T], members func(T)) {
	e.line()
	e.open(name, '[')
	for value := range list {
		if e.err != nil {
			break
		}
		e.line()
		e.open("", '{')
		members(value)
		e.close('}')
	}
	e.close(']')
}

func (e *encoder) lineCounts(s snapshot.Source) {
	e.int("lines", s.Lines)
	e.int("calls", s.Calls)
	e.int("ignored", s.Ignored)
	e.int("malformed", s.Malformed)
}

func (e *encoder) key(k *snapshot.Key, now string) {
	e.string("key", k.Name)
	e.optional("host", k.Host)
	e.optional("provider", k.Provider)
	e.string("origin", k.Origin.String())
	e.optional("pool", k.Pool)
	e.string("key_kind", k.Kind.String())
	if k.Credentials != nil {
		e.strings("credentials", k.Credentials)
	}
	e.string("state", k.State.String())
	e.string("now", now)
	e.optional("blocked_by", k.BlockedBy)
	e.time("resume_at", k.ResumeAt)
	e.time("last", k.Last)
	e.stats(&k.Stats)
	e.open("throttled_by", '{')
	for _, c := range k.ThrottledBy {
		e.count(c.Limit, c.Count)
	}
	e.close('}')
	e.open("limits", '[')
	for i := range k.Limits {
		e.gauge(&k.Limits[i])
	}
	e.close(']')
	if k.Safe.Burst > 0 {
		e.open("safe", '{')
		if k.Safe.PerSecond > 0 {
			e.float("rate_per_s", k.Safe.PerSecond)
		}
		e.float("burst", k.Safe.Burst)
		e.close('}')
	}
	e.evidence(k)
	e.rows("jobs", "job", k.Jobs, k)
	e.rows("endpoints", "endpoint", k.Endpoints, nil)
}

// evidence writes what the logs leave out of a key. Of a name that several models' limits have, it gives the first.
func (e *encoder) evidence(k *snapshot.Key) {
	var named []string
	for i := range k.Limits {
		if g := &k.Limits[i]; g.Unseen > 0 && !slices.Contains(named, g.Name) {
			if named == nil {
				e.open("unseen", '{')
			}
			named = append(named, g.Name)
			e.amount(g.Name, g.Unseen)
		}
	}
	if named != nil {
		e.close('}')
	}
	if len(k.Gaps) > 0 {
		e.open("gaps", '[')
		for _, gap := range k.Gaps {
			e.open("", '{')
			e.string("job", gap.Job)
			e.string("missing", gap.Missing.String())
			e.close('}')
		}
		e.close(']')
	}
	if t := k.Throughput; t != nil {
		e.open("throughput", '{')
		e.float("rate_per_s", t.PerSecond)
		e.span("rate_range", t.Range)
		e.close('}')
	}
}

func (e *encoder) span(name string, ends [2]float64) {
	e.open(name, '[')
	e.float("", ends[0])
	e.float("", ends[1])
	e.close(']')
}

func (e *encoder) gauge(g *snapshot.Gauge) {
	e.open("", '{')
	e.string("name", g.Name)
	e.optional("model", g.Model())
	e.size(g.Limit)
	if g.Basis != snapshot.NoBasis {
		e.float("used", g.Used)
		if g.Peak >= 0 {
			e.float("peak", g.Peak)
		}
		e.string("basis", g.Basis.String())
		e.duration("full_in_s", g.FullIn, time.Second)
	}
	if g.AtLeast || g.Learned != nil && g.Learned.AtLeast {
		e.bool("at_least", true)
	}
	e.time("reset_at", g.ResetAt)
	if g.Learned != nil {
		e.learned(g)
	}
	e.close('}')
}

func (e *encoder) learned(g *snapshot.Gauge) {
	e.open("learned", '{')
	e.string("confidence", phrase.Confidence(g))
	if g.Window > 0 {
		e.float("rate_per_s", g.Capacity/g.Window.Seconds())
		e.span("rate_range", g.Learned.RateRange)
	}
	e.span("limit_range", g.Learned.SizeRange)
	e.float("explains", float64(g.Learned.Explained)/float64(max(g.Learned.Refusals, 1)))
	e.open("also_fits", '[')
	for _, a := range g.Learned.AlsoFits {
		e.string("", a.String())
	}
	e.close(']')
	e.close('}')
}

// rows writes jobs, with their shares of a key's limits, or endpoints.
func (e *encoder) rows(name, noun string, rows []snapshot.Row, sharesOf *snapshot.Key) {
	e.open(name, '[')
	for i := range rows {
		if row := &rows[i]; row.Name != "" {
			e.open("", '{')
			e.string(noun, row.Name)
			e.stats(&row.Stats)
			if sharesOf != nil && len(sharesOf.Limits) > 0 {
				e.shares(sharesOf, row)
			}
			e.close('}')
		}
	}
	e.close(']')
}

// shares gives a name that several models' limits have once: with the job's largest share of any.
func (e *encoder) shares(k *snapshot.Key, job *snapshot.Row) {
	e.open("share", '{')
	for i := range k.Limits {
		share, name := float64(call.Unknown), k.Limits[i].Name
		for j := range k.Limits {
			if k.Limits[j].Name != name {
				continue
			}
			if j < i {
				break
			}
			share = max(share, k.Share(job, &k.Limits[j]))
		}
		if share >= 0 {
			e.amount(name, share)
		}
	}
	e.close('}')
}

func (e *encoder) stats(s *snapshot.Stats) {
	e.int("calls", s.Calls)
	e.statuses(s.Status)
	e.int("throttled", s.Throttled)
	if s.Retried >= 0 {
		e.int("retried", s.Retried)
	}
	if s.Lost >= 0 {
		e.int("lost", s.Lost)
	}
	e.int("no_response", s.NoResponse)
	if s.Busy > 0 {
		e.duration("call_seconds", s.Busy, time.Second)
	}
	if s.Tokens > 0 {
		e.float("tokens", s.Tokens)
	}
	if s.Points > 0 {
		e.float("points", s.Points)
	}
	e.waits(s.Waits)
	if s.Latency.P50 >= 0 && s.Calls > 0 {
		e.open("latency_ms", '{')
		e.quantiles(s.Latency, time.Millisecond)
		e.close('}')
	}
}

// statuses writes one count for each status. The counts are sorted by status, and a status has one for each of its classes.
func (e *encoder) statuses(counts []snapshot.StatusCount) {
	e.open("status", '{')
	var n int64
	for i, c := range counts {
		n += c.Count
		if i+1 < len(counts) && counts[i+1].Status == c.Status {
			continue
		}
		if c.Status != 0 {
			e.int(c.Status.String(), n)
		}
		n = 0
	}
	e.close('}')
}

func (e *encoder) quantiles(q snapshot.Quantiles, unit time.Duration) {
	e.duration("p50", q.P50, unit)
	e.duration("p90", q.P90, unit)
	e.duration("p99", q.P99, unit)
}

func (e *encoder) waits(w *snapshot.Waits) {
	e.open("retry_after", '{')
	defer e.close('}')
	if w == nil {
		e.int("count", 0)
		return
	}
	e.int("count", w.Count)
	e.int("missing", w.Missing)
	if w.Count == 0 {
		return
	}
	e.duration("min", w.Min, time.Second)
	e.quantiles(w.Quantiles, time.Second)
	e.duration("max", w.Max, time.Second)
	if w.Binned {
		e.bool("binned", true)
	}
	e.open("histogram", '[')
	for _, bin := range w.Histogram {
		e.open("", '{')
		e.duration("up_to", bin.UpTo, time.Second)
		e.int("count", bin.Count)
		e.close('}')
	}
	e.close(']')
}

func (e *encoder) job(j *snapshot.Job) {
	e.string("job", j.Name)
	e.string("origin", j.Origin.String())
	e.int("keys", int64(j.Keys))
	e.stats(&j.Stats)
}

func (e *encoder) group(g *snapshot.Group) {
	e.verdict(&g.Finding)
	e.strings("keys", g.Keys)
	e.story(&g.Finding)
}

func (e *encoder) verdict(f *snapshot.Finding) {
	e.string("rule", f.Rule)
	e.string("severity", f.Severity.String())
	e.bool("active", f.Active)
}

func (e *encoder) story(f *snapshot.Finding) {
	e.strings("jobs", f.Jobs)
	e.int("count", f.Count)
	e.time("first", f.First)
	e.time("last", f.Last)
	e.string("summary", e.lang.Of(f.Summary))
	e.string("advice", e.lang.Of(f.Advice))
	e.optional("detail", e.lang.Of(f.Detail))
}

func (e *encoder) finding(f *snapshot.Finding) {
	e.verdict(f)
	if f.Key == (call.KeyID{}) && (f.Provider != "" || len(f.Keys) > 0) {
		e.string("provider", f.Provider)
		e.strings("keys", f.Keys)
	} else {
		e.string("key", f.Key.Name)
		e.optional("host", f.Key.Host)
		e.string("origin", f.Key.Origin.String())
		e.optional("pool", f.Key.Pool)
	}
	e.story(f)
	e.open("evidence", '[')
	for i := range f.Evidence {
		c := &f.Evidence[i]
		e.open("", '{')
		e.string("source", c.Source)
		e.int("line", c.Line)
		e.time("time", c.Time.Time())
		e.close('}')
	}
	e.close(']')
}

func (e *encoder) source(s *snapshot.Source) {
	e.string("name", s.Name)
	e.string("kind", string(s.Kind))
	e.optional("error", s.Error)
	e.lineCounts(*s)
	e.open("formats", '{')
	for _, t := range s.Formats {
		e.count(t.Name, t.Count)
	}
	e.close('}')
	e.open("problems", '[')
	for _, p := range s.Problems {
		e.open("", '{')
		e.int("line", p.Line)
		e.string("reason", p.Reason)
		e.close('}')
	}
	e.close(']')
	e.strings("warnings", s.Warnings)
	e.strings("notes", s.Notes)
}
