package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func findingNamed(r jsonReport, rule string) finding {
	if i := slices.IndexFunc(r.Findings, func(f finding) bool { return f.Rule == rule }); i >= 0 {
		return r.Findings[i]
	}
	return finding{}
}

func limitOfSize(r jsonReport, size float64) limitReport {
	for _, k := range r.Keys {
		if i := slices.IndexFunc(k.Limits, func(l limitReport) bool { return l.Limit == size }); i >= 0 {
			return k.Limits[i]
		}
	}
	return limitReport{}
}

// resumeIn is the seconds from the last call until the first key can call again, or NaN.
func resumeIn(r jsonReport) float64 {
	to, _ := time.Parse(time.RFC3339, r.To)
	resume, err := time.Parse(time.RFC3339, r.Keys[0].ResumeAt)
	if err != nil {
		return math.NaN()
	}
	return resume.Sub(to).Seconds()
}

func within(v, least, most float64) bool { return v >= least && v <= most }

// A claim is what must hold of the report on a file.
type claim struct {
	says, file string
	flags      []string
	holds      func(r jsonReport) bool
}

func checkClaims(t *testing.T, folder string, claims []claim) {
	t.Helper()
	for _, c := range claims {
		if r := reportOf(t, "", append(c.flags, testdata+folder+"/"+c.file)...); !c.holds(r) {
			t.Errorf("%s: not so that %s: %+v", c.file, c.says, r)
		}
	}
}

func TestLimitsCountInTheirOwnUnit(t *testing.T) {
	t.Parallel()
	checkClaims(t, "costs", []claim{
		{"a refusal is of its own model's limit", "two-models.jsonl", nil, func(r jsonReport) bool {
			return strings.Contains(findingNamed(r, "throttled").Summary, "gpt-4o (450,000") && limitOfSize(r, 2e6).Model == "gpt-4o-mini"
		}},
		{"stated costs explain the readings", "cost-hidden.jsonl", nil, func(r jsonReport) bool { return len(r.Findings) == 0 }},
		{"--limit counts tokens", "limit-tokens.jsonl", []string{"--limit", "tokens=30000/1m"}, func(r jsonReport) bool {
			return within(limitOfSize(r, 30000).Peak, 15000, 27000) && r.Total.Tokens == 27000
		}},
		{"a limit with no costs to count says so", "llm-drain.jsonl", []string{"--limit", "points=500/1m"}, func(r jsonReport) bool {
			return limitOfSize(r, 500).Basis == "" && strings.Contains(strings.Join(r.Notices, ""), "cannot be counted")
		}},
		{"one call fits long before the limit is whole", "llm-refill.jsonl", nil, func(r jsonReport) bool { return within(resumeIn(r), 0.5, 2) }},
		{"tokens come back steadily", "llm-drain.jsonl", nil, func(r jsonReport) bool { return within(limitOfSize(r, 30000).Used, 9900, 17100) }},
		{"an idle model hides no spent one", "llm-per-model.jsonl", nil, func(r jsonReport) bool { return r.Keys[0].State == "near" }},
		{"a big request is refused at 70%", "llm-big-request.jsonl", nil, func(r jsonReport) bool { return r.Keys[0].ThrottledBy["tokens"] == 1 }},
		{"a project has its own limit", "openai-project-tokens.jsonl", nil, func(r jsonReport) bool { return r.Keys[0].ThrottledBy["project-tokens"] == 2 }},
		{"a query waits for its points", "shopify-cost.jsonl", nil, func(r jsonReport) bool {
			return r.Keys[0].ThrottledBy["unknown"] == 0 && within(resumeIn(r), 1, 3)
		}},
		{"the job with few calls and most tokens is named", "three-jobs.jsonl.gz", nil, func(r jsonReport) bool {
			k := r.Keys[0]
			return r.Total.Tokens == 7643459 && k.ThrottledBy["tokens"] == 342 && k.ThrottledBy["requests"] == 195 &&
				k.Jobs[0].Job == "doc-summarizer" && within(k.Jobs[0].Share["tokens"], 0.68, 0.7) &&
				strings.Contains(findingNamed(r, "throttled").Summary, "doc-summarizer filled it, and spends 69% of the tokens")
		}},
	})
}

func TestARequestLargerThanItsLimitIsToldAsSuch(t *testing.T) {
	t.Parallel()
	line := `{"time":"2026-10-06T03:14:07Z","url":"https://api.openai.com/v1/responses","status":429,"model":"m","prompt_tokens":40000,` +
		`"headers":{"x-ratelimit-limit-tokens":"30000","x-ratelimit-remaining-tokens":"30000"}}` + "\n"
	if f := findingNamed(reportOf(t, line+line, "-"), "throttled"); !strings.Contains(f.Advice, "40,000 tokens is larger than the whole limit") {
		t.Errorf("%+v", f)
	}
}

func TestWhatIfReplaysTokens(t *testing.T) {
	t.Parallel()
	var w struct{ Replayed, Predicted struct{ Throttled float64 } }
	out := run("", "whatif", "-o", "json", "--pace", "doc-summarizer=6s", testdata+"costs/three-jobs.jsonl.gz")
	if err := json.Unmarshal([]byte(out.stdout), &w); err != nil {
		t.Fatal(err, out.stderr)
	}
	// The simulation that wrote the log had 537 refusals, and 195 with that pace.
	if !within(w.Replayed.Throttled/537, 0.85, 1.15) || !within(w.Predicted.Throttled/195, 0.75, 1.25) {
		t.Errorf("%+v", w)
	}
}

func TestModelsOfOneKeyAreCapped(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 100 {
		fmt.Fprintf(&log, `{"time":%d,"url":"https://api.openai.com/v1/responses","status":200,"model":"m%d","usage":{"total_tokens":10},`+
			`"headers":{"x-ratelimit-limit-tokens":"30000","x-ratelimit-remaining-tokens":"29990"}}`+"\n", 1_790_000_000+i, i)
	}
	r := reportOf(t, log.String(), "-")
	if limits := r.Keys[0].Limits; len(limits) != 17 || limits[16].Model != "(overflow)" || r.Total.Tokens != 1000 {
		t.Errorf("%v tokens on %+v", r.Total.Tokens, limits)
	}
}

func TestWhatIfAsksForUsageWhenOnlyTheCostsAreMissing(t *testing.T) {
	t.Parallel()
	log := `{"time":1790000000.5,"url":"https://api.openai.com/v1/responses","status":200}` + "\n" +
		`{"time":1790000001.5,"url":"https://api.openai.com/v1/responses","status":429}` + "\n"
	if out := run(log, "whatif", "--limit", "tokens=450000/1m", "-"); !strings.Contains(out.stdout, "say what they cost") {
		t.Error(out.stdout, out.stderr)
	}
}
