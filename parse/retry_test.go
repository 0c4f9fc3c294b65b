package parse

import (
	"bytes"
	"strings"
	"testing"

	"ratetop/model"
	"ratetop/model/call"
)

func TestARetriedCallIsCountedOnce(t *testing.T) {
	pino := func(seconds, fields string) string {
		return `{"level":30,"time":"2026-12-25T15:00:` + seconds + `Z","name":"sync","url":"https://h/x",` + fields + "}\n"
	}
	python := func(lines ...string) string {
		return "2026-12-25 15:00:00,100 " + strings.Join(lines, "\n2026-12-25 15:00:00,100 ") + "\n"
	}
	const (
		refused = `"statusCode":429,"durationMs":3,"msg":"response"`
		notice  = `"statusCode":429,"retryCount":1,"msg":"retrying"`
		urllib3 = `DEBUG urllib3.connectionpool https://h:443 "GET /x HTTP/1.1" 429 29`
		raised  = `(requests.exceptions.HTTPError: 429 Client Error: Too Many Requests for url: https://h/x)`
		httpx   = `INFO httpx HTTP Request: POST https://h/x "HTTP/1.1 429 Too Many Requests"`
	)
	for name, test := range map[string]struct{ log, want string }{
		"a notice after the wait": {pino("00", refused) + pino("08", notice), "h sync /x 429! at 15:00:00 in 3ms"},
		"notices alone":           {pino("00", notice) + pino("08", notice), "h sync /x 429! at 15:00:00; h sync /x 429! at 15:00:08"},
		"more notices than failures": {pino("00", refused) + pino("01", notice) + pino("03", notice),
			"h sync /x 429! at 15:00:00 in 3ms; h sync /x 429! at 15:00:03"},
		"another job's notice": {pino("00", `"job":"sync",`+refused) + pino("01", `"job":"push",`+notice),
			"h sync /x 429! at 15:00:00 in 3ms; h push /x 429! at 15:00:01"},
		"a timed line that says retrying": {pino("00", refused) + pino("01", `"durationMs":4,`+notice),
			"h sync /x 429! at 15:00:00 in 3ms; h sync /x 429! at 15:00:01 in 4ms"},
		"a job field beats the logger's name": {pino("00", `"job":"push",`+refused), "h push /x 429! at 15:00:00 in 3ms"},
		"a library's logger":                  {`{"levelname":"INFO","name":"backoff","url":"https://h/x","status":429}`, "h app /x 429!"},
		"a name with no level":                {`{"name":"shoes","url":"https://h/x","status":200}`, "h app /x 200"},
		"backoff":                             {python(urllib3, "INFO backoff Backing off call(...) for 0.4s "+raised), "h app GET /x 429! at 15:00:00.1"},
		"backoff gives up":                    {python(urllib3, "ERROR backoff Giving up call(...) after 5 tries "+raised), "h app GET /x 429! at 15:00:00.1"},
		"backoff on a predicate":              {python(urllib3, "INFO backoff Backing off call(...) for 0.4s (<Response [429]>)"), "h app GET /x 429! at 15:00:00.1"},
		"backoff over httpx": {python(httpx, "INFO backoff Backing off call(...) for 0.4s (httpx.HTTPStatusError: Client error '429 Too Many Requests' for url 'https://h/x'\n"+
			"For more information check: https://developer.mozilla.org/en-US/docs/Web/HTTP/Status/429)"), "h app POST /x 429! at 15:00:00.1"},
		"the SDKs for Python": {python("DEBUG openai._base_client Sending HTTP Request: POST https://h/x", httpx,
			`DEBUG openai._base_client HTTP Response: POST https://h/x "429 Too Many Requests" Headers({'content-type': 'application/json', 'retry-after': '2'})`,
			"DEBUG openai._base_client Encountered httpx.HTTPStatusError\nTraceback (most recent call last):\n    response.raise_for_status()\n"+
				"httpx.HTTPStatusError: Client error '429 Too Many Requests' for url 'https://h/x'",
			"DEBUG openai._base_client Retrying due to status code 429", "DEBUG openai._base_client 2 retries left",
			"INFO openai._base_client Retrying request to /x in 2.000000 seconds"), "h app POST /x 429! at 15:00:00.1 wait 2s"},
		"a slow body": {python(httpx) + `2026-12-25 15:00:03,000 DEBUG HTTP Response: POST https://h/x "429 Too Many Requests" Headers({'retry-after': '2'})
2026-12-25 15:00:06,000 DEBUG HTTP Response: POST https://h/x "429 Too Many Requests" Headers({})`,
			"h app POST /x 429! at 15:00:00.1 wait 2s; h app POST /x 429! at 15:00:06"},
		"interleaved tags": {`2026-12-25T15:00:00.1Z INFO [log_00000a] post https://h/x failed with status 429 in 11ms - retrying, 2 attempts remaining
2026-12-25T15:00:00.2Z INFO [log_00000b, retryOf: log_000001, x-request-id: "req_12345678"] post https://h/x failed with status 429 in 12ms - error; no more retries left
2026-12-25T15:00:00.3Z DEBUG [log_00000a] response error (retrying, 2 attempts remaining) {
  url: 'https://h/x',
  status: 429,
  headers: { 'retry-after': '5' },
  durationMs: 11
}`, "h app POST /x 429! at 15:00:00.1 in 11ms wait 5s; h app POST /x 429! at 15:00:00.2 in 12ms"},
		"a tag in JSON": {`{"level":30,"time":"2026-12-25T15:00:00Z","msg":"[log_00000a] post https://h/x succeeded with status 200 in 11ms"}
{"level":20,"time":"2026-12-25T15:00:00Z","url":"https://h/x","status":200,"msg":"[log_00000a] response start"}
{"level":20,"time":"2026-12-25T15:00:01Z","url":"https://h/x","status":200,"msg":"[log_00000a] response parsed"}`, "h app POST /x 200 at 15:00:00 in 11ms"},
	} {
		calls, _ := read(t, Options{}, strings.NewReader(test.log), 1<<16)
		var got []string
		for i := range calls {
			got = append(got, brief(&calls[i]))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s\n got %q\nwant %q", name, got, test.want)
		}
	}
}

