package format

import (
	"cmp"
	"strings"

	"ratetop/parse/record"
)

// maxWrapping is how many times a line can be the message of another.
const maxWrapping = 4

// structured emits what a record of named fields amounts to: a call, a request, a wrapper around a line, or a body.
func (s *Scanner) structured(line string) {
	r := &s.rec
	s.splitRequestLine()
	if r.Has(record.Writer) && isLoadBalancer(r.Get(record.Writer)) {
		r.Put(record.Start, r.Get(record.Time))
		r.Drop(record.Time)
	}
	if message := r.Get(record.Message); strings.HasPrefix(message, attemptMark) && s.tagged(message, line) {
		return
	}
	if !r.Has(record.Duration) && r.Has(record.Message) && r.Has(record.Status) {
		r.OfferDuration(s.prose.DurationIn(r.Get(record.Message)))
	}
	if r.Has(record.Status) && r.Has(record.URL) && r.StatusCode() < 400 { // nearly every line
		s.emitComplete(line)
		return
	}
	message, problem := r.Get(record.Message), r.Get(record.Error)
	code := r.Get(record.Code)
	if !r.Has(record.Status) && code != "" && code[0] != '0' && (r.Has(record.URL) || code == "429") {
		r.Put(record.Status, code)
	}
	if !r.Has(record.Status) && r.Has(record.URL) && (s.isTimeout(message) || s.isTimeout(problem) || isDisconnect(problem)) {
		r.Put(record.Status, "0")
	}
	timed := r.Has(record.Time) || r.Has(record.Start) || r.Has(record.OuterTime) || r.Has(record.Prefix)
	switch {
	case r.Has(record.Event):
		s.emitComplete(line)
	case r.Has(record.Status):
		if !r.Has(record.URL) {
			s.findRequest(message)
		}
		// A status of 0 with no request is more likely an exit code.
		if r.Has(record.URL) || r.StatusCode() != 0 {
			first, _, _ := strings.Cut(message, " ")
			statement := statementOf(strings.TrimRight(first, "0123456789"), strings.Count(message, " "))
			s.emit(Mention{Text: line, Role: recordRole(r), Statement: statement, Sequel: s.sequelOf(message)})
		}
	case r.BadStatus && r.Has(record.URL):
		s.malformed("the status is no HTTP status")
	case r.Has(record.URL) && r.Has(record.Method) && s.evidence(message)+s.evidence(problem) == 0:
		s.emit(Mention{Kind: Request, Text: line})
	case !timed && s.depth == 0 && !s.prose.Read(message).Number:
		if !s.refusalIn(line) {
			s.emit(Mention{Kind: Body, Text: line})
		}
	case s.depth < maxWrapping:
		if problem != "" && s.evidence(problem) > s.evidence(message) {
			s.quoteIn(message)
			message = problem
		}
		// An error's code or type may be in a field of any name.
		complains := problem != "" || complainsIn(line)
		if complains && s.evidence(message) == 0 && s.refusalIn(line) {
			return
		}
		s.unwrap(cmp.Or(message, r.Get(record.Body)), Continues(line))
		s.quoting = 0
	}
}

// recordRole is the role of named fields that include a status.
func recordRole(r *record.Record) Role {
	if r.Has(record.URL) {
		return Complete
	}
	return Plain
}

// isLoadBalancer knows Google's load balancers, which stamp a request's arrival.
func isLoadBalancer(writer string) bool {
	return writer == "http_load_balancer" || strings.HasSuffix(writer, "_lb_rule") || strings.HasSuffix(writer, ".LoadBalancerLogEntry")
}

// unwrap reads a message as the line or lines that it holds.
func (s *Scanner) unwrap(message string, continues bool) {
	message = s.join(message, !continues)
	s.rec.Wrap()
	s.depth++
	if first, rest, _ := strings.Cut(message, "\n"); rest == "" {
		s.scan(strings.TrimSuffix(first, "\r"))
	} else {
		var outer record.Record
		outer.Copy(&s.rec)
		for line := range strings.Lines(message) {
			s.rec.Copy(&outer)
			s.scan(strings.TrimRight(line, "\r\n"))
		}
	}
	s.depth--
}

func (s *Scanner) splitRequestLine() {
	if line := s.rec.Get(record.RequestLine); line != "" && !s.rec.Has(record.URL) {
		s.putRequest(line)
	}
}

// anyMethod starts a route of API Gateway's that takes every method.
const anyMethod = "ANY"

// putRequest reads "GET /x HTTP/1.1".
func (s *Scanner) putRequest(line string) bool {
	method, rest, _ := cutWord(line)
	known := isMethod(method)
	if !known && (method != anyMethod || !strings.HasPrefix(rest, "/")) {
		return false
	}
	target, rest := cutAt(rest, ' ')
	if target == method || target == anyMethod { // API Gateway puts a route, with its own method, after the request's
		target, _, _ = strings.Cut(rest, " ")
	}
	if known {
		s.rec.Put(record.Method, method)
	}
	s.rec.Put(record.URL, target)
	return true
}

func isMethod(word string) bool {
	switch word {
	case "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "CONNECT":
		return true
	}
	return false
}

func statementOf(name string, words int) uint32 {
	statement := uint32(words) + 1
	for i := range len(name) {
		statement = statement*16777619 ^ uint32(name[i])
	}
	return statement | 1
}

// proseStatement goes by a line's punctuation and its number of words, which the values in it seldom change. A body
// that it quotes is left out.
func proseStatement(line string) uint32 {
	if i := strings.IndexByte(line, '{'); i > 0 && i+1 < len(line) && isQuote(line[i+1]) && !isLeading(line[:i]) {
		line = line[:i]
	}
	var statement, words uint32
	for i := 0; i < len(line); i++ {
		if line[i] <= ' ' {
			continue
		}
		start := i
		for i < len(line) && line[i] > ' ' {
			i++
		}
		words++
		if first := line[start]; isQuote(first) && i-start > 1 {
			statement = (statement ^ words<<8 ^ uint32(first)) * 16777619
		}
		if last := line[i-1]; last == ':' || last == ',' || last == ')' || last == ']' || isQuote(last) {
			statement = (statement ^ words<<8 ^ uint32(last)) * 16777619
		}
	}
	return (statement^words)*16777619<<1 | 1
}

// LoggerStatement stands for the statement that wrote the line above a stack trace: its wording, and its logger's name.
func LoggerStatement(line string) uint32 {
	for word := range strings.FieldsSeq(line[:min(len(line), maxProse)]) {
		if isLetter(word[0]) && strings.Contains(strings.TrimRight(word, "."), ".") && !strings.ContainsAny(word, "/@") {
			return statementOf(word, int(proseStatement(line)>>1))
		}
	}
	return proseStatement(line)
}

// complainsIn says whether a line of JSON has a name or a value that marks an error or a warning.
func complainsIn(line string) bool {
	has := func(text string) bool { return strings.Contains(line, text) }
	// A search stops at each byte that is its text's first, and quotes are many, so a rarer part goes before.
	return has("rr") && (has(`"error"`) || has(`"err"`)) || has("ERROR") && has(`"ERROR"`) ||
		has("warn") && has(`"warn`) || has("WARN") && has(`"WARN`)
}
