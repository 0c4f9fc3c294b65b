package ui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/ui/changes"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// whatIfPage lists changes that can be picked, adjusted and edited, and shows what each would have done.
type whatIfPage struct {
	replay replay
	output string // the output format of the command that is copied

	suggested  trial // the replay with no change, which yields the suggestions
	suggesting task
	trials     []*trial
	picked     int // the index of the selected row
	running    *trial
	trying     task

	editor   textinput.Model
	mistyped error
}

// A trial is a set of changes, and their latest replay.
type trial struct {
	changes []whatif.Change
	typed   bool
	current bool // the result was computed for these changes, not for earlier ones
	result  whatif.WhatIf
	err     error
}

// A trialRow is one change of a trial.
type trialRow struct {
	*trial
	change int
}

const maxFlagsLength = 2000

func (a *app) whatIf() {
	if _, shown := a.page().(*whatIfPage); shown {
		a.pop()
		return
	}
	switch k := a.focus(); {
	case k == nil:
		a.say(draw.Warn, "What-if needs a key, and there is none to select.")
	case k.Origin == call.FromMetrics:
		a.say(draw.Warn, "What-if replays single calls, which metrics do not have.")
	default:
		p := &whatIfPage{replay: replayAt(&a.scene, k), editor: a.newPrompt()}
		p.editor.Prompt, p.editor.CharLimit = "", maxFlagsLength
		a.keepTo(k)
		a.push(p)
	}
}

func (p *whatIfPage) title(s *scene) string { return s.Say("what-if") }

func (p *whatIfPage) working() bool { return p.suggesting.working() || p.trying.working() }

func (p *whatIfPage) stop() {
	p.suggesting.stop()
	p.trying.stop()
	p.running = nil
}

func (p *whatIfPage) rows() (rows []trialRow) {
	for _, t := range p.trials {
		for i := range t.changes {
			rows = append(rows, trialRow{t, i})
		}
	}
	return rows
}

// selected is the picked row, or with no rows the replay with no change.
func (p *whatIfPage) selected() trialRow {
	if rows := p.rows(); len(rows) > 0 {
		return rows[p.picked]
	}
	return trialRow{trial: &p.suggested}
}

func (p *whatIfPage) move(_ *scene, by int) { p.picked = max(min(p.picked+by, len(p.rows())-1), 0) }

func (p *whatIfPage) load(ctx context.Context, feed Feed, _ *scene) tea.Cmd {
	var suggest, try tea.Cmd
	r := p.replay
	if !p.suggested.current && !p.suggesting.working() {
		suggest = start(ctx, &p.suggesting, func(ctx context.Context) (whatif.WhatIf, error) { return r.run(ctx, feed) }, p.suggest)
	}
	if t := p.selected().trial; !t.current && t != p.running && len(t.changes) > 0 {
		tried := slices.Clone(t.changes)
		p.running = t
		try = start(ctx, &p.trying,
			func(ctx context.Context) (whatif.WhatIf, error) { return feed.WhatIf(ctx, r.key, r.from, r.to, tried) },
			func(result whatif.WhatIf, err error) {
				t.result, t.err, t.current = result, err, true
				p.running = nil
			})
	}
	return tea.Batch(suggest, try)
}

func (p *whatIfPage) suggest(result whatif.WhatIf, err error) {
	p.suggested = trial{current: true, result: result, err: err}
	for _, o := range result.Candidates {
		t := &trial{changes: slices.Clone(o.Changes), current: true, result: result}
		t.result.Predicted, t.result.Candidates = o, nil
		p.trials = append(p.trials, t)
	}
}

// takes reports whether a key has a meaning of its own on this page.
func (p *whatIfPage) takes(msg tea.KeyMsg) bool {
	if p.editor.Focused() {
		return msg.Type != tea.KeyCtrlC
	}
	return len(msg.Runes) <= 1 && slices.Contains([]string{"left", "right", "h", "l", "e", "y"}, msg.String())
}

