package ui

import (
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// findingsView lists the groups. Opening a group of several findings lists those findings.
func findingsView() page {
	l := findingList(func(s *scene) (rows []*snapshot.Finding) {
		for i := range s.Groups {
			rows = append(rows, &s.Groups[i].Finding)
		}
		return rows
	})
	var groups []snapshot.Group // the groups that the rows on screen stand for
	rows := l.rows
	l.rows = func(s *scene) []*snapshot.Finding {
		groups = s.Groups
		return rows(s)
	}
	l.opens = func(s *scene, f *snapshot.Finding) page {
		i := slices.IndexFunc(groups, func(g snapshot.Group) bool { return findingID(&g.Finding) == findingID(f) })
		if i < 0 || len(groups[i].Members) == 1 {
			return evidencePage(s, f)
		}
		members := groups[i].Members
		opened := findingList(func(*scene) []*snapshot.Finding { return members })
		opened.name = s.Say("%s on %s", f.Rule, s.Subject(f))
		return opened
	}
	return l
}

func findingList(rows func(*scene) []*snapshot.Finding) *list[*snapshot.Finding] {
	return &list[*snapshot.Finding]{
		columns: findingColumns,
		rows:    rows,
		id:      findingID,
		has:     findingHas,
		empty: func(s *scene) string {
			if s.Total.Calls == 0 {
				return waiting(s)
			}
			return s.Say("Nothing found in %s calls. A rule stays silent when the log lacks what it "+
				"needs: the Sources view says what to log next.", phrase.Count(s.Total.Calls))
		},
		opens:       evidencePage,
		panels:      findingPanels,
		detailShare: 62,
	}
}

func findingID(f *snapshot.Finding) rowID {
	id := rowID{key: f.Key, kind: f.Rule, name: f.Provider}
	if f.Key == (call.KeyID{}) && f.Provider == "" { // a group
		id.name, id.at = strings.Join(slices.Sorted(slices.Values(f.Jobs)), " "), call.InstantOf(f.First)
	}
	return id
}

func pointers[T any](values []T) []*T {
	list := make([]*T, len(values))
	for i := range values {
		list[i] = &values[i]
	}
	return list
}

var findingColumns = []columns.Column[*snapshot.Finding]{
	{
		Column: draw.Column{Title: "SEVERITY", Drop: 1},
		Cell:   func(s columns.Context, f *snapshot.Finding) draw.Line { return findingTone(f).Text(s.Word(f.Severity)) },
		Sort:   columns.Descending(func(f *snapshot.Finding) snapshot.Severity { return f.Severity }),
	},
	columns.Text(draw.Column{Title: "RULE", Least: 20}, func(f *snapshot.Finding) string { return f.Rule }),
	columns.Words(draw.Column{Title: "KEY", Least: 12, Path: true}, phrase.Lang.Subject),
	columns.Count("COUNT", 3, draw.Plain, func(f *snapshot.Finding) int64 { return f.Count }),
	{
		Column: draw.Column{Title: "LAST", Drop: 2},
		Cell: func(s columns.Context, f *snapshot.Finding) draw.Line {
			last := phrase.Time(f.Last, s.Zone, phrase.Clock)
			if !f.Active {
				return draw.Faint.Text(s.Say("%s over", last))
			}
			return columns.Known(draw.Plain, last)
		},
		Sort: columns.LatestFirst(func(f *snapshot.Finding) time.Time { return f.Last }),
	},
	columns.Text(draw.Column{Title: "JOBS", Least: 12, Drop: 4}, func(f *snapshot.Finding) string { return strings.Join(f.Jobs, ", ") }).
		When(func(f *snapshot.Finding) bool { return len(f.Jobs) > 0 }),
}

func findingHas(f *snapshot.Finding, t term) bool {
	return t.inKey(f.Key) || t.in(keyField, f.Keys...) || t.in(jobField, f.Jobs...) ||
		t.in(anyField, f.Rule, f.Severity.String(), t.lang.Word(f.Severity), f.Provider, t.lang.Of(f.Summary)) ||
		slices.ContainsFunc(pointers(f.Evidence), func(c *call.Call) bool { return callHas(c, t) })
}

// findingPanels has the finding, over the chart of its key or of the first of its keys.
func findingPanels(s *scene, f *snapshot.Finding, size draw.Size) []draw.Line {
	upper := size
	switch {
	case s.framed && size.Height >= 17:
		upper.Height = 10
	case !s.framed && size.Height >= 14:
		upper.Height = 9
	}
	size.Height -= upper.Height
	var key *snapshot.Key
	if i := slices.IndexFunc(s.Keys, func(k *snapshot.Key) bool { return history.About(f, k.KeyID) }); i >= 0 {
		key = s.Keys[i]
	}
	return slices.Concat(
		s.panel(upper, func(size draw.Size) []draw.Line { return findingPanel(s, f, size.Width) }),
		s.panel(size, func(size draw.Size) []draw.Line { return timeline(s, key, true, size) }))
}

func findingPanel(s *scene, f *snapshot.Finding, width int) []draw.Line {
	title := draw.Join(findingTone(f).Text(f.Rule), draw.Strong.Text(s.Say(" on %s", s.Subject(f))))
	keys := f.Keys[:min(len(f.Keys), 50)]
	if f.Key != (call.KeyID{}) {
		keys = nil // the title has it
	}
	return slices.Concat(
		[]draw.Line{draw.Rule(title, draw.Faint.Text(s.Word(f.Severity)), width)},
		s.labelled("what", draw.Plain, s.Of(f.Summary), width),
		s.labelled("do", draw.Strong, s.Of(f.Advice), width),
		s.labelled("limits", draw.Plain, s.Of(f.Detail), width),
		s.labelled("jobs", draw.Plain, strings.Join(f.Jobs, ", "), width),
		s.labelled("keys", draw.Plain, strings.Join(keys, ", "), width),
		s.labelled("when", draw.Plain, s.Span(f.First, f.Last, s.zone), width))
}

// evidencePage keeps the finding as it was opened, so that its lines do not change under the reader.
func evidencePage(_ *scene, f *snapshot.Finding) page {
	l := callList(func(*scene) []*call.Call { return pointers(f.Evidence) })
	l.name = f.Rule
	l.empty = func(s *scene) string { return s.Say("This finding rests on counts, not on single lines.") }
	l.intro = func(s *scene, width int) []draw.Line {
		return append(findingPanel(s, f, width), draw.Rule(draw.Strong.Text(s.Say("evidence")), nil, width))
	}
	return l
}
