package tail

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"regexp"
	"slices"
)

const (
	// headSize is how much of a file's start tells it from others.
	headSize = 1024
	// anchorSize is how much of the text before the read position shows that the file has not been rewritten.
	// It is several lines long, so that it holds a time.
	anchorSize = 2048
	sampleSize = 64
)

// progress is how far a file has been read, and enough of what was read to know a copy of it.
type progress struct {
	offset  int64
	anchor  []byte   // the bytes before offset
	head    []byte   // the first bytes, decompressed
	samples []sample // at offsets that double
}

type sample struct {
	offset int64
	bytes  []byte
}

func (f *file) advance(data []byte) {
	end := f.offset + int64(len(data))
	if have := int64(len(f.head)); have < headSize && f.content.grows() && have >= f.offset && have < end {
		f.head = append(f.head, data[have-f.offset:min(int64(len(data)), headSize-f.offset)]...)
	}
	for at := int64(2 * headSize); at < end; at *= 2 {
		if at >= f.offset {
			f.samples = append(f.samples, sample{at, bytes.Clone(data[at-f.offset : min(at+sampleSize, end)-f.offset])})
		}
	}
	f.offset = end
	f.anchor = append(f.anchor, data[max(len(data)-anchorSize, 0):]...)
	f.anchor = append(f.anchor[:0], f.anchor[max(len(f.anchor)-anchorSize, 0):]...)
}

// A likeness is how a file compares with what has been read of an earlier one.
type likeness uint8

const (
	different likeness = iota
	shorter            // it is the same as far as it goes
	continues          // it holds all that was read
	overlaps           // it starts with the last lines that were read
	undecided          // it may yet come to hold those
)

func (p *progress) compare(file io.ReaderAt) likeness {
	for _, s := range slices.Concat([]sample{{0, p.head}}, p.samples, []sample{{p.offset - int64(len(p.anchor)), p.anchor}}) {
		found := make([]byte, len(s.bytes))
		n, _ := file.ReadAt(found, s.offset) // after a failure it is compared again
		if !bytes.HasPrefix(s.bytes, found[:n]) {
			return different
		}
		if n < len(found) {
			return shorter
		}
	}
	return continues
}

var timeOfDay = regexp.MustCompile(`\d\d:\d\d:\d\d|\d{10}`)

// timed says whether the file starts with a time. Without one, a new log can start just as an old one did.
func (p *progress) timed() bool { return timeOfDay.Match(p.head) }

// A textSum stands for the text that was read of an archive or a document, whose bytes a longer copy does not repeat.
type textSum struct {
	length int64
	crc    uint32
}

// summed reads the text of a file that cannot grow into f.sum. A document that stops inside a record fails as an
// archive does, which keeps the start of the record for when the rest has come.
func (f *file) summed(text io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := text.Read(p)
		f.sum = textSum{f.sum.length + int64(n), crc32.Update(f.sum.crc, crc32.IEEETable, p[:n])}
		switch last := f.log.Splitter.Pending(); {
		case !errors.Is(err, io.EOF):
			f.readTimedOut = errors.Is(err, errBlocked)
		case n > 0:
			err = nil
		case f.content.document && len(last) > 0 && !json.Valid(last):
			err = io.ErrUnexpectedEOF
		}
		return n, err
	})
}
