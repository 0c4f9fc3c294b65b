package model

import (
	"cmp"
	"slices"
)

// A dossier is what one rule has gathered on one key or provider.
type dossier struct {
	rule        *rule
	count       int64
	first, last Instant
	suspects    []suspect
	evidence    []Call

	// The rule says what these mean.
	worst  float64
	proven bool
	names  []string
	gauge  *Gauge
}

// A suspect is a job's part in a dossier.
type suspect struct {
	job     *job
	count   int64
	against int64 // signs of its innocence
	worst   float64
}

const (
	maxEvidence = 4
	maxNames    = 50
)

func find(cases []*dossier, r *rule) *dossier {
	for _, d := range cases {
		if d.rule == r {
			return d
		}
	}
	return nil
}

func open(cases *[]*dossier, r *rule) *dossier {
	d := find(*cases, r)
	if d == nil {
		d = &dossier{rule: r}
		*cases = append(*cases, d)
	}
	return d
}

// dossier returns the current rule's dossier on the step's key.
func (s *step) dossier() *dossier { return open(&s.key.cases, s.rule) }

// note counts the step against its key and job.
func (s *step) note() (*dossier, *suspect) {
	d := s.dossier()
	return d, d.add(s, s.job, s.calls)
}

func (d *dossier) suspect(j *job) *suspect {
	for i := range d.suspects {
		if d.suspects[i].job == j {
			return &d.suspects[i]
		}
	}
	d.suspects = append(d.suspects, suspect{job: j})
	return &d.suspects[len(d.suspects)-1]
}

// add counts n against a job. The evidence is the first calls, with room kept for other jobs' first, and the latest.
func (d *dossier) add(s *step, j *job, n int64) *suspect {
	who := d.suspect(j)
	switch full := len(d.evidence) == maxEvidence; {
	case s.key.Origin == FromMetrics:
	case len(d.evidence) < 2, !full && (who.count == 0 || len(d.evidence) == 2):
		d.evidence = append(d.evidence, s.evidence())
	default:
		last := &d.evidence[len(d.evidence)-1]
		*last = *s.call
		last.Limits = nil
	}
	who.count += n
	d.stretch(s.at, n)
	return who
}

func (d *dossier) stretch(t Instant, n int64) {
	d.count += n
	if t != 0 {
		d.first, d.last = min(cmp.Or(d.first, t), t), max(d.last, t)
	}
}

// evidence copies the call without its readings, which would keep their neighbours' memory alive.
func (s *step) evidence() Call {
	c := *s.call
	c.Limits = nil
	return c
}

func (d *dossier) evidenceFor(jobs []string) []Call {
	guilty := slices.DeleteFunc(slices.Clone(d.evidence), func(c Call) bool {
		return !slices.Contains(jobs, c.Caller.Value().Job)
	})
	if len(guilty) == 0 {
		return slices.Clone(d.evidence)
	}
	return guilty
}

func (d *dossier) name(name string) {
	if len(d.names) < maxNames && !slices.Contains(d.names, name) {
		d.names = append(d.names, name)
	}
}

// A verdict sums up the suspects that a rule convicts.
type verdict struct {
	jobs  []string // the worst first
	count int64
	worst float64
}

// convict picks the suspects with at least the given count who are more guilty than innocent.
func (d *dossier) convict(least int64) (v verdict, ok bool) {
	guilty := slices.DeleteFunc(slices.Clone(d.suspects), func(s suspect) bool {
		return s.count < least || s.count <= s.against || s.job.program.name == Overflow
	})
	slices.SortStableFunc(guilty, func(a, b suspect) int { return cmp.Compare(b.count, a.count) })
	for _, s := range guilty {
		v.jobs, v.count, v.worst = append(v.jobs, s.job.program.name), v.count+s.count, max(v.worst, s.worst)
	}
	return v, len(guilty) > 0
}

func (v verdict) finding(severity Severity, summary, advice string) Finding {
	return Finding{Severity: severity, Jobs: v.jobs, Count: v.count, Summary: summary, Advice: advice}
}
