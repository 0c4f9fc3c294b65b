package envelope

import (
	"bytes"
	"iter"
)

// maxColumnName keeps a header from making each row much longer than it was.
const maxColumnName = 100

// parts yields the items of a compact list, or the names and values of a compact object in turn.
func parts(value []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		depth, start, n := 0, 1, 0
		for i := 1; i < len(value); i++ {
			switch b := value[i]; {
			case b == '"':
				i = stringEnd(value, i+1)
			case b == '{' || b == '[':
				depth++
			case depth > 0 && (b == '}' || b == ']'):
				depth--
			case depth == 0 && (b == ',' || b == ':' || b == '}' || b == ']'):
				if i == start || !yield(n, value[start:i]) {
					return
				}
				start = i + 1
				n++
			}
		}
	}
}

// pairOf returns the members of an object that name a column and give its value. Either may be nil.
func pairOf(object []byte) (name, value []byte) {
	var member []byte
	for i, part := range parts(object) {
		if i%2 == 0 {
			member = part
			continue
		}
		switch string(member) {
		case `"name"`, `"field"`, `"key"`, `"text"`:
			name = part
		case `"value"`:
			value = part
		}
	}
	return name, value
}

// columnNames reads a header whose items are names, or objects that have one.
func columnNames(header []byte) (names []string) {
	for _, name := range parts(header) {
		if name[0] == '{' {
			name, _ = pairOf(name)
		}
		if len(name) == 0 || len(name) > maxColumnName || name[0] != '"' {
			name = []byte(`""`)
		}
		names = append(names, string(name))
	}
	return names
}

// appendRow writes a row's cells as members. A cell is named by its column, by itself, or else by its look.
func appendRow(line, row []byte, columns []string) []byte {
	hasTime := false
	for i, cell := range parts(row) {
		switch {
		case i < len(columns):
			line = append(line, columns[i]...)
		case cell[0] == '{':
			name, value := pairOf(cell)
			if name == nil || value == nil {
				name, value = []byte(`"labels"`), cell
			}
			line, cell = append(line, name...), value
		case !hasTime && isTime(bytes.Trim(cell, `"`)):
			line, hasTime = append(line, `"time"`...), true
		case len(cell) >= minSentence:
			line = append(line, `"message"`...)
		default:
			continue
		}
		line = append(append(append(line, ':'), cell...), ',')
	}
	return line
}

// isTime spares a Unix time in nanoseconds the regular expression.
func isTime(cell []byte) bool {
	const nanosecondDigits = 19
	return len(cell) == nanosecondDigits && len(bytes.TrimLeft(cell, "0123456789")) == 0 || timestamp.Match(cell)
}
