package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/engine"
)

func TestEachLimitIsListedOnceWithWhomItRefused(t *testing.T) {
	full := func(key string) reply { return reply{key: key, provider: shop, status: 429}.says(bucket, 40) }
	r := start(engine.Options{Overrides: []call.Override{{Match: "large", Name: "quota", Capacity: 9000}}})
	r.send(reply{key: "calm", provider: shop}, reply{key: "large", provider: shop}, full("a"), full("b"), full("b"), reply{key: "far", host: "h"}.says(bucket, 1))
	var got []string
	for _, l := range r.Snapshot(0).Limits {
		row := fmt.Sprint(l.Provider, " ", l.Name, " ", l.Capacity, l.PeakDemand, l.Throttled)
		for _, k := range l.Keys {
			row += fmt.Sprint(" ", k.Name, k.Throttled)
		}
		got = append(got, row)
	}
	if want := "shop bucket 40 2 3 b2 a1; shop quota 3000 2 0; shop quota 9000 1 0; h bucket 40 1 0"; strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAGapIsToldOnceForAllItsJobsAndKeys(t *testing.T) {
	r := fresh().send(reply{key: "calm", job: "quiet", took: -1})
	for _, key := range []string{"x", "y"} {
		r.repeat(3, reply{key: key, job: "b", status: 429}).repeat(3, reply{key: key, job: "c", status: 429})
	}
	if told := r.Snapshot(0).GapNotices; len(told) != 1 || !strings.Contains(told[0].String(), "accepted call of b and c ") {
		t.Errorf("%v", told)
	}
}

func TestFitsToOneLimitShareTheRowOfTheMostRefusedKey(t *testing.T) {
	known := &call.Knowledge{Limits: map[call.KeyID][]call.LearnedLimit{}}
	for key, size := range map[string]float64{"a": 38, "b": 39, "c": 41} {
		known.Limits[call.KeyID{Name: key}] = []call.LearnedLimit{{Limit: call.Resized(bucket, size)}}
	}
	r := start(engine.Options{Knowledge: known})
	for i, refusals := range []int{1, 2, 2} {
		key := string(rune('a' + i))
		r.repeat(38, reply{key: key}).repeat(refusals, reply{key: key, status: 429})
	}
	if rows := r.Snapshot(0).Limits; len(rows) != 1 || rows[0].Capacity != 39 || rows[0].Throttled != 5 {
		t.Errorf("%+v", rows)
	}
}

func TestLimitsRankByRefusalsThenDryRunsThenDelays(t *testing.T) {
	r := fresh().send(reply{status: 429, provider: shop}.says(bucket, 40))
	for i, gate := range []call.Gate{{DelayedBy: "rarely"}, {DelayedBy: "often"}, {DelayedBy: "often"}, {WouldRefuse: "trial"}} {
		r.send(reply{at: float64(i), provider: shop, gate: &gate})
	}
	var names []string
	for _, l := range r.Snapshot(0).Limits {
		names = append(names, l.Name)
	}
	if got := strings.Join(names, " "); got != "bucket trial often rarely quota" {
		t.Error(got)
	}
}
