package tail

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ratetop/parse"
	"ratetop/parse/envelope"
	"ratetop/sources/otlp"
	"ratetop/sources/pipeline"
)

const (
	// sniffSize is how much of a source's text shows what it is.
	sniffSize = 4096
	// startSize is how many bytes are read to get that text: zstd gives nothing before its first block is whole.
	startSize = 32 * sniffSize
)

// content is what a source's first bytes say about it.
type content struct {
	compressed, document, scrape bool
	carriageReturns              bool // its lines end in those alone, as in a spreadsheet's "Macintosh" export
	batches                      bool // it holds batches of OTLP/JSON, or it is empty and may come to hold them
	cassette                     bool // it is a test's recording in YAML, and no log
	verbatim                     bool // its bytes are its text
	seekable                     bool // reading can start at any byte offset
}

func contentOf(start []byte, e encoding.Encoding) content {
	text := textOf(start, e, sniffSize)
	n := len(text)
	c := content{compressed: isCompressed(start), cassette: envelope.IsCassette(text), scrape: parse.IsScrape(text)}
	c.document = envelope.IsDocument(text)
	if n > sniffSize/2 && envelope.GoesOn(text) {
		c.document = envelope.IsDocument(textOf(start, e, envelope.Lookahead))
	}
	c.carriageReturns = bytes.Contains(bytes.TrimRight(text, "\r"), []byte{'\r'}) && !bytes.Contains(text, []byte{'\n'})
	c.verbatim = e == encoding.Nop && n >= 4 && bytes.HasPrefix(start, text)
	c.batches = n == 0 || otlp.IsSaved(text)
	c.document = c.document && !c.batches
	c.seekable = c.verbatim && !c.document && !c.batches
	return c
}

func textOf(start []byte, e encoding.Encoding, size int) []byte {
	text := make([]byte, size)
	n, _ := io.ReadFull(decoded(decompressed(bytes.NewReader(start), start), e), text) // it ends early by nature
	return text[:n]
}

var errCassette = errors.New("it is a test's cassette in YAML, and no log: `ratetop run -- COMMAND` records a program's own calls")

// newLog returns the log of such a source's text.
func (c content) newLog(row *pipeline.Row, text io.Reader, written time.Time) *pipeline.Log {
	log := row.NewLog(text, written)
	if c.document {
		log.Splitter.ExpectExport()
	}
	return log
}

// grows says whether lines can be appended to such a source.
func (c content) grows() bool { return !c.compressed && !c.document && !c.cassette }

func (c content) text(r io.Reader, e encoding.Encoding) io.Reader {
	if c.cassette {
		return failingReader(errCassette)
	}
	if !c.verbatim {
		r = decoded(r, e)
	}
	if c.document {
		return envelope.Lines(r)
	}
	if !c.carriageReturns {
		return r
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		copy(p, bytes.ReplaceAll(p[:n], []byte{'\r'}, []byte{'\n'}))
		return n, err
	})
}

// lines is the text of a source as the parser takes it. pace is how it comes while the session follows.
func (o *Opener) lines(c content, r io.Reader, pace otlp.Pace) io.Reader {
	r = c.text(r, o.encoding)
	if !c.batches {
		return r
	}
	if !o.pipeline.Follow || !c.grows() {
		return otlp.Lines(r, otlp.Whole, func() {})
	}
	return otlp.Lines(r, pace, func() { o.pipeline.ExpectDelay(otlp.Delay) })
}

func encodingNamed(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(strings.Replace(cmp.Or(strings.ToLower(name), "utf-8"), "cp949", "euc-kr", 1))
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q: want a name such as euc-kr, shift_jis or utf-16le", name)
	}
	if e == unicode.UTF8 {
		e = encoding.Nop // the parser deals with bad bytes, and says so
	}
	return e, nil
}

// magicSize is how many bytes it takes to tell an archive from text.
const magicSize = 4

var gzipMagic, zstdMagic = []byte{0x1f, 0x8b}, []byte{0x28, 0xb5, 0x2f, 0xfd}

func isCompressed(head []byte) bool {
	return bytes.HasPrefix(head, gzipMagic) || bytes.HasPrefix(head, zstdMagic)
}

// decompressed reads r, whose first bytes are head, through gzip or zstd if it needs that. A broken archive fails on
// reading, so that it is counted like any other broken input.
func decompressed(r io.Reader, head []byte) io.Reader {
	var out io.Reader
	var err error
	switch {
	case bytes.HasPrefix(head, gzipMagic):
		out, err = gzip.NewReader(bufio.NewReaderSize(r, 64<<10))
	case bytes.HasPrefix(head, zstdMagic):
		out, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	default:
		return r
	}
	if err != nil {
		return failingReader(err)
	}
	return out
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func failingReader(err error) io.Reader {
	return readerFunc(func([]byte) (int, error) { return 0, err })
}

// decoder is transform.Reader for a file that grows: it can be read again after io.EOF.
type decoder struct {
	from io.Reader
	text transform.Transformer
	raw  []byte
}

func decoded(r io.Reader, e encoding.Encoding) io.Reader {
	return &decoder{from: r, text: unicode.BOMOverride(e.NewDecoder())}
}

func (d *decoder) Read(p []byte) (int, error) {
	var readErr error
	if len(d.raw) < 16 {
		var n int
		n, readErr = d.from.Read(p)
		d.raw = append(d.raw, p[:n]...)
	}
	n, used, err := d.text.Transform(p, d.raw, false)
	d.raw = append(d.raw[:0], d.raw[used:]...)
	switch {
	case errors.Is(err, transform.ErrShortDst) && errors.Is(readErr, io.EOF):
		return n, nil
	case errors.Is(err, transform.ErrShortSrc), errors.Is(err, transform.ErrShortDst):
		return n, readErr
	}
	return n, cmp.Or(err, readErr)
}
