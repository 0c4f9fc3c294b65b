package format

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"ratetop/parse/quoted"
	"ratetop/parse/record"
)

// shapes is the fast way to read JSON. A logger writes the same few sequences of names over and over, so once the
// plain way has read a line, the text between its values is kept in a trie. A later line that has the same text
// between its values needs no parsing and no name looked up. Anything else goes the plain way.
type shapes struct {
	root   shape
	count  int
	misses int
}

// A shape is the text up to the next value, or to the end of the line.
type shape struct {
	words, masks [2]uint64 // the first 16 bytes of text
	length       int
	next, other  *shape // what can follow it, and what can stand in its place
	before       valueKind
	start, end   int // of its value, in the latest line that came this way
	rest         []wordAt
	text         string

	// At the line's end: what its values say.
	values        []shapedValue
	headersLogged bool
}

// A shapedValue is a value that has a role, and the shape that it follows.
type shapedValue struct {
	role  *record.Role
	after *shape
}

// valueKind is what follows a shape's text.
type valueKind uint8

const (
	quotedValue valueKind = iota
	unquotedValue
	lineEnd
)

type wordAt struct {
	offset int
	word   uint64
}

const (
	maxShapes, maxBranches  = 4096, 16
	maxShapeLine, maxValues = 4096, 256
	// relearnAfter is how many lines of unknown shape it takes to empty the trie, as the log may have changed.
	relearnAfter = 20_000
)

// readShaped fills the record from a line of a known shape. It leaves the record alone when it
// reports false.
func (s *Scanner) readShaped(line string) bool {
	t := &s.shapes
	if t.root.next == nil || len(line) > 4*maxShapeLine {
		return false
	}
	hasEscape := s.Has(line, '\\')
	end := t.follow(s.pad(line), len(line), hasEscape)
	if end == nil {
		return false
	}
	for _, v := range end.values {
		value := line[v.after.start:v.after.end]
		if hasEscape && strings.IndexByte(value, '\\') >= 0 {
			value = s.tree.unescape(line[v.after.start-1 : v.after.end+1])
		}
		s.rec.Set(v.role, value)
	}
	if end.headersLogged {
		s.rec.HeadersLogged = true
	}
	return true
}

// follow goes down the trie, notes where the values are, and returns the last shape or nil. This loop takes most of the
// time, so it makes no call for a usual line.
func (t *shapes) follow(line paddedLine, length int, hasEscape bool) *shape {
	s, at := t.root.next, 0
	for s != nil && at < length {
		start := at + s.length
		if (line.word(at)^s.words[0])&s.masks[0]|(line.word(at+8)^s.words[1])&s.masks[1] != 0 || start > length || !s.restMatches(line, at) {
			s = s.other
			continue
		}
		end := start
		switch s.before {
		case quotedValue:
			for end < length {
				if found := quote.in(line.word(end)); found != 0 {
					end += bits.TrailingZeros64(found) >> 3
					break
				}
				end += 8
			}
			if hasEscape && end < length && line.byte(end-1) == '\\' {
				end = quoted.End(line.text(length), start)
			}
		case lineEnd:
			if start == length {
				return s
			}
			s = s.other
			continue
		case unquotedValue:
			if end = line.bareEnd(start, length); end == start {
				s = s.other
				continue
			}
		}
		s.start, s.end = start, end
		at, s = end, s.next
	}
	return nil
}

// bareEnd returns the end of an unquoted value, or its start if there is none.
func (l paddedLine) bareEnd(start, length int) int {
	end := start
	for end < length && isDigit(l.byte(end)) {
		end++
	}
	if end == start || l.byte(end) == '.' {
		return start + bareLength(l.text(length)[start:])
	}
	return end
}

// restMatches compares the text past its first 16 bytes.
func (s *shape) restMatches(line paddedLine, at int) bool {
	for _, w := range s.rest {
		if line.word(at+w.offset) != w.word {
			return false
		}
	}
	return true
}

// bareLength measures a plain decimal number, true, false or null.
func bareLength(s string) (n int) {
	if len(s) > 1 && s[0] == '-' && isDigit(s[1]) {
		n++
	}
	for n < len(s) && (isDigit(s[n]) || s[n] == '.' && n > 0 && isDigit(s[n-1])) {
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
	if len(line) > maxShapeLine || len(roles) > maxValues {
		return
	}
	t.misses++
	if t.misses > relearnAfter {
		*t = shapes{}
	}
	at := &t.root
	var values []shapedValue
	for _, role := range roles {
		start, end, isQuoted := nextScalar(line)
		if end < 0 {
			return
		}
		headersLogged = headersLogged || role.InHeaders
		next := shape{text: line[:start], before: unquotedValue}
		if isQuoted {
			next.before = quotedValue
		}
		at = t.branch(at, next)
		if at == nil {
			return
		}
		if role.Field != record.None || role.Chosen {
			values = append(values, shapedValue{role, at})
		}
		line = line[end:]
	}
	t.branch(at, shape{text: line, before: lineEnd, values: values, headersLogged: headersLogged})
}

func (t *shapes) branch(at *shape, next shape) *shape {
	link, branches := &at.next, 0
	for ; *link != nil; link, branches = &(*link).other, branches+1 {
		if s := *link; s.text == next.text && s.before == next.before {
			return s
		}
	}
	if t.count >= maxShapes || branches >= maxBranches {
		return nil
	}
	next.text = strings.Clone(next.text)
	for i := range min(len(next.text), 16) {
		next.words[i/8] |= uint64(next.text[i]) << (i % 8 * 8)
		next.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	next.length = len(next.text)
	for i := 16; i < next.length; i += 8 {
		offset := min(i, next.length-8)
		next.rest = append(next.rest, wordAt{offset, binary.LittleEndian.Uint64([]byte(next.text[offset : offset+8]))})
	}
	t.count++
	*link = &next
	return &next
}

// nextScalar finds the next value in valid JSON, from its start or from the end of a value. end is -1 for a number
// that bareLength would not take whole.
func nextScalar(s string) (start, end int, isQuoted bool) {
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
			end = i + bareLength(s[i:])
			if end == i || end == len(s) || !strings.ContainsRune(",]} ", rune(s[end])) {
				return 0, -1, false
			}
			return i, end, false
		}
	}
	return 0, -1, false
}
