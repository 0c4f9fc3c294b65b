package parse

import (
	"strings"

	"ratetop/parse/view"

	"github.com/cespare/xxhash/v2"
)

// HashLines gives the calls of a parsed block their LineHash. Line ends and byte-order marks are no part of it.
func (b *Block) HashLines() {
	calls, fragments, number := b.calls, b.fragments, b.Line
	for line := range strings.Lines(view.String(b.data)) {
		for ; len(calls) > 0 && calls[0].Line <= number; calls = calls[1:] {
			calls[0].LineHash = xxhash.Sum64String(trimLine(line))
		}
		for ; len(fragments) > 0 && fragments[0].Line <= number; fragments = fragments[1:] {
			fragments[0].LineHash = xxhash.Sum64String(trimLine(line))
		}
		number++
	}
}
