// Package envelope turns a JSON document that lists a log's records, at any depth, into a log with one record a line.
// It goes by what the values hold, and knows no log store by name.
package envelope

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"ratetop/parse/record"
)

const (
	// Lookahead is how much of a value shows whether it is a record or holds records.
	Lookahead = 128 << 10
	// maxDepth is how many objects and lists deep records are looked for.
	maxDepth = 16
	// maxExamined is how many items show what a list holds.
	maxExamined = 32
	// maxErrors is how many messages a reply's body may list. A longer list is a log's.
	maxErrors = 8
	// minSentence is the length from which a value with no name may be a line of a log.
	minSentence = 24
	// maxPairMembers allows for {"name": …, "type": …, "value": …}.
	maxPairMembers = 3
)

var (
	listStart = regexp.MustCompile(`^\s*\[\s*(?:(?:\[\s*)?\{\s*"|\[\s*"|\]\s*$)`)
	timestamp = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d[T ]\d\d:[\d:.,]+ ?[\w+:-]{0,6}|1\d{9}(?:\d{3}){0,3}(?:\.\d+)?)$`)
	// archiveStart matches a HAR, whose entries may come after more pages than Lookahead holds.
	archiveStart = regexp.MustCompile(`^\s*\{\s*"log"\s*:\s*\{\s*(?:"(?:version|comment|_\w+)"\s*:\s*"[^"]*"\s*,\s*)*"(?:creator|pages|entries)"\s*:\s*[\[{]`)
	// loggedLine matches a message that is itself a line of a log, and so has its own time.
	loggedLine = regexp.MustCompile(`^\{"|^.{0,80}\d\d:\d\d:\d\d`)
	knownNames = new(record.Resolver)
)

// A likeness is how much the items of a list are like the records of a log.
type likeness uint8

const (
	unlike  likeness = iota
	objects          // several, of which nothing is known
	timed            // they have a time
	records          // they are calls, or have a time and a message
	rows             // they are lists of a time and a line
)

// contents is what a value says by itself, and what the lists in it hold.
type contents struct {
	time, status, url, message bool
	remark                     bool // it has a level, an error or a code, as a logger's line and a reply's body do
	isPair                     bool // it is one name with its value
	hasEmptyList               bool
	listed                     likeness
}

func (c *contents) isRecord() bool { return c.status && c.url || c.time && c.message }

func (c *contents) saysNothing() bool { return !c.status && !c.message && !c.remark }

// holdsRecords tells an envelope from a record that lists its own attempts or headers.
func (c *contents) holdsRecords() bool {
	return c.listed == rows || !c.isRecord() && (c.listed == records || c.listed == timed && !c.time && c.saysNothing())
}

func (c *contents) likeness() likeness {
	switch {
	case c.holdsRecords():
		return min(c.listed, records)
	case c.isRecord():
		return records
	case c.time:
		return timed
	}
	return unlike
}

// IsDocument reports whether a source that starts so is a JSON value that holds the records.
func IsDocument(head []byte) bool {
	if listStart.Match(head) || archiveStart.Match(head) {
		return true
	}
	if !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return false
	}
	c, length := examine(head)
	if c.listed >= records {
		return c.holdsRecords()
	}
	isAlone := length == cutShort || length > 0 && len(bytes.TrimSpace(head[length:])) == 0
	return isAlone && c.listed >= objects && c.saysNothing()
}

// GoesOn reports whether a source starts with an object that is longer than head.
func GoesOn(head []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return false
	}
	_, length := examine(head)
	return length == cutShort
}

// These stand for the length of a value that has none.
const cutShort, broken = -1, -2

// examine reads the value that starts a text.
func examine(text []byte) (c contents, length int) {
	e := examiner{in: json.NewDecoder(bytes.NewReader(text))}
	e.in.UseNumber()
	e.value(&c, nil, 0)
	if _, isSyntax := e.err.(*json.SyntaxError); isSyntax { //nolint:errorlint // the decoder wraps nothing
		return c, broken
	}
	if e.err != nil {
		return c, cutShort
	}
	return c, int(e.in.InputOffset())
}

type examiner struct {
	in  *json.Decoder
	err error
}

func (e *examiner) token() (t json.Token) {
	if e.err == nil {
		t, e.err = e.in.Token()
	}
	return t
}

func (e *examiner) more() bool { return e.err == nil && e.in.More() }

func (e *examiner) skip() {
	if e.err == nil {
		e.err = e.in.Decode(new(json.RawMessage))
	}
}

// value adds the next value to c, and returns the bracket that it starts with, or 0.
func (e *examiner) value(c *contents, path []string, depth int) json.Delim {
	if depth > maxDepth {
		e.skip()
		return 0
	}
	switch t := e.token().(type) {
	case json.Delim:
		if t == '{' {
			e.members(c, path, depth)
		} else {
			e.items(c, depth)
		}
		e.token()
		return t
	case string:
		c.note(path, t)
	case json.Number:
		c.note(path, string(t))
	}
	return 0
}

func (e *examiner) members(c *contents, path []string, depth int) {
	count, hasValue := 0, false
	for ; e.more(); count++ {
		name, _ := e.token().(string)
		bracket := e.value(c, append(path, name), depth+1)
		hasValue = hasValue || name == "value" && bracket == 0
	}
	c.isPair = hasValue && count <= maxPairMembers
}

func (e *examiner) items(c *contents, depth int) {
	c.hasEmptyList = c.hasEmptyList || !e.more()
	for n := 0; e.more(); n++ {
		if n >= maxExamined {
			e.skip()
			continue
		}
		var item contents
		bracket := e.value(&item, nil, depth+1)
		switch {
		case bracket == 0, bracket == '{' && item.isPair: // a cell of a row
			c.time = c.time || item.time
			c.message = c.message || item.message
		case bracket == '[' && item.isRecord():
			c.listed = rows
		case bracket == '{' && (n > 0 && item.saysNothing() || n >= maxErrors):
			c.listed = max(c.listed, item.likeness(), objects)
		default:
			c.listed = max(c.listed, item.likeness())
		}
	}
}

func (c *contents) note(path []string, value string) {
	if timestamp.MatchString(value) {
		c.time = true
		return
	}
	if len(path) == 0 || len(path) == 1 && path[0] == "value" {
		c.message = c.message || len(value) >= minSentence && strings.ContainsAny(value, " {")
		return
	}
	_, isStatus := record.StatusOf(value)
	switch knownNames.Resolve(path).Field {
	case record.Time, record.Start:
		c.time = true
	case record.Status:
		c.status = c.status || isStatus
	case record.URL, record.RequestLine:
		c.url = true
	case record.Message:
		c.message = true
		c.time = c.time || loggedLine.MatchString(value)
	case record.Error, record.Code:
		c.remark = true
	default:
		c.remark = c.remark || len(path) == 1 && path[0] == "level"
	}
}

var cassetteStart = regexp.MustCompile(`^(?:---\s*\n|#.*\n|version: .*\n)*(?:http_)?interactions:\s*\n\s*- `)

// IsCassette reports whether a source that starts so is a test's recording in YAML, as the VCR libraries write it.
func IsCassette(head []byte) bool { return cassetteStart.Match(head) }
