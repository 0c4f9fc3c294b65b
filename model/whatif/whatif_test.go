package whatif_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/whatif"
	"ratetop/sources/sim"
	. "ratetop/sources/simtest"
)

const ms = time.Millisecond

// A story is some jobs and the server that they call.
type story struct {
	jobs   []sim.Job
	server sim.Server
}

func vary(s story, seed uint64) sim.Scenario { return Vary(s.jobs, s.server, seed) }

var (
	impatient = story{jobs: Jobs(Retrying(sim.Fixed, 200*ms, Fast), Named("b", Calm))}
	fanOut    = story{jobs: Jobs(Fan, Named("b", Calm))}
	pileup    = story{jobs: Jobs(Cron, Named("b", Cron), Named("c", Cron), After(20*time.Minute, Named("d", Cron)))}
)

// made returns the scenario with a change really made.
func made(s sim.Scenario, changes []whatif.Change) sim.Scenario {
	s.Jobs = slices.Clone(s.Jobs)
	for _, c := range changes {
		if c.Kind == whatif.SharedLimitChange { // the simulator has no such limit, so the jobs take equal parts of its rate
			for i := range s.Jobs {
				s.Jobs[i].Pace = c.Delay / time.Duration(c.Count) * time.Duration(len(s.Jobs))
			}
			continue
		}
		switch j := &s.Jobs[slices.IndexFunc(s.Jobs, func(j sim.Job) bool { return j.Name == c.Job })]; c.Kind {
		case whatif.PaceChange:
			j.Pace = c.Delay
		case whatif.ShiftChange:
			j.Start += c.Delay
		case whatif.ConcurrencyChange:
			j.Workers = c.Count
		case whatif.BatchChange:
			j.Items = (j.Items + c.Count - 1) / c.Count
		case whatif.OwnKeyChange:
			j.Key = "own"
		case whatif.ObeyChange:
			j.Retry = sim.Exact
		}
	}
	return s
}

func refusals(s sim.Scenario) (n float64) {
	for line := range s.Lines() {
		if line.Status == 429 {
			n++
		}
	}
	return n
}

func changesOf(t *testing.T, flags string) (changes []whatif.Change) {
	t.Helper()
	for flag := range strings.FieldsSeq(flags) {
		name, value, _ := strings.Cut(flag, ":")
		kind := whatif.ObeyChange
		for kind.String() != name {
			kind++
		}
		c, err := whatif.ParseChange(kind, value)
		if err != nil {
			t.Fatal(err)
		}
		changes = append(changes, c)
	}
	return changes
}

func TestPredictionsMatchTheChangeReallyMade(t *testing.T) {
	steady := With(Fast, func(j *sim.Job) { j.Gap, j.Items = 500*ms, 200 })
	for name, c := range map[string]struct {
		story
		changes []string
	}{
		"three polite jobs": {story{jobs: Jobs(steady, Named("b", steady), Named("c", steady))},
			[]string{"pace:a=1600ms", "shift:a=1m", "shift:a=5m shift:b=10m", "own-key:a", "batch:a=20", "pace:a=1600ms pace:b=1600ms pace:c=1600ms", "own-key:a pace:b=1s"}},
		"an impatient job": {story{jobs: Jobs(Retrying(sim.Fixed, 200*ms, With(Fast, func(j *sim.Job) { j.Items = 250 })), Named("b", Calm))},
			[]string{"obey:a", "pace:a=400ms", "pace:a=550ms", "pace:a=800ms", "own-key:b", "batch:a=2", "obey:a own-key:b"}},
		"a job that goes on": {story{jobs: Jobs(Retrying(sim.GoOn, 0, With(Fast, func(j *sim.Job) { j.Items = 400 })))},
			[]string{"pace:a=300ms", "pace:a=500ms", "batch:a=3"}},
		"a fan-out": {story{jobs: Jobs(With(Fan, func(j *sim.Job) { j.Gap = 0 })), server: sim.Server{Wait: 5 * time.Second}},
			[]string{"concurrency:a=1", "concurrency:a=8", "pace:a=100ms", "pace:a=500ms", "batch:a=20", "concurrency:a=1 pace:a=500ms"}},
		"backoff with no wait": {story{jobs: Jobs(With(Fast, func(j *sim.Job) { j.Workers, j.Items = 3, 300 })), server: sim.Server{HideWait: true}},
			[]string{"concurrency:a=1", "pace:a=400ms"}},
		"call time": {story{jobs: Jobs(With(Slow, func(j *sim.Job) { j.Workers, j.Items = 3, 700 }))}, []string{"concurrency:a=1", "pace:a=2500ms"}},
		"an unseen consumer": {story{jobs: Jobs(Retrying(sim.Fixed, 300*ms, With(steady, func(j *sim.Job) { j.Gap = 300 * ms })),
			With(Unseen, func(j *sim.Job) { j.Name, j.Gap, j.Items = "x", 1200*ms, 400 }))}, []string{"own-key:a", "pace:a=1s", "obey:a"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(3) {
				scenario := vary(c.story, seed)
				engine := EngineOf(t, scenario.Log(), model.Options{Demand: true})
				for _, flags := range c.changes {
					changes := changesOf(t, flags)
					w, err := engine.WhatIf(t.Context(), "", changes)
					if err != nil {
						t.Fatal(err)
					}
					// One run of the changed system is itself a draw, so the truth is the mean of five.
					var truth float64
					for again := made(scenario, changes); again.Seed < seed+500; again.Seed += 100 {
						truth += refusals(again) / 5
					}
					t.Logf("seed %d %s: observed %d, replayed %d, predicted %d, true %.1f %v", seed, flags, w.Observed, w.Replayed, w.Predicted.Throttled, truth, w.Caveats)
					if math.Abs(float64(w.Predicted.Throttled)-truth) > max(0.25*truth, 3) || math.Abs(float64(w.Replayed-w.Observed)) > max(0.15*float64(w.Observed), 1) {
						t.Errorf("seed %d %s is off", seed, flags)
					}
				}
			}
		})
	}
}

