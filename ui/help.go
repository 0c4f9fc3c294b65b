package ui

import (
	"slices"

	"ratetop/model/message"
	"ratetop/ui/draw"
)

// A hint is an entry of the help bar. On a narrow screen the highest drop goes first.
type hint struct {
	key     string
	meaning message.Template
	drop    int
	shown   bool
}

func (a *app) helpBar(width int) draw.Line {
	_, list := a.page().(picker)
	opened, away := len(a.trail) > 0, a.paused || !a.scene.sought.IsZero()
	hints := []hint{
		{"↑↓", "move", 12, list},
		{"↑↓", "scroll", 9, !list},
		{"enter", "open", 3, list},
		{"esc", "back", 2, opened},
		{"esc", "unfilter", 6, !opened && a.scene.filter.text != ""},
		{"n/p", "incident", 5, list},
		{"←→", "seek", 11, list},
		{"0", "now", 8, away && !opened},
		{"/", "filter", 10, list},
		{"f", "failed", 14, list},
		{"o", "sort", 15, list},
		{"space", "pause", 13, list},
		{"w", "what-if", 7, true},
		{"s", "postmortem", 4, true},
		{"y", "copy", 16, true},
		{"?", "help", 1, true},
		{"q", "quit", 0, true},
	}
	if p, ok := a.page().(*whatIfPage); ok {
		hints = p.hints()
	}
	var parts []draw.Part
	for _, h := range hints {
		if h.shown {
			parts = append(parts, draw.Part{Line: draw.Join(draw.Accent.Text(h.key), draw.Plain.Text(" "+a.scene.Say(h.meaning))), Drop: h.drop})
		}
	}
	return draw.Squeeze(parts, width)
}

const helpColumn = 41

type helpPage struct{ document }

func (a *app) toggleHelp() {
	if _, shown := a.page().(*helpPage); shown {
		a.pop()
		return
	}
	a.push(&helpPage{document{name: a.scene.Say("help"), text: a.helpText}})
}

func (a *app) helpText(s *scene, width int) []draw.Line {
	left := a.helpOn("Move", moving)
	right := slices.Concat(a.helpOn("Time", travelling), a.helpOn("Act", sharing))
	left = slices.Concat(left, []draw.Line{draw.Strong.Text(s.Say("Filter"))},
		draw.Plain.Wrap(s.Say("Words, and key: job: endpoint: or status: (429, 5xx, throttled, failed)."), min(width, helpColumn-2)))
	lines := slices.Concat(left, right)
	if width >= 2*helpColumn-4 {
		lines = draw.Beside(left, helpColumn+1, right)
	}
	return slices.Concat(lines, []draw.Line{nil}, draw.Faint.Wrap(s.Say(
		"~ is estimated from the logged calls; ≥ is a lower bound; - is unknown; · is none. 429 counts every throttled reply. "+
			"QUOTA and TIME are the use of the call and call-time quotas. 3! is a key that three jobs share. "+
			"After a seek, counts cover the 10 minutes before it."), width))
}

func (a *app) helpOn(title message.Template, t topic) []draw.Line {
	var rows [][]draw.Line
	for _, act := range a.actions {
		if act.topic == t {
			rows = append(rows, []draw.Line{draw.Accent.Text(act.label), draw.Plain.Text(a.scene.Say(act.meaning))})
		}
	}
	return append([]draw.Line{draw.Strong.Text(a.scene.Say(title))}, draw.Grid(make([]draw.Column, 2), rows, helpColumn-2)...)
}
