// Package format reads one line of a log: it peels the wrappers, finds the format, and collects the fields.
package format

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ratetop/parse/prose"
	"ratetop/parse/record"
)

// A format reads the lines of one kind. read reports whether the line was of that kind, and emits what it says.
type format struct {
	name   string
	sample string // a throttled GET of /x
	read   func(s *Scanner, line string) bool
	manual bool // only --format chooses it
}

// formats are tried in order on every line, so that a file can mix them. Each must turn foreign lines down cheaply.
var formats []format

func init() { // the formats refer back to the list through wrapped lines
	formats = []format{
		{name: "json", read: (*Scanner).json, sample: `{"req":{"method":"GET","url":"/x"},"res":{"statusCode":429}}`},
		{name: "table", read: (*Scanner).row, sample: "#Fields: cs-method cs-uri-stem sc-status\nGET /x 429"},
		{name: "combined", read: (*Scanner).combined,
			sample: `192.0.2.1 - - [25/Dec/2026:15:25:45 +0000] "GET /x HTTP/1.1" 429 52 "-" "sync/1.4" rt=0.004`},
		{name: "apache", read: (*Scanner).apache, manual: true,
			sample: `192.0.2.1 - - [25/Dec/2026:15:25:45 +0000] "GET /x HTTP/1.1" 429 52 "-" "sync/1.4" 4000`},
		{name: "envoy", read: (*Scanner).envoy,
			sample: `[2026-12-25T15:25:45.000Z] "GET /x HTTP/1.1" 429 RL 0 18 4 - "192.0.2.1" "sync/1.4" "id" "api.example" "-"`},
		{name: "haproxy", read: (*Scanner).haproxy,
			sample: `192.0.2.1:4000 [25/Dec/2026:15:25:45.166] web api/a1 0/0/0/2/2 429 307 - - ---- 1/1/0/0/0 0/0 "GET /x HTTP/1.1"`},
		{name: "alb", read: (*Scanner).alb,
			sample: `https 2026-12-25T15:25:45.000000Z app/lb/1 192.0.2.1:4000 192.0.2.2:80 0.001 0.002 0.000 429 429 125 210 "GET https://api.example:443/x HTTP/1.1" "sync/1.4"`},
		{name: "nginx-error", read: (*Scanner).nginxError,
			sample: `2026/12/25 15:25:45 [error] 7#7: *9 limiting requests, excess: 5.5 by zone "api", client: 192.0.2.1, server: , request: "GET /x HTTP/1.1", host: "api.example"`},
		{name: "text", read: (*Scanner).text, sample: `HTTP Request: GET https://api.example/x "HTTP/1.1 429 Too Many Requests"`},
	}
}

// aliases are the other names that --format takes.
var aliases = [][2]string{
	{"auto", ""}, {"har", "json"}, {"events", "json"}, {"csv", "table"}, {"tsv", "table"}, {"w3c", "table"},
	{"nginx", "combined"}, {"common", "combined"}, {"istio", "envoy"}, {"logfmt", "text"},
}

// Names lists what a Scanner can be held to.
func Names() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	for _, a := range aliases {
		names = append(names, a[0])
	}
	return names
}

// A Scanner reads lines and passes their mentions to Emit, with a record that is valid until Emit returns. One
// goroutine uses it.
type Scanner struct {
	Emit    func(*record.Record, *Mention)
	Table   *Table  // the columns in force, or nil
	Passage Passage // of the line that is being emitted

	formats []format
	custom  *customReader // nil without patterns and tags
	rec     record.Record
	mention Mention
	name    string // of the format that is reading
	depth   int    // of wrapped messages
	quoting uint32 // the statement whose error is being read, until a line of it tells of a response
	block   string
	inBlock [128]presence
	padded  []byte // see pad
	partial []byte // the pieces of a line that a container runtime split

	paths   paths
	shapes  shapes
	members members
	tree    tree
	body    body
	words   []string
	prose   prose.Reader
}

// NewScanner returns a scanner that is held to one of Names, or to none.
func NewScanner(fields *record.Resolver, only string) *Scanner {
	s := &Scanner{}
	s.paths.init(fields)
	for _, a := range aliases {
		if a[0] == only {
			only = a[1]
		}
	}
	for _, f := range formats {
		// A wrapper's JSON has to be read to reach any other format.
		if f.name == only || only == "" && !f.manual || f.name == "json" {
			s.formats = append(s.formats, f)
		}
	}
	return s
}

