// Package compare tells whether a change let more of the work through. It goes by rates, since the two spans differ.
package compare

import (
	"errors"
	"fmt"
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
	Verdict       Verdict // the first of Worse, Unknown, Better and Same that one of its Rows or the total has
	Jobs, Keys    []Row   // the worse ones first; Keys only with Options.ByKey
	Gone, New     []*snapshot.Group
}

// Rows returns those that the verdict goes by.
func (r *Result) Rows() []Row {
	if r.Keys != nil {
		return r.Keys
	}
	return r.Jobs
}

// A Row is one job or key on both sides. A side that lacks it is nil.
type Row struct {
	Name          string
	Key           call.KeyID // zero for a job
	Before, After *snapshot.Stats
	Verdict       Verdict
}

// A rowID tells a key from all others, and a job by its Name and Origin alone.
type rowID = call.KeyID

func (r Row) onBothSides() bool { return r.Before != nil && r.After != nil }

// MayLackSuccesses says whether the row was compared with no accepted call on one side or both.
func (r Row) MayLackSuccesses() bool {
	return r.onBothSides() && (noneAccepted(r.Before) || noneAccepted(r.After))
}

// Of compares two snapshots. It fails if one has no call, or if they have nothing in common.
func Of(before, after *snapshot.Snapshot, o Options) (Result, error) {
	chosen := ""
	if o.narrows() {
		before, after = o.narrow(before), o.narrow(after)
		chosen = " of the chosen keys and jobs"
	}
	r := Result{Before: before, After: after, Jobs: pair(before, after, jobsOf)}
	switch {
	case sent(&before.Total) == 0:
		return r, fmt.Errorf("there is no call%s before the change", chosen)
	case sent(&after.Total) == 0:
		return r, fmt.Errorf("there is no call%s after the change", chosen)
	case !slices.ContainsFunc(r.Jobs, Row.onBothSides) && !shareKey(before, after):
		return r, errors.New("the two sides have no key and no job in common: if they are one job's logs, name it as JOB=FILE on both")
	}
	if o.ByKey {
		r.Keys = pair(before, after, keysOf)
	}
	total := judge(totalSide(before), totalSide(after))
	if total == Unknown && slices.ContainsFunc(r.Rows(), Row.onBothSides) {
		total = Same // each row's own verdict says more
	}
	r.Verdict = overall(total, r.Rows())
	r.Gone, r.New = onlyIn(before, after), onlyIn(after, before)
	return r, nil
}

func overall(total Verdict, rows []Row) Verdict {
	for _, v := range []Verdict{Worse, Unknown, Better} {
		if total == v || slices.ContainsFunc(rows, func(r Row) bool { return r.Verdict == v }) {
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

// A part is one job or key on one side.
type part struct {
	id    rowID
	key   call.KeyID
	stats *snapshot.Stats
}

func jobsOf(s *snapshot.Snapshot) (parts []part) {
	for i := range s.Jobs {
		j := &s.Jobs[i]
		parts = append(parts, part{id: rowID{Name: j.Name, Origin: j.Origin}, stats: &j.Stats})
	}
	return parts
}

func keysOf(s *snapshot.Snapshot) (parts []part) {
	for _, k := range s.Keys {
		parts = append(parts, part{id: k.KeyID, key: k.KeyID, stats: &k.Stats})
	}
	return parts
}

// pair makes a row of each job or key that either side has.
func pair(before, after *snapshot.Snapshot, partsOf func(*snapshot.Snapshot) []part) (list []Row) {
	place := map[rowID]int{}
	for _, p := range partsOf(before) {
		place[p.id] = len(list)
		list = append(list, Row{Name: p.id.Name, Key: p.key, Before: p.stats, Verdict: Gone})
	}
	for _, p := range partsOf(after) {
		if at, ok := place[p.id]; ok {
			list[at].After = p.stats
			list[at].Verdict = judge(jobSide(before, list[at].Before), jobSide(after, p.stats))
		} else {
			list = append(list, Row{Name: p.id.Name, Key: p.key, After: p.stats, Verdict: New})
		}
	}
	order := []Verdict{Worse, Unknown, Better, New, Gone, Same}
	slices.SortStableFunc(list, func(a, b Row) int { return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict) })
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
