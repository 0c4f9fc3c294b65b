package format

import (
	"strings"

	"ratetop/parse/record"
)

// members reads a JSON line whose shape is not known, one member at a time and with no tree. Lines whose fields come in
// any order have too many shapes to keep. Anything unusual, such as a list or an escape, goes the plain way.
type members struct {
	line   paddedLine
	text   string
	values []memberValue
	missed int // lines that no shape fitted

	headersLogged, hasLevel bool
}

type memberValue struct {
	at    *path
	value string
}

// The first alwaysPlain lines that no shape fits go the plain way, which teaches their shape, and then one in plainEvery.
const alwaysPlain, plainEvery = 256, 64

// readMembers fills the record from a line that no shape fits. It leaves the record alone when it reports false.
func (s *Scanner) readMembers(line string) bool {
	m := &s.members
	m.missed++
	if m.missed <= alwaysPlain || m.missed%plainEvery == 0 {
		return false
	}
	if !strings.HasPrefix(line, `{"`) || len(line) > maxShapeLine || s.Has(line, '\\') {
		return false
	}
	m.line, m.text, m.values, m.headersLogged, m.hasLevel = s.pad(line), line, m.values[:0], false, false
	if m.object(&s.paths, s.paths.root, 0, 0) != len(line) {
		return false
	}
	for _, v := range m.values {
		role := &v.at.role
		if m.hasLevel && isTopName(v.at) && *role == (record.Role{}) {
			role = &loggerName.role
		}
		s.rec.Set(role, v.value)
	}
	s.rec.HeadersLogged = s.rec.HeadersLogged || m.headersLogged
	return true
}

func isTopName(at *path) bool { return len(at.names) == 1 && at.names[0] == "name" }

// object reads the object that opens at i. It returns the place after its end, or -1.
func (m *members) object(known *paths, parent *path, i, depth int) int {
	m.headersLogged = m.headersLogged || parent.role.Field == record.HeaderText
	if m.byteAt(i+1) == '}' {
		return i + 2
	}
	for depth < maxDepth {
		name, next := m.quoted(m.pastSpace(i + 1))
		if m.byteAt(next) != ':' {
			return -1
		}
		m.hasLevel = m.hasLevel || depth == 0 && (name == "level" || name == "levelname")
		if i = m.pastSpace(next + 1); m.byteAt(i) == '{' {
			i = m.object(known, known.child(parent, name), i, depth+1)
		} else {
			i = m.scalar(known.child(parent, name), i)
		}
		if m.byteAt(i) == '}' {
			return i + 1
		}
		if m.byteAt(i) != ',' {
			break
		}
	}
	return -1
}

// scalar keeps the value at i if it has a role. It returns the place after it, or -1.
func (m *members) scalar(at *path, i int) int {
	value, end := m.quoted(i)
	if end < 0 && i < len(m.text) && m.text[i] != '"' {
		if n := bareLength(m.text[i:]); n > 0 {
			value, end = m.text[i:i+n], i+n
		}
	}
	if role := &at.role; role.Field != record.None || role.InHeaders || role.Chosen || isTopName(at) {
		m.values = append(m.values, memberValue{at, value})
	}
	return end
}

// quoted returns the string that opens at i, and the place after it or -1.
func (m *members) quoted(i int) (string, int) {
	if m.byteAt(i) != '"' {
		return "", -1
	}
	end := m.line.find(quote, i+1, len(m.text))
	if end == len(m.text) {
		return "", -1
	}
	return m.text[i+1 : end], end + 1
}

func (m *members) pastSpace(i int) int {
	if m.byteAt(i) == ' ' {
		return i + 1
	}
	return i
}

// byteAt is 0 outside the line.
func (m *members) byteAt(i int) byte {
	if uint(i) >= uint(len(m.text)) {
		return 0
	}
	return m.text[i]
}
