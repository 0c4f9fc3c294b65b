package whatif_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/whatif"
	. "ratetop/sources/simtest"
)

// A trial is a script, the limits that it ran against, and changes to it, all as they would be typed.
type trial struct{ limits, script, changes string }

func (c trial) replay(t *testing.T) (whatif.WhatIf, error) {
	t.Helper()
	e := Run(t, c.script, model.Options{Demand: true, NoLearn: true, Overrides: Limits(t, c.limits)})
	return e.WhatIf(t.Context(), "", changesOf(t, c.changes))
}

func (c trial) result(t *testing.T) whatif.WhatIf {
	t.Helper()
	w, err := c.replay(t)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// In the scripts a job sends a call every 100 ms, and retries none. The window accepts 10 calls in each 10 s of the clock.
const (
	tenIn10s   = "window=10/10s,fixed"
	theEnd     = "; 1h 200 key=other job=z"
	twenty     = "0s 200 x10/100ms; 1s 429 x10/100ms" + theEnd
	tenAndTen  = "0s 200 x10/100ms; 1s 429 x10/100ms job=b; 30s 200 job=b" + theEnd
	twoJobs    = "0s 200 x9/100ms; 900ms 200 job=b; 1s 429 x10/100ms job=b" + theEnd
	tenTokens  = "all cost=100; 0s 200 x10/10ms; 100ms 429 x10/10ms" + theEnd
	nineTries  = "0s 200 x10/100ms; 1s 429 x9/1s request=1 wait=9500ms; 10s 200 request=1" + theEnd
	noRest     = "1s 200 x3/0s took=1s; 1s 429 x3/0s took=990ms; 2s 200 x3/0s took=1s" + theEnd
	sixAtATime = "1s 200 x3/0s took=1s; 1s 429 x3/0s took=990ms; 2020ms 200 x3/0s took=1s" + theEnd
)

func TestWhatEachChangeLeaves(t *testing.T) {
	for _, c := range []struct {
		trial
		want int64
	}{
		{trial{tenIn10s, twenty, "pace:a=1001ms"}, 0},
		{trial{tenIn10s, twenty, "pace:a=1s"}, 1},    // where rounding decides a call, the log does
		{trial{tenIn10s, twenty, "pace:a=800ms"}, 3}, // 13 calls in the first window
		{trial{tenIn10s, twenty, "shift:a=9003ms"}, 0},
		{trial{tenIn10s, twenty, "shift:a=8450ms"}, 6},
		{trial{tenIn10s, twenty, "batch:a=2"}, 0},
		{trial{tenIn10s, twenty, "scale:a=0.75"}, 5},
		{trial{tenIn10s, twenty, "scale:a=2"}, 30},
		{trial{tenIn10s, twenty, "own-key:a"}, 10},
		{trial{tenIn10s, tenAndTen, "own-key:b"}, 0},
		{trial{tenIn10s, twenty, "try-limit:window=16"}, 4},
		{trial{tenIn10s, twenty, "try-limit:k:window=16 try-limit:minute=12/1m"}, 8},
		{trial{"", "0s 200 x10/100ms unnamed=1+1/10 reset=10s; 1s 429 x10/100ms unnamed=10/10 reset=10s" + theEnd, "pace:a=800ms"}, 3},
		{trial{"", "0s 200 x4/100ms minute=7+1/10 reset=1m; 400ms 429 x6/100ms minute=10/10 reset=1m" + theEnd, "batch:a=2"}, 1}, // 6 were used before
		{trial{"tokens=1000/1m", tenTokens, "try-limit:tokens=1500"}, 5},
		{trial{"m:tokens=1000/1m", strings.Replace(tenTokens, "all", "all model=m", 1), "try-limit:m:tokens=1500"}, 5},
		{trial{tenIn10s, nineTries, "obey:a"}, 1},
		{trial{"", "all model=m; 0s 200 x6/10ms cost=100 tokens=100+100/600; 60ms 429 wait=30s tokens=600/600; 31s 200 cost=1 tokens=291/600" + theEnd, "try-limit:m:tokens=850"}, 1}, // its wait shows a cost of 300
		{trial{"concurrency=3", sixAtATime, "concurrency:a=3"}, 0},
		{trial{"time=5/1m,sliding", "4s 200 x3/1s took=4s; 7s 429 took=10ms" + theEnd, "shift:a=1s"}, 1}, // a call's time counts when it ends
		{trial{"concurrency=3", noRest, "concurrency:a=3"}, 0},
		{trial{tenIn10s, twoJobs, "shared-limit:1/1050ms"}, 0},
		{trial{tenIn10s, twoJobs, "shared-limit:k:4/4200ms"}, 3}, // 4 at once, and 9 more in the first window
		{trial{tenIn10s, twoJobs, "shared-limit:other:1/1h"}, 10},
	} {
		w := c.result(t)
		var byJob int64
		for _, r := range w.Predicted.Refused {
			byJob += r.Throttled
		}
		if len(w.Keys) == 0 || w.Replayed != w.Observed || w.Predicted.Throttled != c.want || byJob != c.want {
			t.Errorf("%+v: %d observed, %d replayed, %d predicted, %d by job %v", c, w.Observed, w.Replayed, w.Predicted.Throttled, byJob, w.Caveats)
		}
	}
}

func TestTheDelayIsThatOfTheChangedJobs(t *testing.T) {
	for changes, want := range map[string]time.Duration{"shift:a=1m": time.Minute, "shift:a=1m shift:b=2m": 2 * time.Minute, "batch:a=10": -1800 * ms} {
		if got := (trial{tenIn10s, twenty + "; 30s 200 job=b", changes}).result(t).Predicted.AddedDelay; (got - want).Abs() > 500*ms {
			t.Errorf("%s: got %v, want %v", changes, got, want)
		}
	}
}

func TestWhenAReplayIsRefusedOrComesWithACaveat(t *testing.T) {
	// Of n+11 calls within 2 s the window refuses n+1, but the log shows one refusal.
	overfull := func(n int) string { return fmt.Sprintf("0s 200 x10/10ms; 100ms 429; 110ms 200 x%d/10ms", n) + theEnd }
	withRoom := func(n int) string { return twenty + fmt.Sprintf("; 1m 429 x%d/11s", n) }
	for name, c := range map[string]struct {
		trial
		says     string
		replayed bool
	}{
		"a sound replay":                {trial{tenIn10s, twenty, "pace:a=1s"}, "", true},
		"a pace that cannot last":       {trial{tenIn10s, twenty, "pace:a=995ms"}, "sustains one call per 1 s", true},
		"two paces that cannot":         {trial{tenIn10s, tenAndTen, "pace:a=1900ms pace:b=2s"}, "sustains", true},
		"one of them on its own key":    {trial{tenIn10s, tenAndTen, "pace:a=1s pace:b=1s own-key:b"}, "", true},
		"whole seconds":                 {trial{tenIn10s, "all coarse; 0s 200 x10/0s; 1s 429 x10/0s" + theEnd, "pace:a=1s"}, "whole-second", true},
		"a bucket for each endpoint":    {trial{"bucket=10/100s", twenty + "; 0s 200 x10/100ms job=b GET=/b", "own-key:b"}, "bucket for each endpoint", true},
		"3 times the refusals and 20":   {trial{tenIn10s, overfull(22), ""}, "do not act", true},
		"more than that":                {trial{tenIn10s, overfull(23), ""}, "far more", false},
		"half were refused with room":   {trial{tenIn10s, withRoom(10), ""}, "do not act", true},
		"most were":                     {trial{tenIn10s, withRoom(11), ""}, "had room", false},
		"a limit under one call":        {trial{"window=0.5/10s", twenty, ""}, "less than one call", false},
		"no limit":                      {trial{"", twenty, ""}, "headers, or give", false},
		"no limit, and whole seconds":   {trial{"", "all coarse; " + twenty, ""}, "finer than a second", false},
		"a doubtful key beside another": {trial{tenIn10s, twenty + "; all key=l; " + overfull(22), ""}, "l cannot be replayed: a replay with no change gives", true},
	} {
		w := c.result(t)
		caveats := strings.Trim(fmt.Sprint(w.Caveats), "[]")
		if !strings.Contains(caveats, c.says) || c.says == "" && caveats != "" || (len(w.Keys) == 1) != c.replayed || w.Observed == 0 {
			t.Errorf("%s: replayed %v with %q", name, w.Keys, caveats)
		}
		if w.Doubtful != (c.says == "do not act") || w.Doubtful && len(w.Candidates) > 0 {
			t.Errorf("%s: doubtful: %v, with %d candidates", name, w.Doubtful, len(w.Candidates))
		}
	}
}

func TestKeysComeWorstFirstAndThoseLeftOutForOneReasonShareANote(t *testing.T) {
	w := trial{tenIn10s, twenty + "; 0s 429 x9/0s key=thin1+1; all key=l; 0s 200 x10/100ms; 1s 429 x11/100ms", "pace:a=1s"}.result(t)
	if !slices.Equal(w.Keys, []string{"l", "k"}) || len(w.Caveats) != 1 || len(w.ByKey) != 11 || w.Observed != 21 || len(w.Unchanged.Slots) > 0 {
		t.Errorf("%d refusals on %v, with %v", w.Observed, w.Keys, w.Caveats)
	}
}

func TestAChangeThatCannotBePlayedIsAnError(t *testing.T) {
	for changes, want := range map[string]string{
		"pace:y=1s": `no job "y"`, "try-limit:z:window=5": `no key, host or model "z"`, "shared-limit:z:1/1s": `no key or host "z"`, "try-limit:daily=5": "needs a window",
		"try-limit:window=0.5": "less than one call", "try-limit:tokens=5/1m": "tokens are not counted",
	} {
		if _, err := (trial{tenIn10s, twenty, changes}).replay(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", changes, err, want)
		}
	}
	if _, err := Run(t, twenty, model.Options{Demand: true}).WhatIf(t.Context(), "z", nil); err == nil {
		t.Error("an unknown key is no error")
	}
}

func TestWhichChangesAreSuggested(t *testing.T) {
	const items = " GET=/products/{id}"
	for name, c := range map[string]struct {
		limits, script string
		want           string // flags parted by "|", the best first; one that begins with "!" must be absent
	}{
		"one job":                       {tenIn10s, twenty, "--pace a=1.05s|!--shared-limit|!--shift|!--own-key|!--batch|!--obey|!--concurrency"},
		"two jobs":                      {tenIn10s, twoJobs, "--shared-limit 1/1.05s|--pace b"},
		"calls in flight, with no rest": {"concurrency=3", noRest, "--concurrency a=3"},
		"a job that logs errors only":   {tenIn10s, twenty + "; 2s 429 x3/100ms job=b", "--pace a=|!--pace b|!--shift|!--shared-limit|!--own-key b"},
		"a pace that takes hours":       {"window=10/5m,fixed", "0s 200 x10/10ms; 1s 429 x300/10ms" + theEnd, "!--pace"},
		"mostly items":                  {tenIn10s, "0s 200 x9/100ms; 900ms 200" + items + "; 1s 429 x10/100ms" + items + theEnd, "--pace a=1.05s|--batch a=20"},
		"half items":                    {tenIn10s, "0s 200 x10/100ms; 1s 429 x10/100ms" + items + theEnd, "--pace a=1.05s|!--batch"},
		"an impatient job":              {tenIn10s, nineTries, "--pace a=1.05s|--obey a"},
		"calls in flight":               {"concurrency=3", sixAtATime, "--concurrency a=3"},
	} {
		var got []string
		for _, o := range (trial{c.limits, c.script, ""}).result(t).Candidates {
			var flags []string
			for _, change := range o.Changes {
				flags = append(flags, change.Flag())
			}
			got = append(got, strings.Join(flags, " "))
		}
		for i, want := range strings.Split(c.want, "|") {
			flag, absent := strings.CutPrefix(want, "!")
			at := slices.IndexFunc(got, func(flags string) bool { return strings.HasPrefix(flags, flag) })
			if (at < 0) != absent || i == 0 && !absent && at != 0 {
				t.Errorf("%s: want %q of %q", name, want, got)
			}
		}
	}
}

func TestASeriesHoldsItsFillBetweenCalls(t *testing.T) {
	series := trial{tenIn10s + ",accepted", "0s 200 x5/100ms; 20s 200 x10/100ms; 21s 429 x4/100ms", "shift:a=1s"}.result(t).Unchanged
	refused := 0.0
	for _, slot := range series.Slots {
		refused += slot.Refused
	}
	fills := [4]float64{series.Slots[0].Fill, series.Slots[99].Fill, series.Slots[101].Fill, series.Slots[210].Fill}
	if !series.From.Equal(Epoch) || series.Step != 100*ms || fills != [4]float64{0.1, 0.5, 0, 1} || math.Abs(refused-4) > 1e-9 {
		t.Errorf("from %v by %v: fills of %v, and %v refusals", series.From, series.Step, fills, refused)
	}
}

func TestCallsBeforeSinceUseTheLimitButAreNotCounted(t *testing.T) {
	opts := model.Options{Demand: true, NoLearn: true, Overrides: Limits(t, tenIn10s), Since: Epoch.Add(1500 * ms)}
	w, err := Run(t, twenty, opts).WhatIf(t.Context(), "k", changesOf(t, "batch:a=2"))
	if err != nil || w.Observed != 5 || w.Replayed != 5 || w.Predicted.Throttled != 3 {
		t.Errorf("%d observed, %d replayed, %d predicted: %v", w.Observed, w.Replayed, w.Predicted.Throttled, err)
	}
}

func TestANoteNamesTheLearnedLimits(t *testing.T) {
	for _, confident := range []bool{true, false} {
		limit := call.LearnedLimit{Limit: call.Limit{Name: "window", Capacity: 10, Window: 10 * time.Second}, Learned: call.Learned{Confident: confident}}
		known := &call.Knowledge{Limits: map[call.KeyID][]call.LearnedLimit{{Name: "k", Host: "api.example.com"}: {limit}}}
		w, err := Run(t, twenty, model.Options{Demand: true, NoLearn: true, Knowledge: known}).WhatIf(t.Context(), "k", nil)
		if note := fmt.Sprint(w.Caveats); err != nil || !strings.Contains(note, `"window", learned`) || strings.Contains(note, "low confidence") == confident {
			t.Errorf("confident: %v gives %s, %v", confident, note, err)
		}
		if o := w.Predicted; o.Throttled != 0 || o.Works() != confident || strings.Contains(o.Message().String(), "0 refusals") != confident {
			t.Errorf("confident: %v promises %q", confident, o.Message())
		}
	}
}

func TestEachKeyGetsTwoSuggestionsOfItsOwn(t *testing.T) {
	w := trial{tenIn10s, twoJobs + "; all key=l; 0s 200 x10/100ms; 1s 429 x9/100ms", ""}.result(t)
	var got []string
	for _, o := range w.Candidates {
		got = append(got, fmt.Sprint(o.Key, " ", o.Before, " ", o.Changes[0].Flag()))
	}
	if len(got) != 3 || got[0] != "k 10 --shared-limit k:1/1.05s" || !strings.HasPrefix(got[1], "k 10 ") || got[2] != "l 9 --pace a=1.05s" {
		t.Errorf("got %q", got)
	}
}

func TestAJobThatLogsErrorsOnlyIsNotReplayed(t *testing.T) {
	script := twenty + "; 2s 429 x3/100ms job=b"
	w := trial{tenIn10s, script, "pace:a=2s"}.result(t)
	if w.Observed != 10 || !w.Predicted.AtLeast || !strings.Contains(fmt.Sprint(w.Caveats), "without the calls and refusals of b") {
		t.Errorf("%d observed, %q, %v", w.Observed, w.Predicted.Message(), w.Caveats)
	}
	if w = (trial{tenIn10s, script, "pace:b=2s"}).result(t); len(w.Keys) > 0 || !strings.Contains(fmt.Sprint(w.Caveats), "only the errors of b") {
		t.Errorf("replayed %v, with %v", w.Keys, w.Caveats)
	}
}

func TestRetriesAfterTheLogEndsAreNotCounted(t *testing.T) {
	w := trial{"window=10/5m,fixed", "0s 200 x10/100ms; 1s 429 x4/1s request=1 wait=9s", "shift:a=1ms"}.result(t)
	if w.Observed != 4 || w.Replayed != 4 {
		t.Errorf("%d observed, %d replayed", w.Observed, w.Replayed)
	}
}

func TestTheSuggestedShiftIsTheShortestThatWorks(t *testing.T) {
	for _, window := range []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute} {
		w := trial{fmt.Sprintf("window=10/%v,fixed", window), "0s 200 x10/100ms; 1s 429 x10/100ms job=b; 1h 200 job=b", ""}.result(t)
		want := []whatif.Change{{Kind: whatif.ShiftChange, Job: "b", Delay: window}}
		if !slices.ContainsFunc(w.Candidates, func(o whatif.Outcome) bool { return slices.Equal(o.Changes, want) && o.Throttled == 0 }) {
			t.Errorf("%v is not suggested", want)
		}
	}
}

