package ui

import (
	"cmp"
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// spenderLines lists each job's share of the limit and, where there is room, each endpoint's share of the calls.
func spenderLines(s *scene, k *snapshot.Key, size draw.Size) []draw.Line {
	title := s.Say("who makes the calls")
	if g := phrase.Contested(k); g != nil {
		title = s.Say("who spends %s", s.Gauge(*g))
	}
	upper := size
	if size.Height >= 9 {
		upper.Height = size.Height / 2
	}
	jobs := shareLines(s, title, phrase.Spenders(k), s.Spender, func(r *snapshot.Row) float64 { return phrase.SpentBy(k, r) }, upper)
	size.Height -= upper.Height
	if size.Height == 0 {
		return jobs
	}
	ofCalls := func(r *snapshot.Row) float64 { return k.Share(r, nil) }
	endpoint := func(r *snapshot.Row) string { return s.Endpoint(r.Name) }
	return append(draw.Fit(jobs, upper.Height), shareLines(s, s.Say("calls by endpoint"), k.Endpoints, endpoint, ofCalls, size)...)
}

// shareLines is a short table of a key's jobs or endpoints, the largest share first.
func shareLines(s *scene, title string, all []snapshot.Row, name func(*snapshot.Row) string, share func(*snapshot.Row) float64, size draw.Size) []draw.Line {
	rows := pointers(all)
	slices.SortStableFunc(rows, func(a, b *snapshot.Row) int { return cmp.Compare(share(b), share(a)) })
	var more draw.Line
	if room := max(size.Height-1, 0); len(rows) > room {
		rows, more = rows[:room], draw.Faint.Text(s.Say("%d more", len(rows)-room))
	}
	cells := make([][]draw.Line, len(rows))
	for i, r := range rows {
		var refused draw.Line
		if r.Throttled > 0 {
			refused = draw.Bad.Text(s.Say("%s refused", phrase.Count(r.Throttled)))
		}
		bar := draw.Accent.Gauge(share(r), min(size.Width/5, 10))
		cells[i] = []draw.Line{draw.Plain.Text(name(r)), bar, columns.Known(draw.Plain, phrase.Percent(share(r))), refused}
	}
	columns := []draw.Column{{Least: size.Width / 2, Path: true}, {Drop: 1}, {Right: true}, {Right: true, Drop: 2}}
	return append([]draw.Line{draw.Rule(draw.Strong.Text(title), more, size.Width)}, draw.Grid(columns, cells, size.Width)...)
}
