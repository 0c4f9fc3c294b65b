package model_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/snapshot"
	"ratetop/sources/sim"
	"ratetop/sources/simtest"
)

func keyNamed(s *snapshot.Snapshot, name string) *snapshot.Key {
	for k := range s.AllKeys() {
		if k.Name == name {
			return k
		}
	}
	return nil
}

func TestAtTheCapStaleKeysMakeWay(t *testing.T) {
	t.Parallel()
	e := model.NewEngine(model.Options{Brief: true})
	blocked := newCall(0, "still-blocked", "GET /x", 429)
	blocked.Wait = 5 * time.Hour
	e.Add([]call.Call{blocked, newCall(0, "once-refused", "GET /x", 429)})
	for i := range engine.MaxKeys {
		e.Add([]call.Call{newCall(time.Duration(i)*ms, fmt.Sprint("old", i), "GET /x", 200)})
	}
	e.Add([]call.Call{newCall(time.Hour, "old0", "GET /x", 200)})
	e.Finish()
	const fresh = 1000
	for i := range fresh {
		e.Add([]call.Call{newCall(time.Hour+time.Duration(i)*ms, fmt.Sprint("new", i), "GET /x", 200)})
	}
	e.Finish()

	s := e.Snapshot(time.Time{})
	var calls int64
	for k := range s.AllKeys() {
		calls += k.Calls
	}
	if want := int64(engine.MaxKeys + 3 + fresh); calls != want || s.Total.Calls != want || s.KeyCount() > engine.MaxKeys {
		t.Errorf("%d keys have %d calls, and the total is %d; want %d", s.KeyCount(), calls, s.Total.Calls, want)
	}
	for name, stays := range map[string]bool{"still-blocked": true, "once-refused": true, "old0": true, "old1": false, "old100000": true, "new999": true} {
		if (keyNamed(s, name) != nil) != stays {
			t.Errorf("%s is listed: %v", name, !stays)
		}
	}
	if k := keyNamed(s, "new999"); k != nil && (k.Calls != 1 || k.Throttled != 0) {
		t.Errorf("a new key inherits: %+v", k.Stats)
	}
}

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

func TestAtTheCapOnOpenFailuresANewRetryIsStillSeen(t *testing.T) {
	t.Parallel()
	e := model.NewEngine(model.Options{NoLearn: true})
	refused := func(at time.Duration, key string, request uint64) call.Call {
		c := newCall(at, key, "GET /orders/{id}", 429)
		c.Wait, c.Request = time.Second, request
		return c
	}
	for i := range uint64(101_000) {
		e.Add([]call.Call{refused(time.Duration(i)*10*time.Microsecond, "flood", i+2)})
	}
	retry := newCall(4*time.Second, "late", "GET /orders/{id}", 200)
	retry.Request = 1
	e.Add([]call.Call{refused(2*time.Second, "late", 1), retry})
	e.Finish()
	s := e.Snapshot(time.Time{})
	if late, flood := keyNamed(s, "late"), keyNamed(s, "flood"); late.Retried != 1 || flood.Throttled != 101_000 || flood.Lost != call.Unknown {
		t.Errorf("%d retried; of the flood, %d throttled and %d lost", late.Retried, flood.Throttled, flood.Lost)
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