func TestAnSDKsCallsKeepTheirDurationsAndLimits(t *testing.T) {
	calls, _ := read(t, Options{}, bytes.NewReader(samples(t)["../testdata/recorded/node-anthropic-debug.log.gz"]), 1<<16)
	if len(calls) != 28 {
		t.Fatalf("%d calls", len(calls))
	}
	for _, c := range calls {
		if c.Duration < 0 || c.Traits.Has(call.CoarseTime) || len(c.Limits) != 1 || c.Limits[0].Capacity != 7 || (c.Wait > 0) != (c.Status == 429) {
			t.Errorf("line %d: %+v", c.Line, c)
		}
	}
}

func TestOnlyTheTriesThatAnSDKLinksAreRetries(t *testing.T) {
	const log = `2026-12-25T15:00:00Z INFO [log_00000a] post https://h/x failed with status 429 in 9ms - retrying, 1 attempts remaining
2026-12-25T15:00:01Z INFO [log_00000b, retryOf: log_00000a] post https://h/x failed with status 429 in 9ms - error; no more retries left
2026-12-25T15:00:03Z INFO [log_00000c] post https://h/x succeeded with status 200 in 9ms`
	calls, _ := read(t, Options{}, strings.NewReader(log), 1<<16)
	saved, _ := read(t, Options{}, strings.NewReader(events(t, calls)), 1<<16)
	for name, calls := range map[string][]call.Call{"the log": calls, "its events": saved} {
		e := model.NewEngine(model.Options{})
		e.Add(calls)
		e.Finish()
		if total := e.Snapshot(written).Total; total.Calls != 3 || total.Retried != 1 {
			t.Errorf("%s: %d calls and %d retried, want 3 and 1", name, total.Calls, total.Retried)
		}
	}
}

func TestEventsKeepEveryAlgorithm(t *testing.T) {
	for algorithm := range call.Concurrency + 1 {
		calls, _ := read(t, Options{}, strings.NewReader("GET /x 200"), 999)
		calls[0].Limits = []call.Reading{{Limit: call.Limit{Name: "a", Capacity: 5, Algorithm: algorithm}}}
		again, _ := read(t, Options{}, strings.NewReader(events(t, calls)), 999)
		if got := again[0].Limits[0].Algorithm; got != algorithm {
			t.Errorf("%v came back as %v", algorithm, got)
		}
	}
}
