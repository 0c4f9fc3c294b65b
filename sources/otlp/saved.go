package otlp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/valyala/fastjson"
)

// batchStart matches a batch at the start of a line, or of an array. A collector writes metrics to the same file.
var batchStart = regexp.MustCompile(`(?m)^[\s\[]*\{\s*"resource(?:Spans|Logs|Metrics)"\s*:`)

// IsSaved reports whether a text that starts so holds batches of OTLP/JSON.
func IsSaved(head []byte) bool {
	return bytes.Contains(head, []byte(`"resource`)) && batchStart.Match(head)
}

// A Pace is how a text comes.
type Pace uint8

// The paces.
const (
	Whole   Pace = iota // its end is final
	Growing             // it can be read again after its end
	Live                // a read may block, so nothing is held over one
)

// Lines reads saved batches as a log with a line for each span and log record. Other lines stay as they are, and so
// does all of a text whose first read shows no batch. found is called if it shows one.
func Lines(from io.Reader, pace Pace, found func()) io.Reader {
	return &saved{from: from, pace: pace, found: found, line: 1}
}

type saved struct {
	from  io.Reader
	pace  Pace
	found func()
	joiner
	parser fastjson.Parser
	chunk  []byte // nil until the text is known to hold batches
	plain  bool   // the text is known to hold no batch
	taken  int    // how many bytes of out have been read
	err    error  // to return once all of out has been read

	object            []byte // the JSON object that is open, up to a byte past maxBatch
	line, objectLine  int
	depth             int
	lastBrace         int // the place in object of the latest {
	inString, escaped bool
	text              []byte // the line that is open, if it is no JSON object
}

func (s *saved) Read(p []byte) (int, error) {
	if s.plain {
		return s.from.Read(p)
	}
	if s.chunk == nil {
		n, err := s.from.Read(p)
		if !IsSaved(p[:n]) {
			s.plain = n > 0
			return n, err
		}
		s.found()
		s.chunk = make([]byte, 64<<10)
		s.take(p[:n], err)
	}
	for s.taken == len(s.out) && s.err == nil {
		s.out, s.taken = s.out[:0], 0
		n, err := s.from.Read(s.chunk)
		s.take(s.chunk[:n], err)
	}
	n := copy(p, s.out[s.taken:])
	s.taken += n
	if n > 0 {
		return n, nil
	}
	err := s.err
	s.err = nil
	return 0, err
}

func (s *saved) take(data []byte, err error) {
	for _, c := range data {
		if s.depth > 0 {
			s.inside(c)
		} else {
			s.outside(c)
		}
		if c == '\n' {
			s.line++
		}
	}
	if err != nil && (s.pace != Growing || !errors.Is(err, io.EOF)) {
		if s.depth > 0 {
			s.broken()
		}
		s.depth = 0
		s.outside('\n')
	}
	if err != nil || s.pace == Live {
		s.flush()
	}
	s.err = err
}

func (s *saved) outside(c byte) {
	switch {
	case len(s.text) > 0 && c == '\n':
		s.out = append(append(s.out, s.text...), c)
		s.text = s.text[:0]
	case len(s.text) > maxBatch:
	case len(s.text) > 0:
		s.text = append(s.text, c)
	case c == '{':
		s.open(append(s.object[:0], c))
	case c > ' ' && c != '[' && c != ']' && c != ',':
		s.text = append(s.text, c)
	}
}

func (s *saved) open(start []byte) {
	s.object, s.objectLine, s.depth, s.lastBrace = start, s.line, 1, 0
	s.inString, s.escaped = false, false
}

func (s *saved) inside(c byte) {
	if len(s.object) <= maxBatch {
		s.object = append(s.object, c)
	}
	switch {
	case c == '\n': // no string holds one, so this ends a string that was cut
		s.inString, s.escaped = false, false
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.inString = !s.inString
	case s.inString:
		s.escaped = c == '\\'
	case c == '{':
		s.depth++
		s.lastBrace = len(s.object) - 1
	case c == '}':
		s.depth--
		if s.depth == 0 {
			s.close()
		}
	case c == ':' && s.lastBrace > 0:
		start := s.object[s.lastBrace:]
		s.lastBrace = 0
		if IsSaved(start) { // the next batch begins, so this one was cut short
			s.broken()
			s.open(append(s.object[:0], start...))
		}
	}
}

func (s *saved) close() {
	if len(s.object) > maxBatch {
		s.broken()
		return
	}
	b, err := decodeJSON(&s.parser, s.object)
	switch {
	case err != nil:
		s.broken()
	case len(b.entries)+b.others > 0 || IsSaved(s.object):
		s.add(b, 0)
	default:
		s.out = append(append(s.out, s.object...), '\n')
	}
}

// broken leaves a line that the parser counts as malformed.
func (s *saved) broken() { s.out = fmt.Appendf(s.out, "{\"otlp_broken\":%d}\n", s.objectLine) }
