package parse

import (
	"strings"

	"ratetop/parse/view"
)

// noteCapture looks for the first and last lines of a file that `ratetop run` writes.
func (b *Block) noteCapture() {
	text := view.String(b.data)
	b.captured = b.Line == 1 && strings.HasPrefix(trimLine(text), `{"hook_loaded":`)
	b.ended = strings.HasSuffix(strings.TrimRight(text, " \r\n"), `{"program_ended":true}`)
}
