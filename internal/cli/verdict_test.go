package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestVerdictsFitWhatTheLogShows(t *testing.T) {
	t.Parallel()
	checkClaims(t, "verdicts", []claim{
		{"a key that is blocked has a finding", "lone-refusal.jsonl", nil, func(r jsonReport) bool {
			return r.Keys[0].State == "blocked" && findingNamed(r, "throttled").Severity == "warning"
		}},
		{"no advice rests on a wait that was not sent, or asks for headers that are logged", "advice-no-wait.jsonl", nil, func(r jsonReport) bool {
			return findingNamed(r, "throttled").Advice == "Back off exponentially, with jitter."
		}},
		{"a proxy's own refusals are no overload", "nginx-rejected.log", []string{"--limit", "rate=300/1m"}, func(r jsonReport) bool {
			return findingNamed(r, "overload-as-429").Rule == "" && r.Keys[0].ThrottledBy["limit_req"] == 2
		}},
		{"Cafe24 may refuse a rate alone", "cafe24-ip-rate-assumed.jsonl", nil, func(r jsonReport) bool {
			return strings.Contains(findingNamed(r, "burst").Summary, "10 a second or more abnormal")
		}},
		{"calls during a block lengthen it", "cafe24-calls-while-blocked.jsonl", nil, func(r jsonReport) bool {
			return strings.Contains(findingNamed(r, "early-retry").Summary, "made the wait longer")
		}},
		{"lone refusals that were waited out are no trouble", "waited-out.jsonl", nil, func(r jsonReport) bool {
			return findingNamed(r, "throttled").Rule == "" && *r.Total.Lost == 0
		}},
	})
}

func TestOnlyLostWorkIsCritical(t *testing.T) {
	t.Parallel()
	at := func(second, order, status int) string {
		return fmt.Sprintf(`{"time":"2026-10-06T03:%02d:%02d.000Z","url":"https://api.example/orders/%d","status":%d,"retry_after":"%d"}`+"\n",
			second/60, second%60, order, status, status/429)
	}
	refusedTwice := at(0, 1, 200) + at(1, 2, 429) + at(3, 2, 200) + at(4, 3, 429)
	for name, c := range map[string]struct {
		log, severity, state string
		lost                 int64
	}{
		"waited out":               {refusedTwice + at(6, 3, 200), "warning", "ok", 0},
		"its retry may still come": {refusedTwice + at(6, 4, 200), "critical", "blocked", 0},
		"given up":                 {refusedTwice + at(300, 4, 200), "critical", "ok", 1},
	} {
		r := reportOf(t, c.log, "-")
		if f := findingNamed(r, "throttled"); f.Severity != c.severity || r.Keys[0].State != c.state || *r.Total.Lost != c.lost {
			t.Errorf("%s: %s, %d lost: %+v", name, r.Keys[0].State, *r.Total.Lost, f)
		}
	}
	if r := reportOf(t, at(0, 1, 429)+at(300, 2, 429), "-"); r.Total.Lost != nil {
		t.Errorf("a log of errors only has lost %d", *r.Total.Lost)
	}
}
