package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/compare"
	"ratetop/model/snapshot"
)

func replies(status call.Status, n int64) snapshot.Stats {
	s := snapshot.Stats{Calls: n, Retried: call.Unknown, Status: []snapshot.StatusCount{{Count: n, Status: status, Class: status.Class()}}}
	if status == 429 {
		s.Throttled = n
	}
	return s
}

func TestAComparisonOpensWithItsOverallVerdict(t *testing.T) {
	for want, result := range map[string]compare.Result{
		"the same, as far as these calls can tell.": {Verdict: compare.Same},
		"worse for b; better for a.":                {Verdict: compare.Worse, Jobs: []compare.Row{{Name: "a", Verdict: compare.Better}, {Name: "b", Verdict: compare.Worse}}},
		"worse; better for a.":                      {Verdict: compare.Worse, Jobs: []compare.Row{{Name: "a", Verdict: compare.Better}}},
		"the logs cannot tell for a.":               {Verdict: compare.Unknown, Jobs: []compare.Row{{Name: "a", Verdict: compare.Unknown}}},
	} {
		if got := (Report{}).verdictWords(&result); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAComparisonShowsFailuresAndMissingSuccessesOnlyWhereThereAreAny(t *testing.T) {
	for status, want := range map[call.Status]bool{200: false, 502: true} {
		before, after := &snapshot.Snapshot{Total: replies(200, 9)}, &snapshot.Snapshot{Total: replies(status, 7)}
		result := compare.Result{Before: before, After: after, Jobs: []compare.Row{{Name: "sync", Before: &before.Total, After: &after.Total}}}
		for _, format := range []Format{Text, Markdown, HTML} {
			var out strings.Builder
			if err := Comparison(&out, format, &result, Report{Zone: time.UTC}); err != nil {
				t.Fatal(err)
			}
			for _, text := range []string{"FAILED", "0 → 7", "7 more failed", "For sync, a side has no accepted call"} {
				if strings.Contains(out.String(), text) != want {
					t.Errorf("status %s in %s: want %q %v:\n%s", status, format, text, want, out.String())
				}
			}
		}
	}
}

func TestTheSummaryClaimsOnlyWhatTheStatusesShow(t *testing.T) {
	for want, total := range map[string]snapshot.Stats{
		"9 calls on 1 key, none throttled. By status: 200: 9.":                             replies(200, 9),
		"9 calls on 1 key, 9 throttled (100%). By status: 429: 9.":                         replies(429, 9),
		"9 calls on 1 key, with no way to tell a 429 from another 4xx. By status: 4xx: 9.": replies(4, 9),
	} {
		r := Report{Snapshot: &snapshot.Snapshot{Total: total, Keys: []*snapshot.Key{{}}}}
		if got := r.summary(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestKeysInTroubleNowComeBeforeThoseThatWere(t *testing.T) {
	key := func(name string, state snapshot.State, refused int64) *snapshot.Key {
		return &snapshot.Key{KeyID: call.KeyID{Name: name}, State: state, Stats: replies(429, refused)}
	}
	r := Report{Snapshot: &snapshot.Snapshot{Keys: []*snapshot.Key{
		key("blocked", snapshot.Blocked, 1), key("near", snapshot.NearLimit, 0), key("recovered", snapshot.Healthy, 50), key("quiet", snapshot.Healthy, 0),
	}}}
	table := r.keyTable(r.troubled(), 3)
	var got []string
	for _, row := range table.Rows {
		got = append(got, row[0])
	}
	if want := []string{"blocked", "recovered", "near"}; !slices.Equal(got, want) || table.More != "and 1 more" {
		t.Errorf("got %v %s, want %v and 1 more", got, table.More, want)
	}
}

func TestLogTextOpensNoMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"- a": `\- a`, "12. a": `12\. a`, "1) a": `1\) a`, "12 a": "12 a", "a - b": "a - b",
		"a|b": `a\|b`, "<b>": "&lt;b&gt;", "[a](b)": `\[a\](b)`, "https://a": `https\://a`, "www.a": `www\.a`, "@here": `\@here`,
	} {
		if got := escapeBlock(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