func TestAJobThatGoesOnDuringALongWaitDoesNotRetry(t *testing.T) {
	w := trial{"window=10/10m,fixed", "0s 200 x10/1s; 10s 429 x9/1s wait=590s", ""}.result(t)
	if w.Observed != 9 || w.Replayed != 9 {
		t.Errorf("%d observed, %d replayed", w.Observed, w.Replayed)
	}
}

func TestAPaceOnARouteHoldsOnlyItsCalls(t *testing.T) {
	opts := model.Options{Demand: true, NoLearn: true, Overrides: Limits(t, tenIn10s)}
	e := Run(t, twenty+"; 30s 200 x5/100ms GET=/b", opts)
	for route, want := range map[string]int64{"GET /orders": 0, "GET /b": 10, "GET /c": call.Unknown} {
		w, err := e.WhatIf(t.Context(), "", []whatif.Change{{Kind: whatif.PaceChange, Job: "a@" + route, Delay: 1001 * ms}})
		if (err != nil) != (want == call.Unknown) || err == nil && w.Predicted.Throttled != want {
			t.Errorf("%s leaves %d: %v", route, w.Predicted.Throttled, err)
		}
	}
}

func TestKeysUnderASharedLimitAreReplayedTogether(t *testing.T) {
	const script = "0s 200 x10/100ms; all key=l job=b; 1s 429 x10/100ms; 30s 200"
	for changes, want := range map[string]int64{"shift:b=10s": 0, "shift:a=10s": 0, "own-key:b": 10, "try-limit:window=14": 6} {
		if w := (trial{tenIn10s + ",shared", script, changes}).result(t); w.Replayed != 10 || w.Predicted.Throttled != want {
			t.Errorf("%s: %d replayed, %d predicted, %v", changes, w.Replayed, w.Predicted.Throttled, w.Caveats)
		}
	}
}

