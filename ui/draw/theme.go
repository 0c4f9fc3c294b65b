package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A Tone is what a piece of text means. A palette gives it a look.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Faint
	Strong
	Accent
	Good
	Warn
	Bad
	Odd    // a failure that is not a rate limit
	Border // of rules and frames
	Inverse
	GoodBadge
	WarnBadge
	AccentBadge
	tones
)

// A Palette holds SGR parameters.
type Palette struct {
	tones    [tones]string
	selected string
}

// The palettes. Neutral uses only the terminal's own colours, which suit its background whatever that is.
var (
	Bare = Palette{}
	Mono = Palette{selected: "1", tones: [tones]string{
		Strong: "1", Bad: "1", Inverse: "7", GoodBadge: "7", WarnBadge: "7", AccentBadge: "7",
	}}
	Neutral = Palette{selected: "1", tones: [tones]string{
		Faint: "2", Border: "2", Strong: "1", Accent: "36", Good: "32", Warn: "33", Bad: "31", Odd: "35",
		Inverse: "7", GoodBadge: "1;7;32", WarnBadge: "1;7;33", AccentBadge: "1;7;36",
	}}
	Dark = Palette{selected: "48;5;237", tones: [tones]string{
		Faint: "38;5;245", Border: "38;5;240", Strong: "1", Accent: "38;5;75", Good: "38;5;78", Warn: "38;5;215", Bad: "38;5;203", Odd: "38;5;177",
		Inverse: "7", GoodBadge: "1;38;5;16;48;5;78", WarnBadge: "1;38;5;16;48;5;215", AccentBadge: "1;38;5;16;48;5;75",
	}}
	Light = Palette{selected: "48;5;254", tones: [tones]string{
		Faint: "38;5;242", Border: "38;5;248", Strong: "1", Accent: "38;5;25", Good: "38;5;28", Warn: "38;5;130", Bad: "38;5;160", Odd: "38;5;91",
		Inverse: "7", GoodBadge: "1;38;5;231;48;5;28", WarnBadge: "1;38;5;231;48;5;130", AccentBadge: "1;38;5;231;48;5;25",
	}}
)

// A Theme turns lines into terminal output.
type Theme struct {
	Palette
	ASCII bool // ratetop's own glyphs are replaced; names from the log stay as they are
}

// Each ASCII replacement is as wide as its glyph.
var asciiGlyphs = strings.NewReplacer(
	"─", "-", "│", "|", "█", "#", "░", ".", "▸", ">", "›", ">", "·", ".", "…", ">", "≤", "<", "≥", ">", "–", "-", "━", "=",
	"↑", "^", "↓", "v", "←", "<", "→", ">", "▲", "^", "●", "*",
	"╭", "+", "╮", "+", "╰", "+", "╯", "+", "├", "+", "┤", "+", "└", "+", "┬", "+", "┄", "-", "┊", "'", "×", "x", "■", "#",
	"▁", "_", "▂", ".", "▃", ":", "▄", "-", "▅", "=", "▆", "+", "▇", "*",
)

// Paint returns s in a tone, for a widget that does its own layout.
func (t *Theme) Paint(tone Tone, s string) string {
	var b strings.Builder
	t.write(&b, span{text: s, tone: tone})
	return b.String()
}

// Render joins lines, each clipped to width.
func (t *Theme) Render(lines []Line, width int) string {
	var b strings.Builder
	b.Grow(len(lines) * 256)
	for i, l := range lines {
		if i > 0 {
			b.WriteByte('\n')
		}
		for _, s := range t.trim(l).Clip(width) {
			t.write(&b, s)
		}
	}
	return b.String()
}

// trim drops the padding at the end of a line, unless it carries a background.
func (t *Theme) trim(l Line) Line {
	for len(l) > 0 {
		s := l[len(l)-1]
		if s.lit && t.selected != "" || strings.TrimLeft(s.text, " ") != "" {
			break
		}
		l = l[:len(l)-1]
	}
	return l
}

func (t *Theme) write(b *strings.Builder, s span) {
	if t.ASCII {
		s.text = asciiGlyphs.Replace(s.text)
	}
	look, lit := t.tones[s.tone], s.lit && t.selected != ""
	if lit {
		writeSGR(b, t.selected)
	}
	if look != "" {
		writeSGR(b, look)
	}
	b.WriteString(s.text)
	if lit || look != "" {
		b.WriteString(ansi.ResetStyle)
	}
}

func writeSGR(b *strings.Builder, parameters string) {
	b.WriteString("\x1b[")
	b.WriteString(parameters)
	b.WriteByte('m')
}
