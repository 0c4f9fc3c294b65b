package parse

import (
	"strings"

	"ratetop/parse/view"
)

// endedMember ends the last line of a capture, and the last of its events.
const endedMember = `"program_ended":true}`

// noteCapture looks for the first and last lines of a file that `ratetop run` writes.
func (b *Block) noteCapture() {
	text := view.String(b.data)
	b.captured = b.Line == 1 && strings.HasPrefix(trimLine(text), `{"hook_loaded":`)
	b.ended = strings.HasSuffix(strings.TrimRight(text, " \r\n"), endedMember)
}

// AsLastEvent adds to a line of WriteEvents that the program has ended, so that no retry can follow.
func AsLastEvent(line string) string {
	return strings.TrimSuffix(line, "}\n") + "," + endedMember + "\n"
}