func TestNoSuggestionDelaysAJobByOverTenMinutesAndFourTimesTheLog(t *testing.T) {
	// The safe pace is 6.3 s.
	for script, want := range map[string]bool{
		"100ms 429 x86/10ms": true, "100ms 429 x87/10ms": false, "100ms 429 x118/10ms; 200s 200": true, "100ms 429 x119/10ms; 200s 200": false,
	} {
		w := trial{"window=10/1m,fixed", "0s 200 x10/10ms; " + script, ""}.result(t)
		if got := len(w.Candidates) > 0; got != want {
			t.Errorf("%s: %v", script, w.Candidates)
		}
	}
}

func TestManyKeysGetTenSearchesAndFiveNotes(t *testing.T) {
	for _, c := range []struct {
		keys          int
		words         string
		advised, told int
		last          string
	}{{10, "", 10, 0, ""}, {11, "", 10, 1, "1 less throttled key"}, {5, "coarse", 5, 5, "whole-second"}, {6, "coarse", 6, 6, "Further notes: 1."}} {
		script := ""
		for key := range c.keys {
			script += fmt.Sprintf("all key=k%d %s; 0s 200 x2/1s; 2s 429 x2/1s;", key, c.words)
		}
		w := trial{"window=2/10s,fixed", strings.TrimSuffix(script, ";"), ""}.result(t)
		if len(w.Candidates) != c.advised || len(w.Caveats) != c.told || c.told > 0 && !strings.Contains(w.Caveats[c.told-1].String(), c.last) {
			t.Errorf("%+v: %d suggestions, with %v", c, len(w.Candidates), w.Caveats)
		}
	}
}

