package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/snapshot"
	"ratetop/ui/draw"
)

// press undoes the joining of keys that arrive in one read: "jjj" is three, and Esc before a key looks like Alt.
func (a *app) press(msg tea.KeyMsg) tea.Cmd {
	if p, ok := a.page().(*whatIfPage); ok && p.takes(msg) {
		return p.press(a, msg)
	}
	switch {
	case msg.Paste && !a.prompt.Focused():
		return nil
	case msg.Alt && !a.prompt.Focused():
		msg.Alt = false
		return tea.Batch(a.press(tea.KeyMsg{Type: tea.KeyEsc}), a.press(msg))
	case len(msg.Runes) > 1 && !a.prompt.Focused():
		return tea.Batch(
			a.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[:1]}),
			a.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[1:]}))
	case a.prompt.Focused() && !a.asking && msg.Type != tea.KeyCtrlC:
		return a.edit(msg)
	}
	a.message = nil
	if a.asking {
		return a.answer(msg.String())
	}
	for _, act := range a.actions {
		if key.Matches(msg, act.Binding) {
			return act.do(a, slices.Index(act.Keys(), msg.String()))
		}
	}
	return nil
}

func (a *app) point(msg tea.MouseMsg) {
	const notch = 3
	p, picks := a.page().(picker)
	switch {
	case msg.Button == tea.MouseButtonWheelUp:
		a.page().move(&a.scene, -notch)
	case msg.Button == tea.MouseButtonWheelDown:
		a.page().move(&a.scene, notch)
	case msg.Button == tea.MouseButtonLeft && msg.Action == tea.MouseActionPress && picks:
		p.click(&a.scene, msg.Y-a.bodyTop)
	}
}

// page returns the page on screen.
func (a *app) page() page {
	if n := len(a.trail); n > 0 {
		return a.trail[n-1].page
	}
	return a.tabs[a.tab]
}

func (a *app) showTab(i int) {
	for len(a.trail) > 0 {
		a.pop()
	}
	a.tab = (i + len(a.tabs)) % len(a.tabs)
}

func (a *app) open() {
	if p, ok := a.page().(picker); ok {
		if next := p.open(&a.scene); next != nil {
			a.push(next)
		}
	}
}

// push opens a page. It keeps the filter's field terms and drops its free words, which found the row but would hide its contents.
func (a *app) push(p page) {
	a.trail = append(a.trail, step{p, a.scene.filter})
	a.scene.filter = a.scene.filter.keep(func(t term) bool { return t.field != anyField })
}

func (a *app) pop() {
	last := a.trail[len(a.trail)-1]
	if l, ok := last.page.(loader); ok {
		l.stop()
	}
	a.trail = a.trail[:len(a.trail)-1]
	a.scene.filter = last.before
}

// back undoes one thing: an opened page, else the filter, else a seek or a pause.
func (a *app) back() {
	switch {
	case len(a.trail) > 0:
		a.pop()
	case a.scene.filter.text != "":
		a.scene.filter = filter{}
	default:
		a.toPresent()
	}
}

// focus is the key that the selection is about, as of the present. Where a page has none, it is that of the page
// before, and in the end the one selected in the first view.
func (a *app) focus() *snapshot.Key {
	pages := []page{a.tabs[0], a.tabs[a.tab]}
	for _, s := range a.trail {
		pages = append(pages, s.page)
	}
	for _, p := range slices.Backward(pages) {
		if p, ok := p.(picker); ok {
			if id, ok := p.key(&a.scene); ok {
				return findKey(a.scene.present, id)
			}
		}
	}
	return nil
}

// keepTo pins the selection on a key, in the first view and the one shown. A list of calls is left to follow the log.
func (a *app) keepTo(k *snapshot.Key) {
	for _, tab := range []page{a.tabs[0], a.tabs[a.tab]} {
		_, calls := tab.(*callsPage)
		if p, ok := tab.(picker); ok && !calls && k != nil {
			p.choose(&a.scene, k.KeyID)
		}
	}
}

func (a *app) sort(flip bool) {
	if p, ok := a.page().(picker); ok {
		a.say(draw.Accent, "%s", p.sort(&a.scene, flip))
	}
}
