package ui

import (
	"strings"

	"ratetop/model"
	"ratetop/ui/internal/draw"
	"ratetop/ui/internal/phrase"
)

// keyPage lists a key's jobs and endpoints.
func keyPage(id model.KeyID) page {
	kind := column[usage]{cell: func(_ *scene, u usage) draw.Line { return draw.Faint.Text(strings.TrimSuffix(string(u.kind), ":")) }}
	kind.Drop = 2
	l := usageList(func(s *scene) []usage {
		k := findKey(s.Snapshot, id)
		if k == nil {
			return nil
		}
		rows := usagesOf(k, keyField, []model.Row{{Origin: k.Origin, Stats: k.Stats}}, nil)
		return usagesOf(k, endpointField, k.Endpoints, usagesOf(k, jobField, k.Jobs, rows))
	}, kind, textColumn(draw.Column{Title: "NAME", Least: 28, Path: true}, usage.label))
	l.name = phrase.Key(id)
	l.intro = func(s *scene, width int) []draw.Line {
		if k := findKey(s.Snapshot, id); k != nil {
			return []draw.Line{headline(s, k, width)}
		}
		return nil
	}
	return l
}
