package assemble_test

import (
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/parse"
	"ratetop/parse/assemble"
)

func read(t *testing.T, log string) (calls []call.Call) {
	t.Helper()
	p, err := parse.New(parse.Options{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	written := time.Date(2026, 12, 25, 18, 0, 0, 0, time.UTC)
	splitter, worker, assembler := p.NewSplitter(parse.Source{Name: "app.log", Written: written}), p.NewWorker(), p.NewAssembler()
	in := strings.NewReader(log + "\n")
	for err == nil {
		var b *parse.Block
		if b, err = splitter.Next(in, 1<<14); b != nil {
			worker.Parse(b)
			calls = append(calls, assembler.Assemble(b)...)
		}
	}
	return append(calls, assembler.Flush(written)...)
}

// summary writes calls as a rule's want does.
func summary(calls []call.Call) string {
	var all []string
	for _, c := range calls {
		text := c.Status.String()
		if _, path, ok := strings.Cut(c.Endpoint.Value(), "/"); ok {
			text += " /" + path
		}
		if c.Wait >= 0 {
			text += " wait " + c.Wait.String()
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestEveryRuleAppliesToItsSample(t *testing.T) {
	for _, r := range assemble.WatchRules(t) {
		r.Applied, r.TriedOn = false, nil
		if got := summary(read(t, r.Sample)); got != r.Want || !r.Applied {
			t.Errorf("%s: got %q, want %q; applied: %v; the fragments that reached it: %q", r.Name, got, r.Want, r.Applied, r.TriedOn)
		}
	}
}

func TestOnlyLinesOfOneResponseAreJoined(t *testing.T) {
	const day = "2026-12-25 15:00:"
	for name, c := range map[string]struct{ log, want string }{
		"one statement twice":          {"@00.1 GET /a 429\n@00.1 GET /a 429", "429 /a; 429 /a"},
		"half a second apart":          {"@00.1 GET /a 429\n@00.6 sync failed: HTTP 429", "429 /a"},
		"over half a second apart":     {"@00.1 GET /a 429\n@00.7 sync failed: HTTP 429", "429 /a; 429"},
		"in the next whole second":     {"@00 GET /a 429\n@01 sync failed: HTTP 429", "429 /a"},
		"two whole seconds apart":      {"@00 GET /a 429\n@02 sync failed: HTTP 429", "429 /a; 429"},
		"another status":               {"@00.1 GET /a 503\n@00.1 sync failed: HTTP 429", "503 /a; 429"},
		"another path":                 {"@00.1 GET /a 429\n@00.1 sync failed: GET /b 429", "429 /a; 429 /b"},
		"another query":                {"@00.1 GET /a?p=1 429\n@00.1 sync failed: GET /a?p=2 429", "429 /a; 429 /a"},
		"another method":               {"@00.1 GET /a 429\n@00.1 sync failed: PUT /a 429", "429 /a; 429 /a"},
		"another wait":                 {"@00.1 HTTP 429, try again in 3s\n@00.1 sync failed: HTTP 429, try again in 9s", "429 wait 3s; 429 wait 9s"},
		"an exception after a wait":    {"@00 HTTP 429, retrying in 1s\n@01 ERROR sync failed\nHTTPError: 429 Client Error", "429; 429"},
		"an exception with its notice": {"@00 HTTP 429, retrying in 1s\nHTTPError: 429 Client Error", "429"},
		"two records of errors":        {"@00.1 url=/a status=429 error=x\n@00.4 giving up url=/a status=429 error=x", "429 /a; 429 /a"},
		"another job's error":          {"@00.1 job=a url=/a status=429 ms=5\n@00.4 it failed job=b url=/a status=429 error=x", "429 /a; 429 /a"},
		"a timed call with no query":   {"@00.1 GET /a?p=1 429 5ms\n@00.2 first page: GET /a 429 5ms", "429 /a; 429 /a"},
		"a record of a retry":          {"@00.1 url=/a status=429\n@00.4 tried again url=/a status=429", "429 /a; 429 /a"},
		"two notices, one failure":     {"@00.1 GET /a 429\n@05.1 retrying after HTTP 429\n@09.1 retrying after HTTP 429", "429 /a; 429"},
		"an answer minutes later":      {"@00.1 > GET /a HTTP/1.1\n2026-12-25 15:03:00.1 < HTTP/1.1 429", "429"},
	} {
		if got := summary(read(t, strings.ReplaceAll(c.log, "@", day))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
