package envelope

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	refusal = `{"url":"/x","status":429}`
	twice   = `[` + refusal + `,` + refusal + `]`
	line    = `"GET /v1/orders 429 after 12 ms"`
)

var documents = map[string]struct{ text, want string }{
	"a list":          {"[\n {\"url\": \"/x\",\n  \"status\": 429}\n]", refusal},
	"pages":           {`[` + twice + `,[` + refusal + `]]`, refusal + " " + refusal + " " + refusal},
	"deep in objects": {`{"took":3,"hits":{"total":{"value":2},"hits":` + twice + `}}`, refusal + " " + refusal},
	"one to a line":   {`{"records":[` + refusal + "]}\n" + `{"records":[` + refusal + "]}\n" + refusal, refusal + " " + refusal + " " + refusal},
	"a lent time":     {`{"time":"2026-11-09T10:00:00Z","calls":[` + refusal + `]}`, `{"envelope_time":"2026-11-09T10:00:00Z",` + refusal[1:]},
	"labels lend only to their own rows": {
		`{"result":[{"stream":{"app":"a","url":"/x","status":"429"},"values":[["1794218423757000000",` + line + `]]},{"values":[["1794218424",` + line + `]]}]}`,
		`{"envelope_job":"a","time":"1794218423757000000","message":` + line + `} {"time":"1794218424","message":` + line + `}`,
	},
	"rows of pairs": {
		`{"results":[[{"field":"@timestamp","value":"2026-11-09 10:00:23.757"},{"field":"@message","value":` + line + `}]]}`,
		`{"@timestamp":"2026-11-09 10:00:23.757","@message":` + line + `}`,
	},
	"columns and rows": {
		`{"tables":[{"columns":[{"name":"t","type":"datetime"},{"name":"status"}],"rows":[["2026-11-09T10:00:00Z",429]]}]}`,
		`{"t":"2026-11-09T10:00:00Z","status":429}`,
	},
	"only messages":            {`{"events":[{"message":"10:00:00,GET"}]}`, `{"message":"10:00:00,GET"}`},
	"unknown names":            {`{"data":[{"rc":1},{"rc":2}]}`, `{"rc":1} {"rc":2}`},
	"a call with its own list": {`[{"tries":` + twice + `,"url":"/x","status":200}]`, `{"tries":` + twice + `,"url":"/x","status":200}`},
	"a HAR":                    {`{"$schema":"x","log":{"tool":{"a":[1]},"pages":[{"id":"a"}],"entries":` + twice + `}}`, refusal + " " + refusal},
	"cut short":                {`{"data":[` + refusal + `,{"url":"/`, refusal + ` {"url":"/`},
	"a long string":            {`[{"a":"` + strings.Repeat(`\"`, maxString) + `"}]`, `{"a":"` + strings.Repeat(`\"`, maxString/2) + `"}`},
}

func TestRecordsAreFoundAtAnyDepth(t *testing.T) {
	for name, d := range documents {
		if !IsDocument([]byte(d.text)) {
			t.Errorf("%s is no document", name)
		}
		for _, r := range []io.Reader{strings.NewReader(d.text), iotest.OneByteReader(strings.NewReader(d.text))} {
			lines, err := io.ReadAll(Lines(r))
			if got := strings.ReplaceAll(strings.TrimSpace(string(lines)), "\n", " "); got != d.want || err != nil {
				t.Errorf("%s: %v\n got %.300s\nwant %.300s", name, err, got, d.want)
			}
		}
	}
}

func TestALogOrABodyIsNoDocument(t *testing.T) {
	for _, head := range []string{
		refusal + "\n" + `{"log":{"entries":[`,
		`{"attempts":` + twice + `,"url":"/x","status":200}`,
		`{"log":{"level":"info","version":"2"},"message":"GET /x 429"}`,
		`{"log":{"origin":{"file":"longer than the hea`,
		`{"level":"info","plugins":[{"a":1},{"a":2}]}`,
		`{"orders":[{"created_at":"2026-11-09T10:00:00Z"}]}` + "\n" + refusal,
		`{"error":{"code":429,"details":[{"resets":"2026-11-09T10:00:00Z"},{"a":1}]}}`,
		`{"errors":[{"message":"Throttled"},{"message":"Throttled"}]}`,
		`[2026-11-09 10:00:00] GET /x 429`,
		strings.Repeat(`{"a":`, 2*maxDepth) + twice,
	} {
		if IsDocument([]byte(head)) {
			t.Error(head)
		}
	}
}

func TestACassetteIsKnown(t *testing.T) {
	for head, want := range map[string]bool{
		"interactions:\n- request:\n": true, "---\nhttp_interactions:\n- request:\n": true,
		"---\nversion: 2\ninteractions:\n    - id: 0\n": true, "interactions: 12\n- GET /x 429\n": false,
	} {
		if IsCassette([]byte(head)) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, d := range documents {
		f.Add(d.text[:min(len(d.text), 500)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		IsDocument([]byte(text))
		const mostAdded = 3 * maxLent // to a record or a cell, by what is lent and by a column's name
		if lines, err := io.ReadAll(Lines(strings.NewReader(text))); err != nil || len(lines) > mostAdded*len(text) {
			t.Errorf("%d bytes of %d: %v", len(lines), len(text), err)
		}
	})
}
