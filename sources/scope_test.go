package sources

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/sim"
)

func TestGoingBackCoversAllCredentialsOfAKey(t *testing.T) {
	a := sim.Job{Name: "a", Key: "k", Token: "Example000000000000000a", Request: "GET /orders?offset=%d", Items: 80, Gap: 300 * time.Millisecond}
	b := a
	b.Name, b.Token = "b", "Example000000000000000b"
	log := sim.Scenario{Start: start, Seed: 1, Jobs: []sim.Job{a, b}}.Log()
	path := logFile(t, "app.log", log)
	want := finished(t, Config{Sources: []string{path}})
	if len(want.Keys) != 1 || want.Total.Throttled == 0 {
		t.Fatalf("%d keys, %+v", len(want.Keys), want.Total)
	}
	key := want.Keys[0].KeyID

	r := follow(t, Config{Sources: []string{path}})
	r.await("one key", func(s *snapshot.Snapshot) bool { return len(s.Keys) == 1 && s.Total.Calls == want.Total.Calls })
	calls, _, err := r.Calls(t.Context(), call.Query{To: want.To, Key: &key})
	if err != nil || int64(len(calls)) != want.Total.Calls {
		t.Errorf("%d of %d calls, %v", len(calls), want.Total.Calls, err)
	}
	if w := must(r.WhatIf(t.Context(), key, start, want.To, nil)); w.Observed != want.Total.Throttled || len(w.Keys) != 1 {
		t.Errorf("%+v, want %d refusals", w, want.Total.Throttled)
	}
	if past := must(r.At(t.Context(), want.To)); len(past.Keys) != 1 {
		t.Errorf("%d keys in the past", len(past.Keys))
	}
}
