package ui

import (
	"fmt"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/ui/draw"
)

type fakeProgram struct {
	*fakeFeed
	lines   []string
	dropped int
	ended   bool
}

func (p *fakeProgram) Name() string            { return "node" }
func (p *fakeProgram) Output() ([]string, int) { return p.lines, p.dropped }
func (p *fakeProgram) Notices() []string       { return nil }
func (p *fakeProgram) Running() bool           { return !p.ended }
func (p *fakeProgram) Stop()                   { p.ended = true }

func driveProgram(t *testing.T) (*driver, *fakeProgram) {
	p := &fakeProgram{fakeFeed: morning(same)}
	d := &driver{app: newApp(t.Context(), p, Options{}, draw.Bare), t: t}
	d.spinning = true
	d.send(p.present())
	return d, p
}

func TestOutputFollowsTheProgramUntilItIsScrolledBack(t *testing.T) {
	plain, _ := driveMorning(t, 80, 24)
	plain.keys("8").hides("Output")

	d, p := driveProgram(t)
	d.keys("8").shows("8 Output", "node has printed nothing")
	for i := range 100 {
		p.lines = append(p.lines, fmt.Sprintf("\x1b]0;title\x07row %d.", i))
	}
	d.shows("row 99.").hides("row 50.", "\x1b]")
	d.keys("up up").shows("row 96.", "3 more lines").hides("row 97.")
	p.lines, p.dropped = append(p.lines[1:], "row 100."), 1
	d.shows("row 96.", "4 more lines")
	d.keys("g").shows("row 1.").keys("G").shows("row 100.")
	p.lines = append(p.lines, "row 101.")
	d.shows("row 101.")
	for height := range 8 {
		d.send(tea.WindowSizeMsg{Width: 3, Height: height})
		d.keys("g down")
	}
}

func TestQuittingAsksBeforeItStopsTheProgram(t *testing.T) {
	d, p := driveProgram(t)
	if d.press(keyMsg("q")) != nil {
		t.Error("q quit at once")
	}
	d.shows("Stop it and quit?").keys("n").hides("Stop it and quit?")
	if p.ended {
		t.Error("n stopped the program")
	}
	if d.keys("q").press(keyMsg("y")) == nil || !p.ended {
		t.Error("y did not stop the program and quit")
	}
}
