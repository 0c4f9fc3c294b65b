package pipeline

import (
	"bytes"
	"errors"
	"io"
)

// ErrCutShort is the error of a Page that stops inside a line.
var ErrCutShort = errors.New("the page is cut short: its last line has no newline")

// A Page reads a page of metrics and watches how it ends, since a number that is cut would pass for a restart.
type Page struct {
	From    io.Reader
	MustEnd bool // reading fails unless the last line is whole

	tail []byte
}

// endOfOpenMetrics needs no newline after it.
const endOfOpenMetrics = "\n# EOF"

// tailSize leaves room for the indentation that a template puts after the last line.
const tailSize = 64

func (p *Page) Read(buffer []byte) (int, error) {
	n, err := p.From.Read(buffer)
	p.tail = append(p.tail, buffer[max(n-tailSize, 0):n]...)
	p.tail = p.tail[max(len(p.tail)-tailSize, 0):]
	if errors.Is(err, io.EOF) && p.MustEnd && len(p.tail) > 0 && !p.Ended() {
		return n, ErrCutShort
	}
	return n, err
}

// Ended says whether what has been read stops at the end of a line.
func (p *Page) Ended() bool {
	text := bytes.TrimRight(p.tail, " \t")
	return bytes.HasSuffix(text, []byte{'\n'}) || bytes.HasSuffix(text, []byte(endOfOpenMetrics))
}
