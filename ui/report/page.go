package report

import (
	"io"
	"math"

	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// page gathers plain text.
type page struct {
	lang  phrase.Lang
	lines []draw.Line
}

const (
	textWidth  = 100
	tableWidth = 160
)

func (p *page) heading(s string) {
	if len(p.lines) > 0 {
		p.lines = append(p.lines, nil)
	}
	p.verbatim(s)
}

func (p *page) verbatim(s string) { p.lines = append(p.lines, draw.Plain.Text(s)) }

// text wraps s after head. With no s, it adds nothing.
func (p *page) text(head, s string) {
	h := draw.Plain.Text(head)
	p.lines = append(p.lines, draw.Hang(h, draw.Plain.Wrap(s, textWidth-h.Width()))...)
}

func (p *page) table(t table) {
	if len(t.Rows) == 0 {
		return
	}
	p.heading(t.Title)
	rows := make([][]draw.Line, len(t.Rows))
	for i, cells := range t.Rows {
		for _, cell := range cells {
			rows[i] = append(rows[i], draw.Plain.Text(cell))
		}
	}
	p.lines = append(p.lines, draw.Table(p.lang, t.Columns, rows, draw.NoSelection, tableWidth)...)
	p.text("  ", t.More)
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, new(draw.Theme).Render(p.lines, math.MaxInt)+"\n")
	return err
}
