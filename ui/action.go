package ui

import (
	"math"
	"strconv"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/message"
	"ratetop/ui/draw"
)

// An action is a line of the help page. do gets the index of the key that was pressed, among the binding's keys.
type action struct {
	binding
	topic topic
	do    func(a *app, pressed int) tea.Cmd
}

type binding struct {
	key.Binding
	label   string
	meaning message.Template
}

type topic uint8

const (
	moving topic = iota
	travelling
	sharing
)

func actions(views []view) []action {
	tabKeys := make([]string, len(views))
	for i := range views {
		tabKeys[i] = strconv.Itoa(i + 1)
	}
	return []action{
		{bind("↑↓ k j", "move", "up", "down", "k", "j"), moving, at(func(a *app, i int) { a.page().move(&a.scene, sign(i)) })},
		{bind("pgup pgdn", "move a page", "pgup", "pgdown", "ctrl+b", "ctrl+f", "ctrl+u", "ctrl+d"), moving,
			at(func(a *app, i int) { a.page().move(&a.scene, sign(i)*max(a.size.Height-8, 1)) })},
		{bind("g G", "first, last", "g", "G", "home", "end"), moving,
			at(func(a *app, i int) { a.page().move(&a.scene, sign(i)*math.MaxInt32/2) })},
		{bind("enter", "open the row", "enter"), moving, just((*app).open)},
		{bind("esc", "back", "esc", "backspace"), moving, just((*app).back)},
		{bind("1-"+strconv.Itoa(len(views)), "show a view", tabKeys...), moving, at((*app).showTab)},
		{bind("tab", "next view", "shift+tab", "tab"), moving, at(func(a *app, i int) { a.showTab(a.tab + sign(i)) })},
		{bind("/", "filter", "/"), moving, just((*app).startFilter)},
		{bind("f", "failed calls only", "f"), moving, just((*app).toggleFailed)},
		{bind("o O", "sort by next column, reverse", "o", "O"), moving, at(func(a *app, i int) { a.sort(i == 1) })},

		{bind("←→ h l", "seek", "left", "right", "h", "l"), travelling, func(a *app, i int) tea.Cmd { return a.step(sign(i)) }},
		{bind("H L", "seek ten times as far", "H", "L", "shift+left", "shift+right"), travelling,
			func(a *app, i int) tea.Cmd { return a.step(10 * sign(i)) }},
		{bind("n p", "next, previous incident", "p", "n", "N"), travelling, func(a *app, i int) tea.Cmd { return a.toIncident(sign(i)) }},
		{bind("!", "worst incident", "!"), travelling, func(a *app, _ int) tea.Cmd { return a.toWorst() }},
		{bind("0", "back to now", "0"), travelling, just((*app).toPresent)},
		{bind("+ -", "zoom in, out", "+", "-", "=", "_"), travelling, at(func(a *app, i int) { a.zoomBy(sign(i)) })},
		{bind("space", "pause the screen", " "), travelling, just((*app).togglePause)},
		{bind("u", "UTC or local (--tz) time", "u"), travelling, just((*app).toggleZone)},

		{bind("w", "what would have prevented it", "w"), sharing, just((*app).whatIf)},
		{bind("s", "save a postmortem", "s"), sharing, func(a *app, _ int) tea.Cmd { return a.save() }},
		{bind("y", "copy a summary", "y"), sharing, func(a *app, _ int) tea.Cmd { return a.copySummary() }},
		{bind("?", "this help", "?"), sharing, just((*app).toggleHelp)},
		{bind("q", "quit", "q", "ctrl+c"), sharing, func(a *app, _ int) tea.Cmd { return a.quit() }},
	}
}

func bind(label string, meaning message.Template, keys ...string) binding {
	return binding{key.NewBinding(key.WithKeys(keys...)), label, meaning}
}

// sign gives the direction of a key in a binding that lists its keys in pairs, backward before forward.
func sign(pressed int) int { return pressed%2*2 - 1 }

func at(do func(*app, int)) func(*app, int) tea.Cmd {
	return func(a *app, pressed int) tea.Cmd {
		do(a, pressed)
		return nil
	}
}

func just(do func(*app)) func(*app, int) tea.Cmd { return at(func(a *app, _ int) { do(a) }) }

// quit lets a postmortem reach the disk first, unless it is asked twice.
func (a *app) quit() tea.Cmd {
	if a.askToStop() {
		return nil
	}
	if a.saving.working() && !a.leaving {
		a.leaving = true
		a.say(draw.Warn, "Quitting when the postmortem is saved. q again quits at once.")
		return nil
	}
	return tea.Quit
}

func (a *app) togglePause() {
	a.paused = !a.paused
	a.catchUp()
}

func (a *app) toggleZone() {
	if a.scene.zone == time.UTC {
		a.scene.zone = a.homeZone
	} else {
		a.scene.zone = time.UTC
	}
}
