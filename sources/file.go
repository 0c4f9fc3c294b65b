package sources

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding"

	"ratetop/parse"
)

const (
	// sniffSize is how much of a source shows what it is.
	sniffSize = 4096
	// headSize is how much of a file's start tells it from others, and anchorSize how much of the text before the
	// read position shows that the file has not been rewritten.
	headSize, anchorSize = 1024, 256
)

// A file is one open file. Under rotation it outlives its name, and its source goes on with the next.
type file struct {
	stream
	path   string
	handle *os.File // nil once there is no more to read
	info   os.FileInfo
	shape  shape

	duplicate bool // another file has its lines

	offset int64
	anchor []byte // the bytes before offset
	head   []byte // the first bytes, decompressed

	// For following.
	named  bool   // some path led to it in the latest scan
	real   string // its path through links
	grew   time.Time
	polled os.FileInfo
}

// passed says that the file is not read as a log.
func (f *file) passed() bool { return f.shape.scrape || f.duplicate }

// shape is what a source's first bytes say about it.
type shape struct {
	compressed, document, scrape bool
	carriageReturns              bool // end its lines, as in a spreadsheet's "Macintosh" export
	verbatim                     bool // its bytes are its text
	seekable                     bool // and a place in them is a place in its lines
}

func shapeOf(head []byte, e encoding.Encoding) shape {
	text := make([]byte, sniffSize)
	n, _ := io.ReadFull(decoded(decompressed(bytes.NewReader(head), head), e), text) // a head ends early by nature
	text = text[:n]
	s := shape{compressed: isCompressed(head), document: parse.IsDocument(text), scrape: parse.IsScrape(text)}
	s.carriageReturns = bytes.Contains(bytes.TrimRight(text, "\r"), []byte{'\r'}) && !bytes.Contains(text, []byte{'\n'})
	s.verbatim = e == encoding.Nop && n >= 4 && bytes.HasPrefix(head, text)
	s.seekable = s.verbatim && !s.document
	return s
}

// grows says whether lines can be appended to such a source.
func (s shape) grows() bool { return !s.compressed && !s.document }

func (s shape) text(r io.Reader, e encoding.Encoding) io.Reader {
	if !s.verbatim {
		r = decoded(r, e)
	}
	if s.document {
		return parse.DocumentLines(r)
	}
	if !s.carriageReturns {
		return r
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		copy(p, bytes.ReplaceAll(p[:n], []byte{'\r'}, []byte{'\n'}))
		return n, err
	})
}

func (s *Session) openFile(path string, src *source) (*file, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, handle: handle}
	start := make([]byte, 32*sniffSize) // zstd gives nothing before its first block is whole
	f.info, err = handle.Stat()
	if err == nil {
		var n int
		n, err = handle.ReadAt(start[:min(int64(len(start)), f.info.Size())], 0)
		start = start[:n]
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, handle.Close())
	}
	f.source, f.shape = src, shapeOf(start, s.encoding)
	head, _ := io.ReadAll(io.LimitReader(decompressed(bytes.NewReader(start), start), headSize))
	s.rewind(f, start)
	f.head = head
	return f, nil
}

// rewind makes the file read from its start, as a new log. start is its first bytes.
func (s *Session) rewind(f *file, start []byte) {
	f.offset, f.anchor, f.head = 0, nil, nil
	f.raw = &switchable{decompressed(readerFunc(f.read), start)}
	f.text = f.shape.text(f.raw, s.encoding)
	f.splitter = s.newSplitter(f.source, f.info.ModTime())
	f.segment = &segment{path: f.path, info: f.info, source: f.source}
}

// switchable is a reader whose origin can change under the decoder.
type switchable struct{ io.Reader }

var errRewritten = errors.New("the file was truncated")

// read is a Read that fails when what was read before is no longer there, even if the file has grown back.
func (f *file) read(p []byte) (int, error) {
	n, err := f.handle.ReadAt(p, f.offset)
	var before [anchorSize]byte
	if m, _ := f.handle.ReadAt(before[:len(f.anchor)], f.offset-int64(len(f.anchor))); !bytes.Equal(before[:m], f.anchor) {
		return 0, errRewritten
	}
	f.advance(p[:n])
	if n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

func (f *file) advance(data []byte) {
	if have := int64(len(f.head)); have < headSize && !f.shape.compressed && have >= f.offset && have < f.offset+int64(len(data)) {
		f.head = append(f.head, data[have-f.offset:min(int64(len(data)), headSize-f.offset)]...)
	}
	f.offset += int64(len(data))
	f.anchor = append(f.anchor, data[max(len(data)-anchorSize, 0):]...)
	f.anchor = append(f.anchor[:0], f.anchor[max(len(f.anchor)-anchorSize, 0):]...)
}

// skip moves on to a line whose place in the text is known. The start is still read, for a table's header row.
func (f *file) skip(offset, line int64) error {
	if offset < 2*sniffSize {
		return nil
	}
	var taken int64
	counting := readerFunc(func(p []byte) (int, error) {
		n, err := f.text.Read(p)
		taken += int64(n)
		return n, err
	})
	if _, err := f.splitter.Next(counting, sniffSize); err != nil {
		return err
	}
	f.splitter.Skip(offset, line)
	if f.shape.seekable {
		f.offset, f.anchor = offset, nil
		return nil
	}
	_, err := io.CopyN(io.Discard, f.text, offset-taken)
	return err
}

func (f *file) close() {
	if f.handle != nil {
		_ = f.handle.Close() // it was only read
		f.handle, f.stream = nil, stream{source: f.source}
	}
}
