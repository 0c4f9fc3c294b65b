package otlp

import (
	"io"
	"strings"
	"testing"
)

// failedWith gives a span the status of an error, and an exception.
func failedWith(span, exception, message string) string {
	event := `{"attributes":[{"key":"exception.type","value":{"stringValue":"` + exception + `"}}]}`
	return strings.TrimSuffix(span, "}") + `,"status":{"code":2,"message":"` + message + `"},"events":[` + event + `]}`
}

func TestWhatSpansOfSDKsBecome(t *testing.T) {
	chat := spanOf("chat", kindClient, "", 9, "gen_ai.operation.name=chat", "server.address=api.openai.com")
	aws := failedWith(spanOf("aws", kindClient, "", 9, "rpc.system=aws-api", "rpc.service=S3", "rpc.method=Get", "http.status_code=400"), "Throttling", "no")
	get := func(name string, second int, path string, more ...string) string {
		return spanOf(name, kindClient, "", second, append(more, "url.full=https://h"+path)...)
	}
	grpc := spanOf("grpc", kindClient, "", 1, "rpc.system.name=grpc", "rpc.method=a.B/C", "rpc.status_code=RESOURCE_EXHAUSTED")
	const resent = "http.request.resend_count"
	logs := `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":"1790000000000000000","body":{"stringValue":"GET /a 429"}}]}]}]}` + "\n"
	for name, c := range map[string]struct {
		text  string
		lines int
		last  string // a part of the last line
	}{
		"gen_ai alone":    {batchOf(chat), 1, `"status":200`},
		"gen_ai refused":  {batchOf(failedWith(chat, "RateLimitError", "wait")), 1, `"status":429`},
		"gen_ai cut off":  {batchOf(failedWith(chat, "APIConnectionError", "closed")), 1, `"status":0`},
		"an agent's span": {batchOf(strings.Replace(chat, `:"chat"`, `:"invoke_agent"`, 1)), 0, ""},
		"gen_ai beside its HTTP span": {
			batchOf(chat, spanOf("http", kindClient, "", 8, "http.method=POST", "url.full=https://api.openai.com/v1/chat/completions", "http.status_code=200")),
			1, `"name":"http"`,
		},
		"AWS alone":         {batchOf(aws), 1, `"error":"Throttling: no"`},
		"AWS with a child":  {batchOf(post("try", kindClient, "aws", 8, 400)) + batchOf(aws), 1, `"name":"try","error":"Throttling: no"`},
		"gRPC refused":      {batchOf(grpc), 1, `"status":429`},
		"gRPC over a size":  {batchOf(failedWith(grpc, "", "message larger than max")), 1, `"status":413`},
		"a redirect":        {batchOf(get("a", 1, "/old", "http.status_code=302"), get("b", 2, "/new", "http.status_code=200", resent+"=1")), 2, resent + `":0`},
		"a retry after one": {batchOf(get("a", 1, "/new", "http.status_code=429"), get("b", 2, "/new", "http.status_code=200", resent+"=2")), 2, resent + `":1`},
		"logs sent twice":   {logs + logs, 1, "GET /a 429"},
	} {
		out := string(must(io.ReadAll(Lines(strings.NewReader(c.text), Whole, func() {}))))
		lines := strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
		if len(lines) != c.lines || c.lines > 0 && !strings.Contains(lines[c.lines-1], c.last) {
			t.Errorf("%s: want %d lines, the last with %s; got\n%s", name, c.lines, c.last, out)
		}
	}
}
