package format

import (
	"strings"

	"github.com/valyala/fastjson"

	"ratetop/parse/record"
	"ratetop/parse/view"
)

// body is what it takes to read a reply's body apart from its line.
type body struct {
	parser fastjson.Parser
	rec    record.Record
}

// ReadCost adds to a record the model and the cost that a body states, and nothing else of it. The body is JSON, a
// stream of events whose last figures hold, or any other text with pairs in it.
func (s *Scanner) ReadCost(rec *record.Record, text string) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "data:") && !strings.HasPrefix(text, "event:") {
		s.readCost(rec, text)
		return
	}
	for line := range strings.Lines(text) {
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			s.readCost(rec, data)
		}
	}
}

func (s *Scanner) readCost(rec *record.Record, text string) {
	under := s.paths.child(s.paths.root, "body")
	s.body.rec.Reset()
	if v, err := s.body.parser.Parse(text); err == nil {
		s.walkCost(v, under)
	} else {
		s.collect(text, &s.body.rec, under)
	}
	rec.TakeCost(&s.body.rec)
}

// walkCost leaves out lists, which hold what was asked for: choices, vectors, products.
func (s *Scanner) walkCost(v *fastjson.Value, at *path) {
	switch kind := v.Type(); {
	case kind == fastjson.TypeObject:
		v.GetObject().Visit(func(name []byte, v *fastjson.Value) { s.walkCost(v, s.paths.child(at, view.String(name))) })
	case kind == fastjson.TypeArray, !at.role.Field.OfCost():
	case kind == fastjson.TypeString:
		s.body.rec.Set(&at.role, string(v.GetStringBytes()))
	default:
		s.body.rec.Set(&at.role, v.String())
	}
}
