package columns

import (
	"time"

	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// Sources are the columns of a table of sources.
var Sources = []Column[*snapshot.Source]{
	Text(draw.Column{Title: "SOURCE", Least: 26, Path: true}, func(s *snapshot.Source) string { return s.Name }),
	Text(draw.Column{Title: "KIND", Drop: 5}, func(s *snapshot.Source) string { return string(s.Kind) }).ScreenOnly(),
	{
		Column: draw.Column{Title: "STATE"},
		Cell: func(c Context, s *snapshot.Source) draw.Line {
			return [...]draw.Tone{draw.Accent, draw.Good, draw.Plain, draw.Bad}[s.State].Text(c.Word(s.State))
		},
		Sort: Descending(func(s *snapshot.Source) snapshot.SourceState { return s.State }),
	},
	Count("LINES", 3, draw.Plain, func(s *snapshot.Source) int64 { return s.Lines }),
	Count("CALLS", 1, draw.Plain, func(s *snapshot.Source) int64 { return s.Calls }).When(nil),
	Count("IGNORED", 6, draw.Plain, func(s *snapshot.Source) int64 { return s.Ignored }),
	Count("MALFORMED", 2, draw.Warn, func(s *snapshot.Source) int64 { return s.Malformed }),
	{
		Column: draw.Column{Title: "LAST CALL", Drop: 4},
		Cell: func(c Context, s *snapshot.Source) draw.Line {
			return Known(draw.Plain, phrase.Time(s.Last, c.Zone, phrase.Clock))
		},
		Sort: LatestFirst(func(s *snapshot.Source) time.Time { return s.Last }),
	},
}
