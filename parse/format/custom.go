package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ratetop/parse/record"
)

// Custom is how the user says that lines are to be read: by patterns, and by their tags. It is safe for concurrent use.
type Custom struct {
	patterns []userPattern
	tags     []record.Role // by place, up to the last that is used
}

// NewCustom compiles the patterns, and finds the tags that fields names.
func NewCustom(patterns []string, fields *record.Resolver) (*Custom, error) {
	if len(patterns) > maxPatterns {
		return nil, fmt.Errorf("%d patterns are too many: want %d at most", len(patterns), maxPatterns)
	}
	c := new(Custom)
	for _, text := range patterns {
		p, err := compilePattern(text, fields)
		if err != nil {
			return nil, fmt.Errorf("cannot use the pattern `%s`: %w", text, err)
		}
		c.patterns = append(c.patterns, p)
	}
	used := 0
	for place := range MaxTags {
		c.tags = append(c.tags, fields.Resolve([]string{TagName(place)}))
		if c.UsesTag(place) {
			used = place + 1
		}
	}
	c.tags = c.tags[:used]
	return c, nil
}

// UsesTag says whether the tag at a place stands for a field.
func (c *Custom) UsesTag(place int) bool {
	return place < len(c.tags) && (c.tags[place].Field != record.None || c.tags[place].Chosen)
}

// customReader is a Scanner's state for a Custom.
type customReader struct {
	*Custom
	layers   []layer // the line and the messages within it, outermost first
	mentions int     // how many have been emitted
	matched  PatternSet

	texts    []string
	captures []capture
	found    []Tag
}

// A layer is a line, with and without what a runtime put before it.
type layer struct{ whole, peeled string }

// Customize makes the scanner read lines as c says too. With no pattern and no tag in c, it costs nothing.
func (s *Scanner) Customize(c *Custom) {
	if len(c.patterns)+len(c.tags) > 0 {
		s.custom = &customReader{Custom: c}
	}
}

// TakeMatched returns the patterns that have matched a line since it was last called.
func (s *Scanner) TakeMatched() (matched PatternSet) {
	if s.custom != nil {
		matched, s.custom.matched = s.custom.matched, 0
	}
	return matched
}

// Words returns what a person wrote of a line: the message of JSON, or all of any other.
func Words(r *record.Record, line string) string {
	if strings.HasPrefix(line, `{"`) {
		return r.Get(record.Message)
	}
	return line
}

// readCustom reads a line in its format, and by the user's patterns and tags alone if that makes nothing of it.
func (s *Scanner) readCustom(whole, peeled string) {
	c := s.custom
	if strings.IndexByte(whole, 0x1b) >= 0 {
		whole = ansi.Strip(whole)
	}
	c.layers = append(c.layers, layer{whole, peeled})
	before := c.mentions
	s.read(peeled)
	if c.mentions == before {
		s.readUnknown(peeled)
	}
	c.layers = c.layers[:len(c.layers)-1]
}

// readUnknown emits a line that no format reads, if it is a response or tells of the limits of one.
func (s *Scanner) readUnknown(line string) {
	s.custom.capture(&s.rec)
	if !slices.ContainsFunc(s.custom.captures, func(c capture) bool {
		return c.value != "" && (c.role.Field == record.Status || c.role.Field == record.Header)
	}) {
		return
	}
	s.name = "pattern"
	if line[0] != '{' {
		s.pairs(line)
		s.rec.Drop(record.Status) // the formats have found it to be none
		s.rec.Put(record.Prefix, line)
		s.findRequest(line)
	}
	s.emit(Mention{Kind: Details, Text: line})
}

// capture collects what the tags and the patterns give for the innermost line. It returns the number, from 1, of the
// last pattern that gave a status, or 0.
func (c *customReader) capture(r *record.Record) (statusBy int) {
	line := c.layers[len(c.layers)-1].peeled
	words := Words(r, line)
	c.captures = c.captures[:0]
	if len(c.tags) > 0 {
		c.found = AppendTags(c.found[:0], words)
		for place, tag := range c.found {
			if c.UsesTag(place) {
				c.captures = append(c.captures, capture{&c.tags[place], tag.Value})
			}
		}
	}

	c.texts = c.texts[:0]
	if words != line && words != "" {
		c.texts = append(c.texts, words)
	}
	for i, l := range slices.Backward(c.layers) {
		// What a wrapper of several lines matches may be in any of them.
		if i == len(c.layers)-1 || strings.Count(l.whole, `\n`) <= 1 {
			c.texts = append(c.texts, l.whole, l.peeled)
		}
	}
	c.texts = slices.Compact(c.texts)
	for i := range c.patterns {
		first := len(c.captures)
		var ok bool
		c.captures, ok = c.patterns[i].capture(c.captures, c.texts)
		if ok {
			c.matched |= 1 << i
		}
		if slices.ContainsFunc(c.captures[first:], func(c capture) bool { return c.role.Field == record.Status && c.value != "" }) {
			statusBy = i + 1
		}
	}
	return statusBy
}

// amend puts what the user's patterns and tags give over what was detected. A status from them makes a response.
func (s *Scanner) amend(m *Mention) {
	c, r := s.custom, &s.rec
	c.mentions++
	if r.Has(record.Event) || len(c.layers) == 0 {
		return
	}
	statusBy := c.capture(r)
	gaveStatus := false
	for _, found := range c.captures {
		if found.role.Field == record.RequestLine {
			s.putRequest(found.value)
		}
		if found.role.Field == record.Status {
			_, valid := record.StatusOf(found.value)
			gaveStatus = gaveStatus || valid
		}
		r.Override(found.role, found.value)
	}
	switch {
	case gaveStatus && (m.Kind != Response || m.Role.IsProse() || m.Role.OnlyRepeats()):
		line := c.layers[len(c.layers)-1].peeled
		*m = Mention{Format: "pattern", Text: line, Role: recordRole(r), Statement: statementOf("pattern", statusBy), Sequel: m.Sequel}
	case !gaveStatus && statusBy > 0 && m.Kind != Response:
		*m = Mention{Kind: Malformed, Problem: "the pattern's status is no HTTP status"}
	}
}
