package ui

import (
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// limitsView has each limit once, and below it the keys that it hit.
var limitsView = view{name: "Limits", page: func() page {
	return &list[*snapshot.Limit]{
		columns: columns.OnScreen(columns.Limits),
		rows:    func(s *scene) []*snapshot.Limit { return pointers(s.Limits) },
		id:      limitID,
		has:     limitHas,
		empty: func(s *scene) string {
			if len(s.Keys) == 0 {
				return waiting(s)
			}
			return s.Say("No limit is known yet. Replies may state one, refusals teach one, and --limit sets one.")
		},
		opens:  limitPage,
		detail: limitPanel, detailShare: 60,
	}
}}

// limitID leaves out a learned limit's size, which changes with each fit.
func limitID(l *snapshot.Limit) rowID {
	id := rowID{kind: l.Provider + " " + l.Model, name: l.Name}
	if l.Learned == nil {
		id.number = int64(l.Capacity)
	}
	return id
}

// limitHas lets terms on jobs, endpoints and statuses hide no limit, since those are not counted by limit.
func limitHas(l *snapshot.Limit, t term) bool {
	if !t.isFor(keyField) {
		return true
	}
	return t.in(anyField, l.Name, l.Provider, t.lang.LimitTitle(l), t.lang.Scope(l)) ||
		slices.ContainsFunc(l.Keys, func(k snapshot.LimitKey) bool { return t.inKey(k.KeyID) })
}

var limitKeyColumns = append([]columns.Column[*snapshot.LimitKey]{
	columns.Words(draw.Column{Title: "KEY", Least: 20}, func(lang phrase.Lang, k *snapshot.LimitKey) string { return lang.Key(k.KeyID) }),
}, columns.Effects(func(k *snapshot.LimitKey) snapshot.Effect { return k.Effect })...)

// limitPage lists every key that a limit hit.
func limitPage(s *scene, l *snapshot.Limit) page {
	id := limitID(l)
	return &list[*snapshot.LimitKey]{
		name:    s.LimitTitle(l),
		columns: limitKeyColumns,
		rows: func(s *scene) []*snapshot.LimitKey {
			for i := range s.Limits {
				if limitID(&s.Limits[i]) == id {
					return pointers(s.Limits[i].Keys)
				}
			}
			return nil
		},
		id:    func(k *snapshot.LimitKey) rowID { return rowID{key: k.KeyID} },
		has:   func(k *snapshot.LimitKey, t term) bool { return t.field != keyField || t.inKey(k.KeyID) },
		empty: func(s *scene) string { return s.Say("It has refused no call.") },
		opens: func(s *scene, k *snapshot.LimitKey) page { return keyPage(s, k.KeyID) },
	}
}

func limitPanel(s *scene, l *snapshot.Limit, size draw.Size) []draw.Line {
	title := s.LimitTitle(l)
	if l.Capacity > 0 {
		title += ", " + s.Of(snapshot.ScopeWords(l.Limit)) + ": " + s.Allowance(l)
	}
	lines := []draw.Line{draw.Rule(draw.Strong.Text(title).Shorten(size.Width-3), nil, size.Width)}
	if l.PeakDemand > 0 {
		lines = append(lines, draw.Plain.Text(s.Say("Peak demand on one allowance: %s", phrase.PeakDemand(l))))
	}
	if len(l.Keys) == 0 {
		return append(lines, draw.Faint.Text(s.Say("It has refused no call.")))
	}
	room := max(size.Height-len(lines)-1, 1)
	keys := l.Keys
	if len(keys) > room {
		keys = keys[:room-1]
	}
	var layout []draw.Column
	cells := make([][]draw.Line, len(keys))
	for _, c := range limitKeyColumns {
		if c.Filled != nil && !c.Filled(&snapshot.LimitKey{Effect: l.Effect}) {
			continue
		}
		layout = append(layout, c.Column)
		for i := range keys {
			cells[i] = append(cells[i], c.Cell(columns.Context{Lang: s.Lang}, &keys[i]))
		}
	}
	lines = append(lines, draw.Table(s, layout, cells, draw.NoSelection, size.Width)...)
	if more := len(l.Keys) - len(keys); more > 0 {
		lines = append(lines, draw.Faint.Text("  "+s.Say("and %d more: enter lists them all", more)))
	}
	return lines
}
