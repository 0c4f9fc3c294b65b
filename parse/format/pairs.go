package format

import (
	"regexp"
	"strings"
	"time"

	"ratetop/parse/amount"
	"ratetop/parse/prose"
	"ratetop/parse/record"
	"ratetop/parse/secret"
)

// A pairStyle says how a line's pairs were written.
type pairStyle struct {
	found    bool
	assigned bool // the status came as status=429
	leading  bool // the line is one pair and nothing else, as a header or a line of a dump is
}

// pairs collects names and values from any text: name=value, "name": "value", ('name', 'value') and Name: value.
func (s *Scanner) pairs(text string) pairStyle { return s.collect(text, &s.rec, s.paths.root) }

// ReadPairs adds what a reply's body, or its headers written as one string, say to a record.
func (s *Scanner) ReadPairs(rec *record.Record, text string, inBody bool) {
	under := "headers"
	if inBody {
		under = "body"
	}
	s.collect(text, rec, s.paths.child(s.paths.root, under))
}

func isNameByte(b byte) bool { return nameBytes[b] }

var nameBytes = func() (is [256]bool) {
	for i := range is {
		b := byte(i)
		is[i] = isLetter(b) || isDigit(b) || b == '_' || b == '-' || b == '.' || b >= 0x80
	}
	return is
}()

func isQuote(b byte) bool { return b == '"' || b == '\'' }

func (s *Scanner) collect(text string, rec *record.Record, under *path) (h pairStyle) {
	// A pair has = or : after its name, or else quotes around it.
	if strings.IndexByte(text, '=') < 0 && strings.IndexByte(text, ':') < 0 && strings.IndexByte(text, '"') < 0 && strings.IndexByte(text, '\'') < 0 {
		return h
	}
	for i := 0; i < len(text); {
		start := i
		for i < len(text) && isNameByte(text[i]) {
			i++
		}
		if i == start {
			i++
			if text[start] == '\\' && i < len(text) && isLetter(text[i]) { // \r\n before a header's name
				i++
			}
			continue
		}
		name, quoted := text[start:i], start > 0 && isQuote(text[start-1])
		if i < len(text) && text[i] == ' ' || start > 0 && strings.IndexByte("?&/", text[start-1]) >= 0 { // the latter is within a URL
			continue
		}
		at, separator := valueAfter(text, i, quoted)
		if separator == 0 {
			continue
		}
		role, leading := &s.paths.child(under, name).role, isLeading(text[:start])
		value, end := valueAt(text, at, separator == ':' && !quoted && role.Field == record.Header, role)
		switch {
		case separator == '=' && end > at && text[at] == '"' && role.Field != record.HeaderText && role.Field != record.Body:
			i = end // what a quoted value says is not the line's own
		case role.Field == record.None && !role.Chosen:
			continue
		case role.Field == record.URL && isMethod(value): // URL: GET https://…
			continue
		case separator == ',' && role.Field != record.Header && role.Field != record.Day && !role.Loose:
			continue
		case separator == ':' && !quoted && !role.Loose && !leading && !strings.HasSuffix(value, " GMT"):
			continue
		case role.Field == record.Message || role.Field == record.Error || role.Field == record.Body || role.Field == record.HeaderText:
			if separator != '=' {
				continue // prose goes on, and so do the pairs within it
			}
		default:
			i = end
		}
		if role.Field == record.Status && !rec.Has(record.Status) {
			if prose.IsUnit(text[end:]) || prose.IsExpected(text[:start]) || hasAny(text[:start], " SET ", " WHERE ") {
				continue
			}
			h.assigned = separator == '='
		}
		if role.Field == record.Job && strings.HasSuffix(value, "ms") && isDigit(value[0]) { // Heroku's service=3ms
			role = s.paths.role("duration")
		}
		if (role.Field == record.Job || role.Field == record.Container) && secret.Masked(value) {
			continue
		}
		rec.Set(role, value)
		if role.Field != record.None {
			h.found, h.leading = true, leading && separator == ':'
		}
	}
	return h
}

// isLeading says whether nothing but indentation or a trace's marks comes before a name.
func isLeading(before string) bool {
	if len(before) < 40 && (strings.Trim(before, " \t<>\"'") == "" || before == "header: ") {
		return true
	}
	before = strings.TrimSuffix(before, `"`)
	return strings.HasSuffix(before, " >> ") || strings.HasSuffix(before, " << ")
}

// valueAfter finds the separator after a name that ends at i, and where the value starts. separator is 0 without one.
func valueAfter(text string, i int, quoted bool) (at int, separator byte) {
	if quoted {
		for i < len(text) && text[i] == '\\' {
			i++
		}
		if i < len(text) && isQuote(text[i]) {
			i++
		} else {
			quoted = false
		}
	}
	switch rest := text[i:]; {
	case rest == "", strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
		return 0, 0
	case strings.HasPrefix(rest, "=>"):
		i, separator = i+2, ':'
	case strings.HasPrefix(rest, " => ") && quoted:
		i, separator = i+3, ':'
	case rest[0] == '=':
		return i + 1, '='
	case rest[0] == ':', rest[0] == ',' && quoted:
		i, separator = i+1, rest[0]
	default:
		return 0, 0
	}
	for i < len(text) && text[i] == ' ' {
		i++
	}
	return i, separator
}

