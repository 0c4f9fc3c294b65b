package format

import (
	"regexp"
	"strings"

	"ratetop/model/call"
	"ratetop/parse/nginxconf"
	"ratetop/parse/record"
)

// A logFormat reads the lines of one of nginx's log formats.
type logFormat struct {
	*nginxconf.Format
	key         int // the place of the variable that names the key, or -1
	keyIsSecret bool
	roles       []record.Role
	values      []string
}

// A Passage is a call's way through nginx's limits.
type Passage struct {
	Format    *nginxconf.Format // nil unless a log_format has read the line
	HasKey    bool
	Forwarded bool // a failed call got past the limits to an upstream server
}

// Zones returns those of a call to a host and a path.
func (p Passage) Zones(host, path string) *call.Zones { return p.Format.Zones(host, path, p.HasKey) }

// UseLogFormats has the scanner try a configuration's formats before its own. conf may be nil.
func (s *Scanner) UseLogFormats(conf *nginxconf.Config) {
	if conf == nil {
		return
	}
	var first []format
	for _, from := range conf.Formats {
		f := &logFormat{Format: from, key: -1, values: make([]string, len(from.Variables))}
		for i, name := range from.Variables {
			f.roles = append(f.roles, *s.paths.role(name))
			if name == conf.Key {
				f.key, f.keyIsSecret = i, secretVariable.MatchString(name)
			}
		}
		if from.Has("status") {
			first = append(first, format{name: "log_format " + from.Name, read: f.read})
		}
	}
	s.formats = append(first, s.formats...)
}

func (f *logFormat) read(s *Scanner, line string) bool {
	if !f.Split(line, f.values) {
		return false
	}
	r, forwarded := &s.rec, false
	for i, value := range f.values {
		switch f.Variables[i] {
		case "request":
			s.putRequest(value)
		case "request_uri": // $uri is what rewrites have made of it
			r.Put(record.URL, value)
		case "remote_addr":
			r.Put(record.Client, value)
		case "upstream_status", "upstream_addr", "upstream_response_time":
			forwarded = forwarded || value != "" && value != "-"
		}
		if i != f.key || !isPlainName(value) {
			r.Set(&f.roles[i], value)
		}
	}
	if !r.Has(record.Status) {
		return s.malformed("access-log line with no status")
	}
	passage := Passage{Format: f.Format, Forwarded: forwarded && r.StatusCode() >= 400}
	if f.key >= 0 {
		passage.HasKey = f.putKey(r)
	}
	s.Passage = passage
	s.served(line)
	s.Passage = Passage{}
	return true
}

// secretVariable matches the variables that may hold a credential.
var secretVariable = regexp.MustCompile(`^cookie_|key|token|auth|secret|session|passw|jwt|credential`)

// putKey names the call's key by its variable, and reports whether that has a value.
func (f *logFormat) putKey(r *record.Record) bool {
	value := f.values[f.key]
	r.Drop(record.Key)
	switch {
	case value == "" || value == "-":
		return false
	case f.keyIsSecret && !isPlainName(value):
		r.Set(&record.Role{Field: record.Secret}, value)
		r.Put(record.Credential, value)
	default:
		r.Put(record.Key, value)
	}
	return true
}

// A name such as acme or shop-12 has at most so many bytes, and so many digits at its end.
const longestPlainName, mostPlainDigits = 15, 3

// isPlainName says whether a key is a short word in lower case, which is a name and no credential.
func isPlainName(s string) bool {
	word := strings.TrimRight(s, "0123456789")
	return len(s) <= longestPlainName && len(s)-len(word) <= mostPlainDigits &&
		!strings.ContainsFunc(word, func(r rune) bool { return (r < 'a' || r > 'z') && r != '-' && r != '_' && r != '.' })
}