func TestWhichJobsAreToldToSlowDownAndHow(t *testing.T) {
	const perEndpoint = tenIn10s + ",per-endpoint"
	// Job a makes so many calls, and fills the window for 7 of job b's 8.
	behind := func(calls int) string {
		return fmt.Sprintf("0s 200 x10/10ms; 1s 429 x7/10ms job=b; 35s 200 job=b; 2m 200 x%d/2s", calls-10)
	}
	for name, c := range map[string]struct {
		limits, script, flags string
		want                  bool
	}{
		"a tenth of the heaviest load": {tenIn10s, behind(79), "--shift b=30s", true},
		"less":                         {tenIn10s, behind(81), "--shift b=30s", false},
		"one route of two":             {perEndpoint, twenty + "; 30s 200 x100/100ms GET=/b1+1", "--pace 'a@GET /orders=1.05s'", true},
		"three jobs in step":           {tenIn10s, "0s 200 x10/10ms; 1s 429 x10/10ms job=b; 2s 429 x10/10ms job=c; 8m 200 x2/1s; 9m 200 job=b; 10m 200 job=c", "--shift b=30s --shift c=1m0s", true},
		"two jobs at different times":  {tenIn10s, twenty + "; 1m 200 x10/100ms job=b; 61s 429 x10/100ms job=b", "--pace a=1.05s --pace b=1.05s", true},
	} {
		var got []string
		for _, o := range (trial{c.limits, c.script, ""}).result(t).Candidates {
			var flags []string
			for _, change := range o.Changes {
				flags = append(flags, change.Flag())
			}
			got = append(got, strings.Join(flags, " "))
		}
		if slices.Contains(got, c.flags) != c.want {
			t.Errorf("%s: want %q: %v, of %q", name, c.flags, c.want, got)
		}
	}
}

