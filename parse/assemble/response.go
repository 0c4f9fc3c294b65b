package assemble

import (
	"slices"
	"strings"
	"time"

	"ratetop/parse/format"
	"ratetop/parse/record"
)

const (
	// maxBodyLines is how far a line of a body can be from the rest of its response.
	maxBodyLines = 50
	// maxMessageLines is how far an error's message can run on.
	maxMessageLines = 8
	// answerWithin is how long a response can take after its request. Few clients wait longer.
	answerWithin = 2 * time.Minute
)

var statusInResponse = rule{
	name: "a status within the dump, body or message of the previous response",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.enclosing(f)
		if x == nil {
			return false
		}
		refusalInWords := f.Status == record.Unnumbered && (x.Mention.Refused || x.hasBody())
		if !sameStatus(x.status, f.Status) && !refusalInWords {
			return false
		}
		f.Statement = 0
		j.join(x, f)
		return true
	},
	sample: "AxiosError: Request failed with status code 429\n  response: {\n    status: 429,\n  },\n  status: 429",
	want:   "429",
}

var numberInBody = rule{
	name: "another status within a body",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.enclosing(f)
		if x == nil || !x.hasBody() {
			return false
		}
		f.dropFields()
		j.join(x, f)
		return true
	},
	sample: "HTTP/1.1 200 OK\n\n{\n  \"status\": 404,\n}",
	want:   "200",
}

// enclosing returns the previous response if a fragment with a status lies within its dump, body or message, or nil.
func (j *Joiner) enclosing(f *Fragment) *exchange {
	x := j.previous(f)
	if x != nil && x.answered && (f.Nested || f.Role.OnlyRepeats() || x.continuedBy(f) || x.quotes(f)) {
		return x
	}
	return nil
}

// quotes says whether a fragment is the body that the message on the line above announces, as Guzzle's does.
func (x *exchange) quotes(f *Fragment) bool {
	return x.quotesBody && f.Line <= x.lastLine+1 && f.Request == 0 && strings.HasPrefix(f.Text, "{") && (f.Own.At == 0 || f.Own == x.Own)
}

// continuedBy says whether a refusal with no status and no time is a line of this response's body or message.
func (x *exchange) continuedBy(f *Fragment) bool {
	if f.Status != record.Unnumbered || x.status == record.Unnumbered || f.Own.At != 0 || f.Role == format.Exception {
		return false
	}
	return x.hasBody() && f.Line-x.lastLine <= maxBodyLines || x.fits(f) && f.Line-x.Line <= maxMessageLines
}

var strayEcho = rule{
	name: "a line that can only repeat a response, with none to repeat",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		if !f.Role.OnlyRepeats() {
			return false
		}
		j.current = nil
		return true
	},
	sample: "End processing HTTP request after 2274.1ms - 429",
}

var newResponse = rule{
	name: "a new response",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.takeRequest(f)
		j.answer(x, f)
		j.join(x, f)
		return true
	},
	call: func(j *Joiner, c Call) verdict {
		if c.Status >= 400 {
			failed := c.failure()
			j.failures.add(&failed)
		}
		j.counted.add(c)
		return count
	},
	sample: "> GET /a HTTP/1.1\n< HTTP/1.1 429 Too Many Requests\n> GET /a HTTP/1.1\n< HTTP/1.1 200 OK",
	want:   "429 /a; 200 /a",
}

// takeRequest removes the latest request that a response can answer from the list. With none, it returns an empty exchange.
func (j *Joiner) takeRequest(f *Fragment) *exchange {
	for i, x := range slices.Backward(j.requests) {
		if j.answers(f, x) {
			j.requests = slices.Delete(j.requests, i, i+1)
			return x
		}
	}
	return j.newExchange()
}

func (j *Joiner) answers(f *Fragment, x *exchange) bool {
	at := f.at()
	tooLate := at.At != 0 && x.at().At != 0 && at.At.Sub(x.at().At) > answerWithin
	switch {
	case x.attempt != 0 || tooLate || !agree(&f.Record, &x.Record):
		return false
	case x.request == 0: // headers with no request line count only for what comes right after them
		return x == j.current && f.Line-x.lastLine <= maxBodyLines && near(at, x.at())
	case f.Request != 0:
		return f.Request == x.request
	case f.Role.IsProse() && x != j.current:
		return f.Record.Has(record.RequestID) && x.Record.Has(record.RequestID)
	}
	return true
}
