package parse

import (
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestABareDurationIsReadAndAWaitIsNot(t *testing.T) {
	const ms = time.Millisecond
	for want, lines := range map[time.Duration][]string{
		5080 * ms: {
			"GET URL 200 5.08s", "GET URL 200 5.08s limit=2/40", "GET URL -> 200 OK (5.08 s)", "GET URL 200 in 5.08 seconds",
			"GET URL status=200 5.08s", "GET URL 201 Created [5.08s]", "200 GET URL 5.08sec", "GET URL 5.08s 200", "GET URL 200 5.08초",
			`HTTP Request: GET URL "HTTP/1.1 200 OK" 5.08s`, "GET URL completed in 5.08s with status 200", "GET URL | 200 | 5.08s",
			"GET URL 429 5.08s, retrying in 2.5s", "GET URL 200, 100 orders in 5.08s", "GET URL 200 (5,080 ms)",
		},
		123 * ms: {
			"GET URL 200 took 123ms", "GET URL took 123 ms, status 200", "GET URL 200 1532 - 123 ms", "GET URL 200 (1532 bytes, 123ms)",
			"GET URL 429 123ms retry_after=3", "GET URL 429 123ms retrying in 2s", "GET URL 429, sleeping 2.5s (took 123ms)",
			"GET URL 429 (123000µs)", "GET URL returned 200 in 123ms.", "GET URL 200 response time: 123ms", "GET URL 200 소요 123ms",
			"GET URL 200 5s duration_ms=123",
		},
		62500 * ms:      {"GET URL 200 1m2.5s"},
		5 * time.Second: {"GET URL 200 5s", "GET URL 429 took 5s"},
		call.Unknown: {
			"GET URL 429 retrying in 0.4 s", "GET URL 429, sleeping 1.5s", "GET URL 429 Sleeping 500ms", "GET URL 429 (30s)",
			"GET URL 429 (2.5s backoff)", "GET URL 429, 500ms wait", "GET URL 429 1.5s until reset", "GET URL 429, 0.5초 대기",
			"GET URL 429 200ms 후 재시도 (1/5)", "GET URL 429 wait time: 1.5s", "GET URL 429 Please try again in 8.0s",
			"GET URL 429 retry (1.5s)", "GET URL 429 backoff=1.5s", "GET URL 429, 1.5s to wait", "GET URL 429, 100 requests in 1.0s",
			"GET URL 200 cached for 60s", "GET URL 200, next poll in 5s", "GET URL 200 ttl=60s", "GET URL 200 timeout=30s",
			"GET URL 429, will retry URL in 1.5s", "GET URL 429, giving up after 3 tries (12.5s)", "GET URL 200 total time 95.1s",
		},
	} {
		for _, line := range lines {
			log := "2026-12-25 15:00:00,100 INFO sync: " + strings.ReplaceAll(line, "URL", "https://h/x?a=1")
			calls, _ := read(t, Options{}, strings.NewReader(log), 1<<10)
			if len(calls) != 1 || calls[0].Duration != want {
				t.Errorf("%s: want %v, got %s", line, want, events(t, calls))
			}
		}
	}
}

func TestTheMessageOfARecordGivesItsDuration(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"request took 123ms": 123 * time.Millisecond, "GET /x 429 (12.5ms)": 12500 * time.Microsecond, "failed in 0.4 s": 400 * time.Millisecond,
		"retrying in 0.4 s": call.Unknown, "sleeping 500ms": call.Unknown, "GET /x 429 (30s)": call.Unknown, "page 2 synced": call.Unknown,
	} {
		log := `{"time":"2026-12-25T15:00:00Z","url":"/x","status":429,"msg":"` + message + `"}`
		if calls, _ := read(t, Options{}, strings.NewReader(log), 1<<10); len(calls) != 1 || calls[0].Duration != want {
			t.Errorf("%s: want %v, got %s", message, want, events(t, calls))
		}
	}
}
