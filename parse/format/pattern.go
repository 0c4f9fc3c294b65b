package format

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ratetop/parse/record"
)

// maxPatterns is how many fit in a PatternSet.
const maxPatterns = 64

// A PatternSet has a bit for each of the user's patterns, by its place.
type PatternSet uint64

// A userPattern is a regular expression of the user's, whose named groups are fields.
type userPattern struct {
	*regexp.Regexp
	roles []record.Role // by group; an unnamed one has none
}

func compilePattern(text string, fields *record.Resolver) (userPattern, error) {
	re, err := regexp.Compile(text)
	if err != nil {
		return userPattern{}, errors.New(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	p := userPattern{Regexp: re, roles: make([]record.Role, re.NumSubexp()+1)}
	for i, name := range re.SubexpNames() {
		if name == "" {
			continue
		}
		p.roles[i] = fields.GroupRole(name)
		if f := p.roles[i].Field; f == record.None || f == record.Event {
			return userPattern{}, fmt.Errorf("unknown group %q: want a name such as time, status, method, url, key, job, duration_ms, "+
				"retry_after, used, limit or remaining", name)
		}
	}
	if !slices.ContainsFunc(p.roles, func(role record.Role) bool { return role.Field != record.None }) {
		return userPattern{}, errors.New(`it has no named group, such as (?P<status>\d+)`)
	}
	return p, nil
}

// A capture is a value that a pattern or a tag gives to a field.
type capture struct {
	role  *record.Role
	value string
}

const noBreakSpace = "\u00a0"

// capture adds the groups of the first of the texts that matches, and reports whether one did.
func (p *userPattern) capture(found []capture, texts []string) ([]capture, bool) {
	for _, text := range texts {
		groups := p.FindStringSubmatch(text)
		if groups == nil && strings.Contains(text, noBreakSpace) { // a page or a document, which the line was copied from, leaves these
			groups = p.FindStringSubmatch(strings.ReplaceAll(text, noBreakSpace, " "))
		}
		if groups == nil {
			continue
		}
		for i, value := range groups {
			if p.roles[i].Field != record.None {
				found = append(found, capture{&p.roles[i], strings.TrimSpace(value)})
			}
		}
		return found, true
	}
	return found, false
}
