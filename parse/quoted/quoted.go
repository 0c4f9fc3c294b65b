// Package quoted reads a JSON string that holds JSON. Its escaped quotes come too close together for a search for each
// to pay, so it is read in words of eight bytes.
package quoted

import (
	"encoding/binary"
	"math/bits"
)

// End returns the place of the first quote from start on that is not escaped, or the length of text.
func End(text string, start int) int {
	for i := start; i < len(text); {
		i = skipWords(text, i)
		for end := min(i+8, len(text)); i < end; i++ {
			if text[i] == '"' {
				return i
			}
			if text[i] == '\\' {
				i++
			}
		}
	}
	return len(text)
}

// skipWords passes over words of eight bytes, up to one that has a bare quote or two backslashes in a row.
func skipWords(text string, i int) int {
	var carried uint64 // marks a first byte that the word before has escaped
	for ; i+8 <= len(text); i += 8 {
		word := wordAt(text, i)
		quotes, backslashes := places(word, '"'), places(word, '\\')
		escaped := backslashes<<8 | carried
		if quotes&^escaped|backslashes&escaped != 0 {
			break
		}
		carried = backslashes >> 56
	}
	return i + int(carried>>7)
}

// Unescape copies text to out, which is at least as long, and returns the length that it has without the backslashes
// before its quotes. It reports false if the text has any other escape.
func Unescape(out []byte, text string) (n int, ok bool) {
	for i := 0; i < len(text); {
		if i+8 < len(text) {
			word := wordAt(text, i)
			binary.LittleEndian.PutUint64(out[n:], word)
			backslashes := places(word, '\\')
			if backslashes == 0 {
				i, n = i+8, n+8
				continue
			}
			plain := bits.TrailingZeros64(backslashes) >> 3
			i, n = i+plain, n+plain
		}
		if text[i] == '\\' {
			i++
			if i == len(text) || text[i] != '"' {
				return 0, false
			}
		}
		out[n] = text[i]
		i, n = i+1, n+1
	}
	return n, true
}

func wordAt(text string, i int) uint64 { return binary.LittleEndian.Uint64([]byte(text[i : i+8])) }

// places sets the high bit of each byte of a word that equals b.
func places(word uint64, b byte) uint64 {
	const ones, lows = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word ^= uint64(b) * ones
	return ^(word&lows + lows | word | lows)
}