func TestAnotherFitIsSoughtOnlyWhenTheFirstMissesByMuch(t *testing.T) {
	// One bucket for the key would also refuse the call to /b, and a second's drain would let a third call through.
	const twoEndpoints, oneSecond = "0s 200 x10/10ms; 100ms 429 x%d/10ms; 1s 200 GET=/b", "all coarse; 0s 200 x2/0s; 0s 429 x%d/0s"
	for name, c := range map[string]struct {
		limits, script     string
		observed, replayed int64
	}{
		"one in 20":                  {"bucket=10/100s", twoEndpoints, 20, 21},
		"more: a bucket for each":    {"bucket=10/100s", twoEndpoints, 19, 19},
		"one in 10":                  {"bucket=2/1s", oneSecond, 10, 9},
		"more: the calls are closer": {"bucket=2/1s", oneSecond, 9, 9},
	} {
		if w := (trial{c.limits, fmt.Sprintf(c.script, c.observed), "shift:a=1m"}).result(t); w.Replayed != c.replayed {
			t.Errorf("%s: %d replayed, want %d", name, w.Replayed, c.replayed)
		}
	}
}

func TestAnUnseenPartIsTheSpendersIfItHadMostRefusals(t *testing.T) {
	// The log has 14 of the 20 calls that filled the window, and 3 refusals of a job that logs errors only.
	const script = "0s 200 minute=1/20; 1s 200 x12/1s; 30s 200 minute=20/20; 31s 429 x3/1s job=b; 40s 429 x%d/1s"
	for own, want := range map[int]bool{2: true, 3: false} {
		w := trial{"minute=20/1m,sliding,accepted", fmt.Sprintf(script, own), ""}.result(t)
		if len(w.Keys) != 1 || strings.Contains(fmt.Sprint(w.Caveats), "is spent mostly") != want {
			t.Errorf("with %d refusals of its own: %v", own, w.Caveats)
		}
	}
}
