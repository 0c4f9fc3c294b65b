package names

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/bits"
	"unique"
	"unsafe"
)

// A template is a path in which the digits of some segments may be any others. Most ids are numbers, so most paths are
// named by a template without judging each segment.
type template struct {
	words []templateWord
	name  unique.Handle[string]
	other *template // with the same outline
}

// A templateWord is eight bytes of a path. Where a digit may vary, its low four bits are not kept.
type templateWord struct{ want, keep uint64 }

// maxAlike caps the templates with one outline, such as those of /v1/orders and /v2/orders.
const maxAlike = 8

const ones = 0x0101010101010101

// wordsOf returns a path as the bytes that are read eight at a time, of which the last eight overlap those before.
func wordsOf(path string, short *[8]byte) []byte {
	if len(path) < len(short) {
		*short = [8]byte{}
		copy(short[:], path)
		return short[:]
	}
	return unsafe.Slice(unsafe.StringData(path), len(path))
}

// withOutline adds a path to a hash, with all its digits alike.
func (h hash) withOutline(path []byte) hash {
	for i := 0; i < len(path); i += 8 {
		w := wordAt(path, i)
		mayBeDigits := w &^ (w >> 2) & (0x10 * ones)
		high, low := bits.Mul64(uint64(h)^w&^(mayBeDigits-mayBeDigits>>4), spread)
		h = hash(high ^ low)
	}
	return h
}

// wordAt returns the eight bytes from a place on, or else the last eight. The path must come from wordsOf.
func wordAt(path []byte, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(path)), min(i, len(path)-8)))[:])
}

// numbers yields the start and end of each segment of two or more digits.
func numbers(path []byte) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(path); i++ {
			if path[i] != '/' {
				continue
			}
			end := i + 1
			for end < len(path) && path[end]-'0' <= 9 {
				end++
			}
			if end-i > 2 && (end == len(path) || path[end] == '/') && !yield(i+1, end) {
				return
			}
		}
	}
}

func countNumbers(path []byte) (n int) {
	for range numbers(path) {
		n++
	}
	return n
}

// newTemplate returns the template of a path in which all numbers vary. length leaves out what wordsOf has added.
func newTemplate(path []byte, length int, name unique.Handle[string]) *template {
	keep := bytes.Repeat([]byte{0xff}, len(path))
	for start, end := range numbers(path[:length]) {
		for i := start; i < end; i++ {
			keep[i] = 0xf0
		}
	}
	t := &template{words: make([]templateWord, (len(path)+7)/8), name: name}
	for i := range t.words {
		t.words[i] = templateWord{wordAt(path, 8*i) & wordAt(keep, 8*i), wordAt(keep, 8*i)}
	}
	return t
}

// fits takes a path of the template's length.
func (t *template) fits(path []byte) bool {
	var differs, varied uint64
	for i, tw := range t.words {
		w := wordAt(path, 8*i)
		differs |= w&tw.keep ^ tw.want
		varied |= w&^tw.keep + 6*ones
	}
	return differs|varied&(0x10*ones) == 0 // four bits past 9 carry into the fifth
}
