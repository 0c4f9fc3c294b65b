package ui

import (
	"slices"

	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// jobsView has a row for each job on each key, since it is on a key that jobs compete. Before them come the jobs that
// use several keys, over all of those.
func jobsView() page {
	return usageList(func(s *scene) []usage {
		var overall, rows []usage
		for i := range s.Jobs {
			if j := &s.Jobs[i]; j.Keys > 1 {
				overall = append(overall, usage{Row: &j.Row, kind: jobField, whole: s.Total.Calls, keys: j.Keys})
			}
		}
		rows = slices.Grow(rows, len(s.Keys)+len(overall))
		for _, k := range s.Keys {
			rows = usagesOf(k, jobField, phrase.Spenders(k), rows)
		}
		return slices.Insert(mostRefusedFirst(rows), 0, overall...)
	}, columns.Words(draw.Column{Title: "JOB", Least: 16}, usageLabel), usageKeyColumn)
}
