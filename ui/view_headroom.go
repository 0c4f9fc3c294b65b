package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/headroom"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// headroomPage is the heat map of the keys' peaks. It is worked out off the drawing path, and only while it is shown.
type headroomPage struct {
	list[heatRow]
	task
	heatMap
	asked   heatMapInput
	askedAt time.Time // on the input's clock
}

type heatMap struct {
	peaks headroom.Table
	keys  []heatRow
}

// A heatRow is a key's fullest limit in each step.
type heatRow struct {
	key   *snapshot.Key
	limit string // the name of the limit that came nearest to full
	mark  string // before its peak
	peak  float64
	peaks []float64
	index int // the row's index in the headroom table
}

// A heatMapInput holds all that the heat map depends on. The map is computed again when it changes.
type heatMapInput struct {
	calls    int64
	from, to time.Time
	step     time.Duration
	zone     *time.Location
	known    *call.Knowledge
	loading  bool
}

const (
	heatKeyWidth, heatLimitWidth = 16, 8
	heatMargin                   = heatKeyWidth + heatLimitWidth + 17 // with the peak, the gaps and the frame
	heatRefresh                  = 2 * time.Second                    // how often the map of live input is computed again
)

func headroomView() page {
	p := new(headroomPage)
	p.list = list[heatRow]{
		rows:   func(*scene) []heatRow { return p.keys },
		id:     func(r heatRow) rowID { return rowID{key: r.key.KeyID} },
		has:    func(r heatRow, t term) bool { return keyHas(r.key, t) },
		opens:  func(s *scene, r heatRow) page { return keyPage(s, r.key.KeyID) },
		intro:  p.summary,
		empty:  p.whyEmpty,
		detail: p.keyChart, detailShare: 35,
	}
	p.columns = p.heatColumns(&scene{zone: time.UTC}, 0)
	return p
}

