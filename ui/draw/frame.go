package draw

// FrameSize is what a frame takes from the size of its content: a line and a blank at each side, and the bottom line.
// The top line is the content's first rule.
var FrameSize = Size{Width: 4, Height: 1}

// IsRule reports whether [Rule] made the line.
func (l Line) IsRule() bool { return len(l) > 0 && l[0].tone == Border }

// Frame draws a box of exactly that size. The first line, a rule, becomes its top, and later rules divide it.
func (t Tone) Frame(lines []Line, size Size) []Line {
	if size.Height < 2 {
		return Fit(nil, size.Height)
	}
	width, left, right := size.Width-FrameSize.Width, t.edge("│ "), t.edge(" │")
	framed := Fit(lines, size.Height)
	for i, line := range framed[:size.Height-1] {
		switch {
		case i == 0:
			framed[i] = t.across("╭", line, width, "──╮")
		case line.IsRule():
			framed[i] = t.across("├", line, width, "──┤")
		default:
			line = line.Clip(width)
			framed[i] = Join(left, line, Space(width-line.Width()), right)
		}
	}
	framed[size.Height-1] = t.across("╰", nil, width, "──╯")
	return framed
}

// Foot is the bottom line of a frame, with a caption in it.
func Foot(caption Line, width int) Line {
	width -= FrameSize.Width
	return Border.across("╰", Rule(caption, nil, width), width, "──╯")
}

func (t Tone) across(left string, rule Line, width int, right string) Line {
	rule = rule.Clip(width)
	line := Join(t.edge(left), rule, t.Repeat("─", width-rule.Width()), t.edge(right))
	for i := range line {
		if line[i].tone == Border {
			line[i].tone = t
		}
	}
	return line
}

// edge is Text for glyphs that are each one cell wide.
func (t Tone) edge(glyphs string) Line {
	return Line{{text: glyphs, width: len([]rune(glyphs)), tone: t}}
}
