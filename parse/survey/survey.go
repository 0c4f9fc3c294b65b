// Package survey gathers what lines hold that only their team can explain, and guesses the flags that would read it.
package survey

import (
	"cmp"
	"slices"
	"strings"

	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse/format"
	"ratetop/parse/secret"
)

// maxValues caps the values that are counted of one tag, and the wordings of a fraction.
const maxValues = 1000

// A Survey counts the tags and the fractions in the lines of calls. It holds no credential. The zero value is ready.
type Survey struct {
	lines     int64
	tags      []counts // by place
	jobFields counts   // by name
	fractions counts   // by the pattern that would read them

	shown map[string]string // what stands for each tag as it was written
	found []format.Tag
}

// counts keeps values in the order that they came, so that its cap cuts the same ones however lines fall into blocks.
type counts struct {
	values []snapshot.Tally
	index  map[string]int
}

func (c *counts) add(value string, n int64, limit int) {
	i, known := c.index[value]
	switch {
	case known:
		c.values[i].Count += n
	case len(c.values) < limit:
		if c.index == nil {
			c.index = map[string]int{}
		}
		c.index[value] = len(c.values)
		c.values = append(c.values, snapshot.Tally{Name: value, Count: n})
	}
}

func (c *counts) merge(other *counts) {
	for _, v := range other.values {
		c.add(v.Name, v.Count, maxValues)
	}
}

// commonestFirst returns a sorted copy of the values.
func (c *counts) commonestFirst() []snapshot.Tally {
	values := slices.Clone(c.values)
	slices.SortStableFunc(values, func(a, b snapshot.Tally) int { return cmp.Compare(b.Count, a.Count) })
	return values
}

// unlimited is for a block's own survey, which the block's size bounds.
const unlimited = 1 << 30

// See takes a line of a block, and the values in it that are known to be credentials.
func (s *Survey) See(line string, secrets []string) {
	s.lines++
	s.found = format.AppendTags(s.found[:0], line)
	for place, tag := range s.found {
		if place == len(s.tags) {
			s.tags = append(s.tags, counts{})
		}
		if tag.Value != "" && tag.Value != "-" {
			s.tags[place].add(s.show(tag, line, secrets), 1, unlimited)
		}
	}
	for _, pattern := range fractionPatterns(line) {
		s.fractions.add(pattern, 1, unlimited)
	}
}

// SeeFields takes the whole of a line that names no job, where See takes only its words.
func (s *Survey) SeeFields(line string) {
	if m := jobField.FindStringSubmatch(line); m != nil {
		s.jobFields.add(strings.Clone(m[1]), 1, unlimited)
	}
}

// show returns a tag's value, or its fingerprint if its shape or its place in the line says that it is a credential.
func (s *Survey) show(tag format.Tag, line string, secrets []string) string {
	if shown, ok := s.shown[tag.Value]; ok {
		return shown
	}
	value := strings.Clone(tag.Value)
	shown := human.Clean(value)
	before := strings.TrimRight(line[:tag.At], " :")
	label := before[strings.LastIndexAny(before, " ]")+1:]
	isSecret := secret.Likely(shown) && !thread.MatchString(shown) ||
		!strings.Contains(label, ".") && (secret.Named(label) || secret.IsScheme(label)) ||
		strings.Count(secret.Redact(human.Clean(line), secrets...), shown) < strings.Count(human.Clean(line), shown)
	if isSecret {
		shown = secret.Fingerprint(cmp.Or(secret.Token(shown), shown))
	}
	shown = secret.Redact(shown, secrets...)
	if s.shown == nil {
		s.shown = map[string]string{}
	}
	s.shown[value] = shown
	return shown
}

// Add takes in the survey of the next block.
func (s *Survey) Add(block *Survey) {
	s.lines += block.lines
	for place := range block.tags {
		if place == len(s.tags) {
			s.tags = append(s.tags, counts{})
		}
		s.tags[place].merge(&block.tags[place])
	}
	s.fractions.merge(&block.fractions)
	s.jobFields.merge(&block.jobFields)
}

// Tags returns the values of each tag by its place, the commonest first. A last one with no name says that there are more.
func (s *Survey) Tags() (tags [][]snapshot.Tally) {
	for place := range s.tags {
		values := s.tags[place].commonestFirst()
		if len(values) == maxValues {
			values[maxValues-1] = snapshot.Tally{}
		}
		tags = append(tags, values)
	}
	return tags
}
