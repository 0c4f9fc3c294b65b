package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/viewport"

	"ratetop/ui/internal/draw"
)

// A document is a page of text that scrolls.
type document struct {
	name   string
	text   func(s *scene, width int) []draw.Line
	window viewport.Model
}

func (d *document) title() string { return d.name }

func (d *document) move(_ *scene, by int) { d.window.SetYOffset(d.window.YOffset + by) }

func (d *document) draw(s *scene, size draw.Size) []draw.Line {
	text := d.text(s, size.Width)
	if len(text) <= size.Height {
		d.window = viewport.Model{}
		return text
	}
	d.window.Width, d.window.Height = size.Width, max(size.Height-1, 1)
	d.window.SetContent(s.theme.Render(text, size.Width))
	d.move(s, 0)

	var lines []draw.Line
	for line := range strings.SplitSeq(d.window.View(), "\n") {
		lines = append(lines, draw.Painted(strings.TrimRight(line, " ")))
	}
	if !d.window.AtBottom() {
		lines = append(lines, draw.Faint.Text("↓ more").Right(size.Width))
	}
	return lines
}
