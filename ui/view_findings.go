package ui

import (
	"slices"
	"strings"

	"ratetop/model"
	"ratetop/ui/internal/draw"
	"ratetop/ui/internal/phrase"
)

func findingsView() page {
	return &list[*model.Finding]{
		columns: findingColumns,
		rows:    func(s *scene) []*model.Finding { return pointers(s.Findings) },
		id:      findingID,
		has:     findingHas,
		empty: func(s *scene) string {
			if s.Total.Calls == 0 {
				return waiting(s)
			}
			return "Nothing found in " + phrase.Count(s.Total.Calls) + " calls. A rule stays silent when the log lacks what it " +
				"needs: the Sources view says what to log next."
		},
		opens:       evidencePage,
		detail:      func(s *scene, f *model.Finding, size draw.Size) []draw.Line { return findingPanel(s, f, size.Width) },
		detailShare: 45,
	}
}

func findingID(f *model.Finding) rowID { return rowID{key: f.Key, kind: f.Rule, name: f.Provider} }

func pointers[T any](values []T) []*T {
	list := make([]*T, len(values))
	for i := range values {
		list[i] = &values[i]
	}
	return list
}

var findingColumns = []column[*model.Finding]{
	{
		draw.Column{Title: "SEVERITY", Drop: 1},
		func(_ *scene, f *model.Finding) draw.Line { return findingTone(f).Text(f.Severity.String()) },
		descending(func(f *model.Finding) model.Severity { return f.Severity }),
	},
	textColumn(draw.Column{Title: "RULE", Least: 20}, func(f *model.Finding) string { return f.Rule }),
	textColumn(draw.Column{Title: "KEY", Least: 12, Path: true}, phrase.Subject),
	countColumn("COUNT", 3, draw.Plain, func(f *model.Finding) int64 { return f.Count }),
	{
		draw.Column{Title: "LAST", Drop: 2},
		func(s *scene, f *model.Finding) draw.Line {
			last := phrase.Time(f.Last, s.zone, phrase.Clock)
			if !f.Active {
				return draw.Faint.Text(last + " over")
			}
			return known(draw.Plain, last)
		},
		func(a, b *model.Finding) int { return b.Last.Compare(a.Last) },
	},
	textColumn(draw.Column{Title: "JOBS", Least: 12, Drop: 4}, func(f *model.Finding) string { return strings.Join(f.Jobs, ", ") }),
}

func findingHas(f *model.Finding, t term) bool {
	return t.inKey(f.Key) || t.in(keyField, f.Keys...) || t.in(jobField, f.Jobs...) ||
		t.in(anyField, f.Rule, f.Severity.String(), f.Provider, f.Summary) ||
		t.field != anyField && slices.ContainsFunc(pointers(f.Evidence), func(c *model.Call) bool { return callHas(c, t) })
}

func findingPanel(s *scene, f *model.Finding, width int) []draw.Line {
	title := draw.Join(findingTone(f).Text(f.Rule), draw.Strong.Text(" on "+phrase.Subject(f)))
	return slices.Concat(
		[]draw.Line{draw.Rule(title, draw.Faint.Text(f.Severity.String()), width)},
		labelled("what", draw.Plain, f.Summary, width),
		labelled("do", draw.Strong, f.Advice, width),
		labelled("jobs", draw.Plain, strings.Join(f.Jobs, ", "), width),
		labelled("keys", draw.Plain, strings.Join(f.Keys, ", "), width),
		labelled("when", draw.Plain, phrase.Span(f.First, f.Last, s.zone), width))
}

// evidencePage keeps the finding as it was opened, so that its lines hold still.
func evidencePage(f *model.Finding) page {
	l := callList(func(*scene) []*model.Call { return pointers(f.Evidence) })
	l.name = f.Rule
	l.empty = func(*scene) string { return "This finding rests on counts, not on single lines." }
	l.intro = func(s *scene, width int) []draw.Line {
		return append(findingPanel(s, f, width), draw.Rule(draw.Strong.Text("evidence"), nil, width))
	}
	return l
}
