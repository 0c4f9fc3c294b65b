package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A ranking puts findings in order and groups them. It holds only what that takes, and asks again for a finding that
// is to be told, so that those of 100,000 keys need never be in memory together.
type ranking struct {
	now        time.Time
	findingsOf func(*subject) []Finding
	subjects   []*subject
	causes     map[groupID]int32
}

// A subject is a key or a provider that has findings.
type subject struct {
	key      *arrivedKey
	provider *Provider
	members  []member
	count    int64
	weight   int8
}

// A member stands for a finding.
type member struct {
	of                  *subject
	listed              *snapshot.Finding // nil if it is not
	count, harm, lost   int64
	first, last         call.Instant
	cause               int32 // the same for those that may form a group
	index               uint8 // among its subject's findings
	severity            snapshot.Severity
	active, event, once bool
}

type groupID struct{ rule, jobs, cause string }

// add takes a subject's findings, and reports whether they show a key that is shared.
func (r *ranking) add(of subject) (shared bool) {
	s := &of
	findings := r.findingsOf(s)
	if len(findings) == 0 {
		return false
	}
	s.members = make([]member, len(findings))
	r.subjects = append(r.subjects, s)
	for i := range findings {
		f := &findings[i]
		m := member{
			of: s, once: f.Once != "", count: f.Count, harm: f.Harm, lost: f.Lost, first: call.InstantOf(f.First), last: call.InstantOf(f.Last),
			cause: r.causeOf(f), index: uint8(i), severity: f.severityAt(r.now), active: f.activeAt(r.now), event: f.Event,
		}
		s.members[i] = m
		weight := int8(m.severity)
		if m.active && f.ActiveSeverity > snapshot.Info {
			weight += activeWeight
		}
		s.weight, s.count = max(s.weight, weight), max(s.count, f.Count)
	}
	return isShared(findings, call.InstantOf(r.now))
}

// activeWeight puts an active warning above any finding that is past.
const activeWeight = 10

func (r *ranking) causeOf(f *Finding) int32 {
	jobs := f.Jobs
	if !slices.IsSorted(jobs) {
		jobs = slices.Sorted(slices.Values(jobs))
	}
	id := groupID{f.Rule, strings.Join(jobs, "\x00"), f.Cause}
	number, ok := r.causes[id]
	if !ok {
		if r.causes == nil {
			r.causes = map[groupID]int32{}
		}
		number = int32(len(r.causes))
		r.causes[id] = number
	}
	return number
}

// sort puts the subjects in order: active before past, then the gravest, then the one that costs the most calls. Of the
// findings that are told once, it keeps the first.
func (r *ranking) sort() {
	slices.SortStableFunc(r.subjects, func(a, b *subject) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.count, a.count))
	})
	told := map[string]bool{}
	for _, s := range r.subjects {
		s.members = slices.DeleteFunc(s.members, func(m member) bool {
			if !m.once {
				return false
			}
			id := r.findingsOf(s)[m.index].Once
			again := told[id]
			told[id] = true
			return again
		})
	}
}

// list returns the findings of so many subjects.
func (r *ranking) list(most int) []snapshot.Finding {
	first, total := r.subjects[:min(len(r.subjects), most)], 0
	for _, s := range first {
		total += len(s.members)
	}
	listed := make([]snapshot.Finding, 0, total)
	for _, s := range first {
		findings := r.findingsOf(s)
		for i, m := range s.members {
			listed = append(listed, findings[m.index].told(r.now))
			s.members[i].listed = &listed[len(listed)-1]
		}
	}
	return listed
}

// all yields every finding, each in the place of the one before.
func (r *ranking) all(yield func(*snapshot.Finding) bool) {
	var f snapshot.Finding
	for _, s := range r.subjects {
		findings := r.findingsOf(s)
		for _, m := range s.members {
			f = findings[m.index].told(r.now)
			if !yield(&f) {
				return
			}
		}
	}
}

func (r *ranking) finding(m *member) *snapshot.Finding {
	if m.listed != nil {
		return m.listed
	}
	return new(r.findingsOf(m.of)[m.index].told(r.now))
}
