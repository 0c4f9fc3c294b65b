package format

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// The texts between a line's fields are so short that a call into the library would cost more than the search. So the
// usual lines are searched here, eight bytes at a time.

// overrun is how far past a line's end its searches may read.
const overrun = 24

// A paddedLine is the start of a line that overrun bytes follow.
type paddedLine struct{ start unsafe.Pointer }

// pad copies a line, unless it lies within the block and far enough from its end. The result holds until the next.
func (s *Scanner) pad(line string) paddedLine {
	start := unsafe.Pointer(unsafe.StringData(line))
	offset := uintptr(start) - uintptr(unsafe.Pointer(unsafe.StringData(s.block)))
	if offset > uintptr(len(s.block)) || len(s.block)-int(offset) < len(line)+overrun {
		s.padded = append(append(s.padded[:0], line...), make([]byte, overrun)...)
		start = unsafe.Pointer(unsafe.SliceData(s.padded))
	}
	return paddedLine{start}
}

// word reads the eight bytes at i, which is no further than 16 past the line's end.
func (l paddedLine) word(i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(l.start, i))[:])
}

func (l paddedLine) byte(i int) byte { return *(*byte)(unsafe.Add(l.start, i)) }

func (l paddedLine) text(length int) string { return unsafe.String((*byte)(l.start), length) }

// A sought is a byte to be found among eight. Its figures are no constants, which a loop would load again on each turn.
type sought struct{ repeated, ones, highs uint64 }

func seek(b byte) sought {
	const ones = 0x0101010101010101
	return sought{uint64(b) * ones, ones, 0x80 * ones}
}

var quote, space = seek('"'), seek(' ')

// in returns 0 if a word lacks the byte. Else its lowest bit is the high one of the first.
func (s sought) in(word uint64) uint64 {
	word ^= s.repeated
	return (word - s.ones) &^ word & s.highs
}

// find returns the first place of a byte from i on, which is no more than end. With none before end, it returns end.
func (l paddedLine) find(s sought, i, end int) int {
	found := s.in(l.word(i))
	for ; found == 0 && i+8 < end; found = s.in(l.word(i)) {
		i += 8
	}
	return min(i+bits.TrailingZeros64(found)>>3, end)
}
