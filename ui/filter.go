package ui

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// A filter keeps the rows that have all of its terms.
type filter struct {
	text  string
	terms []term
}

// A term is a word to look for, in lower case.
type term struct {
	field field
	word  string
	known *call.Knowledge // so that a key's name finds the calls of all its credentials; may be nil
	lang  phrase.Lang     // so that the words on the screen can be looked for
}

type field string

const (
	anyField      field = ""
	keyField      field = "key:"
	jobField      field = "job:"
	endpointField field = "endpoint:"
	statusField   field = "status:"
)

var failedTerm = term{field: statusField, word: "failed"}

func parseFilter(text string) filter {
	f := filter{text: strings.TrimSpace(text)}
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		t := term{field: anyField, word: word}
		for _, name := range []field{keyField, jobField, endpointField, statusField} {
			if rest, ok := strings.CutPrefix(word, string(name)); ok {
				t = term{field: name, word: rest}
			}
		}
		if t.word != "" {
			f.terms = append(f.terms, t)
		}
	}
	return f
}

func (f filter) keep(wanted func(term) bool) filter {
	var words []string
	for _, t := range f.terms {
		if wanted(t) {
			words = append(words, string(t.field)+t.word)
		}
	}
	return parseFilter(strings.Join(words, " "))
}

// onlyFailures reports whether no successful call can pass.
func (f filter) onlyFailures() bool {
	return slices.ContainsFunc(f.terms, func(t term) bool {
		return t.field == statusField && (t == failedTerm || t.word == "throttled" || t.word[0] == '4' || t.word[0] == '5')
	})
}

// in reports whether the term is for that field, or for any, and is in one of the values.
func (t term) in(name field, values ...string) bool {
	for i := 0; i < len(values) && t.isFor(name); i++ {
		if containsFold(values[i], t.word) {
			return true
		}
	}
	return false
}

func (t term) isFor(name field) bool { return t.field == anyField || t.field == name }

// containsFold runs for every job and endpoint of every key, so it makes no lower-case copy of s.
func containsFold(s, word string) bool {
	const caseBit = 0x20
	first, wide := word[0]|caseBit, word[0] >= utf8.RuneSelf
	for i := range len(s) - len(word) + 1 {
		if (s[i]|caseBit == first || wide) && strings.EqualFold(s[i:i+len(word)], word) {
			return true
		}
	}
	return false
}

func (t term) inKey(id call.KeyID) bool {
	return t.in(keyField, id.Name, id.Host) || t.known != nil && len(t.known.SameKey)+len(t.known.Whole) > 0 && t.in(keyField, t.known.KeyOf(id).Name)
}

func (t term) inRows(name field, rows []snapshot.Row) bool {
	for i := 0; i < len(rows) && t.isFor(name); i++ {
		if containsFold(rows[i].Name, t.word) {
			return true
		}
	}
	return false
}

// isStatus takes 429, 4xx, a class such as throttled, or failed. A free word must be the whole status.
func (t term) isStatus(status call.Status, class call.Class) bool {
	switch {
	case t.field != statusField:
		return t.field == anyField && len(t.word) == 3 && t.word == status.String()
	case t.field == failedTerm.field && t.word == failedTerm.word:
		return class != call.OK && (class != call.OtherClass || status >= 400)
	}
	return strings.HasPrefix(status.String(), strings.TrimRight(t.word, "x")) || strings.HasPrefix(class.String(), t.word)
}

func (t term) inStats(s *snapshot.Stats) bool {
	if t.field != statusField && len(t.word) != 3 {
		return false
	}
	return s.NoResponse > 0 && t.isStatus(0, call.NoResponse) ||
		slices.ContainsFunc(s.Status, func(c snapshot.StatusCount) bool { return t.isStatus(c.Status, c.Class) })
}

func (a *app) newPrompt() textinput.Model {
	p := textinput.New()
	p.Prompt, p.PromptStyle, p.CharLimit = "/", a.style(draw.Accent), 200
	p.Cursor.Style = a.style(draw.Inverse)
	p.Cursor.SetMode(cursor.CursorStatic)
	p.KeyMap.Paste.SetEnabled(false) // it would run a clipboard program; the terminal's own paste works
	return p
}

func (a *app) startFilter() {
	if _, ok := a.page().(picker); ok {
		a.prompt.SetValue(a.scene.filter.text)
		a.prompt.CursorEnd()
		a.prompt.Focus()
	}
}

// edit filters as the user types.
func (a *app) edit(msg tea.KeyMsg) (cmd tea.Cmd) {
	switch msg.Type {
	case tea.KeyEsc:
		a.prompt.Reset()
		a.prompt.Blur()
	case tea.KeyEnter:
		a.prompt.Blur()
	case tea.KeyUp:
		a.page().move(&a.scene, -1)
	case tea.KeyDown:
		a.page().move(&a.scene, 1)
	default:
		a.prompt, cmd = a.prompt.Update(asText(msg))
	}
	a.scene.filter = parseFilter(a.prompt.Value())
	return cmd
}

// asText cleans what is typed. Marked as a paste, a word that arrives at once, such as "end", is not taken for the key
// of that name.
func asText(msg tea.KeyMsg) tea.KeyMsg {
	msg.Paste = len(msg.Runes) > 1
	msg.Runes = []rune(human.Clean(string(msg.Runes)))
	return msg
}

func (a *app) promptLine(width int) draw.Line {
	return draw.Squeeze([]draw.Part{
		{Line: draw.Painted(a.prompt.View())},
		{Line: draw.Faint.Text(a.scene.Say("text, key: job: status: endpoint:")), Drop: 1},
		{Line: draw.Faint.Text(a.scene.Say("enter keeps, esc clears")), Drop: 2},
	}, width)
}

func (a *app) toggleFailed() {
	f := &a.scene.filter
	if slices.Contains(f.terms, failedTerm) {
		*f = f.keep(func(t term) bool { return t != failedTerm })
	} else {
		*f = parseFilter(f.text + " status:failed")
	}
}
