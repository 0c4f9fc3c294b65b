package parse

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/names"
	"ratetop/parse/view"
)

// maxLine caps a line's bytes. A longer one is counted as malformed, and skipped without being held.
const maxLine = 1 << 20

// A Source describes a log to the parser.
type Source struct {
	Name    string    // shown in evidence
	Job     string    // overrides every job in the log
	File    string    // the base name, which gives the job of last resort
	Written time.Time // when it was last written: gives timestamps the year or day that they lack
}

// origin is a Source as the stages use it.
type origin struct {
	Source
	parser      *Parser
	fallbackJob string
	exported    bool // its lines are the records of a document
}

// A Block is some whole lines of one source.
type Block struct {
	Offset, Line int64     // of its first byte and line
	Arrived      time.Time // set this for lines that were just written: it is the time of those that have none

	data      []byte
	origin    *origin
	table     *format.Table
	headerEnd int  // where table starts to apply: a title may come before its header
	oversize  bool // the first line is the end of one that was too long
	parsed
}

// Len is the block's size in bytes.
func (b *Block) Len() int { return len(b.data) }

var blocks = sync.Pool{New: func() any { return new(Block) }}

// A Splitter cuts one source into blocks, and knows the header row that they need.
type Splitter struct {
	parser       *Parser
	origin       *origin
	rest         []byte
	offset, line int64 // where the bytes that are not yet in a block start
	table        *format.Table
	skipping     bool
}

// NewSplitter returns a splitter at the start of a source.
func (p *Parser) NewSplitter(src Source) *Splitter {
	return &Splitter{parser: p, origin: &origin{Source: src, parser: p, fallbackJob: names.OfFile(src.File)}, line: 1}
}

// ExpectExport says that the lines are the records of a document. It is for before the first block.
func (s *Splitter) ExpectExport() { s.origin.exported = true }

// Skip moves on to the start of a later line, without reading what comes before it.
func (s *Splitter) Skip(offset, line int64) { s.rest, s.offset, s.line = s.rest[:0], offset, line }

// Offset is the place of the next block in the text.
func (s *Splitter) Offset() int64 { return s.offset }

// Next reads once, up to size bytes, and returns the lines that are whole by then. The block is nil if there are none.
func (s *Splitter) Next(r io.Reader, size int) (*Block, error) {
	b := blocks.Get().(*Block)
	size = max(size, len(s.rest)) // so that a long line is copied only a few times
	data := append(slices.Grow(b.data[:0], len(s.rest)+size), s.rest...)
	n, err := r.Read(data[len(data):][:size])
	b.data = data[:len(data)+n]
	return s.cut(b, false), err
}

// Pending returns the start of a line that has not ended yet.
func (s *Splitter) Pending() []byte { return s.rest }

// Rest returns the last line of a source that ends without a newline, or nil.
func (s *Splitter) Rest() *Block {
	b := blocks.Get().(*Block)
	b.data = append(b.data[:0], s.rest...)
	if s.skipping {
		b.data = append(b.data, '\n')
	}
	return s.cut(b, true)
}

// headerWithin is how many lines of title can come before a table's header row.
const headerWithin = 10

func (s *Splitter) cut(b *Block, final bool) *Block {
	data := b.data
	end := len(data)
	if !final {
		end = bytes.LastIndexByte(data, '\n') + 1
	}
	b.headerEnd = 0
	if s.table == nil && s.line <= headerWithin {
		s.table, b.headerEnd = s.findHeader(data[:end])
	}
	if !final {
		end = b.headerEnd + s.whole(data[b.headerEnd:end])
	}
	s.rest = append(s.rest[:0], data[end:]...)
	b.data, b.origin, b.table = data[:end], s.origin, s.table
	b.Offset, b.Line, b.Arrived = s.offset, s.line, time.Time{}
	b.oversize = s.skipping
	if end > 0 {
		s.skipping = false
	}
	s.offset, s.line = s.offset+int64(end), s.line+int64(bytes.Count(b.data, []byte{'\n'}))
	if final && end > 0 && data[end-1] != '\n' {
		s.line++
	}
	if bytes.Contains(b.data, []byte(format.FieldsDirective)) {
		directive, _, _ := bytes.Cut(b.data[bytes.LastIndex(b.data, []byte(format.FieldsDirective)):], []byte{'\n'})
		s.table = format.Header(strings.TrimSpace(string(directive)), s.parser.fields)
	}
	s.dropUnusable()
	if end == 0 {
		blocks.Put(b)
		return nil
	}
	return b
}

func (s *Splitter) findHeader(data []byte) (t *format.Table, after int) {
	number := s.line
	for line := range strings.Lines(view.String(data)) {
		after += len(line)
		t = format.Header(trimLine(line), s.parser.fields)
		if t != nil {
			return t, after
		}
		number++
		if number > headerWithin {
			break
		}
	}
	return nil, 0
}

// whole shortens data so that it does not end inside a record of several lines.
func (s *Splitter) whole(data []byte) (end int) {
	text := view.String(data)
	if s.table.Quoted() && strings.Contains(text, `"`) {
		for rest := text; rest != ""; {
			row, complete := nextRow(rest)
			if !complete {
				break
			}
			end, rest = end+len(row), rest[len(row):]
		}
		return end
	}
	for end = len(text); end > 0 && len(text)-end < maxLine; {
		start := strings.LastIndexByte(text[:end-1], '\n') + 1
		if !format.Continues(text[start:end]) {
			return end
		}
		end = start
	}
	if len(text) >= maxLine {
		return len(text)
	}
	return 0
}

// maxRowLines keeps a stray quote from swallowing the rows after it.
const maxRowLines = 200

// nextRow returns the lines of one CSV row.
func nextRow(text string) (row string, complete bool) {
	quotes, length, lines := 0, 0, 0
	for line := range strings.Lines(text) {
		quotes += strings.Count(line, `"`)
		if lines == 0 {
			row = line
		}
		length, lines = length+len(line), lines+1
		if quotes%2 == 0 {
			return text[:length], true
		}
		if lines == maxRowLines || length > maxLine/2 {
			return row, true
		}
	}
	return row, false
}

// dropUnusable drops what cannot become a line: the NULs of a file truncated under its writer, and a line past the cap.
func (s *Splitter) dropUnusable() {
	kept := bytes.TrimLeft(s.rest, "\x00")
	if len(kept) > maxLine && bytes.IndexByte(kept, '\n') < 0 {
		kept = nil
		s.skipping = true
	}
	s.offset += int64(len(s.rest) - len(kept))
	s.rest = append(s.rest[:0], kept...)
}

func trimLine(line string) string {
	for line != "" && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	if line != "" && (line[0] == 0 || line[0] == 0xef) {
		line = strings.TrimLeft(line, "\x00\ufeff")
	}
	return line
}

// Span returns the times of the first and last call that a parsed block holds by itself, or zeros.
func (b *Block) Span() (first, last call.Instant) {
	if len(b.calls) == 0 {
		return 0, 0
	}
	return b.calls[0].Time, b.calls[len(b.calls)-1].Time
}
