package ui

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/spinner"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// app is the Bubble Tea model. It routes events; pages do the drawing.
type app struct {
	ctx      context.Context
	feed     Feed
	opts     Options
	terminal io.Writer // for the bell and the clipboard
	wall     func() time.Time
	homeZone *time.Location

	scene   scene
	latest  *snapshot.Snapshot
	paused  bool
	seeking task
	saving  task
	leaving bool  // the user quit while a postmortem was being saved
	bell    *bell // nil when the bell is off

	asking   bool // the user is being asked whether to stop the program
	stopping bool // the user chose to stop the program

	size    draw.Size
	bodyTop int // the screen line where the page starts
	views   []view
	tabs    []page
	tab     int
	trail   []step    // what was opened from the tab, the page on screen last
	message draw.Line // shown until the next key press

	actions  []action
	prompt   textinput.Model
	spinner  spinner.Model
	spinning bool
}

// A step is an opened page, and the filter to go back to.
type step struct {
	page   page
	before filter
}

func newApp(ctx context.Context, feed Feed, opts Options, palette draw.Palette) *app {
	a := &app{
		ctx: ctx, feed: feed, opts: opts, terminal: os.Stdout, wall: time.Now, homeZone: cmp.Or(opts.Zone, time.Local),
		latest: &snapshot.Snapshot{Loading: true, Progress: call.Unknown}, size: draw.Size{Width: 80, Height: 24},
		views: views, spinner: spinner.New(spinner.WithSpinner(spinner.MiniDot)),
	}
	a.scene = scene{
		Snapshot: a.latest, present: a.latest, Lang: phrase.Lang{Lang: opts.Lang}, zone: a.homeZone, zoom: autoZoom,
		theme: draw.Theme{Palette: palette, ASCII: opts.ASCII},
	}
	if opts.ASCII {
		a.spinner.Spinner = spinner.Line
	}
	if opts.Bell {
		a.bell = new(bell)
	}
	if p, ok := feed.(program); ok {
		a.scene.program = p
		a.views = append(slices.Clone(views), outputView(p))
	}
	a.views = append(slices.Clip(a.views), limitsView) // after Output, which keeps its number key
	a.actions = actions(a.views)
	for _, v := range a.views {
		a.tabs = append(a.tabs, v.page())
	}
	a.prompt = a.newPrompt()
	a.scene.spinner = a.spinner.View()
	return a
}

// style gives a widget the colours of a tone. The widgets' own styles would ask the terminal for its background.
func (a *app) style(tone draw.Tone) lipgloss.Style {
	return lipgloss.NewStyle().Transform(func(s string) string { return a.scene.theme.Paint(tone, s) })
}

func (a *app) Init() tea.Cmd { return tea.Batch(a.nextSnapshot, nextMinute(), a.nextProgramTick()) }

func (a *app) nextSnapshot() tea.Msg {
	select {
	case s, ok := <-a.feed.Snapshots():
		if ok {
			return s
		}
	case <-a.ctx.Done():
	}
	return tea.QuitMsg{}
}

// A minute passes: a log that has gone quiet sends no snapshots, but its last call keeps ageing.
type minute struct{}

func nextMinute() tea.Cmd { return tea.Tick(time.Minute, func(time.Time) tea.Msg { return minute{} }) }

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case *snapshot.Snapshot:
		cmd = tea.Batch(a.nextSnapshot, a.receive(msg))
	case tea.KeyMsg:
		if msg.Type == tea.KeyCtrlZ {
			return a, suspend()
		}
		cmd = a.press(msg)
	case tea.MouseMsg:
		a.point(msg)
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 { // a bare pseudo-terminal has no size
			a.size = draw.Size{Width: msg.Width, Height: msg.Height}
		}
	case finished:
		msg()
		if a.leaving && !a.saving.working() {
			cmd = tea.Quit
		}
	case programTick:
		cmd = a.nextProgramTick()
	case minute:
		cmd = nextMinute()
	case spinner.TickMsg:
		a.spinning = a.busy()
		if a.spinning {
			a.spinner, cmd = a.spinner.Update(msg)
			a.scene.spinner = a.spinner.View()
		}
	}
	return a, tea.Batch(cmd, a.load(), a.spin())
}

func (a *app) receive(s *snapshot.Snapshot) tea.Cmd {
	a.latest = s
	a.catchUp()
	if a.bell != nil && a.bell.rings(s) {
		return a.emit("\a")
	}
	return nil
}

// catchUp shows the latest snapshot, as far as a pause or a seek allows.
func (a *app) catchUp() {
	if !a.paused {
		a.scene.present = a.latest
	}
	if a.scene.sought.IsZero() {
		a.scene.Snapshot = a.scene.present
	}
}

func (a *app) load() tea.Cmd {
	a.scene.width = a.size.Width
	if l, ok := a.page().(loader); ok {
		return l.load(a.ctx, a.feed, &a.scene)
	}
	return nil
}

func (a *app) busy() bool {
	l, ok := a.page().(loader)
	return ok && l.working() || a.latest.Loading || a.seeking.working() || a.saving.working()
}

func (a *app) spin() tea.Cmd {
	if a.spinning || !a.busy() {
		return nil
	}
	a.spinning = true
	return a.spinner.Tick
}

// emit sends the terminal a sequence that draws nothing. One write cannot land inside a frame, which is one write too.
func (a *app) emit(sequence string) tea.Cmd {
	return func() tea.Msg {
		_, _ = io.WriteString(a.terminal, sequence) // a terminal that has gone ends the program anyway
		return nil
	}
}

func (a *app) say(tone draw.Tone, text message.Template, args ...any) {
	a.message = tone.Text(a.scene.Say(text, args...))
}
