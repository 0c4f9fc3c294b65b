package format

import (
	"math"
	"strings"

	"github.com/valyala/fastjson"

	"ratetop/parse/quoted"
	"ratetop/parse/record"
	"ratetop/parse/view"
)

// tree is the plain way to read JSON: parse it whole, and walk it.
type tree struct {
	parser   fastjson.Parser
	roles    []*record.Role // of each scalar, in order, for learning the line's shape
	regular  bool           // each role came from a name alone, so the line's shape can be cached
	empty    bool           // an empty object showed that headers are logged
	hasLevel bool           // a logger wrote the line
	values   []byte
}

// loggerName is a "name" beside a level, as pino, bunyan and Python write it. Anywhere else a name could be anything's.
var loggerName = &path{role: record.Role{Field: record.Logger, Rank: 3}, names: []string{"name"}}

func (s *Scanner) json(line string) bool {
	if line[0] != '{' {
		if line[0] > ' ' {
			return false
		}
		trimmed := strings.TrimLeft(line, " \t")
		if !strings.HasPrefix(trimmed, `{"`) || !strings.HasSuffix(strings.TrimRight(trimmed, " \t,"), "}") {
			return false
		}
		line = trimmed
	}
	if s.readShaped(line) || s.readMembers(line) {
		s.structured(line)
		return true
	}
	if problem := otlpProblem(line); problem != "" {
		return s.malformed(problem)
	}
	if !strings.HasPrefix(strings.TrimLeft(line[1:], " "), `"`) {
		return false
	}
	for range 64 { // objects glued together, or a body with the next response's first line glued to it
		object := line[:objectEnd(line)]
		if !s.object(object) {
			return s.malformed("broken JSON")
		}
		s.structured(object)
		line = strings.TrimLeft(line[len(object):], " \t,")
		if line == "" {
			break
		}
		s.rec.Reset()
		if line[0] != '{' {
			return s.text(line)
		}
	}
	return true
}

// objectEnd returns the length of the object that starts s, or of s if it never closes.
func objectEnd(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			i = closingQuote(s, i+1, '"')
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// object reads a JSON object's fields into the record.
func (s *Scanner) object(text string) bool {
	t := &s.tree
	v, err := t.parser.Parse(text)
	if err != nil {
		return false
	}
	t.reserve(len(text))
	t.roles, t.regular, t.empty = t.roles[:0], true, false
	t.hasLevel = v.Exists("level") || v.Exists("levelname")
	s.walk(v, s.paths.root)
	if t.regular {
		s.shapes.learn(text, t.roles, t.empty)
	}
	return true
}

// reserve makes room for values. They are copied out of the parser, whose memory a line wrapped in this one uses again.
func (t *tree) reserve(length int) {
	if cap(t.values)-len(t.values) < length {
		t.values = make([]byte, 0, max(length, 32<<10))
	}
}

// unescape returns the text of a JSON string.
func (t *tree) unescape(literal string) string {
	t.reserve(len(literal))
	start := len(t.values)
	if n, ok := quoted.Unescape(t.values[start:cap(t.values)], literal[1:len(literal)-1]); ok {
		t.values = t.values[:start+n]
	} else {
		v, _ := t.parser.Parse(literal) // it has both its quotes, and a nil value has no text
		t.values = append(t.values, v.GetStringBytes()...)
	}
	return view.String(t.values[start:])
}

func (s *Scanner) walk(v *fastjson.Value, at *path) {
	t := &s.tree
	switch v.Type() {
	case fastjson.TypeObject:
		if at.role.Field == record.HeaderText {
			s.rec.HeadersLogged = true
			t.empty = true
		}
		v.GetObject().Visit(func(name []byte, v *fastjson.Value) { s.walk(v, s.member(at, view.String(name), v)) })
	case fastjson.TypeArray:
		if at.role.Field == record.Message && s.byteList(v.GetArray(), at) {
			return
		}
		s.walkArray(v.GetArray(), at)
	default:
		t.roles = append(t.roles, &at.role)
		if role := &at.role; role.Field != record.None || role.InHeaders || role.Chosen {
			start := len(t.values)
			if v.Type() == fastjson.TypeString {
				t.values = append(t.values, v.GetStringBytes()...)
			} else {
				t.values = v.MarshalTo(t.values)
			}
			s.rec.Set(role, view.String(t.values[start:]))
		}
	}
}

// byteList reads a text given as the values of its bytes, as journald gives one that has control characters.
func (s *Scanner) byteList(items []*fastjson.Value, at *path) bool {
	t := &s.tree
	start := len(t.values)
	for _, item := range items {
		n, err := item.Uint()
		if err != nil || n > math.MaxUint8 {
			t.values = t.values[:start]
			return false
		}
		t.values = append(t.values, byte(n))
	}
	t.regular = false
	s.rec.Set(&at.role, view.String(t.values[start:]))
	return true
}

func (s *Scanner) member(parent *path, name string, v *fastjson.Value) *path {
	child := s.paths.child(parent, name)
	if name == "name" && s.tree.hasLevel && len(parent.names) == 0 && child.role == (record.Role{}) &&
		v.Type() != fastjson.TypeObject && v.Type() != fastjson.TypeArray {
		return loggerName
	}
	return child
}

// walkArray knows the three ways to list names and values: as objects, as pairs, and in turn.
func (s *Scanner) walkArray(items []*fastjson.Value, at *path) {
	if len(items) > 1 || len(items) == 1 && (items[0].Type() == fastjson.TypeObject || items[0].Type() == fastjson.TypeArray) {
		s.tree.regular = false
	}
	inTurn := len(at.names) > 0 && at.names[len(at.names)-1] == "rawHeaders"
	for i := 0; i < len(items); i++ {
		name, value := items[i].GetStringBytes("name"), items[i].Get("value")
		switch pair := items[i].GetArray(); {
		case inTurn && i+1 < len(items):
			name, value, i = items[i].GetStringBytes(), items[i+1], i+1
		case len(pair) == 2:
			name, value = pair[0].GetStringBytes(), pair[1]
		case name == nil:
			name = items[i].GetStringBytes("key")
		}
		if name == nil || value == nil {
			s.walk(items[i], at)
			continue
		}
		named := s.paths.child(at, view.String(name))
		if typed := value.GetObject(); typed != nil && typed.Len() == 1 { // OTLP: {"intValue": 429}
			typed.Visit(func(_ []byte, v *fastjson.Value) { s.walk(v, named) })
		} else {
			s.walk(value, named)
		}
	}
}
