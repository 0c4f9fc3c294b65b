//go:build unix

package runtest

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

var refusals = []struct {
	path              string
	status            int
	errorHeader, body string
	want              string // the class and the cause
}{
	{"/", 400, "", `{"__type":"com.amazonaws.dynamodb.v20120810#ProvisionedThroughputExceededException","table":"private"}`, "throttled"},
	{"/", 400, "ThrottlingException:private", "", "throttled"},
	{"/", 503, "", "<Error><Code>SlowDown</Code><Key>private</Key></Error>", "throttled"},
	{"/", 403, "", `{"message":"You have exceeded a secondary rate limit, private."}`, "throttled secondary"},
	{"/", 429, "", `{"error":{"message":"private","code":"insufficient_quota"}}`, "throttled billing"},
	{"/", 429, "", `{"error":{"code":"lock_timeout"}}`, "other"},
	{"/", 400, "", `{"message":"API 호출 한도를 초과했습니다"}`, "throttled"},
	{"/", 403, "", `{"message":"The call limit has been reached"}`, "throttled"},
	{"/", 403, "", `{"message":"You are not rate limited, but lack a scope"}`, "forbidden"},
	{"/", 403, "", `{"message":"A separate limited role is needed"}`, "forbidden"},
	{"/", 500, "", `{"message":"upstream said: rate limit exceeded"}`, "other"},
	{"/", 403, "", strings.Repeat("private ", 20_000) + "rate limit exceeded", "forbidden"},
	{"/graphql.json", 200, "", `{"errors":[{"message":"Throttled","extensions":{"code":"THROTTLED"}}]}`, "throttled"},
	{"/graphql", 200, "", `{"data":null,"errors":[{"type":"RATE_LIMITED"}]}`, "throttled"},
	{"/graphql", 200, "", `{"errors":[{"message":"Field 'rate_limit' is unknown"}]}`, "ok"},
	{"/graphql", 200, "", `{"data":{"errors":[{"type":"RATE_LIMITED"}]}}`, "ok"},
}

// refuse sends the reply of refusals that the query names: whole, or compressed and after the headers.
func refuse(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.FormValue("n"))
	reply := refusals[n]
	w.Header().Set("X-Amzn-ErrorType", reply.errorHeader)
	if r.FormValue("gzip") == "false" {
		w.WriteHeader(reply.status)
		_, _ = io.WriteString(w, reply.body)
		return
	}
	w.Header().Set("Content-Encoding", "gzip")
	w.WriteHeader(reply.status)
	_ = http.NewResponseController(w).Flush()
	compressed := gzip.NewWriter(w)
	_, _ = io.WriteString(compressed, reply.body)
	_ = compressed.Close()
}

func TestARefusalThatOnlyTheReplyNamesIsSeenAndTheReplyIsUntouched(t *testing.T) {
	for _, name := range clients {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			api := u.serve(strings.HasSuffix(name, "fetch") || strings.HasSuffix(name, "urllib"), refuse)
			var requests []request
			for n, reply := range refusals {
				for _, compressed := range []bool{false, true} {
					requests = append(requests, request{URL: fmt.Sprintf("%s%s?n=%d&gzip=%t", api, reply.path, n, compressed)})
				}
			}
			command := u.client(name, requests...)
			got, events := u.capture(command, "private")
			if len(events) != len(requests) || got.stdout != u.do(command...).stdout {
				t.Fatalf("%d calls of %d, or the program got other replies: %s", len(events), len(requests), got.stderr)
			}
			for _, e := range events {
				var n int
				_, query, _ := strings.Cut(e.URL, "?")
				_, err := fmt.Sscanf(query, "n=%d", &n)
				check(t, err)
				if seen := strings.TrimSpace(e.Class + " " + e.Cause); seen != refusals[n].want {
					t.Errorf("%s is %s, want %s", query, seen, refusals[n].want)
				}
			}
		})
	}
}

const overloadedStream = `event: message_start
data: {"type":"message_start","message":{"model":"claude-demo","role":"assistant","content":[],"usage":{"input_tokens":100,"output_tokens":1}}}

event: content_block_delta
data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"a private rate_limit_error"}}

event: error
data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}

`

func TestAStreamThatDiesOverloadedIsNoSuccess(t *testing.T) {
	const withSDK = `import anthropic, sys
client = anthropic.Anthropic(base_url=sys.argv[1], api_key=sys.argv[2])
try: list(client.messages.create(model="claude-demo", max_tokens=9, messages=[], stream=True))
except anthropic.APIStatusError: print("overloaded_error")`
	for _, name := range []string{"node fetch", "newest-node fetch", "python httpx", "Anthropic's SDK"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			api := u.serve(true, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "text/event-stream")
				_, _ = io.WriteString(w, overloadedStream)
			})
			var command []string
			if name == "Anthropic's SDK" {
				command = []string{newest(t, "python"), "-c", withSDK, api, token}
			} else {
				command = u.client(name, request{URL: api + "/v1/messages", Method: "POST", Headers: bearer})
			}
			got, events := u.capture(command, "private", "rate_limit_error")
			if len(events) != 1 || events[0].Class != "unavailable" || events[0].Tokens != 101 || events[0].Key != fingerprint(token) ||
				!strings.Contains(got.stdout, "overloaded_error") {
				t.Errorf("%+v, %+v", events, got)
			}
		})
	}
}

func TestBasicAuthIsKnownAsInALog(t *testing.T) {
	for _, name := range []string{"node http", "python urllib"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.capture(u.client(name, request{URL: u.mock(false), Headers: map[string]string{"Authorization": "Basic " + token}}))
			saved, err := os.ReadFile(u.temp + "/saved calls.jsonl")
			check(t, err)
			if !strings.Contains(string(saved), `"credential":"Basic `+fingerprint(token)+`"`) {
				t.Errorf("%s", saved)
			}
		})
	}
}

// With one connection the calls follow one another, however slow the machine is.
func TestTheWaitForAPooledConnectionIsNoPartOfACall(t *testing.T) {
	const calls = 8
	const inPython = `import asyncio, sys, %s as httpx
async def main():
    async with httpx.AsyncClient(limits=httpx.Limits(max_connections=1), timeout=None) as client:
        await asyncio.gather(*(client.get(sys.argv[1]) for _ in range(%d)))
asyncio.run(main())`
	inNode := fmt.Sprintf(`const http = require('http'), agent = new http.Agent({ maxSockets: 1 });
for (let i = 0; i < %d; i++) http.get(process.argv[1], { agent }, (reply) => reply.resume());`, calls)
	for name, script := range map[string][]string{
		"python httpx": {"-c", fmt.Sprintf(inPython, "httpx", calls)}, "newest-python httpx2": {"-c", fmt.Sprintf(inPython, "httpx2", calls)},
		"newest-node http": {"-e", inNode},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			api := u.serve(false, func(http.ResponseWriter, *http.Request) { time.Sleep(20 * time.Millisecond) })
			_, events := u.capture([]string{u.client(name)[0], script[0], script[1], api})
			if len(events) != calls {
				t.Fatalf("%+v", events)
			}
			last := events[calls-1]
			if began := last.Time.Add(-time.Duration(last.Duration) * time.Millisecond); began.Before(events[0].Time) {
				t.Errorf("the last call began before the first had ended: %+v", events)
			}
		})
	}
}