func TestTheFirstCandidateWorksWhenMade(t *testing.T) {
	for name, s := range map[string]story{"impatient": impatient, "fan-out": fanOut, "pile-up": pileup} {
		scenario := vary(s, 1)
		w, err := EngineOf(t, scenario.Log(), model.Options{Demand: true}).WhatIf(t.Context(), "k", nil)
		if err != nil || len(w.Candidates) == 0 || w.Predicted.Throttled != 0 {
			t.Fatalf("%s: %+v, %v", name, w, err)
		}
		if left := refusals(made(scenario, w.Predicted.Changes)); left > 1 {
			t.Errorf("%s, but %v are left", w.Predicted.Message(), left)
		}
	}
}

func TestAThinLogSaysWhy(t *testing.T) {
	log := vary(story{jobs: Jobs(Fast)}, 1).Log()
	for want, log := range map[string][]byte{
		"only its errors":     ErrorsOnly(log),
		"have no time":        Rewrite(`"time":"[^"]*",`, "")(log),
		"no limit":            Rewrite(`cafe24api|x-api-call-limit`, "other")(log),
		"had room":            vary(story{jobs: Jobs(Calm), server: Down(429, "k")}, 1).Log(),
		"No call was refused": vary(story{jobs: Jobs(Calm)}, 1).Log(),
	} {
		w, err := EngineOf(t, log, model.Options{Demand: true}).WhatIf(t.Context(), "", nil)
		if err != nil || len(w.Keys) > 0 || !strings.Contains(fmt.Sprint(w.Caveats), want) {
			t.Errorf("want %q, got %+v, %v", want, w, err)
		}
	}
}

func TestSeriesShowTheLimitBeforeAndAfter(t *testing.T) {
	w, err := EngineOf(t, vary(fanOut, 1).Log(), model.Options{Demand: true}).WhatIf(t.Context(), "k", nil)
	if err != nil {
		t.Fatal(err)
	}
	sum := func(s whatif.Series) (peak, refused float64) {
		if len(s.Slots) == 0 || len(s.Slots) > 512 {
			t.Fatalf("%d slots", len(s.Slots))
		}
		for _, slot := range s.Slots {
			peak, refused = max(peak, slot.Fill), refused+slot.Refused
		}
		return peak, refused
	}
	if peak, refused := sum(w.Unchanged); peak < 0.97 || math.Abs(refused-float64(w.Replayed)) > 0.2*float64(w.Replayed) {
		t.Errorf("before: peak %v and %v refusals, of %d", peak, refused, w.Replayed)
	}
	if peak, refused := sum(w.Predicted.Series); peak <= 0 || peak > 1.01 || refused != 0 {
		t.Errorf("after: peak %v and %v refusals", peak, refused)
	}
}

func suggestions(t *testing.T, log []byte) whatif.WhatIf {
	t.Helper()
	w, err := EngineOf(t, log, model.Options{Demand: true}).WhatIf(t.Context(), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestTheVictimOfAnUnseenSpenderIsNotToldToSlowDownOrToGetASecondMall(t *testing.T) {
	victim := With(Fast, func(j *sim.Job) { j.Gap, j.Items = 2*time.Second, 100 })
	spender := With(Unseen, func(j *sim.Job) { j.Name, j.Gap, j.Items = "x", 400*ms, 600 })
	w := suggestions(t, vary(story{jobs: Jobs(victim, spender)}, 1).Log())
	if w.Observed == 0 || len(w.Candidates) > 0 || !strings.Contains(fmt.Sprint(w.Caveats), "no logged job is told to slow down") {
		t.Errorf("%d observed, %d candidates, %v", w.Observed, len(w.Candidates), w.Caveats)
	}
}

func TestNothingIsSuggestedWhereCallTimeCannotBeCounted(t *testing.T) {
	log := vary(story{jobs: Jobs(With(Slow, func(j *sim.Job) { j.Workers, j.Items = 3, 700 }))}, 1).Log()
	w := suggestions(t, Rewrite(`"duration_ms":[\d.]+,|"x-cafe24-[^,}]*,?`, "")(log))
	if len(w.Candidates) > 0 || !strings.Contains(fmt.Sprint(w.Caveats), "time limit may be the cause") {
		t.Errorf("%d candidates, %v", len(w.Candidates), w.Caveats)
	}
}

func TestFindingsTheSafePaceAndTheFirstSuggestionQuoteOnePace(t *testing.T) {
	e := EngineOf(t, vary(story{jobs: Jobs(Fan)}, 1).Log(), model.Options{Demand: true})
	w, err := e.WhatIf(t.Context(), "", nil)
	if err != nil || w.Predicted.Changes[0].Flag() != "--pace a=530ms" {
		t.Fatalf("%q, %v", w.Predicted.Message(), err)
	}
	s := e.Snapshot(time.Time{})
	if got := 1 / s.Keys[0].Safe.PerSecond; math.Abs(got-0.53) > 1e-9 {
		t.Errorf("the safe pace is %v s", got)
	}
	quoting := 0
	for _, f := range s.Findings {
		if strings.Contains(f.Advice.String(), "530 ms apart") {
			quoting++
		}
	}
	if quoting < 2 {
		t.Errorf("%d findings quote it", quoting)
	}
}
