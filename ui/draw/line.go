// Package draw lays out terminal text: lines, tables, bars and charts. It knows nothing of rate limits.
package draw

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ratetop/model/human"
)

// Size is in terminal cells.
type Size struct{ Width, Height int }

// A Line is a row of text. Text gets into one through [Tone.Text], which cleans it, so a log cannot drive the terminal.
type Line []span

type span struct {
	text  string
	width int
	tone  Tone
	lit   bool // part of the selected row
}

// Text returns s in the tone.
func (t Tone) Text(s string) Line {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			s = human.Clean(s)
			return Line{{text: s, width: ansi.StringWidth(s), tone: t}}
		}
	}
	return Line{{text: s, width: len(s), tone: t}}
}

// Repeat returns n of a glyph that is one cell wide.
func (t Tone) Repeat(glyph string, n int) Line {
	if n <= 0 {
		return nil
	}
	return Line{{text: strings.Repeat(glyph, n), width: n, tone: t}}
}

// Painted takes one line of a widget's output, with its escape sequences. It is not for foreign text.
func Painted(s string) Line { return Line{{text: s, width: ansi.StringWidth(s)}} }

var blanks = strings.Repeat(" ", 256)

// Space returns n blank cells.
func Space(n int) Line {
	if n <= 0 || n > len(blanks) {
		return Plain.Repeat(" ", n)
	}
	return Line{{text: blanks[:n], width: n}}
}

// Join puts lines end to end.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Width is in cells.
func (l Line) Width() (cells int) {
	for i := range l {
		cells += l[i].width
	}
	return cells
}

// String is the text without its tones.
func (l Line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// Clip cuts a line that is wider than width, and marks the cut.
func (l Line) Clip(width int) Line {
	if l.Width() <= width {
		return l
	}
	if width <= 0 {
		return nil
	}
	for i, s := range l {
		if s.width >= width {
			s.text = ansi.Truncate(s.text, width-1, "") + "…"
			s.width = ansi.StringWidth(s.text)
			return append(l[:i:i], s)
		}
		width -= s.width
	}
	return l
}

// Left clips or pads the line to width.
func (l Line) Left(width int) Line {
	l = l.Clip(width)
	return Join(l, Space(width-l.Width()))
}

// Right is Left with the padding first.
func (l Line) Right(width int) Line {
	l = l.Clip(width)
	return Join(Space(width-l.Width()), l)
}

// Shorten cuts the middle out of a line of one tone, since paths and file names differ at their ends.
func (l Line) Shorten(width int) Line {
	if len(l) != 1 || l[0].width <= width || width < 12 {
		return l.Clip(width)
	}
	s := l[0]
	head := ansi.Truncate(s.text, width/3, "")
	if i := strings.IndexByte(head, '/'); i >= 0 {
		head = head[:i]
	}
	tail := ansi.TruncateLeft(s.text, s.width-(width-ansi.StringWidth(head)-1), "")
	if i := strings.IndexByte(tail, '/'); i >= 0 && i < len(tail)/4 {
		tail = tail[i:]
	}
	return s.tone.Text(head + "…" + tail).Clip(width)
}

// Wrap breaks s at spaces, and inside words that are wider than a line.
func (t Tone) Wrap(s string, width int) (lines []Line) {
	width = max(width, 2)
	var line []string
	used := 0
	flush := func() {
		if len(line) > 0 {
			lines = append(lines, t.Text(strings.Join(line, " ")))
			line = line[:0]
			used = 0
		}
	}
	for word := range strings.FieldsSeq(human.Clean(s)) {
		w := ansi.StringWidth(word)
		if used+w > width {
			flush()
		}
		if w > width {
			pieces := t.Fold(word, width)
			last := pieces[len(pieces)-1]
			lines = append(lines, pieces[:len(pieces)-1]...)
			word = last.String()
			w = last.Width()
		}
		line = append(line, word)
		used += w + 1
	}
	flush()
	return lines
}

// Fold breaks s at exactly width, keeping every character.
func (t Tone) Fold(s string, width int) (lines []Line) {
	for piece := range strings.SplitSeq(ansi.Hardwrap(human.Clean(s), max(width, 2), true), "\n") {
		lines = append(lines, t.Text(piece))
	}
	return lines
}
