package format

import (
	"strings"

	"ratetop/parse/prose"
	"ratetop/parse/record"
)

// text reads whatever no other format took: pairs or JSON after a prefix, a client's trace, or prose.
func (s *Scanner) text(line string) bool {
	switch {
	case line == "}":
		s.emit(Mention{Kind: Boundary})
		return true
	case strings.HasSuffix(line, "RESPONSE HEADERS:"):
		s.emit(Mention{Kind: Boundary, Role: StatusLine})
		return true
	}
	said, named := s.prose.Read(line), s.hasNamedValue(line)
	hasTag := line[0] > ' ' && strings.Contains(line, attemptMark)
	if said == (prose.Evidence{}) && !named && !hasTag {
		return true
	}
	r, indented := &s.rec, line[0] == ' ' || line[0] == '\t'
	if indented && (strings.HasSuffix(line, "{") || strings.HasSuffix(line, "[")) {
		return true
	}
	var h pairStyle
	words := line
	if i := strings.Index(line, `{"`); i >= 0 && strings.HasSuffix(line, "}") && s.object(line[i:]) {
		words = line[:i]
		s.name = "json in text"
		h = pairStyle{found: true, assigned: r.Has(record.Status)}
		s.pairs(words)
	} else {
		s.name = "logfmt"
		h = s.pairs(line)
	}
	if !h.leading || !isLeading(line[:1]) && hasAny(line, " >> ", " << ") {
		r.Put(record.Prefix, words)
	}
	s.readTag(line)
	s.splitRequestLine()
	if hasTag && s.tagged(words, line) {
		return true
	}
	r.OfferDuration(said.Duration)
	if h.assigned && r.Has(record.Status) {
		if !r.Has(record.URL) {
			s.findRequest(words)
		}
		if !r.Has(record.Message) {
			head, _, _ := strings.Cut(words, "=")
			r.Put(record.Message, " "+strings.Join(strings.Fields(head), " "))
		}
		s.structured(line)
		return true
	}

	s.name = "text"
	requested := false
	if said.Method {
		_, end := s.findRequest(line)
		requested = end >= 0
	}
	if !requested && prose.IsHelp(r.Get(record.URL)) {
		r.Drop(record.URL)
	}
	m, ok := s.response(line, &said, h)
	m.Text, m.Wait = line, said.Wait
	m.Nested = indented && (h.leading || !ok || r.StatusCode() == record.Unnumbered && isField(line))
	switch {
	case ok:
		if m.Role.IsProse() {
			s.findURL()
		} else if !r.Has(record.URL) && record.IsFailure(r.StatusCode()) {
			r.Offer(record.URL, s.prose.Quoted())
		}
		m.Refused = said.Refusal != prose.NoRefusal
		m.Sequel = s.sequel()
	case requested && !indented:
		m.Kind, m.Statement = Request, proseStatement(line)
	case h.found && named:
		m.Kind = Details
		r.HeadersLogged = r.HeadersLogged || h.leading && (len(r.Headers) > 0 || r.Has(record.Date))
	case r.Has(record.URL) && s.prose.Exception() != "": // the next line may say how it failed
		m.Kind, m.Statement = Request, proseStatement(line)
	case said.TooLarge && indented:
		m.Kind, m.Role = Details, TooLarge
	case said.Explains:
		m.Kind, m.Role = Details, Prose
	default:
		return true
	}
	s.emit(m)
	return true
}

// isField says whether an indented line is a name and a quoted value, as in a dump of an object.
func isField(line string) bool {
	name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
	return value != "" && isQuote(value[0]) && !strings.Contains(name, " ")
}

// response finds the status that a line of text gives, by the surest sign first.
func (s *Scanner) response(line string, said *prose.Evidence, h pairStyle) (Mention, bool) {
	r := &s.rec
	if said.Number {
		if said.HTTP {
			if m, ok := s.match(traces, line); ok {
				r.HeadersLogged = r.HeadersLogged || m.Role == StatusLine && r.Has(record.Date)
				return m, true
			}
		}
		if code := r.Get(record.Code); code != "" && code[0] != '0' && r.Has(record.URL) && !h.leading {
			r.Offer(record.Status, code)
		}
		if status := r.Get(record.Status); status != "" && status[0] != '0' && (r.Has(record.URL) || !s.prose.OnlyTalksOf(status)) {
			return s.proseResponse(line, status), true
		}
	}
	r.Drop(record.Status)
	switch {
	case said.Status != "":
		m := s.proseResponse(line, said.Status)
		if line[0] <= ' ' && r.Has(record.Code) {
			m.Role = CodeInBody
		}
		return m, true
	case said.Refusal != prose.NoRefusal:
		return s.proseResponse(line, record.UnnumberedText), true
	case said.TimedOut:
		s.findURL()
		if r.Has(record.URL) || s.prose.ClientTimedOut() {
			return s.proseResponse(line, "0"), true
		}
	}
	return Mention{}, false
}

// proseResponse makes a mention of a response that the text just read tells of in prose.
func (s *Scanner) proseResponse(line, status string) Mention {
	s.rec.Put(record.Status, status)
	m := Mention{Format: "text", Role: Prose, Statement: proseStatement(line)}
	if !record.IsFailure(s.rec.StatusCode()) {
		return m
	}
	if name := s.prose.Exception(); name != "" {
		m.Role, m.Statement = Exception, statementOf(name, int(m.Statement>>1))
	}
	if s.quoting != 0 {
		m.Statement, s.quoting = s.quoting, 0
	}
	return m
}

// quoteIn notes a record's message before its error is read. The message shows the statement, however the errors differ.
func (s *Scanner) quoteIn(message string) {
	if message != "" {
		s.quoting = statementOf(strings.Trim(message, "0123456789"), 0)
	}
}

// refusalIn emits an object with no status if any of its fields tells of a refusal, and reports whether one did.
func (s *Scanner) refusalIn(line string) bool {
	said := s.prose.Read(line)
	if said.Refusal == prose.NoRefusal {
		return false
	}
	m := s.proseResponse(line, record.UnnumberedText)
	m.Text, m.Refused, m.Wait = line, true, said.Wait
	s.emit(m)
	return true
}

// evidence ranks what a field's text has to say of a response: a status, a refusal, or nothing.
func (s *Scanner) evidence(text string) int {
	switch said := s.prose.Read(text); {
	case said.Number:
		return 2
	case said.Refusal != prose.NoRefusal:
		return 1
	}
	return 0
}

func (s *Scanner) isTimeout(text string) bool {
	return text == "timeout" || s.prose.Read(text).TimedOut
}

// sequelOf reads a record's message for what the client does next.
func (s *Scanner) sequelOf(message string) prose.Sequel {
	if message == "" || !record.IsFailure(s.rec.StatusCode()) {
		return prose.Unsaid
	}
	s.prose.Read(message)
	return s.sequel()
}

// sequel is sequelOf for the text just read. A line that times the call is the record of an attempt, whatever it adds.
func (s *Scanner) sequel() prose.Sequel {
	if !record.IsFailure(s.rec.StatusCode()) {
		return prose.Unsaid
	}
	sequel := s.prose.Sequel()
	if sequel != prose.GivesUp && s.rec.Has(record.Duration) {
		return prose.Unsaid
	}
	return sequel
}