func (p *whatIfPage) press(a *app, msg tea.KeyMsg) tea.Cmd {
	a.message = nil
	if p.editor.Focused() {
		return p.edit(a, msg)
	}
	switch key := msg.String(); key {
	case "e":
		p.editor.SetValue(human.Clean(p.selected().flags()))
		p.editor.CursorEnd()
		p.editor.Focus()
	case "y":
		a.say(draw.Good, "Copied the command, if the terminal lets programs set the clipboard.")
		return a.emit(ansi.SetSystemClipboard(p.command(&a.scene, a.opts.ReadFlags)))
	default:
		p.moveValue(a, key == "right" || key == "l")
	}
	return nil
}

func (p *whatIfPage) moveValue(a *app, up bool) {
	row := p.selected()
	if len(row.changes) == 0 {
		return
	}
	moved, ok := changes.Move(row.changes[row.change], up)
	if !ok {
		a.say(draw.Warn, "This change has no further value that way. e edits the flags.")
		return
	}
	row.changes[row.change] = moved
	row.current = false
	p.running = nil
}

func (p *whatIfPage) edit(a *app, msg tea.KeyMsg) (cmd tea.Cmd) {
	p.mistyped = nil
	switch msg.Type {
	case tea.KeyEsc:
		p.editor.Blur()
	case tea.KeyCtrlU:
		p.editor.Reset()
	case tea.KeyEnter:
		p.mistyped = p.enter(&a.scene)
		if p.mistyped == nil {
			p.editor.Blur()
		}
	default:
		p.editor, cmd = p.editor.Update(asText(msg))
	}
	return cmd
}

// enter puts the typed changes first, in place of those typed before. With none, or another key, it suggests afresh.
func (p *whatIfPage) enter(s *scene) error {
	flags, err := changes.Parse(p.editor.Value())
	if err != nil {
		return err
	}
	typed, err := flags.Changes()
	if err != nil {
		return err
	}
	r := p.replay
	if flags.Key != "" && flags.Key != r.key.Name {
		i := slices.IndexFunc(s.present.Keys, func(k *snapshot.Key) bool {
			return fromLog(k) && (k.Name == flags.Key || slices.Contains(k.Credentials, flags.Key))
		})
		if i < 0 {
			return fmt.Errorf("the input has no key %q", flags.Key)
		}
		r = replayAt(s, s.present.Keys[i])
	}
	if len(typed) == 0 || r != p.replay {
		p.stop()
		p.replay, p.suggested, p.trials = r, trial{}, nil
	}
	p.output, p.picked = flags.Output, 0
	p.trials = slices.DeleteFunc(p.trials, func(t *trial) bool { return t.typed })
	if len(typed) > 0 {
		p.trials = slices.Insert(p.trials, 0, &trial{changes: typed, typed: true})
	}
	return nil
}

func (t *trial) flags() string { return phrase.Flags(whatif.Outcome{Changes: t.changes}) }

// command replays the same calls under the picked changes, from a shell.
func (p *whatIfPage) command(s *scene, readFlags string) string {
	words := []string{"ratetop whatif", p.selected().flags()}
	if p.replay.key.Name != "" && !whatif.TriesLimit(p.selected().changes) {
		words = append(words, "--key "+human.ShellWord(p.replay.key.Name))
	}
	if p.replay.from.After(s.present.From) {
		words = append(words, "--since "+p.replay.from.In(s.zone).Format(time.RFC3339Nano))
	}
	if p.replay.to.Before(s.present.To) {
		words = append(words, "--until "+p.replay.to.In(s.zone).Format(time.RFC3339Nano))
	}
	if p.output == "json" {
		words = append(words, "-o json")
	}
	words = append(words, readFlags)
	for i := range s.present.Sources {
		if source := &s.present.Sources[i]; source.Kind == snapshot.FileSource {
			words = append(words, human.ShellWord(source.Name))
		}
	}
	return human.Clean(strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "))
}

func (p *whatIfPage) hints() []hint {
	if p.editor.Focused() {
		return []hint{{"enter", "run", 0, true}, {"ctrl+u", "clear", 2, true}, {"esc", "cancel", 1, true}}
	}
	return []hint{
		{"↑↓", "pick", 5, true}, {"←→", "value", 3, true}, {"e", "edit flags", 4, true}, {"y", "copy command", 6, true},
		{"esc", "back", 2, true}, {"s", "postmortem", 7, true}, {"?", "help", 1, true}, {"q", "quit", 0, true},
	}
}
