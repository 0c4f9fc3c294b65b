package ui

import "ratetop/ui/draw"

// A document is a page of text that scrolls.
type document struct {
	name string
	text func(s *scene, width int) []draw.Line
	top  int // the first line in sight; draw keeps it within the text
}

func (d *document) title(*scene) string { return d.name }

func (d *document) move(_ *scene, by int) { d.top = max(d.top+by, 0) }

func (d *document) draw(s *scene, size draw.Size) []draw.Line {
	text := d.text(s, size.Width)
	d.top = max(min(d.top, len(text)-size.Height), 0)
	lines := text[d.top:]
	if len(lines) <= size.Height {
		return lines
	}
	lines = draw.Fit(lines, size.Height)
	if size.Height > 1 {
		lines[size.Height-1] = draw.Faint.Text(s.Say("↓ more")).Right(size.Width)
	}
	return lines
}
