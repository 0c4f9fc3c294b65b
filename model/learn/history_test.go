package learn

import (
	"testing"
	"time"
	"unique"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limiter"
)

// feed adds so many calls of a key with one reply, a second apart.
func feed(h *history, k *engine.Key, r reply, calls int) {
	for range calls {
		c := &engine.Facts{Key: k, Job: new(engine.Job)}
		c.At, c.Call = call.Instant(h.added+1)*1e9, &call.Call{Duration: 20 * time.Millisecond, Wait: call.Unknown}
		c.Call.Caller, c.Endpoint = unique.Make(call.Caller{}), new(call.Endpoint)
		h.add(c, r)
	}
}

func TestEvidenceEndsSoonAfterTheLastRefusal(t *testing.T) {
	h, k, other := new(history), new(engine.Key), &engine.Key{Number: 1}
	feed(h, k, passed, 100)
	feed(h, other, refusedOpenly, 5)
	feed(h, k, refusedAsKnown, 1)
	feed(h, k, refusedOpenly, 1)
	feed(h, k, passed, 50)
	ev, _ := h.evidence(k, refusedOpenly, 80)
	if len(ev.Samples) != 80 || ev.FromStart || ev.Samples[68].Outcome != limiter.RefusedOtherwise || ev.Samples[69].Outcome != limiter.Refused {
		t.Errorf("want 80 calls with 10 after the refusal, got %+v", ev)
	}
	if s := ev.Samples[0]; s.Duration != 20*time.Millisecond || s.Wait != call.Unknown {
		t.Errorf("got %+v", s)
	}
	if ev, _ := h.evidence(k, refusedOpenly, 800); len(ev.Samples) != 152 || !ev.FromStart {
		t.Errorf("with room for all: got %d calls", len(ev.Samples))
	}
	if ev, _ := h.evidence(k, status503, 800); len(ev.Samples) != 0 {
		t.Errorf("with no such reply: got %d calls", len(ev.Samples))
	}
}

func TestTheOldestCallsOfAnyKeyAreEvicted(t *testing.T) {
	h, k := new(history), new(engine.Key)
	feed(h, k, refusedOpenly, 10)
	feed(h, &engine.Key{Number: 1}, passed, 131_072-4)
	if ev, _ := h.evidence(k, refusedOpenly, 100); len(ev.Samples) != 4 || ev.FromStart {
		t.Errorf("got %d calls, from the start: %v", len(ev.Samples), ev.FromStart)
	}
}

func TestOnlyTheLatestRefusalsAreExplained(t *testing.T) {
	h, k := new(history), new(engine.Key)
	feed(h, k, refusedOpenly, 5)
	feed(h, k, passed, 3)
	h.explain(k, 2)
	if ev, _ := h.evidence(k, refusedOpenly, 100); countRefused(ev.Samples) != 3 || ev.Samples[3].Outcome != limiter.RefusedOtherwise {
		t.Errorf("got %+v", ev.Samples)
	}
}
