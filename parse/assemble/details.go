package assemble

import (
	"ratetop/parse/format"
	"ratetop/parse/record"
)

var request = rule{
	name: "a request, which a client may log more than once",
	kind: format.Request,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.previous(f)
		if x == nil || x.answered || x.loggedBy.has(f.Statement) || x.request != 0 && x.request != f.Request {
			x = j.startRequest(f)
		}
		j.join(x, f)
		return true
	},
	sample: "Sending GET https://h/a\n> GET /a HTTP/1.1\n< HTTP/1.1 429 Too Many Requests",
	want:   "429 /a",
}

var strayExplanation = rule{
	name: "words about a limit that follow no response",
	kind: format.Details,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.previous(f)
		return f.Role.IsProse() && (x == nil || f.Line-x.lastLine > maxBodyLines || x.answered && !x.owns(f))
	},
	sample: "2026-12-25 15:00:00.1 GET /a 429\n2026-12-25 15:00:09.1 please try again in 30s",
	want:   "429 /a",
}

var messageTooLarge = rule{
	name: "gRPC's code for a refusal, given to a message that is too large",
	kind: format.Details,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.previous(f)
		if f.Role != format.TooLarge || x == nil || x.status != record.Unnumbered || x.done || f.Line != x.Line+1 {
			return false
		}
		j.discard(x)
		j.join(x, f)
		return true
	},
	sample: "\tstatus = StatusCode.RESOURCE_EXHAUSTED\n\tdetails = \"Received message larger than max (5000000 vs. 4194304)\"",
}

var fieldInBody = rule{
	name: "a field of a body, whose name is the API's and not the log's",
	kind: format.Details,
	fragment: func(j *Joiner, f *Fragment) bool {
		x, r := j.previous(f), &f.Record
		return x != nil && x.hasBody() && f.Nested && len(r.Headers) == 0 && !r.Has(record.Date) && !r.Has(record.RequestID)
	},
	sample: "HTTP/1.1 200 OK\n\n{\n  \"url\": \"https://h/avatar\",\n}",
	want:   "200",
}

var details = rule{
	name: "a header or field, of the previous response or of the next request",
	kind: format.Details,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.previous(f)
		if x == nil || x.answered && !x.owns(f) {
			x = j.startRequest(f)
		}
		j.join(x, f)
		return true
	},
	sample: "< HTTP/1.1 429 Too Many Requests\n< Retry-After: 3",
	want:   "429 wait 3s",
}

// owns tells a response's own details from the first of the next exchange.
func (x *exchange) owns(f *Fragment) bool {
	if f.Nested {
		return true
	}
	r := &f.Record
	if r.Has(record.Credential) || r.Has(record.Host) || r.Has(record.Agent) || r.Has(record.Idempotency) {
		return false
	}
	return f.Own.At == 0 || x.near(f.Own)
}

var body = rule{
	name: "the body of the previous response",
	kind: format.Body,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.previous(f)
		if x == nil || !x.hasBody() || f.Line-x.lastLine > maxBodyLines {
			return false
		}
		f.dropFields()
		j.join(x, f)
		return true
	},
	sample: "HTTP/1.1 429 Too Many Requests\n\n{\"retry_after\":3}",
	want:   "429 wait 3s",
}

var boundary = rule{
	name: "the end of a dump, or the heading of a response's headers",
	kind: format.Boundary,
	fragment: func(j *Joiner, f *Fragment) bool {
		// The heading comes between a request and its status, so it ends only an earlier response.
		if x := j.previous(f); x != nil && (x.answered || f.Role != format.StatusLine) {
			j.current = nil
		}
		return true
	},
	sample: "{\n  status: 429,\n}\n{\n  status: 429,\n}",
	want:   "429; 429",
}
