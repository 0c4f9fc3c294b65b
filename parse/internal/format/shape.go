package format

import (
	"strings"

	"ratetop/parse/internal/record"
)

// shapes is the fast way to read JSON. A logger writes the same few sequences of names over and over, so once the
// plain way has read a line, the text between its values is kept in a trie. A later line that has the same text
// between its values needs no parsing and no name looked up. Anything else, such as an escape, goes the plain way.
type shapes struct {
	root   shape
	count  int
	misses int
	found  []found
}

// A shape is the text up to the next value, or to the end of the line.
type shape struct {
	text          string
	role          *record.Role // nil when the value says nothing
	next          []*shape
	quoted, last  bool
	headersLogged bool // with last
}

type found struct {
	role  *record.Role
	value string
}

const (
	maxShapes, maxBranches = 4096, 16
	maxShapeLine           = 4096
	// relearnAfter lets a full trie give way when the log has changed.
	relearnAfter = 20_000
)

// read fills the record from a line of a known shape. It leaves the record alone when it reports false.
func (t *shapes) read(line string, rec *record.Record) bool {
	if strings.IndexByte(line, '\\') >= 0 {
		return false
	}
	values, at := t.found[:0], &t.root
next:
	for !at.last {
		for _, s := range at.next {
			if !strings.HasPrefix(line, s.text) {
				continue
			}
			rest, n := line[len(s.text):], 0
			switch {
			case s.last:
				if rest != "" {
					continue
				}
			case s.quoted:
				if n = strings.IndexByte(rest, '"'); n < 0 {
					continue
				}
			default:
				if n = bareLength(rest); n == 0 {
					continue
				}
			}
			if s.role != nil {
				values = append(values, found{s.role, rest[:n]})
			}
			line, at = rest[n:], s
			continue next
		}
		return false
	}
	for _, v := range values {
		rec.Set(v.role, v.value)
	}
	t.found, rec.HeadersLogged = values, rec.HeadersLogged || at.headersLogged
	return true
}

// bareLength measures a plain decimal number, true, false or null.
func bareLength(s string) (n int) {
	for n < len(s) && (isDigit(s[n]) || n > 0 && s[n] == '.' && isDigit(s[n-1]) || n == 0 && len(s) > 1 && s[0] == '-' && isDigit(s[1])) {
		n++
	}
	switch {
	case n > 0:
		return n
	case strings.HasPrefix(s, "null"), strings.HasPrefix(s, "true"):
		return 4
	case strings.HasPrefix(s, "false"):
		return 5
	}
	return 0
}

// learn adds the shape of a valid line, given the roles of its scalars in order.
func (t *shapes) learn(line string, roles []*record.Role, headersLogged bool) {
	if len(line) > maxShapeLine || strings.IndexByte(line, '\\') >= 0 {
		return
	}
	if t.misses++; t.misses > relearnAfter {
		*t = shapes{}
	}
	at := &t.root
	for _, role := range roles {
		start, end, quoted := nextScalar(line)
		if end < 0 {
			return
		}
		if role.Field == record.None && !role.InHeaders && !role.Chosen {
			role = nil
		}
		if at = t.branch(at, shape{text: line[:start], role: role, quoted: quoted}); at == nil {
			return
		}
		line = line[end:]
	}
	t.branch(at, shape{text: line, last: true, headersLogged: headersLogged})
}

func (t *shapes) branch(at *shape, next shape) *shape {
	for _, s := range at.next {
		if s.text == next.text && s.last == next.last && s.quoted == next.quoted {
			return s
		}
	}
	if t.count >= maxShapes || len(at.next) >= maxBranches {
		return nil
	}
	next.text = strings.Clone(next.text)
	t.count, at.next = t.count+1, append(at.next, &next)
	return &next
}

// nextScalar finds the next value in valid JSON, from its start or from the end of a value. end is -1 for a number
// that bareLength would not take whole.
func nextScalar(s string) (start, end int, quoted bool) {
	i := 0
	if s[0] == '"' { // closes the value before
		i++
	}
	for ; i < len(s); i++ {
		switch s[i] {
		case '{', '}', '[', ']', ',', ':', ' ', '\t', '\r', '\n':
		case '"':
			end = closingQuote(s, i+1, '"')
			if end < len(s) && !strings.HasPrefix(strings.TrimLeft(s[end+1:], " \t\r\n"), ":") {
				return i + 1, end, true
			}
			i = end
		default:
			if end = i + bareLength(s[i:]); end == i || end == len(s) || !strings.ContainsRune(",]} ", rune(s[end])) {
				return 0, -1, false
			}
			return i, end, false
		}
	}
	return 0, -1, false
}