// Restart takes the block whose lines come next, and forgets the pieces of a line that never ended.
func (s *Scanner) Restart(block string) {
	s.partial, s.block, s.inBlock = s.partial[:0], block, [128]presence{}
}

type presence uint8

const (
	notSearched presence = iota
	absent
	present
)

// Has says whether a line of the block has an ASCII byte that most logs never have. One search of the block spares those of its lines.
func (s *Scanner) Has(line string, b byte) bool {
	return (s.inBlock[b&127] != absent || s.depth > 0) && s.search(line, b)
}

func (s *Scanner) search(line string, b byte) bool {
	if s.inBlock[b] == notSearched {
		s.inBlock[b] = present
		if s.block != "" && strings.IndexByte(s.block, b) < 0 {
			s.inBlock[b] = absent
		}
	}
	return strings.IndexByte(line, b) >= 0
}

// Scan reads one line, without its line ending.
func (s *Scanner) Scan(line string) {
	s.rec.Reset()
	s.scan(line)
}

// scan reads a line into a record that may hold what its wrappers said.
func (s *Scanner) scan(line string) {
	whole := line
	if line != "" && line[0] != '{' {
		if s.Has(line, 0x1b) {
			line = ansi.Strip(line)
		}
		if line != "" {
			line = s.peel(line)
		}
	}
	switch {
	case line == "":
	case s.custom != nil:
		s.readCustom(whole, line)
	default:
		s.read(line)
	}
}

// read gives a line to the first format that takes it.
func (s *Scanner) read(line string) {
	for i := range s.formats {
		s.name = s.formats[i].name
		if s.formats[i].read(s, line) {
			return
		}
	}
}

func (s *Scanner) emit(m Mention) {
	s.mention = m
	s.emitMention()
}

// emitComplete emits a line that is a record of a call. Nearly all are, so the mention is made in place.
func (s *Scanner) emitComplete(line string) {
	s.mention = Mention{}
	s.mention.Text, s.mention.Role = line, Complete
	s.emitMention()
}

func (s *Scanner) emitMention() {
	if s.mention.Format == "" {
		s.mention.Format = s.name
	}
	if s.custom != nil {
		s.amend(&s.mention)
	}
	s.Emit(&s.rec, &s.mention)
}

func (s *Scanner) malformed(problem string) bool {
	s.emit(Mention{Kind: Malformed, Problem: problem})
	return true
}

// served emits a line of a server's access log.
func (s *Scanner) served(line string) bool {
	s.rec.AccessLog = true
	s.emitComplete(line)
	return true
}

// split cuts a line into words at spaces, keeping "quoted", [bracketed] and {braced} ones whole with their marks.
func (s *Scanner) split(line string) []string {
	s.words = s.words[:0]
	for line != "" && len(s.words) < 64 {
		end := 0
		switch line[0] {
		case ' ':
			line = line[1:]
			continue
		case '"':
			end = closingQuote(line, 1, '"')
		case '[':
			end = max(strings.IndexByte(line, ']'), 0)
		case '{':
			end = max(strings.IndexByte(line, '}'), 0)
		}
		if n := strings.IndexByte(line[end:], ' '); n >= 0 {
			end += n
		} else {
			end = len(line)
		}
		s.words = append(s.words, line[:end])
		line = line[end:]
	}
	return s.words
}

// closingQuote returns the place of the first unescaped quote from start on, or the length of s.
func closingQuote(s string, start int, quote byte) int {
	for {
		n := strings.IndexByte(s[start:], quote)
		if n < 0 {
			return len(s)
		}
		start += n
		slashes := 0
		for slashes < start && s[start-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return start
		}
		start++
	}
}

// cutWord is strings.Cut at a space, for a word so short that a call would cost more than the search.
func cutWord(s string) (word, rest string, found bool) {
	for i := range len(s) {
		if s[i] == ' ' {
			return s[:i], s[i+1:], true
		}
	}
	return s, "", false
}

// cutAt is strings.Cut at a byte, with two calls fewer.
func cutAt(s string, b byte) (before, after string) {
	if i := strings.IndexByte(s, b); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

func unquote(word string) string { return strings.TrimSuffix(strings.TrimPrefix(word, `"`), `"`) }

func isDigit(b byte) bool  { return b-'0' <= 9 }
func isLetter(b byte) bool { return b|0x20-'a' < 26 }
