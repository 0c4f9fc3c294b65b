package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSavedBatchesAreRead(t *testing.T) {
	for name, want := range map[string]string{
		"otlp-logs-a.jsonl":  "8 calls, 3 refused, 3 waits, by tracker, to 2026-10-06T03:15:17",
		"otlp-spans-a.jsonl": "6 calls, 2 refused, 0 waits, by label-printer, to 2026-10-06T03:14:29",
		"node-stable.json":   "26 calls, 8 refused, 8 waits, by order-sync, to 2026-12-26T12:47:25",
	} {
		path := testdata + "otlp/" + name
		for _, r := range []jsonReport{reportOf(t, "", path), reportOf(t, readFile(t, path))} {
			got := fmt.Sprintf("%d calls, %d refused, %d waits, by %s, to %.19s", r.Total.Calls, r.Total.Throttled, r.Total.RetryAfter.Count, r.Keys[0].Jobs[0].Job, r.To)
			if got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
	if p50 := reportOf(t, "", testdata+"otlp/otlp-spans-a.jsonl").Total.Latency.P50; p50 < 2450 || p50 > 2550 {
		t.Errorf("spans of 2.5 s took %v ms", p50)
	}
	events := run("", "events", testdata+"otlp/node-stable.json").stdout
	if strings.Count(events, `"model":"m"`) != 6 || strings.Count(events, `"input_tokens":11,"output_tokens":7`) != 2 {
		t.Errorf("want 6 calls with their parent's model, and 2 with its tokens:\n%s", events)
	}
}

func TestABatchThatCannotBeReadIsNoAllClear(t *testing.T) {
	batch := readFile(t, testdata+"otlp/node-stable.json")
	for text, want := range map[string]string{
		"\n" + batch[:5000]:                       "the OTLP batch from line 2 of the file is broken",
		strings.Repeat("started\n", 1000) + batch: "an OTLP batch among other lines",
	} {
		if out := run("", "report", writeFile(t, "spans.json", text)); !strings.Contains(out.stderr, want) {
			t.Errorf("got %q, want %q", out.stderr, want)
		}
	}
}

// asSpans rewrites calls as a batch each.
func asSpans(t *testing.T, path string) string {
	var batches strings.Builder
	for line := range strings.Lines(run("", "events", path).stdout) {
		var call struct {
			Time     time.Time
			Status   int
			Duration float64 `json:"duration_ms"`
		}
		if err := json.Unmarshal([]byte(line), &call); err != nil {
			t.Fatal(err)
		}
		batches.WriteString(spanBatch(call.Time, time.Duration(call.Duration*1e6), "https://api.example/x", call.Status))
	}
	return batches.String()
}

func spanBatch(end time.Time, took time.Duration, url string, status int, pairs ...string) string {
	var attributes []string
	for pair := range slices.Chunk(append(pairs, "url.full", url, "http.request.method", "GET", "http.response.status_code", fmt.Sprint(status)), 2) {
		attributes = append(attributes, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pair[0], pair[1]))
	}
	return fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"kind":3,"startTimeUnixNano":%d,"endTimeUnixNano":%d,"attributes":[%s]}]}]}]}`+"\n",
		end.Add(-took).UnixNano(), end.UnixNano(), strings.Join(attributes, ","))
}

// unsampled gives the same calls as those of an ordinary log.
func unsampled(spans string) string {
	return strings.NewReplacer(`,"sampled"`, "", `"sampled"`, "").Replace(run(spans, "events").stdout)
}

func TestSpansTeachNoLimitWithHighConfidence(t *testing.T) {
	spans := asSpans(t, testdata+"limiters/nginx-7rs-got.server.log.gz")
	for log, want := range map[string]string{spans: "low", unsampled(spans): "high"} {
		if limits := reportOf(t, log).Keys[0].Limits; len(limits) == 0 || limits[0].Learned.Confidence != want {
			t.Errorf("got %+v, want a limit with %s confidence", limits, want)
		}
	}
	if out := run(spans, "inspect").stdout; !strings.Contains(out, "spans may be sampled") {
		t.Errorf("no word of sampling in:\n%s", out)
	}
}

func TestSpansRaiseNoHiddenConsumer(t *testing.T) {
	var spans string
	for i := range 30 { // one call in ten
		spans += spanBatch(time.Unix(1_790_000_000+5*int64(i), 0), time.Millisecond, "https://api.example/x", 200,
			"http.response.header.x-ratelimit-limit", "5000", "http.response.header.x-ratelimit-reset", "1790003000",
			"http.response.header.x-ratelimit-remaining", fmt.Sprint(4999-10*i))
	}
	for log, want := range map[string]bool{spans: false, unsampled(spans): true} {
		if got := slices.ContainsFunc(reportOf(t, log).Findings, func(f finding) bool { return f.Rule == "hidden-consumer" }); got != want {
			t.Errorf("hidden-consumer: %v, want %v", got, want)
		}
	}
}

func TestNoCredentialOfASpanIsShown(t *testing.T) {
	const secret = "FAKEq7Lm2Xw9Zt4Rb8Kd"
	at := time.Unix(1_790_000_000, 0)
	spans := spanBatch(at, 0, "https://api.example/x?api_key="+secret, 429, "url.query", "api_key="+secret, "http.target", "/x?api_key="+secret) +
		spanBatch(at, 0, "https://me:"+secret+"@api.example/x", 429) +
		spanBatch(at, 0, "https://api.example/x", 429, "http.request.header.authorization", "Bearer "+secret)
	for _, command := range []string{"events", "inspect", "report", "report -o json", "report -o html --raw-lines", "report -o markdown --raw-lines"} {
		if out := run(spans, strings.Fields(command)...); out.code != 0 || strings.Contains(out.stdout+out.stderr, secret) {
			t.Errorf("%s: %+v", command, out)
		}
	}
}

func TestWhatAnSDKRedactedIsNoCredential(t *testing.T) {
	r := reportOf(t, spanBatch(time.Unix(1_790_000_000, 0), 0, "https://REDACTED:REDACTED@api.example/x?api_key=REDACTED", 200))
	if r.Keys[0].Key != "api.example" || len(r.Findings) > 0 {
		t.Errorf("key %s with findings %+v", r.Keys[0].Key, r.Findings)
	}
}

func TestAReportOnAReceiverNeedsAnEnd(t *testing.T) {
	if out := run("", "report", "--otlp", "127.0.0.1:0"); out.code != 2 || !strings.Contains(out.stderr, "--for") {
		t.Errorf("with no --for: %+v", out)
	}
	config := writeFile(t, "ratetop.toml", `otlp = "127.0.0.1:0"`)
	if out := run("", "report", "-o", "json", "--for", "1ms", "--config", config); out.code != 0 || !strings.Contains(out.stdout, "otlp://127.0.0.1:") {
		t.Errorf("with --for: %+v", out)
	}
}
