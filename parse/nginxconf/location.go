package nginxconf

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"ratetop/model/call"
)

type server struct {
	location
	names     []string // in lower case
	patterns  []*regexp.Regexp
	isDefault bool
}

type location struct {
	settings
	name     string // as it is written, for people
	modifier string // =, ^~, ~, ~* or nothing
	prefix   string
	pattern  *regexp.Regexp // nil where Go cannot read it
	nested   []*location
	rules    *rules
}

func (c *Config) addServer(d directive, http settings) error {
	s := new(server)
	for _, inner := range d.block {
		for _, arg := range inner.args {
			switch {
			case inner.name == "listen":
				s.isDefault = s.isDefault || arg == "default_server" || arg == "default"
			case inner.name != "server_name":
			case !strings.HasPrefix(arg, "~"):
				s.names = append(s.names, strings.ToLower(arg))
			default:
				if pattern := c.compile(inner, "(?i)"+arg[1:]); pattern != nil {
					s.patterns = append(s.patterns, pattern)
				}
			}
		}
	}
	c.servers = append(c.servers, s)
	err := c.fill(&s.location, d, http)
	if s.returns {
		s.nested = nil // a server's return comes before the search for a location
	}
	return err
}

func (c *Config) compile(d directive, text string) *regexp.Regexp {
	pattern, err := regexp.Compile(text)
	if err != nil {
		c.warn("%s: ratetop cannot read the regular expression of this %s, so the zones of calls that may match it are unknown", d.place, d.name)
	}
	return pattern
}

// fill reads the settings and the locations within a server or a location.
func (c *Config) fill(l *location, d directive, outer settings) (err error) {
	l.settings, err = c.inherit(outer, d.block)
	if err != nil {
		return err
	}
	for _, inner := range d.block {
		if inner.name != "location" {
			continue
		}
		nested := &location{name: strings.Join(inner.args, " ")}
		nested.prefix = nested.name
		for _, modifier := range []string{"=", "^~", "~*", "~"} {
			if rest, ok := strings.CutPrefix(nested.name, modifier); ok {
				nested.modifier, nested.prefix = modifier, strings.TrimPrefix(rest, " ")
				break
			}
		}
		switch nested.modifier {
		case "~":
			nested.pattern = c.compile(inner, nested.prefix)
		case "~*":
			nested.pattern = c.compile(inner, "(?i)"+nested.prefix)
		}
		l.nested = append(l.nested, nested)
		if err := c.fill(nested, inner, l.settings); err != nil {
			return err
		}
	}
	return nil
}

func (l *location) isPattern() bool { return strings.HasPrefix(l.modifier, "~") }

// locate returns the location that serves a path, or nil if that depends on a pattern that cannot be read.
func (l *location) locate(path string) *location {
	found, _ := l.search(path)
	return found
}

// search follows nginx's order: an exact match; else the longest prefix and what is nested in it; then, unless that
// prefix has ^~, this level's first regular expression that matches. final ends the search of the outer levels too.
func (l *location) search(path string) (found *location, final bool) {
	var longest *location
	for _, inner := range l.nested {
		switch {
		case inner.modifier == "=":
			if inner.prefix == path {
				return inner, true
			}
		case !inner.isPattern() && strings.HasPrefix(path, inner.prefix) && (longest == nil || len(inner.prefix) > len(longest.prefix)):
			longest = inner
		}
	}
	found = l
	if longest != nil {
		found, final = longest.search(path)
		if final || longest.modifier == "^~" {
			return found, final
		}
	}
	for _, inner := range l.nested {
		switch {
		case !inner.isPattern():
		case inner.pattern == nil && found != nil && inner.rules == found.rules && inner.nested == nil: // it makes no difference
		case inner.pattern == nil:
			return nil, true
		case inner.pattern.MatchString(path):
			return inner.locate(path), true
		}
	}
	return found, false
}

// How well a server fits a host. A wildcard adds its length.
const (
	asDefault = 1 + iota
	byPattern
	byTrailingWildcard = 1 << 16
	byLeadingWildcard  = 2 << 16
	byName             = 3 << 16
)

func (s *server) fit(host string) (best int) {
	for _, name := range s.names {
		switch {
		case name == host:
			return byName
		case strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:]),
			strings.HasPrefix(name, ".") && (strings.HasSuffix(host, name) || host == name[1:]):
			best = max(best, byLeadingWildcard+len(name))
		case strings.HasSuffix(name, ".*") && strings.HasPrefix(host, name[:len(name)-1]):
			best = max(best, byTrailingWildcard+len(name))
		}
	}
	switch {
	case best > 0:
		return best
	case slices.ContainsFunc(s.patterns, func(p *regexp.Regexp) bool { return p.MatchString(host) }):
		return byPattern
	case s.isDefault:
		return asDefault
	}
	return 0
}

// unknownZones stands for those of a call whose location the log does not settle.
var unknownZones = &call.Zones{List: []call.Zone{{Status: 429}}}

// Zones returns those that a call passed, from its host and its target as they were logged. Either may be empty.
// Where several servers may have taken the call, they must agree. Those that only redirect are left out.
func (f *Format) Zones(host, target string, hasKey bool) *call.Zones {
	if len(f.servers) > 1 {
		host, _, _ = strings.Cut(strings.ToLower(host), ":")
	}
	path := normalPath(target)
	var agreed *rules
	best := -1
	for _, s := range f.servers {
		fit := 0
		if host != "" && len(f.servers) > 1 {
			fit = s.fit(host)
		}
		if fit < best || s.returns {
			continue
		}
		var r *rules
		if l := s.locate(path); l != nil && (path != "" || s.nested == nil) {
			r = l.rules
		}
		if fit == best && r != agreed {
			r = nil
		}
		best, agreed = fit, r
	}
	switch {
	case agreed == nil:
		return unknownZones
	case hasKey:
		return &agreed.keyed
	}
	return &agreed.keyless
}

// normalPath is a target as nginx matches it: with no query, decoded, and with dots and double slashes resolved.
func normalPath(target string) string {
	target, _, _ = strings.Cut(target, "?")
	if !strings.Contains(target, "%") && !strings.Contains(target, "//") && !strings.Contains(target, "/.") {
		return target
	}
	if parsed, err := url.ParseRequestURI(target); err == nil {
		target = parsed.Path
	}
	if clean := path.Clean(target); clean == "/" || !strings.HasSuffix(target, "/") {
		return clean
	}
	return path.Clean(target) + "/"
}