// valueAt reads the value that starts at i. A bare one ends at a space, unless it is a header's that runs to the end.
func valueAt(text string, i int, toEnd bool, role *record.Role) (value string, end int) {
	rest := text[i:]
	listed := strings.HasPrefix(rest, "[")
	if listed {
		rest = rest[1:]
	}
	if strings.HasPrefix(rest, "b'") {
		rest = rest[1:]
	}
	if strings.HasPrefix(rest, "URL('") { // as httpx and aiohttp print one
		rest = rest[len("URL("):]
	}
	i = len(text) - len(rest)
	var n int
	switch {
	case rest == "":
		return "", i
	case strings.HasPrefix(rest, `\"`):
		value, _, _ = strings.Cut(rest[2:], `\"`)
		return value, min(i+len(value)+4, len(text))
	case isQuote(rest[0]) && (!toEnd || !strings.Contains(rest, `";`)):
		n = closingQuote(rest, 1, rest[0])
		return rest[1:n], min(i+n+1, len(text))
	case listed:
		n = max(strings.IndexByte(rest, ']'), 0)
		if n > 0 && role.Field != record.Header && !strings.Contains(rest[:n], " ") && !isDigit(rest[0]) && rest[0] <= 'Z' {
			return "", i + n // [Object], [REDACTED]
		}
	case httpDateLength(rest) > 0:
		n = httpDateLength(rest)
	case toEnd && (rest[0] == '"' || rest[0] == '{' || strings.Contains(rest, "=") && !strings.Contains(rest, ": ")):
		value, _, _ = strings.Cut(rest, `\r`)
		n = len(value)
	default:
		n = bareValue(rest)
		if role.Header != nil && role.Header.IsSpan() || role.Unit == 0 && role.Field == record.Duration {
			_, withUnit := amount.LeadingSpan(rest)
			n = max(n, withUnit)
		} else if n < len(rest) && rest[n] == ' ' && secret.IsScheme(rest[:n]) {
			n += 1 + bareValue(rest[n+1:])
		} else if role.Field == record.Time && n == 10 && len(rest) > 18 && rest[13] == ':' { // 2026-12-25 15:25:45
			n += 1 + bareValue(rest[n+1:])
		}
	}
	return strings.TrimRight(rest[:n], ".:["), i + n
}

// httpDate matches the three forms of RFC 9110, section 5.6.7, and the other zones that servers put on the first.
var httpDate = regexp.MustCompile(`^[MTWFS][a-z]{2,8}(, \d\d?[ -]\w{3}[ -]\d{2,4} [\d:]{8} (GMT|UTC|[+-]\d{4})| \w{3} [ \d]\d [\d:]{8} \d{4})`)

func httpDateLength(s string) int {
	switch {
	case len(s) < len(time.ANSIC) || strings.IndexByte("MTWFS", s[0]) < 0:
		return 0
	case len(s) >= 29 && s[3] == ',' && s[25:29] == " GMT":
		return 29
	}
	return len(httpDate.FindString(s))
}

func bareValue(s string) (n int) {
	depth := 0
	for ; n < len(s); n++ {
		switch s[n] {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			depth--
			if depth < 0 {
				return n
			}
		case ',', ';', '|':
			if n+1 == len(s) || s[n+1] == ' ' || s[0] != '/' && s[0] != 'h' && s[n+1] != 'w' {
				return n
			}
		case ' ', '\t', '"', '\'', '\\', '\n', '\r':
			return n
		}
	}
	return n
}

// hasNamedValue says whether a line has a header, or a field of a dump.
func (s *Scanner) hasNamedValue(line string) bool {
	for i := 3; i < len(line); i++ {
		n := strings.IndexByte(line[i:], ':')
		if n < 0 {
			break
		}
		i += n
		if !isDigit(line[i-1]) && s.isNamed(line, i) {
			return true
		}
	}
	return false
}

// isNamed says whether the word before the colon at i names something that belongs to an exchange.
func (s *Scanner) isNamed(line string, i int) bool {
	end := i
	if isQuote(line[end-1]) {
		end--
	} else if i+1 < len(line) && line[i+1] != ' ' && line[i+1] != '[' {
		return false
	}
	start := end
	for start > 0 && isNameByte(line[start-1]) {
		start--
	}
	if start == end || !isLetter(line[start]) {
		return false
	}
	switch role := s.paths.role(line[start:end]); role.Field {
	case record.None, record.Message, record.Error, record.Status, record.Code, record.Body, record.HeaderText:
		return false
	case record.Header, record.Credential, record.RequestID, record.Idempotency:
		return role.Loose || isLeading(line[:start])
	case record.Day:
		return strings.Contains(line[i:], " GMT")
	case record.Host, record.Agent:
		return isLeading(line[:start]) || role.Loose
	default:
		return start > 0 && line[0] <= ' ' && (role.Field.OfCost() && role.Loose || isLeading(line[:start]))
	}
}
