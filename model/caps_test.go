package model_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/sim"
	"ratetop/sources/simtest"
)

func TestABriefSnapshotHasWhatAFullOneHas(t *testing.T) {
	t.Parallel()
	scenario := sim.Scenario{Start: epoch, Seed: 1}
	for i := range 300 {
		scenario.Jobs = append(scenario.Jobs, simtest.With(simtest.Fast, func(j *sim.Job) {
			j.Key, j.Items, j.Retry, j.Tries = fmt.Sprint("k", i), 20+i%9*10, sim.Retry(i%4), 3
		}))
	}
	log := scenario.Log()
	full := engineOf(t, log, model.Options{}).Snapshot(time.Time{})
	brief := engineOf(t, log, model.Options{Brief: true}).Snapshot(time.Time{})
	if len(brief.Keys) >= len(full.Keys) || brief.KeyCount() != len(full.Keys) || len(full.Findings) < 50 {
		t.Fatalf("%d of %d keys are listed, and %d counted; %d findings", len(brief.Keys), len(full.Keys), brief.KeyCount(), len(full.Findings))
	}
	i := 0
	for k := range brief.AllKeys() {
		if !reflect.DeepEqual(k, full.Keys[i]) {
			t.Fatalf("key %d:\n got %+v\nwant %+v", i, k, full.Keys[i])
		}
		i++
	}
	outline := func(s *snapshot.Snapshot) (lines []string) {
		for f := range s.AllFindings() {
			lines = append(lines, fmt.Sprint(f.Rule, f.Key, f.Severity, f.Count, f.Jobs, f.Summary, f.Advice, len(f.Evidence)))
		}
		for _, g := range s.Groups {
			lines = append(lines, fmt.Sprint(g.Rule, g.Severity, g.Count, len(g.Keys), g.Summary))
		}
		return lines
	}
	if got, want := outline(brief), outline(full); !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestAmongManyKeysFindingsOutlastTheNotesThatAreDropped(t *testing.T) {
	t.Parallel()
	scenario := sim.Scenario{Start: epoch, Seed: 1, Jobs: []sim.Job{simtest.With(simtest.Pool, func(j *sim.Job) { j.Pause = 50 * ms })}}
	rulesAfter := func(others int) (rules []string) {
		e := model.NewEngine(model.Options{NoLearn: true})
		e.Add(callsOf(t, scenario.Log()))
		for i := range others {
			c := newCall(time.Minute+time.Duration(i)*4*ms, fmt.Sprint("other", i), "GET /x", 429)
			c.Request = 1
			again := c
			again.Time = again.Time.Add(ms)
			e.Add([]call.Call{c, again})
		}
		e.Finish()
		for _, f := range e.Snapshot(epoch.Add(5 * time.Minute)).Findings {
			if f.Key.Name == "k" {
				rules = append(rules, fmt.Sprint(f.Rule, f.Count))
			}
		}
		return rules
	}
	if alone, among := rulesAfter(0), rulesAfter(20_000); len(alone) < 2 || !slices.Equal(alone, among) {
		t.Errorf("alone %q, among many %q", alone, among)
	}
}
