package draw

import "slices"

// Hang puts head before the first line and indents the others to match.
func Hang(head Line, lines []Line) []Line {
	hung := make([]Line, len(lines))
	for i, l := range lines {
		hung[i] = Join(head, l)
		if i == 0 {
			head = Space(head.Width())
		}
	}
	return hung
}

// Beside sets right next to left, which is made width wide.
func Beside(left []Line, width int, right []Line) []Line {
	const gutter = 2
	lines := make([]Line, max(len(left), len(right)))
	copy(lines, left)
	for i := range lines {
		lines[i] = lines[i].Left(width - gutter)
		if i < len(right) {
			lines[i] = Join(lines[i], Space(gutter), right[i])
		}
	}
	return lines
}

// Fit cuts or pads lines to height.
func Fit(lines []Line, height int) []Line {
	fitted := make([]Line, max(height, 0))
	copy(fitted, lines)
	return fitted
}

// Rule is a horizontal line with a title, and a hint at its far end if there is room.
func Rule(title, hint Line, width int) Line {
	line := Join(Border.edge("─ "), title.Clip(width-3), Space(1))
	rest := width - line.Width()
	if w := hint.Width(); w > 0 && w <= HintRoom(title, width) {
		return Join(line, Border.Repeat("─", rest-w-3), Space(1), hint, Border.edge(" ─"))
	}
	return Join(line, Border.Repeat("─", rest))
}

// HintRoom is the widest hint that a rule shows beside its title.
func HintRoom(title Line, width int) int { return width - title.Width() - 7 }

// A Part is a piece of a line that can be left out. The higher its Drop, the sooner it goes.
type Part struct {
	Line Line
	Drop int
}

// Squeeze joins as many parts as fit in width, two cells apart.
func Squeeze(parts []Part, width int) Line {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Line.Width() == 0 })
	for len(parts) > 1 {
		total, least := -2, 0
		for i, p := range parts {
			total += p.Line.Width() + 2
			if p.Drop >= parts[least].Drop {
				least = i
			}
		}
		if total <= width {
			break
		}
		parts = slices.Delete(parts, least, least+1)
	}
	var line Line
	for i, p := range parts {
		line = Join(line, Space(min(i, 1)*2), p.Line)
	}
	return line.Clip(width)
}
