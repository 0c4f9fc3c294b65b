package ui

import (
	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

var kindNames = map[field]message.Template{keyField: "key", jobField: "job", endpointField: "endpoint"}

// keyPage lists a key's jobs and endpoints.
func keyPage(s *scene, id call.KeyID) page {
	kind := columns.Column[usage]{Cell: func(s columns.Context, u usage) draw.Line { return draw.Faint.Text(s.Say(kindNames[u.kind])) }}
	kind.Drop = 2
	l := usageList(func(s *scene) []usage {
		k := findKey(s.Snapshot, id)
		if k == nil {
			return nil
		}
		rows := usagesOf(k, keyField, []snapshot.Row{{Origin: k.Origin, Stats: k.Stats}}, nil)
		return usagesOf(k, endpointField, k.Endpoints, usagesOf(k, jobField, phrase.Spenders(k), rows))
	}, kind, columns.Words(draw.Column{Title: "NAME", Least: 28, Path: true}, usageLabel))
	l.name = s.Key(id)
	l.intro = func(s *scene, width int) []draw.Line {
		if k := findKey(s.Snapshot, id); k != nil {
			return append(nowLines(s, k, draw.Size{Width: width, Height: mostNowRows}), s.labelled("limits", draw.Plain, s.Of(k.Learning), width)...)
		}
		return nil
	}
	return l
}
