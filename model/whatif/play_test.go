package whatif

import (
	"context"
	"testing"
	"time"
)

// endsLater is a context that ends when it has been asked a few times.
type endsLater struct {
	context.Context
	asked int
}

func (c *endsLater) Err() error {
	c.asked++
	if c.asked > 3 {
		return context.Canceled
	}
	return nil
}

func TestACancelledPlayStopsPartWay(t *testing.T) {
	j := &job{runs: 1, requests: make([]request, 100_000)}
	for i := range j.requests {
		j.requests[i].workers, j.requests[i].latency = 1, time.Second
	}
	d := &demand{jobs: []*job{j}}
	played := playTogether(&endsLater{Context: t.Context()}, []side{{demand: d, server: new(server), changes: make([]jobChange, 1)}}, 0)[0]
	if reached := played.finished[0][0]; reached == 0 || reached > 3*eventsPerCheck*time.Second {
		t.Errorf("it played as far as %v", reached)
	}
}

func TestACallOfUnknownDurationNeedsAWorkerOfItsOwn(t *testing.T) {
	const rest = 80 * time.Millisecond
	// One worker backs off for a second, while another fetches an order after each rest.
	attempts := []attempt{{refused: true, retryOf: -1}}
	for at := rest; at < time.Second; at += rest {
		attempts = append(attempts, attempt{start: at, end: at, retryOf: -1})
	}
	attempts = append(attempts, attempt{start: time.Second, end: time.Second})
	j := newDemand(attempts, 1, 0).jobs[0]
	if last := j.requests[len(j.requests)-1]; j.workers() != 2 || last.think != rest {
		t.Errorf("%d workers that rest for %v, want 2 and %v", j.workers(), last.think, rest)
	}
}
