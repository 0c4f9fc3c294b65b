package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/key"

	"ratetop/ui/internal/draw"
)

func (a *app) newHelp() help.Model {
	keys, words := a.style(draw.Accent), a.style(draw.Plain)
	return help.Model{ShortSeparator: "  ", Styles: help.Styles{ShortKey: keys, ShortDesc: words, FullKey: keys, FullDesc: words}}
}

// A hint is an entry of the help bar. On a narrow screen the highest drop goes first.
type hint struct {
	key, meaning string
	drop         int
	shown        bool
}

func (a *app) helpBar(width int) draw.Line {
	_, list := a.page().(picker)
	opened, away := len(a.trail) > 0, a.paused || !a.scene.sought.IsZero()
	hints := slices.DeleteFunc([]hint{
		{"↑↓", "move", 9, list},
		{"↑↓", "scroll", 6, !list},
		{"enter", "open", 1, list},
		{"esc", "back", 1, opened},
		{"esc", "unfilter", 4, !opened && a.scene.filter.text != ""},
		{"n/p", "incident", 3, list},
		{"←→", "seek", 8, list},
		{"0", "now", 6, away && !opened},
		{"/", "filter", 7, list},
		{"f", "failed", 11, list},
		{"o", "sort", 12, list},
		{"space", "pause", 10, list},
		{"w", "what-if", 5, true},
		{"s", "postmortem", 2, true},
		{"y", "copy", 13, true},
		{"?", "help", 0, true},
		{"q", "quit", 0, true},
	}, func(h hint) bool { return !h.shown })

	used := -2
	for _, h := range hints {
		used += h.width()
	}
	for used > width && len(hints) > 1 {
		least := slices.MaxFunc(hints, func(a, b hint) int { return a.drop - b.drop })
		hints, used = slices.DeleteFunc(hints, func(h hint) bool { return h == least }), used-least.width()
	}
	bindings := make([]key.Binding, len(hints))
	for i, h := range hints {
		bindings[i] = bind(h.key, h.meaning, h.key)
	}
	return draw.Painted(a.help.ShortHelpView(bindings))
}

func (h hint) width() int { return len([]rune(h.key)) + 1 + len(h.meaning) + 2 }

type helpPage struct{ document }

func (a *app) toggleHelp() {
	if _, shown := a.page().(*helpPage); shown {
		a.pop()
		return
	}
	a.push(&helpPage{document{name: "help", text: a.helpText}})
}

func (a *app) helpText(_ *scene, width int) []draw.Line {
	const half = 41
	left := a.helpOn("Move", moving)
	right := slices.Concat(a.helpOn("Time", travelling), a.helpOn("Act", sharing))
	left = slices.Concat(left, []draw.Line{draw.Strong.Text("Filter")},
		draw.Plain.Wrap("Words, and key: job: endpoint: or status: (429, 5xx, throttled, failed).", min(width, half-2)))
	lines := slices.Concat(left, right)
	if width >= 2*half-4 {
		lines = draw.Beside(left, half+1, right)
	}
	return slices.Concat(lines, []draw.Line{nil}, draw.Faint.Wrap(
		"~ is estimated from the logged calls; - is unknown; · is none. 429 counts every throttled reply. "+
			"QUOTA and TIME are the use of the call and call-time quotas. 3! is a key that three jobs share. "+
			"After a seek, counts cover the 10 minutes before it.", width))
}

func (a *app) helpOn(title string, t topic) []draw.Line {
	var bindings []key.Binding
	for _, act := range a.actions {
		if act.topic == t {
			bindings = append(bindings, act.Binding)
		}
	}
	lines := []draw.Line{draw.Strong.Text(title)}
	for line := range strings.SplitSeq(a.help.FullHelpView([][]key.Binding{bindings}), "\n") {
		lines = append(lines, draw.Painted(strings.TrimRight(line, " ")))
	}
	return lines
}
