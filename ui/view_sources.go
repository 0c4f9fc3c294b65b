package ui

import (
	"slices"

	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

func sourcesView() page {
	var keys []*snapshot.Key // the keys of the snapshot on screen, for the filter
	return &list[*snapshot.Source]{
		columns: columns.OnScreen(columns.Sources),
		rows: func(s *scene) []*snapshot.Source {
			keys = s.Keys
			return pointers(s.present.Sources)
		},
		id: func(s *snapshot.Source) rowID { return rowID{kind: string(s.Kind), name: s.Name} },
		// Keys, jobs and the like are not counted by source, so they hide none.
		has: func(s *snapshot.Source, t term) bool {
			return t.field != anyField || t.in(anyField, s.Name, string(s.Kind), s.State.String(), t.lang.Word(s.State)) ||
				slices.ContainsFunc(keys, func(k *snapshot.Key) bool { return keyHas(k, t) })
		},
		empty: func(s *scene) string { return s.Say("Waiting for a source to open.") },
		opens: func(_ *scene, source *snapshot.Source) page {
			return &document{name: source.Name, text: func(s *scene, width int) []draw.Line { return sourcePanel(s, source, width) }}
		},
		detail: func(s *scene, source *snapshot.Source, size draw.Size) []draw.Line {
			return sourcePanel(s, source, size.Width)
		},
		detailShare: 75,
	}
}

func sourcePanel(s *scene, source *snapshot.Source, width int) []draw.Line {
	lines := []draw.Line{draw.Rule(draw.Strong.Text(source.Name).Shorten(width-3), nil, width)}
	add := func(label message.Template, tone draw.Tone, texts ...string) {
		for _, text := range texts {
			lines = append(lines, s.labelled(label, tone, text, width)...)
			label = ""
		}
	}
	var problems, next []string
	for _, p := range source.Problems {
		problems = append(problems, s.Problem(p))
	}
	for _, g := range s.Gaps(source) {
		next = append(next, s.Say("%s: unlocks %s", g.Log, g.Unlocks))
	}
	add("error", draw.Bad, source.Error)
	add("lines", draw.Plain, s.Lines(source))
	if !source.Updated.IsZero() {
		add("last read", draw.Plain, phrase.Time(source.Updated, s.zone, phrase.Stamp))
	}
	add("formats", draw.Plain, phrase.Tallies(source.Formats))
	add("fields", draw.Plain, phrase.Tallies(slices.DeleteFunc(slices.Clone(source.Fields), func(t snapshot.Tally) bool { return t.Count == 0 })))
	add("warnings", draw.Warn, source.Warnings...)
	add("notes", draw.Plain, source.Notes...)
	add("malformed", draw.Plain, problems...)
	add("log next", draw.Plain, next...)
	return lines
}
