package ui

import (
	"fmt"
	"math"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// gutter is the width of the labels left of a chart.
const gutter = 8

// A plot is what the timeline charts: the use of a limit, or the calls where no limit is known.
type plot struct {
	title, peak string
	top         string // the label at the top of the scale
	sticks      []draw.Stick
	limited     bool
}

// timeline charts the use of a key's limit, with the refusals under it and an axis with the incidents and the cursor.
// The key may be nil. If named, the title says which it is.
func timeline(s *scene, shown *snapshot.Key, named bool, size draw.Size) []draw.Line {
	if size.Height < 4 || size.Width < gutter+10 {
		return nil
	}
	var k *snapshot.Key
	var points []snapshot.Point
	if shown != nil {
		k = findKey(s.present, shown.KeyID)
	}
	if k != nil && !s.present.From.IsZero() {
		points = k.Timeline.Points()
	}
	if len(points) == 0 {
		return []draw.Line{draw.Rule(draw.Strong.Text(s.Say("timeline")), nil, size.Width), draw.Faint.Text(s.Say("No calls with a time to chart."))}
	}
	if s.Mode == snapshot.PastMode {
		points = history.Refine(points, shown.Timeline.Points())
	}
	w := s.window(size.Width - gutter - 1)
	cells := w.Sample(points)

	p := callsPlot(s, cells)
	if g := chartedLimit(shown, k, points); g != nil {
		w.FillGaps(cells, points, *g, s.present.Now)
		p = limitPlot(s, k, g, cells)
	}
	under := []draw.Line{failureLine(s, cells), axis(s, k, w)}
	if size.Height >= 9 {
		under = []draw.Line{under[0], captioned("", "└", incidentLine(s, k, w, "─")), captioned("", " ", times(s, w))}
		moments, _ := roundMoments(w, s.zone)
		for _, t := range moments {
			p.sticks[w.Cell(t)].Grid = true
		}
	}
	if n := len(k.Incidents); size.Height >= 7 && n > 0 && (k.Incidents[0].To.Before(w.From) || k.Incidents[n-1].From.After(w.To)) {
		whole := history.Window{From: s.present.From, To: s.present.Now, Cells: w.Cells}
		under = append(under, captioned(s.Say("all"), " ", incidentLine(s, k, whole, "·")))
	}

	title := draw.Strong.Text(p.title)
	if named {
		title = draw.Join(draw.Strong.Text(s.Key(k.KeyID)).Shorten(size.Width/3), draw.Strong.Text(": "), title)
	}
	hint := draw.Squeeze(append(timelineFacts(s, k), draw.Part{Line: draw.Plain.Text(p.peak), Drop: 3}), draw.HintRoom(title, size.Width))
	return slices.Concat([]draw.Line{draw.Rule(title, hint, size.Width)}, p.lines(size.Height-1-len(under)), under)
}

// chartedLimit is the limit in question at the moment shown, as it is at present, else any whose use was recorded.
func chartedLimit(shown, present *snapshot.Key, points []snapshot.Point) *snapshot.Gauge {
	candidates := pointers(present.Limits)
	for _, g := range []*snapshot.Gauge{limitInQuestion(present), limitInQuestion(shown)} {
		if i := slices.IndexFunc(candidates, func(c *snapshot.Gauge) bool { return g != nil && c.Name == g.Name && c.Model() == g.Model() }); i >= 0 {
			candidates[0], candidates[i] = candidates[i], candidates[0]
		}
	}
	for _, g := range candidates {
		if track := g.Track(); slices.ContainsFunc(points, func(p snapshot.Point) bool { return p.Peak[track] >= 0 }) {
			return g
		}
	}
	return nil
}

func limitPlot(s *scene, k *snapshot.Key, g *snapshot.Gauge, cells []history.Cell) plot {
	p := plot{title: s.Gauge(*g), top: "100%", sticks: make([]draw.Stick, len(cells)), limited: true}
	track, highest := g.Track(), int8(call.Unknown)
	for i, cell := range cells {
		if peak := cell.Peak[track]; peak >= 0 {
			share := float64(peak) / 100
			p.sticks[i] = draw.Stick{Share: max(share, 0.001), Tone: columns.FillTone(share)}
			highest = max(highest, peak)
		}
	}
	if highest >= 0 {
		p.peak = s.Say("max %s%d%%", phrase.Mark(g.AtLeast, g.Basis == snapshot.Estimated), highest)
	}
	// A timeline keeps one figure for all the limits on a track.
	alike := 0
	for i := range k.Limits {
		if k.Limits[i].Track() == track {
			alike++
		}
	}
	switch {
	case g.Learned != nil:
		p.title = s.Say("learned %s: %s", p.title, s.Learned(g))
	case alike > 1:
		p.title = s.Say("%s, or a fuller limit", p.title)
	}
	if alike == 1 && g.Capacity >= 1 {
		p.top = phrase.Capacity(g)
	}
	return p
}

func callsPlot(s *scene, cells []history.Cell) plot {
	p, most := plot{title: s.Say("calls"), sticks: make([]draw.Stick, len(cells))}, 1.0
	for _, cell := range cells {
		most = max(most, math.Ceil(cell.Calls))
	}
	for i, cell := range cells {
		p.sticks[i] = draw.Stick{Share: cell.Calls / most, Tone: draw.Accent}
	}
	p.top = phrase.Count(int64(most))
	return p
}

func (p *plot) lines(height int) []draw.Line {
	chart := draw.Chart
	if p.limited {
		chart = draw.LimitChart
	}
	lines := chart(p.sticks, height)
	labels := make([]string, height)
	for _, percent := range []int{25, 50, 75} {
		if p.limited && (height >= 9 || height >= 5 && percent == 50) {
			labels[height-1-percent*(2*height-1)/200] = fmt.Sprintf("%d%%", percent)
		}
	}
	labels[height-1] = "0"
	labels[0] = p.top
	for row, label := range labels {
		edge := "┤"
		if label == "" {
			edge = "│"
		}
		lines[row] = captioned(label, edge, lines[row])
	}
	return lines
}

func captioned(label, edge string, plot draw.Line) draw.Line {
	caption := draw.Faint.Text(label)
	if caption.Width() < gutter {
		caption = draw.Join(caption, draw.Space(1))
	}
	return draw.Join(draw.Space(gutter-caption.Width()), caption.Clip(gutter), draw.Faint.Repeat(edge, 1), plot)
}

// failureLine marks the cells with refusals, and in another tone those with more failures of other kinds.
func failureLine(s *scene, cells []history.Cell) draw.Line {
	label, marks := message.Template("refused"), make([]draw.Mark, len(cells))
	for i, c := range cells {
		switch {
		case c.Failed > c.Refused:
			label, marks[i] = "failed", draw.Mark{Tone: draw.Odd, Glyph: "!"}
		case c.Refused > 0:
			marks[i] = draw.Mark{Tone: draw.Bad, Glyph: "×"}
		}
	}
	return captioned(s.Say(label), "│", draw.Marks(marks))
}

func timelineFacts(s *scene, k *snapshot.Key) []draw.Part {
	parts := []draw.Part{{Line: draw.Faint.Text(s.Say("timeline %s", phrase.Period(zooms[s.zoomLevel()].span))), Drop: 1}}
	i, n := history.Nearest(k.Incidents, s.cursor()), len(k.Incidents)
	switch {
	case n == 0:
		return parts
	case s.sought.IsZero() || s.sought.Before(k.Incidents[i].From) || s.sought.After(k.Incidents[i].To):
		return append(parts, draw.Part{Line: draw.Plain.Text(s.Count(int64(n), "incident"))})
	}
	return append(parts,
		draw.Part{Line: draw.Bad.Text(s.Say("incident %d of %d", i+1, n))},
		draw.Part{Line: draw.Bad.Text(s.Incident(k.Incidents[i])), Drop: 2})
}

func clockFor(w history.Window) string {
	if w.To.Sub(w.From) > 2*time.Hour {
		return "15:04"
	}
	return phrase.Clock
}

// axis has its start in the gutter, for a chart with no room for a line of times.
func axis(s *scene, k *snapshot.Key, w history.Window) draw.Line {
	return captioned(phrase.Time(w.From, s.zone, clockFor(w)), "└", incidentLine(s, k, w, "─"))
}

// roundMoments are those that the axis names, with the layout that tells them apart.
func roundMoments(w history.Window, zone *time.Location) (moments []time.Time, layout string) {
	const apart = 12 // the fewest cells between two labels
	least := w.To.Sub(w.From) * apart / time.Duration(w.Cells)
	step, layout := zooms[len(zooms)-1].span, "15:04"
	for _, z := range zooms {
		for _, round := range []time.Duration{z.step, z.span} {
			if round >= least {
				step = min(step, round)
			}
		}
	}
	if step < time.Minute {
		layout = phrase.Clock
	}
	_, seconds := w.From.In(zone).Zone()
	offset := time.Duration(seconds) * time.Second
	for t := w.From.Add(offset).Truncate(step).Add(step - offset); t.Before(w.To); t = t.Add(step) {
		moments = append(moments, t)
	}
	return moments, layout
}

// times labels the round moments, each starting at its cell.
func times(s *scene, w history.Window) (line draw.Line) {
	moments, layout := roundMoments(w, s.zone)
	for _, t := range moments {
		label := draw.Faint.Text(phrase.Time(t, s.zone, layout))
		if w.Cell(t)+label.Width() <= w.Cells {
			line = draw.Join(line, draw.Space(w.Cell(t)-line.Width()), label)
		}
	}
	return line
}

func incidentLine(s *scene, k *snapshot.Key, w history.Window, track string) draw.Line {
	marks := slices.Repeat([]draw.Mark{{Tone: draw.Faint, Glyph: track}}, w.Cells)
	for _, in := range k.Incidents {
		for i := w.Cell(in.From); i <= w.Cell(in.To) && !in.To.Before(w.From) && !in.From.After(w.To); i++ {
			marks[i] = draw.Mark{Tone: draw.Bad, Glyph: "━"}
		}
	}
	marks[w.Cell(s.cursor())] = draw.Mark{Tone: draw.Accent, Glyph: "▲"}
	return draw.Marks(marks)
}
