package rule_test

import (
	"slices"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/rule"
	"ratetop/model/snapshot"
	. "ratetop/sources/simtest"
)

func onlyFinding(t *testing.T, name, script string, now time.Duration) snapshot.Finding {
	t.Helper()
	found := findingsOf(Run(t, script, model.Options{NoLearn: true}).Snapshot(Epoch.Add(now)), name)
	if len(found) != 1 {
		t.Fatalf("%q gives %d findings of %s", script, len(found), name)
	}
	return found[0]
}

func TestHowLongAFindingIsActive(t *testing.T) {
	for _, c := range []struct {
		name, script string
		now          time.Duration
		active       bool
	}{
		{"under 10 minutes", "0s 200 secret", 10*time.Minute - ms, true},
		{"over 10 minutes", "0s 200 secret", 10*time.Minute + ms, false},
		{"a block that began within the hour", "0s 200 secret; 60m 429 wait=1h", 90 * time.Minute, true},
		{"a later block", "0s 200 secret; 61m 429 wait=1h", 90 * time.Minute, false},
		{"a block that is over", "0s 200 secret; 1m 429 wait=1h", 90 * time.Minute, false},
	} {
		if f := onlyFinding(t, "secret-in-log", c.script, c.now); f.Active != c.active {
			t.Errorf("%s: active is %v", c.name, f.Active)
		}
	}
}

func TestAnEpisodeEndsAfterAnHour(t *testing.T) {
	const sharing = "0s 200; 0s 429 job=b; 5m 200 x6/10m; 10m 200 x5/10m job=b; "
	for script, want := range map[string]snapshot.Severity{
		sharing + "60m 200 job=b; 65m 200": snapshot.Critical, // the refusal's episode ended under 10 minutes before
		sharing + "60m 200 job=b; 70m 200": snapshot.Warning,
	} {
		if f := onlyFinding(t, "shared-key", script, 71*time.Minute); f.Severity != want {
			t.Errorf("%q is %v", script, f.Severity)
		}
	}
}

func TestEvidenceIsTheFirstCallsAndTheLatest(t *testing.T) {
	for _, c := range []struct {
		name, rule, script string
		lines              []int64
	}{
		{"one job", "secret-in-log", "0s 200 x9/1s secret", []int64{1, 2, 9}},
		{"another job's first", "secret-in-log", "all secret; 0s 200 x5/1s; 9s 200 job=b", []int64{1, 2, 5, 6}},
		{"many jobs", "secret-in-log", "0s 200 x9/1s secret job=j1+1", []int64{1, 2, 3, 9}},
		{"the latest episodes", "secret-in-log", "0s 200 x6/1h secret", []int64{3, 4, 5, 6}},
		{"only the guilty", "early-retry", "all wait=5s request=1; 0s 429 x2/1s job=b; 9s 429 x4/1s", []int64{4, 6}},
	} {
		var lines []int64
		for _, quoted := range onlyFinding(t, c.rule, c.script, 6*time.Hour).Evidence {
			lines = append(lines, quoted.Line)
		}
		if !slices.Equal(lines, c.lines) {
			t.Errorf("%s: lines %v, want %v", c.name, lines, c.lines)
		}
	}
}

func TestAFindingNamesAtMost50KeysInOrder(t *testing.T) {
	f := onlyFinding(t, "outage", "0s 200; 1s 503 x600/10ms key=k1+1", time.Minute)
	if len(f.Keys) != 50 || !slices.IsSorted(f.Keys) || f.Provider != "api.example.com" || f.Count != 600 {
		t.Errorf("%d calls to %q on %v", f.Count, f.Provider, f.Keys)
	}
}

func TestWhatOptionsLeaveOut(t *testing.T) {
	for name, c := range map[string]struct {
		opts model.Options
		keys []string
	}{
		"nothing":            {model.Options{}, []string{"mall-a", "shop"}},
		"a muted rule":       {model.Options{Mutes: []rule.Mute{{Rule: "secret-in-log"}}}, nil},
		"another rule":       {model.Options{Mutes: []rule.Mute{{Rule: "burst"}}}, []string{"mall-a", "shop"}},
		"some keys":          {model.Options{Mutes: []rule.Mute{{Rule: "secret-in-log", Key: "mall-*"}}}, []string{"shop"}},
		"calls before since": {model.Options{Since: Epoch.Add(time.Second)}, []string{"shop"}},
	} {
		s := Run(t, "0s 200 secret key=mall-a; 2s 200 key=mall-a; 2s 200 secret key=shop", c.opts).Snapshot(time.Time{})
		var keys []string
		for _, f := range findingsOf(s, "secret-in-log") {
			keys = append(keys, f.Key.Name)
		}
		slices.Sort(keys)
		if !slices.Equal(keys, c.keys) {
			t.Errorf("%s: findings on %v", name, keys)
		}
	}
}

func TestWithNoTimeoutNoWaitIsTooLong(t *testing.T) {
	if found := findingsOf(Run(t, "0s 429 wait=1h", model.Options{}).Snapshot(time.Time{}), "wait-exceeds-timeout"); found != nil {
		t.Error(found[0].Summary)
	}
}

func TestAdviceFitsAGivenLimit(t *testing.T) {
	for _, c := range []struct{ limit, script, says string }{
		{"concurrency=3", "1s 200 x3/10ms took=1s; 1030ms 429 x2/10ms took=10ms cause=concurrency", "calls in flight (3)|at most 3"},
		{"tokens=600/1m", "0s 200 cost=10; 1s 429 x2/1s cost=700 cause=tokens", "700 tokens is larger"},
	} {
		s := Run(t, c.script, model.Options{NoLearn: true, Overrides: Limits(t, c.limit)}).Snapshot(time.Time{})
		t.Run(c.limit, func(t *testing.T) { edge{want: "critical 2", says: c.says}.check(t, findingsOf(s, "throttled")) })
	}
}

func TestAnEstimateIsMarkedAndGivesWayToTheServer(t *testing.T) {
	for calls, want := range map[string]edge{"x18": {want: "warning 2", says: "~90%"}, "x40": {want: silent}} {
		s := Run(t, "0s 200 "+calls+"/0s", model.Options{NoLearn: true, Overrides: Limits(t, "bucket=20/10s")}).Snapshot(time.Time{})
		t.Run(calls, func(t *testing.T) { want.check(t, findingsOf(s, "near-limit")) })
	}
}

func TestALearnedLimitIsMarkedAsAnEstimate(t *testing.T) {
	for algorithm, says := range map[call.Algorithm]string{
		call.LeakyBucket: "(~5 at once, then ~0.5|apart", call.SlidingWindow: "the window (~5 in 10 s)|apart", call.Concurrency: "(~5 in flight)",
	} {
		limit := call.LearnedLimit{Limit: call.Limit{Name: "learned", Capacity: 5, Window: 10 * time.Second, Algorithm: algorithm}}
		known := &call.Knowledge{Limits: map[call.KeyID][]call.LearnedLimit{{Name: "k", Host: "api.example.com"}: {limit}}}
		s := Run(t, "0s 200 x5/0s; 1s 429 x2/0s cause=learned", model.Options{NoLearn: true, Knowledge: known}).Snapshot(time.Time{})
		t.Run(algorithm.String(), func(t *testing.T) { edge{want: "critical 2", says: says}.check(t, findingsOf(s, "throttled")) })
	}
}
