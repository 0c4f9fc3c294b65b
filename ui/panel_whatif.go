package ui

import (
	"fmt"
	"slices"
	"time"

	"ratetop/model/message"
	"ratetop/model/whatif"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// draw stacks the changes, the chart and the result, in places that depend on the size alone.
func (p *whatIfPage) draw(s *scene, size draw.Size) []draw.Line {
	title := draw.Join(draw.WarnBadge.Text(s.Say("SIMULATED")), draw.Space(1),
		draw.Strong.Text(s.Say("what would have spared %s", s.Key(p.replay.key))))
	panel := func(frame draw.Tone, title draw.Line, height int, body func(*scene, draw.Size) []draw.Line) []draw.Line {
		return s.panelIn(frame, draw.Size{Width: size.Width, Height: height}, func(inner draw.Size) []draw.Line {
			inner.Height--
			return titled(title, body(s, inner), inner.Width)
		})
	}
	if size.Height < 14 {
		return panel(draw.Accent, title, size.Height, p.result)
	}
	top, bottom := min(size.Height*3/10, 12), min(size.Height/3, 10)
	span := draw.Strong.Text(s.Say("replay of %s", s.Span(p.replay.from, p.replay.to, s.zone)))
	heading, middle := s.Say("the fullest limit, before and after"), p.chart
	if t := p.selected().trial; whatif.TriesLimit(t.changes) && len(t.result.ByKey) > 1 {
		heading, middle = s.Say("Refusals by key"), p.byKey
	}
	return slices.Concat(
		panel(draw.Accent, title, top, p.table),
		panel(draw.Border, draw.Strong.Text(heading), size.Height-top-bottom, middle),
		panel(draw.Border, span, bottom, p.result))
}

func (p *whatIfPage) hasPanels() {}

func (p *whatIfPage) table(s *scene, size draw.Size) []draw.Line {
	rows := p.rows()
	switch {
	case len(rows) == 0 && !p.suggested.current:
		return []draw.Line{draw.Accent.Text(s.spinner + " " + s.Say("Trying changes…"))}
	case len(rows) == 0:
		return slices.Concat(draw.Plain.Wrap(s.WhatIf(&p.suggested.result).Nothing, size.Width),
			draw.Plain.Wrap(s.Say("Press e to try flags of your own, such as --scale JOB=2 or --try-limit NAME=80/20s."), size.Width))
	}
	visible := min(len(rows), max(size.Height-1, 1))
	top := max(min(p.picked-visible/2, len(rows)-visible), 0)
	var cells [][]draw.Line
	for _, row := range rows[top : top+visible] {
		number, refusals, finish := draw.Faint.Text("+"), draw.Line(nil), draw.Line(nil)
		if row.change == 0 {
			number = draw.Faint.Text(fmt.Sprint(slices.Index(p.trials, row.trial) + 1))
			refusals, finish = row.figures(s)
		}
		cells = append(cells, []draw.Line{number, draw.Plain.Text(row.changes[row.change].Flag()), refusals, finish})
	}
	columns := []draw.Column{
		{Title: "#", Right: true}, {Title: "CHANGE", Least: 16}, {Title: "REFUSALS", Right: true}, {Title: "FINISHES", Drop: 1},
	}
	if visible < len(rows) {
		columns[1].Title = message.Template(s.Say("CHANGE (%d of %d)", slices.Index(p.trials, p.selected().trial)+1, len(p.trials)))
	}
	return draw.Table(s, columns, cells, p.picked-top, size.Width)
}

func (t *trial) figures(s *scene) (refusals, finish draw.Line) {
	switch {
	case !t.current:
		return draw.Accent.Text(s.spinner), nil
	case t.err != nil || len(t.result.Keys) == 0:
		return draw.Faint.Text(phrase.Unknown), nil
	}
	words := s.Say("no later")
	if delay := t.result.Predicted.AddedDelay.Round(time.Second); delay > 0 {
		words = s.Say("%s later", phrase.Duration(delay))
	} else if delay < 0 {
		words = s.Say("%s sooner", phrase.Duration(-delay))
	}
	return t.tone().Text(fmt.Sprintf("~%d → %s", t.result.Replayed, t.refusalsAfter(s, ""))), draw.Plain.Text(words)
}

// refusalsAfter is the predicted figure after a mark, or a word where 0 would promise too much.
func (t *trial) refusalsAfter(s *scene, mark string) string {
	o := t.result.Predicted
	if o.Throttled == 0 && o.AtLeast {
		return s.Say("few")
	}
	return fmt.Sprint(mark, o.Throttled)
}

func (t *trial) tone() draw.Tone {
	if t.result.Predicted.Works() && !t.result.Doubtful {
		return draw.Good
	}
	return draw.Warn
}

// result has the flags, or their editor, and then what came of them, the most important first.
func (p *whatIfPage) result(s *scene, size draw.Size) (lines []draw.Line) {
	t, width := p.selected().trial, size.Width
	if p.editor.Focused() {
		return p.editorLines(width)
	}
	if len(t.changes) > 0 {
		lines = append(lines, draw.Accent.Text(t.flags()))
	}
	switch {
	case !t.current:
		return append(lines, draw.Accent.Text(s.spinner+" "+s.Say("Replaying…")))
	case t.err != nil:
		return append(lines, draw.Bad.Wrap(t.err.Error(), width)...)
	}
	v := s.WhatIf(&t.result)
	if len(v.Options) > 0 {
		lines = append(lines, t.tone().Wrap(v.Options[0].Sentence, width)...)
	}
	if v.Trust != "" {
		tone, words := draw.Plain, message.Template("%d refused in the log, %d replayed with no change: the nearer, the better.")
		if t.result.Doubtful {
			tone, words = draw.Bad, "%d refused in the log, %d replayed with no change: too far apart to act on."
		}
		lines = append(lines, tone.Wrap(s.Say(words, t.result.Observed, t.result.Replayed), width)...)
	}
	for _, caveat := range v.Caveats {
		lines = append(lines, draw.Hang(draw.Warn.Text("! "), draw.Plain.Wrap(caveat, width-2))...)
	}
	if len(lines) > size.Height && size.Height > 3 {
		lines = append(lines[:size.Height-1], draw.Warn.Text(s.Say("! More notes: enlarge the window, or run the command that y copies.")))
	}
	return lines
}

func (p *whatIfPage) editorLines(width int) []draw.Line {
	p.editor.Width = max(width-3, 1)
	p.editor.SetCursor(p.editor.Position()) // scrolls it for that width
	lines := []draw.Line{draw.Join(draw.Accent.Text("› "), draw.Painted(p.editor.View()))}
	if p.mistyped != nil {
		lines = append(lines, draw.Bad.Wrap(p.mistyped.Error(), width)...)
	}
	return append(lines, draw.Faint.Wrap("--pace JOB=500ms --shared-limit 30/16s --shift JOB=5m --concurrency JOB=1 --batch JOB=20 "+
		"--obey JOB --own-key JOB --scale JOB=1.5 --try-limit NAME=80/20s --key KEY", width)...)
}

// byKey lists each key's refusals under a limit that is tried, as far as they fit.
func (p *whatIfPage) byKey(s *scene, size draw.Size) []draw.Line {
	rows := s.WhatIf(&p.selected().result).ByKey
	shown := len(rows)
	if shown >= size.Height {
		shown = max(size.Height-2, 0)
	}
	cells := make([][]draw.Line, shown)
	for i := range cells {
		for _, cell := range rows[i] {
			cells[i] = append(cells[i], draw.Plain.Text(cell))
		}
	}
	titles := []draw.Column{columns.Name.Titled("KEY"), columns.Figure.Titled("OBSERVED"), columns.Figure.Titled("BEFORE"), columns.Figure.Titled("AFTER")}
	lines := draw.Table(s, titles, cells, draw.NoSelection, size.Width)
	if more := len(rows) - shown; more > 0 {
		lines = append(lines, draw.Warn.Text(s.Say("%d more: enlarge the window, or run the command that y copies.", more)))
	}
	return lines
}

// chart sets the replay with the picked changes under the one with none, on one axis. While a newer value is
// replayed, the last one stays, faint.
func (p *whatIfPage) chart(s *scene, size draw.Size) (lines []draw.Line) {
	t := p.selected().trial
	before, after := t.result.Unchanged, t.result.Predicted.Series
	w := history.Window{From: before.From, Cells: size.Width - labelWidth - figureWidth}
	if len(before.Slots) == 0 || t.err != nil || w.Cells < 8 || size.Height < 4 {
		return nil
	}
	w.To = before.From.Add(before.Step * time.Duration(len(before.Slots)))
	if end := after.From.Add(after.Step * time.Duration(len(after.Slots))); end.After(w.To) {
		w.To = end
	}
	height := max((size.Height-3)/2, 1)
	for i, series := range []whatif.Series{before, after} {
		if len(series.Slots) == 0 {
			continue
		}
		label, refusals := s.Say("before"), fmt.Sprint("~", t.result.Replayed)
		if i == 1 {
			label, refusals = s.Say("after"), t.refusalsAfter(s, "~")
		}
		sticks, marks, peak := sampleSeries(series, w, i == 1 && !t.current)
		for row, bar := range draw.LimitChart(sticks, height) {
			if row == 0 {
				lines = append(lines, plotRow(label, bar, s.Say("max ~%.0f%%", 100*peak)))
			} else {
				lines = append(lines, plotRow("", bar, ""))
			}
		}
		lines = append(lines, plotRow(s.Say("refused"), marks, refusals))
	}
	return append(lines, plotRow(phrase.Time(w.From, s.zone, phrase.Clock), draw.Faint.Repeat("─", w.Cells), phrase.Time(w.To, s.zone, phrase.Clock)))
}

func sampleSeries(series whatif.Series, w history.Window, faint bool) (sticks []draw.Stick, marks draw.Line, peak float64) {
	sticks, refused := make([]draw.Stick, w.Cells), make([]bool, w.Cells)
	for i, slot := range series.Slots {
		from := series.From.Add(time.Duration(i) * series.Step)
		for cell := w.Cell(from); cell <= w.Cell(from.Add(series.Step-1)); cell++ {
			sticks[cell].Share = max(sticks[cell].Share, slot.Fill)
			refused[cell] = refused[cell] || slot.Refused > 0
		}
		peak = max(peak, slot.Fill)
	}
	for i := range sticks {
		tone, mark := columns.FillTone(sticks[i].Share), draw.Space(1)
		switch {
		case faint:
			tone = draw.Faint
		case tone == draw.Bad && !refused[i]: // the limit was full, but refused no call
			tone = draw.Warn
		}
		if refused[i] {
			mark = draw.Bad.Repeat("×", 1)
		}
		sticks[i].Tone = tone
		marks = append(marks, mark...)
	}
	return sticks, marks, peak
}

const figureWidth = 10 // the width of the figures to the right of a plot

func plotRow(label string, plot draw.Line, figure string) draw.Line {
	return draw.Join(draw.Faint.Text(label).Left(labelWidth), plot, draw.Faint.Text(" "+figure))
}
