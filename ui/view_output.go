package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/ui/draw"
)

// A program is a Feed whose calls come from a program that ratetop has started. Its methods return at once.
type program interface {
	Name() string
	Output() (lines []string, dropped int) // the latest lines, and how many came before them
	Notices() []string
	Running() bool
	Stop()
}

// outputView is shown only for a program, after the other views.
func outputView(p program) view {
	return view{name: "Output", page: func() page { return &outputPage{program: p, following: true} }}
}

// A programTick redraws: a program's output and its end send no snapshot.
type programTick struct{}

func (a *app) nextProgramTick() tea.Cmd {
	if a.scene.program == nil {
		return nil
	}
	period := time.Second // its children may still print
	if a.scene.program.Running() {
		period = 200 * time.Millisecond
	}
	return tea.Tick(period, func(time.Time) tea.Msg { return programTick{} })
}

func (a *app) programNotices() []string {
	if a.scene.program == nil {
		return nil
	}
	return a.scene.program.Notices()
}

// askToStop asks whether to stop a program that still runs, and says whether it did ask.
func (a *app) askToStop() bool {
	p := a.scene.program
	if p == nil || !p.Running() || a.stopping {
		return false
	}
	a.asking = true
	a.say(draw.Warn, "%s is still running. Stop it and quit? y/n", p.Name())
	return true
}

// answer takes the key after askToStop. A second Ctrl+C is a yes.
func (a *app) answer(pressed string) tea.Cmd {
	a.asking = false
	if !slices.Contains([]string{"y", "Y", "ctrl+c"}, pressed) {
		return nil
	}
	a.stopping = true
	a.scene.program.Stop()
	return a.quit()
}

// An outputPage follows the program's last line, unless it is scrolled back.
type outputPage struct {
	program   program
	following bool
	last      int // the number of the lowest line on screen, counted from the program's first
}

func (p *outputPage) title(s *scene) string { return s.Say("Output") }

func (p *outputPage) move(_ *scene, by int) {
	p.last += by
	p.following = false
}

func (p *outputPage) draw(s *scene, size draw.Size) []draw.Line {
	lines, dropped := p.program.Output()
	if len(lines) == 0 {
		return draw.Faint.Wrap(s.Say("%s has printed nothing.", p.program.Name()), size.Width)
	}
	fold := func(i int) []draw.Line {
		return draw.Plain.Fold(strings.ReplaceAll(lines[i], "\t", "    "), size.Width)
	}
	end := p.last - dropped
	if p.following || end >= len(lines) {
		end = len(lines)
	}
	end = max(end, 0)
	var rows []draw.Line
	start := end
	for start > 0 && len(rows) < size.Height {
		start--
		rows = append(fold(start), rows...)
	}
	rows = rows[max(len(rows)-size.Height, 0):]
	for end < len(lines) && len(rows) < size.Height {
		rows = append(rows, fold(end)...)
		end++
	}
	p.last, p.following = dropped+end, end == len(lines)
	if !p.following {
		rows = append(rows[:size.Height-1], draw.Faint.Text("↓ "+s.Count(int64(len(lines)-end+1), "more line")).Right(size.Width))
	}
	return rows
}
