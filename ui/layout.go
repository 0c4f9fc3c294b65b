package ui

import (
	"cmp"

	"ratetop/ui/draw"
)

// framedFrom is the smallest terminal size whose panels have frames. On a smaller one, a panel has only its title's rule.
var framedFrom = draw.Size{Width: 100, Height: 30}

// sideBySide is the width from which panels stand side by side.
const sideBySide = 72

// A content draws what is in a panel, starting with the rule that holds its title.
type content func(draw.Size) []draw.Line

// panel draws content at exactly that size, so that no panel's place depends on what another holds.
func (s *scene) panel(size draw.Size, c content) []draw.Line {
	return s.panelIn(draw.Border, size, c)
}

func (s *scene) panelIn(frame draw.Tone, size draw.Size, c content) []draw.Line {
	inner := s.inside(size)
	switch {
	case inner.Height <= 0:
		return draw.Fit(nil, size.Height)
	case s.framed:
		return frame.Frame(c(inner), size)
	}
	return draw.Fit(c(inner), size.Height)
}

func (s *scene) inside(size draw.Size) draw.Size {
	if s.framed {
		return draw.Size{Width: size.Width - draw.FrameSize.Width, Height: size.Height - draw.FrameSize.Height}
	}
	return size
}

// tableTrim is the height of a table's panel without its rows.
func (s *scene) tableTrim() int {
	if s.framed {
		return draw.FrameSize.Height + 2 // the panel's title and the columns'
	}
	return 1
}

// split gives the widths of a main panel and of the one at its side, which is 0 where there is no room.
func (s *scene) split(width int) (main, side int) {
	switch {
	case width < sideBySide:
		return width, 0
	case s.framed:
		side = min(width*36/100, 64)
		return width - side, side
	}
	side = width / 3
	return width - side - 2, side
}

// beside joins panels of the widths that split gave.
func (s *scene) beside(main []draw.Line, width int, side []draw.Line) []draw.Line {
	if !s.framed {
		return draw.Beside(main, width+2, side)
	}
	for i := range min(len(main), len(side)) {
		main[i] = draw.Join(main[i], side[i])
	}
	return main
}

// A panelled page draws its own panels. Any other page is put in one.
type panelled interface{ hasPanels() }

func (a *app) body(size draw.Size) []draw.Line {
	s, p := &a.scene, a.page()
	if _, ok := p.(panelled); ok || !s.framed {
		return draw.Fit(p.draw(s, size), size.Height)
	}
	return s.panelIn(draw.Accent, size, func(size draw.Size) []draw.Line {
		size.Height--
		return titled(draw.Strong.Text(cmp.Or(p.title(s), s.view)), p.draw(s, size), size.Width)
	})
}

// titled puts a title over lines that have none.
func titled(title draw.Line, lines []draw.Line, width int) []draw.Line {
	if len(lines) > 0 && lines[0].IsRule() {
		return lines
	}
	return append([]draw.Line{draw.Rule(title, nil, width)}, lines...)
}
