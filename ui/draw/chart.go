package draw

import (
	"cmp"
	"math"
	"strings"
)

// steps scales a share to n steps. Anything above nothing shows, and only the whole fills them all.
func steps(share float64, n int) int {
	switch {
	case share >= 1:
		return n
	case share > 0:
		return min(max(int(math.Round(share*float64(n))), 1), max(n-1, 1))
	}
	return 0
}

// Gauge draws a share as a bar on a track of the full width.
func (t Tone) Gauge(share float64, width int) Line {
	n := steps(share, width)
	return Join(t.Repeat("■", n), Faint.Repeat("·", width-n))
}

// Bar draws a share as a bar with no track behind it.
func (t Tone) Bar(share float64, width int) Line {
	return t.Repeat("█", steps(share, width)).Left(width)
}

// Slim is a bar that does not touch those on the lines around it.
func (t Tone) Slim(share float64, width int) Line { return t.Repeat("■", steps(share, width)) }

// A Stick is one column of a chart.
type Stick struct {
	Share float64
	Tone  Tone
	Grid  bool // a dotted line stands above it
}

var eighths = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// Chart draws sticks height lines tall.
func Chart(sticks []Stick, height int) []Line { return chart(sticks, height, height*8, Mark{}) }

// LimitChart is a chart with a dashed line through its top row, which a share of 1 reaches.
func LimitChart(sticks []Stick, height int) []Line {
	return chart(sticks, height, height*8-4, Mark{Warn, "┄"})
}

// chart makes a share of 1 whole eighths of a line tall, and puts ceiling in the top row's free cells.
func chart(sticks []Stick, height, whole int, ceiling Mark) []Line {
	lines, marks := make([]Line, height), make([]Mark, len(sticks))
	for row := range lines {
		for i, stick := range sticks {
			n := steps(stick.Share, whole)
			if stick.Share > 1 {
				n = int(math.Round(stick.Share * float64(whole)))
			}
			n = min(n-(height-1-row)*8, 8)
			switch {
			case n > 0:
				marks[i] = Mark{stick.Tone, eighths[n]}
			case row == 0:
				marks[i] = ceiling
			case stick.Grid:
				marks[i] = Mark{Border, "┊"}
			default:
				marks[i] = Mark{}
			}
		}
		lines[row] = Marks(marks)
	}
	return lines
}

// A Mark is one cell. The zero Mark is blank.
type Mark struct {
	Tone  Tone
	Glyph string
}

// Marks makes a line of cells.
func Marks(marks []Mark) (line Line) {
	for len(marks) > 0 {
		var run strings.Builder
		n := 0
		for ; n < len(marks) && marks[n].Tone == marks[0].Tone; n++ {
			run.WriteString(cmp.Or(marks[n].Glyph, " "))
		}
		line = append(line, span{text: run.String(), width: n, tone: marks[0].Tone})
		marks = marks[n:]
	}
	return line
}
