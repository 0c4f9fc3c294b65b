package ui

import (
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
)

func endpointsView() page {
	key := usageKeyColumn
	key.Drop, key.Filled = 4, func(u usage) bool { return u.key != nil }
	return usageList(endpointRows, columns.Words(draw.Column{Title: "ENDPOINT", Least: 30, Path: true}, usageLabel), key)
}

// endpointRows are across all keys, unless the filter asks about keys or jobs.
func endpointRows(s *scene) (rows []usage) {
	if slices.ContainsFunc(s.filter.terms, func(t term) bool { return namesKeyOrJob(s, t) }) {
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

func namesKeyOrJob(s *scene, t term) bool {
	t.known = s.Knowledge
	return t.field == keyField || t.field == jobField ||
		t.field == anyField && slices.ContainsFunc(s.Keys, func(k *snapshot.Key) bool { return keyIs(k, t) || t.inRows(jobField, k.Jobs) })
}
