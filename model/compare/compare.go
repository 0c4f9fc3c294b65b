// Package compare tells whether a change let more of the work through. It goes by rates, since the two spans differ.
package compare

import (
	"errors"
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A Verdict says how the calls fared after the change.
type Verdict string

// The verdicts.
const (
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Same    Verdict = "same"    // or chance explains the difference
	Unknown Verdict = "unknown" // it depends on whether a log that has no accepted call leaves them out
	New     Verdict = "new"
	Gone    Verdict = "gone"
)

func (v Verdict) String() string { return string(v) }

// A Result is before against after.
type Result struct {
	Before, After *snapshot.Snapshot
	Verdict       Verdict // the first of Worse, Unknown, Better and Same that a job or the total has
	Jobs          []Job   // the worse ones first
	Gone, New     []*snapshot.Group
}

// A Job is one job on both sides. A side that lacks it is nil.
type Job struct {
	Name          string
	Before, After *snapshot.Stats
	Verdict       Verdict
}

func (j Job) onBothSides() bool { return j.Before != nil && j.After != nil }

// MayLackSuccesses says whether the job was compared with no accepted call on one side or both.
func (j Job) MayLackSuccesses() bool {
	return j.onBothSides() && (noneAccepted(j.Before) || noneAccepted(j.After))
}

// Of compares two snapshots. It fails if one has no call, or if they have nothing in common.
func Of(before, after *snapshot.Snapshot) (Result, error) {
	r := Result{Before: before, After: after, Jobs: jobs(before, after)}
	shareJob := slices.ContainsFunc(r.Jobs, Job.onBothSides)
	switch {
	case sent(&before.Total) == 0:
		return r, errors.New("there is no call before the change")
	case sent(&after.Total) == 0:
		return r, errors.New("there is no call after the change")
	case !shareJob && !shareKey(before, after):
		return r, errors.New("the two sides have no key and no job in common: if they are one job's logs, name it as JOB=FILE on both")
	}
	total := judge(totalSide(before), totalSide(after))
	if total == Unknown && shareJob {
		total = Same // each job's own verdict says more
	}
	r.Verdict = overall(total, r.Jobs)
	r.Gone, r.New = onlyIn(before, after), onlyIn(after, before)
	return r, nil
}

func overall(total Verdict, jobs []Job) Verdict {
	for _, v := range []Verdict{Worse, Unknown, Better} {
		if total == v || slices.ContainsFunc(jobs, func(j Job) bool { return j.Verdict == v }) {
			return v
		}
	}
	return Same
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
			list[at].After = &j.Stats
			list[at].Verdict = judge(jobSide(before, list[at].Before), jobSide(after, &j.Stats))
		} else {
			list = append(list, Job{Name: j.Name, After: &j.Stats, Verdict: New})
		}
	}
	order := []Verdict{Worse, Unknown, Better, New, Gone, Same}
	slices.SortStableFunc(list, func(a, b Job) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
	return list
}

// A group that names no job is the same as another of its rule if that one has this share of its keys.
const minCommonKeys = 0.5

// onlyIn lists the groups of one side for which the other has none of that rule on any of the same keys and jobs.
func onlyIn(side, other *snapshot.Snapshot) (groups []*snapshot.Group) {
	meet := func(a, b []string) bool {
		return len(a)+len(b) == 0 || slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
	}
	for i := range side.Groups {
		g := &side.Groups[i]
		if !slices.ContainsFunc(other.Groups, func(o snapshot.Group) bool {
			return o.Rule == g.Rule && meet(g.Jobs, o.Jobs) && (len(g.Jobs) > 0 || float64(common(g.Keys, o.Keys)) >= minCommonKeys*float64(len(g.Keys)))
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
