package ui

import "ratetop/ui/internal/draw"

func endpointsView() page {
	key := usageKeyColumn
	key.Drop = draw.Extra
	return usageList(endpointRows, textColumn(draw.Column{Title: "ENDPOINT", Least: 30, Path: true}, usage.label), key)
}

// endpointRows are across all keys, unless the filter asks about keys or jobs.
func endpointRows(s *scene) (rows []usage) {
	if s.filter.has(keyField) || s.filter.has(jobField) {
		for _, k := range s.Keys {
			rows = usagesOf(k, endpointField, k.Endpoints, rows)
		}
		return mostRefusedFirst(rows)
	}
	var whole [2]int64 // by origin
	for i := range s.Endpoints {
		whole[s.Endpoints[i].Origin] += s.Endpoints[i].Calls
	}
	for i := range s.Endpoints {
		row := &s.Endpoints[i]
		rows = append(rows, usage{Row: row, kind: endpointField, whole: whole[row.Origin]})
	}
	return rows
}