var heatSteps = []time.Duration{
	time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// heatStep is the shortest step that fits a span in so many cells. Room beyond 36 goes first to wider cells.
func heatStep(span time.Duration, cells int) time.Duration {
	const day = 24 * time.Hour
	most := time.Duration(max(min(cells, max(cells/3, 36))-2, 1)) // either end can lie inside a step
	for _, step := range heatSteps {
		if span/step <= most {
			return step
		}
	}
	return (span/most/day + 1) * day
}

func (p *headroomPage) load(ctx context.Context, _ Feed, s *scene) tea.Cmd {
	now := s.present
	input := heatMapInput{now.Total.Calls, now.From, now.To, heatStep(now.To.Sub(now.From), s.width-heatMargin), s.zone, now.Knowledge, now.Loading}
	recent := now.Mode == snapshot.LiveMode && now.Now.Sub(p.askedAt).Abs() < heatRefresh && input.step == p.asked.step && input.zone == p.asked.zone
	if input == p.asked || recent || p.working() {
		return nil
	}
	p.asked, p.askedAt = input, now.Now
	return start(ctx, &p.task, func(context.Context) (heatMap, error) { return newHeatMap(now, input.step, input.zone), nil },
		func(m heatMap, _ error) {
			p.heatMap = m
			p.invalidate()
		})
}

func newHeatMap(s *snapshot.Snapshot, step time.Duration, zone *time.Location) heatMap {
	m := heatMap{peaks: headroom.FromTimelines(s.Keys, s.From, s.To, step, zone)}
	byID := make(map[call.KeyID]*snapshot.Key, len(s.Keys))
	for _, k := range s.Keys {
		byID[k.KeyID] = k
	}
	for i, k := range m.peaks.Keys {
		row := heatRow{key: byID[k.KeyID], peak: k.Peak, peaks: k.Peaks, index: i}
		for _, l := range slices.Backward(k.Limits) {
			if slices.Max(l.Peaks) == k.Peak {
				row.limit, row.mark = l.Name, phrase.Mark(l.AtLeast, l.Learned)
			}
		}
		m.keys = append(m.keys, row)
	}
	return m
}

func (p *headroomPage) draw(s *scene, size draw.Size) []draw.Line {
	p.columns = p.heatColumns(s, size.Width-heatMargin)
	return p.list.draw(s, size)
}

func (p *headroomPage) heatColumns(shown *scene, cells int) []columns.Column[heatRow] {
	cellWidth := p.cellWidth(cells)
	return []columns.Column[heatRow]{
		{Column: draw.Column{Title: "KEY", Least: 8}, Cell: func(s columns.Context, r heatRow) draw.Line {
			return draw.Plain.Text(s.Key(r.key.KeyID)).Shorten(heatKeyWidth).Left(heatKeyWidth)
		}, Sort: columns.Ascending(func(r heatRow) string { return r.key.Name })},
		{Column: draw.Column{Title: "LIMIT", Drop: 2}, Cell: func(s columns.Context, r heatRow) draw.Line {
			return draw.Faint.Text(s.LimitName(r.limit)).Left(max(heatLimitWidth, draw.Plain.Text(s.LimitName("time")).Width()))
		}},
		{Column: draw.Column{Title: "PEAK", Right: true, Drop: 1}, Cell: func(_ columns.Context, r heatRow) draw.Line {
			return heatTones[phrase.Heat(r.peak)].Text(r.mark + human.Percent(r.peak, 1)).Right(5)
		}, Sort: columns.Descending(func(r heatRow) float64 { return r.peak })},
		{Column: draw.Column{Title: message.Template(p.axis(shown.zone, cellWidth)), Least: 8}, Cell: func(_ columns.Context, r heatRow) draw.Line {
			return heatCells(shown, r.peaks, cellWidth)
		}},
	}
}

func (m *heatMap) cellWidth(cells int) int { return max(cells/max(len(m.peaks.Steps), 1), 1) }

// axis labels the steps with their times. Each label starts above its step.
func (m *heatMap) axis(zone *time.Location, cellWidth int) string {
	var line draw.Line
	for i, step := range m.peaks.Steps {
		label := draw.Plain.Text(phrase.Time(step, zone, phrase.StepLayout(&m.peaks)))
		gap := i*cellWidth - line.Width()
		if i == 0 || gap > 0 && i*cellWidth+label.Width() <= len(m.peaks.Steps)*cellWidth {
			line = draw.Join(line, draw.Space(gap), label)
		}
	}
	return line.String()
}

// These are indexed by phrase.Heat. Each heat has a mark of its own, so the map reads without colour.
var (
	heatTones      = [len(phrase.HeatMarks)]draw.Tone{draw.Faint, draw.Faint, draw.Good, draw.Good, draw.Warn, draw.Warn, draw.Bad}
	asciiHeatMarks = [len(phrase.HeatMarks)]string{"?", ".", ":", "+", "*", "#", "!"}
)

func heatCell(s *scene, heat, width int) draw.Line {
	if s.theme.ASCII {
		return heatTones[heat].Repeat(asciiHeatMarks[heat], width)
	}
	return heatTones[heat].Repeat(phrase.HeatMarks[heat], width)
}

func heatCells(s *scene, shares []float64, width int) (line draw.Line) {
	for _, share := range shares {
		line = append(line, heatCell(s, phrase.Heat(share), width)...)
	}
	return line
}

// keyChart draws one key's peaks to scale, over a row for each of its limits.
func (m *heatMap) keyChart(s *scene, r heatRow, size draw.Size) []draw.Line {
	limits, width := m.peaks.Keys[r.index].Limits, m.cellWidth(size.Width-labelWidth-figureWidth)
	var sticks []draw.Stick
	for _, share := range r.peaks {
		sticks = append(sticks, slices.Repeat([]draw.Stick{{Share: share, Tone: heatTones[phrase.Heat(share)]}}, width)...)
	}
	title := s.Say("%s: peak per %s", s.Key(r.key.KeyID), phrase.Period(m.peaks.Step))
	lines := []draw.Line{draw.Rule(draw.Strong.Text(title), nil, size.Width)}
	scale := "100%"
	for _, bar := range draw.LimitChart(sticks, max(size.Height-2-len(limits), 1)) {
		lines = append(lines, plotRow("", bar, scale))
		scale = ""
	}
	for _, l := range limits {
		lines = append(lines, plotRow(s.LimitName(l.Name), heatCells(s, l.Peaks, width), phrase.HighestUse(l)))
	}
	return append(lines, plotRow("", draw.Faint.Text(m.axis(s.zone, width)), ""))
}

func (p *headroomPage) summary(s *scene, width int) []draw.Line {
	if len(p.keys) == 0 {
		return nil
	}
	table := &p.peaks
	lines := draw.Strong.Wrap(s.Quietest(table, s.zone), width)
	parts := []draw.Part{{Line: draw.Plain.Text(s.Say("Peak per %s:", phrase.Period(table.Step)))}}
	for heat, meaning := range []message.Template{"unknown", "<10%", "<30%", "<50%", "<80%", "<100%", "full"} {
		parts = append(parts, draw.Part{Line: draw.Join(heatCell(s, heat, 1), draw.Faint.Text(" "+s.Say(meaning))), Drop: heat % 6})
	}
	lines = append(lines, draw.Squeeze(parts, width))
	if table.NoLimit > 0 {
		lines = append(lines, draw.Faint.Text(s.Say("Keys left out, with no known limit: %d.", table.NoLimit)))
	}
	return lines
}

func (p *headroomPage) whyEmpty(s *scene) string {
	switch {
	case len(s.present.Keys) == 0:
		return waiting(s)
	case p.working():
		return s.Say("Finding the peaks…")
	}
	return s.Say("No limit is known on any call that has a time: log the limit headers, or give --profile or --limit.")
}
