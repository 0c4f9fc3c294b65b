package rule

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// An episode is what one rule has noted on one key or provider in one stretch of activity.
type episode[N notes[N]] struct {
	stretch
	carriesOn bool // the episode before it fired, and was only ended for its length
	fires     bool // a sweep found that it fires, so it is never evicted

	count       int64
	first, last call.Instant // of what was counted
	jobs        []part[N]
	evidence    *evidence // nil until a call is quoted
	notes       N         // on the episode as a whole

	past *verdict[N] // the sum of the earlier episodes that fired, or nil
}

// A stretch is the time of anything that an episode has noted.
type stretch struct{ began, latest call.Instant }

func (s stretch) endsBefore(t call.Instant) bool {
	return t != 0 && s.latest != 0 && (t.Sub(s.latest) > activeFor || t.Sub(s.began) > longestEpisode)
}

// A part is one job's part in an episode.
type part[N any] struct {
	job     *engine.Job
	count   int64
	excused int64 // signs that the job behaves well
	noted   *N    // nil for the rules that note nothing by job
}

// notes returns the notes on the job.
func (p *part[N]) notes() *N {
	if p.noted == nil {
		p.noted = new(N)
	}
	return p.noted
}

func (e *episode[N]) quoted() *evidence {
	if e.evidence == nil {
		e.evidence = new(evidence)
	}
	return e.evidence
}

func (e *episode[N]) partOf(j *engine.Job) *part[N] {
	for i := range e.jobs {
		if e.jobs[i].job == j {
			return &e.jobs[i]
		}
	}
	e.jobs = append(e.jobs, part[N]{job: j})
	return &e.jobs[len(e.jobs)-1]
}

// add counts n against a job.
func (e *episode[N]) add(c *engine.Facts, j *engine.Job, n int64) *part[N] {
	p := e.partOf(j)
	if c.Key.Origin == call.FromLog {
		e.quoted().follow(c, p.count == 0)
	}
	p.count += n
	e.count += n
	e.cover(c.At)
	return p
}

// cover stretches the time of what was counted.
func (e *episode[N]) cover(t call.Instant) {
	if t != 0 {
		e.first, e.last = min(cmp.Or(e.first, t), t), max(e.last, t)
	}
}

// whole is a verdict on all of the episode, which names no job.
func (e *episode[N]) whole(severity snapshot.Severity) verdict[N] {
	return verdict[N]{severity: severity, latestSeverity: severity, count: e.count, first: e.first, last: e.last, evidence: e.evidence.list(), notes: e.notes}
}

// guilty is a verdict on the jobs that have at least the given count, and more of it than they are excused.
func (e *episode[N]) guilty(least int64, severity snapshot.Severity) verdict[N] {
	return e.against(severity, func(p *part[N]) bool { return p.count >= least && p.count > p.excused })
}

// against is a verdict on the jobs that pass a test.
func (e *episode[N]) against(severity snapshot.Severity, test func(*part[N]) bool) (v verdict[N]) {
	for i := range e.jobs {
		p := &e.jobs[i]
		if p.job.Name == snapshot.Overflow || !test(p) {
			continue
		}
		if v.jobs == nil {
			v = e.whole(severity)
			v.count = 0
		}
		v.jobs = append(v.jobs, jobCount{p.job.Name, p.count})
		v.count += p.count
		if p.noted != nil {
			v.notes = v.notes.plus(*p.noted)
		}
	}
	innocent := func(c *engine.Quote) bool { return v.jobIndex(c.Job.Name) < 0 }
	if slices.ContainsFunc(v.evidence, func(c *engine.Quote) bool { return !innocent(c) }) {
		v.evidence = slices.DeleteFunc(v.evidence, innocent)
	}
	return v
}

// atLeast is the usual judge: a warning for the jobs that have so high a count.
func atLeast[N notes[N]](least int64) func(*episode[N]) verdict[N] {
	return func(e *episode[N]) verdict[N] { return e.guilty(least, snapshot.Warning) }
}

// A verdict is what an episode that fired comes to, or the sum of several. With no count, it is none.
type verdict[N notes[N]] struct {
	severity       snapshot.Severity // the worst
	latestSeverity snapshot.Severity
	count          int64
	first, last    call.Instant
	jobs           []jobCount
	keys           names // for a finding about a provider
	evidence       []*engine.Quote
	notes          N

	// The rule's tell sets these. They are used to group the findings of several keys.
	cause string
	lost  int64

	detail message.Text // tell sets this too: see snapshot.Finding
}

type jobCount struct {
	name  string
	count int64
}

func (v *verdict[N]) jobIndex(name string) int {
	return slices.IndexFunc(v.jobs, func(j jobCount) bool { return j.name == name })
}

// plus adds a later verdict to v, which may be nil.
func (v *verdict[N]) plus(later verdict[N]) verdict[N] {
	switch {
	case v == nil:
		return later
	case later.count == 0:
		return *v
	}
	sum := verdict[N]{
		severity: max(v.severity, later.severity), latestSeverity: later.severity, count: v.count + later.count,
		first: v.first, last: later.last, jobs: slices.Clone(v.jobs), keys: v.keys.with(later.keys...),
		evidence: slices.Concat(v.evidence, later.evidence), notes: v.notes.plus(later.notes),
	}
	if later.last.Sub(v.last) < activeFor {
		sum.latestSeverity = max(v.latestSeverity, later.severity)
	}
	sum.evidence = sum.evidence[max(len(sum.evidence)-maxEvidence, 0):]
	for _, j := range later.jobs {
		if i := sum.jobIndex(j.name); i >= 0 {
			sum.jobs[i].count += j.count
		} else {
			sum.jobs = append(sum.jobs, j)
		}
	}
	return sum
}

// jobNames lists the jobs, the worst first.
func (v *verdict[N]) jobNames() (list message.Names) {
	jobs, worstFirst := v.jobs, func(a, b jobCount) int { return cmp.Compare(b.count, a.count) }
	if !slices.IsSortedFunc(jobs, worstFirst) {
		jobs = slices.Clone(jobs)
		slices.SortStableFunc(jobs, worstFirst)
	}
	list = slices.Grow(list, len(jobs))
	for _, j := range jobs {
		list = append(list, j.name)
	}
	return list
}
