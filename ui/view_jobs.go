package ui

import "ratetop/ui/internal/draw"

// jobsView has a row for each job on each key, since it is on a key that jobs compete.
func jobsView() page {
	return usageList(func(s *scene) (rows []usage) {
		for _, k := range s.Keys {
			rows = usagesOf(k, jobField, k.Jobs, rows)
		}
		return mostRefusedFirst(rows)
	}, textColumn(draw.Column{Title: "JOB", Least: 16}, usage.label), usageKeyColumn)
}
