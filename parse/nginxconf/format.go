package nginxconf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// combined is the format that nginx has built in.
const combined = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`

// A Format is a log_format.
type Format struct {
	Name      string
	Variables []string // without their $

	literals []string            // before each variable, and after the last
	shapes   []func(string) bool // by variable; nil for one that may hold anything
	escape   string              // default, json or none
	servers  []*server
}

var variable = regexp.MustCompile(`\$(\w+)|\$\{(\w+)\}`)

func splitVariables(text string) (variables, literals []string) {
	for _, found := range variable.FindAllStringSubmatch(text, -1) {
		variables = append(variables, strings.ToLower(found[1]+found[2]))
	}
	return variables, variable.Split(text, -1)
}

func (c *Config) addFormat(d directive) error {
	if len(d.args) < 2 {
		return d.errorf("want a name and a format")
	}
	parts := d.args[1:]
	escape, hasEscape := strings.CutPrefix(parts[0], "escape=")
	if hasEscape {
		parts = parts[1:]
	} else {
		escape = "default"
	}
	if !slices.Contains([]string{"default", "json", "none"}, escape) {
		return d.errorf("want escape=default, json or none")
	}
	f := newFormat(d.args[0], strings.Join(parts, ""))
	f.escape = escape
	c.formats[f.Name] = f
	return nil
}

func newFormat(name, text string) *Format {
	f := &Format{Name: name, escape: "default"}
	f.Variables, f.literals = splitVariables(strings.ReplaceAll(strings.TrimSpace(text), "$uri$is_args$args", "$request_uri"))
	for _, v := range f.Variables {
		f.shapes = append(f.shapes, shapes[v])
	}
	return f
}

// shapes keep a format from taking another's lines, and a value that holds a separator from shifting those after it.
var shapes = map[string]func(string) bool{
	"status":          func(s string) bool { return len(s) == 3 && isNumber(s) },
	"msec":            func(s string) bool { return len(s) == len("1798895703.028") && isNumber(s) },
	"time_local":      func(s string) bool { return len(s) == len("25/Dec/2026:15:25:45 +0000") && s[2] == '/' },
	"time_iso8601":    func(s string) bool { return len(s) == len("2026-12-25T15:25:45+00:00") && s[10] == 'T' },
	"request_time":    isNumber,
	"body_bytes_sent": isNumber,
	"bytes_sent":      isNumber,
	"request_length":  isNumber,
	"remote_addr":     func(s string) bool { return isNumber(s) || strings.Contains(s, ":") && !strings.Contains(s, " ") },
	"request_method": func(s string) bool {
		return !strings.ContainsFunc(s, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '-' && r != '_' })
	},
}

func isNumber(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 && s[i] != '.' {
			return false
		}
	}
	return s != ""
}

// Has says whether the format logs a variable.
func (f *Format) Has(variable string) bool { return slices.Contains(f.Variables, variable) }

// maxTries caps the places that are tried for the ends of a line's values, beyond one for each.
const maxTries = 200

// Split cuts a line into the values of Variables, and reports whether it is of this format.
func (f *Format) Split(line string, values []string) bool {
	rest, ok := strings.CutPrefix(line, f.literals[0])
	tries := len(values) + maxTries
	if !ok || len(values) == 0 || !f.split(rest, values, 0, &tries) {
		return false
	}
	if f.escape != "none" && strings.IndexByte(line, '\\') >= 0 {
		for i, value := range values {
			if plain, err := strconv.Unquote(`"` + value + `"`); err == nil { // Go has all the escapes of both kinds
				values[i] = plain
			}
		}
	}
	return true
}

// split gives a variable the shortest value with which the rest of the line fits.
func (f *Format) split(rest string, values []string, i int, tries *int) bool {
	after, shape := f.literals[i+1], f.shapes[i]
	if i == len(values)-1 {
		value, ok := strings.CutSuffix(rest, after)
		values[i] = value
		return ok && (shape == nil || shape(value))
	}
	end := after
	if after == "" && slices.Contains(pathVariables, f.Variables[i+1]) { // $host$request_uri
		end = "/"
	}
	for from := 0; *tries > 0 && from <= len(rest); from++ {
		*tries--
		n := strings.Index(rest[from:], end)
		if n < 0 {
			return false
		}
		from += n
		values[i] = rest[:from]
		if f.mayEnd(values[i], i) && f.split(rest[from+len(after):], values, i+1, tries) {
			return true
		}
	}
	return false
}

func (f *Format) mayEnd(value string, i int) bool {
	switch {
	case f.shapes[i] != nil:
		return f.shapes[i](value)
	case f.literals[i+1] == " " && f.Variables[i] == "request" && strings.Count(value, " ") < 2:
		return value == "" || value == "-"
	}
	return (len(value)-len(strings.TrimRight(value, `\`)))%2 == 0 || f.escape != "json"
}
