package model

import (
	"cmp"
	"slices"
	"time"
)

// A Finding is one rule's verdict on one key, or on one provider.
type Finding struct {
	Rule     string
	Severity Severity
	Active   bool // its cause is recent

	Key      KeyID    // zero for a finding about a provider
	Provider string   // for a finding about a provider
	Keys     []string // the keys that such a finding touches
	Jobs     []string // only the guilty

	Count       int64
	First, Last time.Time // zero when the calls have no time
	Summary     string    // one sentence of what happened
	Advice      string    // one sentence of what to do
	Evidence    []Call    // a few; their Limits are left out

	lapses time.Time
	source string // set when one finding stands for all the keys of a source
}

func (f *Finding) activeAt(now time.Time) bool { return f.Last.IsZero() || now.Before(f.lapses) }

// Severity is how much a finding matters.
type Severity uint8

// The severities.
const (
	Info Severity = iota
	Warning
	Critical
)

func (s Severity) String() string { return [...]string{"info", "warning", "critical"}[s] }

// A Mute silences a rule.
type Mute struct {
	Rule string
	Key  string // a glob for the key, or the provider of a finding about one; empty for all
}

// activeFor is how long after its last call a finding stays active.
const activeFor = 10 * time.Minute

// judge returns the findings that a subject's dossiers support, in the order of the rules.
func (e *Engine) judge(cases []*dossier, of *subject) (story []Finding) {
	name := ""
	if of.key != nil {
		name = of.key.Name
	} else {
		name = of.service.name
	}
	for _, r := range e.rules {
		d := find(cases, r)
		if d == nil || d.count == 0 || slices.ContainsFunc(e.opts.Mutes, func(m Mute) bool {
			return m.Rule == r.Name && (m.Key == "" || matches(m.Key, name))
		}) {
			continue
		}
		f := r.judge(d, of)
		if f.Summary == "" {
			continue
		}
		f.Rule, f.Count, f.First, f.Last = r.Name, cmp.Or(f.Count, d.count), d.first.Time(), d.last.Time()
		f.Evidence, f.lapses = d.evidenceFor(f.Jobs), f.Last.Add(activeFor)
		if r.perSource {
			f.source = r.Name + " " + f.Evidence[0].Source
		}
		if of.key == nil {
			f.Provider = name
		} else if f.Key = of.key.KeyID; of.view.ResumeAt.After(f.lapses) {
			f.lapses = of.view.ResumeAt
		}
		story = append(story, f)
	}
	return story
}

// tell puts the stories in order: active before past, then the gravest, then the one that costs the most calls.
func tell(stories [][]Finding, now time.Time) []Finding {
	type ranked struct {
		story         []Finding
		weight, count int64
	}
	order, total := make([]ranked, len(stories)), 0
	for i, story := range stories {
		order[i].story, total = story, total+len(story)
		for j := range story {
			f := &story[j]
			weight := 1 + int64(f.Severity)
			if f.activeAt(now) && f.Severity > Info {
				weight += 10
			}
			order[i].weight, order[i].count = max(order[i].weight, weight), max(order[i].count, f.Count)
		}
	}
	slices.SortStableFunc(order, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.count, a.count))
	})
	all := make([]Finding, 0, total)
	told := map[string]bool{}
	for _, r := range order {
		for _, f := range r.story {
			if f.source != "" && told[f.source] {
				continue
			}
			told[f.source] = true
			f.Active = f.activeAt(now)
			all = append(all, f)
		}
	}
	return all
}
