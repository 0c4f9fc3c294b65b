package compare

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// Options say what to compare. The zero value compares everything, job by job.
type Options struct {
	ByKey      bool
	Keys, Jobs []string // globs; with none, all are compared
}

func (o Options) narrows() bool { return len(o.Keys)+len(o.Jobs) > 0 }

func matchesAny(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return call.Matches(glob, name) })
}

// narrow returns the part of a snapshot that a comparison reads, for the chosen keys and jobs. The findings are still
// those of all the calls, since the other jobs use up the same limits.
func (o Options) narrow(s *snapshot.Snapshot) *snapshot.Snapshot {
	part := &snapshot.Snapshot{From: s.From, To: s.To}
	kept := map[string]bool{}
	places := map[rowID]int{}
	totals := map[call.Origin]*snapshot.Stats{call.FromLog: {}, call.FromMetrics: {}}
	for _, k := range s.Keys {
		if !matchesAny(o.Keys, k.Name) {
			continue
		}
		own := &snapshot.Key{KeyID: k.KeyID}
		for _, job := range k.Jobs {
			if !matchesAny(o.Jobs, job.Name) {
				continue
			}
			id := rowID{Name: job.Name, Origin: k.Origin}
			if _, known := places[id]; !known {
				places[id] = len(part.Jobs)
				part.Jobs = append(part.Jobs, snapshot.Job{Row: snapshot.Row{Name: job.Name, Origin: k.Origin}})
			}
			addStats(&part.Jobs[places[id]].Stats, &job.Stats)
			addStats(&own.Stats, &job.Stats)
			addStats(totals[k.Origin], &job.Stats)
		}
		if sent(&own.Stats) > 0 {
			part.Keys = append(part.Keys, own)
			kept[k.Name] = true
		}
	}
	part.Total = *totals[call.FromLog]
	if sent(&part.Total) == 0 {
		part.Total = *totals[call.FromMetrics]
	}
	for _, g := range s.Groups {
		if narrowed, concerned := o.narrowGroup(g, kept); concerned {
			part.Groups = append(part.Groups, narrowed)
		}
	}
	return part
}

// narrowGroup has a group that loses keys read as the worst finding on those that are kept.
func (o Options) narrowGroup(g snapshot.Group, kept map[string]bool) (narrowed snapshot.Group, concerned bool) {
	keys := slices.DeleteFunc(slices.Clone(g.Keys), func(name string) bool { return !kept[name] })
	worst := slices.IndexFunc(g.Members, func(f *snapshot.Finding) bool { return kept[f.Key.Name] })
	if worst >= 0 && len(keys) < len(g.Keys) {
		g.Finding = *g.Members[worst]
	}
	g.Keys = keys
	ofJobs := len(g.Jobs) == 0 || slices.ContainsFunc(g.Jobs, func(job string) bool { return matchesAny(o.Jobs, job) })
	return g, len(keys) > 0 && ofJobs
}

var unknownQuantiles = snapshot.Quantiles{P50: call.Unknown, P90: call.Unknown, P99: call.Unknown}

// addStats adds up counts. Quantiles cannot be added, so those of a sum are unknown.
func addStats(sum, more *snapshot.Stats) {
	if sent(sum) == 0 {
		*sum = *more
		return
	}
	sum.Calls += more.Calls
	sum.Throttled += more.Throttled
	sum.NoResponse += more.NoResponse
	sum.Busy += more.Busy
	sum.Tokens += more.Tokens
	sum.Points += more.Points
	sum.Retried = addKnown(sum.Retried, more.Retried)
	sum.Lost = addKnown(sum.Lost, more.Lost)
	sum.Latency, sum.MeanCall = unknownQuantiles, 0
	sum.Status = addStatuses(sum.Status, more.Status)
	sum.Waits = addWaits(sum.Waits, more.Waits)
}

func addKnown(a, b int64) int64 {
	if a < 0 || b < 0 {
		return call.Unknown
	}
	return a + b
}

func addStatuses(a, b []snapshot.StatusCount) []snapshot.StatusCount {
	sum := slices.Clone(a)
	for _, c := range b {
		i, found := slices.BinarySearchFunc(sum, c, func(x, y snapshot.StatusCount) int {
			return cmp.Or(cmp.Compare(x.Status, y.Status), cmp.Compare(x.Class, y.Class))
		})
		if found {
			sum[i].Count += c.Count
		} else {
			sum = slices.Insert(sum, i, c)
		}
	}
	return sum
}

func addWaits(a, b *snapshot.Waits) *snapshot.Waits {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if a.Count == 0 {
		a, b = b, a
	}
	sum := *a
	sum.Missing += b.Missing
	if b.Count == 0 {
		return &sum
	}
	sum.Count += b.Count
	sum.Min, sum.Max = min(a.Min, b.Min), max(a.Max, b.Max)
	sum.Quantiles, sum.Binned = unknownQuantiles, a.Binned || b.Binned
	sum.Histogram = slices.Clone(a.Histogram)
	for i, bin := range b.Histogram {
		if i == len(sum.Histogram) {
			sum.Histogram = append(sum.Histogram, call.WaitBin{UpTo: bin.UpTo})
		}
		sum.Histogram[i].Count += bin.Count
	}
	return &sum
}
