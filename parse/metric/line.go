package metric

import (
	"bytes"
	"strconv"
)

var inName = func() (in [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:." {
		in[c] = true
	}
	return in
}()

var bom = []byte("\xef\xbb\xbf")

// A sample is a line of a page, with its labels not yet parsed.
type sample struct {
	name   []byte
	series []byte // the name and the labels
	value  float64
}

// cutSample reads a trimmed line of the text format or of OpenMetrics. Its timestamp and exemplar are dropped.
func cutSample(line []byte) (s sample, ok bool) {
	end := 0
	for end < len(line) && inName[line[end]] {
		end++
	}
	s.name = line[:end]
	if rest := bytes.TrimLeft(line[end:], " \t"); len(rest) > 0 && rest[0] == '{' {
		n := closingBrace(rest)
		if n < 0 {
			return s, false
		}
		if quoted, found := bytes.CutPrefix(rest, []byte(`{"`)); found && end == 0 {
			if name, after, _ := bytes.Cut(quoted, []byte(`"`)); bytes.IndexAny(after, ",}") == 0 {
				s.name = name
			}
		}
		end = len(line) - len(rest) + n + 1
	}
	s.series = line[:end]
	value, rest := cutField(line[end:])
	if len(s.name) == 0 || s.name[0] >= '0' && s.name[0] <= '9' {
		return s, false
	}
	var err error
	s.value, err = strconv.ParseFloat(string(value), 64)
	if err != nil {
		return s, false
	}
	if stamp, after := cutField(rest); len(stamp) > 0 && stamp[0] != '#' {
		_, err = strconv.ParseFloat(string(stamp), 64)
		exemplar, _ := cutField(after)
		return s, err == nil && (len(exemplar) == 0 || exemplar[0] == '#')
	}
	return s, true
}

func closingBrace(b []byte) int {
	quoted := false
	for i := 0; i < len(b); i++ {
		switch c := b[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case c == '}' && !quoted:
			return i
		}
	}
	return -1
}

func cutField(b []byte) (field, rest []byte) {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	end := 0
	for end < len(b) && b[end] != ' ' && b[end] != '\t' {
		end++
	}
	return b[:end], b[end:]
}

var familyTypes = setOf("counter gauge histogram summary untyped unknown info stateset gaugehistogram")

// cutType reads a TYPE line.
func cutType(line []byte) (name, declared []byte, ok bool) {
	keyword, rest := cutField(line[1:])
	name, rest = cutField(rest)
	declared, _ = cutField(rest)
	return bytes.Trim(name, `"`), declared, string(keyword) == "TYPE" && familyTypes[string(declared)]
}

// IsPage says whether head is the start of an exposition page.
func IsPage(head []byte) bool {
	head = bytes.TrimPrefix(head, bom)
	var good, bad int
	sure := false
	for line := range bytes.Lines(head) {
		cut := line[len(line)-1] != '\n'
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if line[0] == '#' {
			if _, _, ok := cutType(line); ok {
				good++
				sure = true
			}
			continue
		}
		s, ok := cutSample(line)
		switch {
		case ok:
			good++
			sure = sure || bytes.Contains(s.series, []byte(`="`)) ||
				bytes.ContainsRune(s.name, '_') && wordsOf(string(s.name)).guessGauge() != nil
		case good == 0:
			return false
		case !cut:
			bad++
		}
	}
	return sure && bad*3 <= good
}
