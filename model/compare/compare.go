// Package compare tells whether a change made refusals rarer. It goes by rates, since the two spans differ.
package compare

import (
	"errors"
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A Verdict says how the calls fared after the change.
type Verdict string

// The verdicts.
const (
	Better Verdict = "better"
	Worse  Verdict = "worse"
	Same   Verdict = "same" // or chance explains the difference
	New    Verdict = "new"
	Gone   Verdict = "gone"
)

func (v Verdict) String() string { return string(v) }

// A Result is before against after.
type Result struct {
	Before, After *snapshot.Snapshot
	Verdict       Verdict // Worse if any job is, or the whole; else Better if any is
	Jobs          []Job   // the worse first
	Gone, New     []*snapshot.Group
}

// A Job is one job on both sides. A side that lacks it is nil.
type Job struct {
	Name          string
	Before, After *snapshot.Stats
	Verdict       Verdict
}

// Of compares two snapshots. It fails if one has no call, or if they have nothing in common.
func Of(before, after *snapshot.Snapshot) (Result, error) {
	r := Result{Before: before, After: after, Jobs: jobs(before, after)}
	onBothSides := func(j Job) bool { return j.Before != nil && j.After != nil }
	switch {
	case before.Total.Calls == 0:
		return r, errors.New("there is no call before the change")
	case after.Total.Calls == 0:
		return r, errors.New("there is no call after the change")
	case !slices.ContainsFunc(r.Jobs, onBothSides) && !shareKey(before, after):
		return r, errors.New("the two sides have no key and no job in common: if they are one job's logs, name it as JOB=FILE on both")
	}
	verdicts := []Verdict{judge(&before.Total, &after.Total)}
	for _, j := range r.Jobs {
		verdicts = append(verdicts, j.Verdict)
	}
	switch {
	case slices.Contains(verdicts, Worse):
		r.Verdict = Worse
	case slices.Contains(verdicts, Better):
		r.Verdict = Better
	default:
		r.Verdict = Same
	}
	r.Gone, r.New = onlyIn(before, after), onlyIn(after, before)
	return r, nil
}

func shareKey(before, after *snapshot.Snapshot) bool {
	had := map[call.KeyID]bool{}
	for _, k := range before.Keys {
		had[k.KeyID] = true
	}
	return slices.ContainsFunc(after.Keys, func(k *snapshot.Key) bool { return had[k.KeyID] })
}

func jobs(before, after *snapshot.Snapshot) (list []Job) {
	type id struct {
		name   string
		origin call.Origin
	}
	place := map[id]int{}
	for i := range before.Jobs {
		j := &before.Jobs[i]
		place[id{j.Name, j.Origin}] = len(list)
		list = append(list, Job{Name: j.Name, Before: &j.Stats, Verdict: Gone})
	}
	for i := range after.Jobs {
		j := &after.Jobs[i]
		if at, ok := place[id{j.Name, j.Origin}]; ok {
			list[at].After, list[at].Verdict = &j.Stats, judge(list[at].Before, &j.Stats)
		} else {
			list = append(list, Job{Name: j.Name, After: &j.Stats, Verdict: New})
		}
	}
	order := []Verdict{Worse, Better, New, Gone, Same}
	slices.SortStableFunc(list, func(a, b Job) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	return list
}

// Failed counts the calls that no limit refused, and that failed all the same.
func Failed(s *snapshot.Stats) int64 {
	return s.Count(call.Unauthorized) + s.Count(call.Forbidden) + s.Count(call.Unavailable) + s.NoResponse
}

// judge goes by the share of calls that were refused. More lost work is worse whatever became of that, and so is a job
// that now fails in other ways, since such calls meet no limit.
func judge(before, after *snapshot.Stats) Verdict {
	sent := func(s *snapshot.Stats) int64 { return s.Calls + s.NoResponse }
	if 10*Failed(after) >= sent(after) && change(Failed(before), sent(before), Failed(after), sent(after)) == Worse {
		return Worse
	}
	if before.Lost >= 0 && after.Lost >= 0 {
		// Fewer retries mean fewer calls for the same work, so losses are held against the requests.
		requests := func(s *snapshot.Stats) int64 { return s.Calls - max(s.Retried, 0) }
		if change(before.Lost, requests(before), after.Lost, requests(after)) == Worse {
			return Worse
		}
	}
	return change(before.Throttled, before.Calls, after.Throttled, after.Calls)
}

const (
	// Refusals come in runs, so a difference must be well beyond what single ones would give by chance, and large.
	leastErrors = 3
	leastRatio  = 1.25
)

// change tests whether bad calls have become more or less common.
func change(badBefore, before, badAfter, after int64) Verdict {
	was, is := float64(badBefore)/float64(before), float64(badAfter)/float64(after)
	pooled := float64(badBefore+badAfter) / float64(before+after)
	chance := leastErrors * math.Sqrt(pooled*(1-pooled)*(1/float64(before)+1/float64(after)))
	switch {
	case is-was > chance && is > was*leastRatio:
		return Worse
	case was-is > chance && was > is*leastRatio:
		return Better
	}
	return Same
}

// onlyIn lists the groups of one side for which the other has none of that rule on any of the same keys and jobs.
func onlyIn(side, other *snapshot.Snapshot) (groups []*snapshot.Group) {
	meet := func(a, b []string) bool {
		return len(a)+len(b) == 0 || slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
	}
	for i := range side.Groups {
		g := &side.Groups[i]
		if !slices.ContainsFunc(other.Groups, func(o snapshot.Group) bool {
			return o.Rule == g.Rule && meet(g.Jobs, o.Jobs) && (len(g.Jobs) > 0 || 2*common(g.Keys, o.Keys) >= len(g.Keys))
		}) {
			groups = append(groups, g)
		}
	}
	return groups
}

func common(a, b []string) (n int) {
	inB := make(map[string]bool, len(b))
	for _, name := range b {
		inB[name] = true
	}
	for _, name := range a {
		if inB[name] {
			n++
		}
	}
	return n
}
