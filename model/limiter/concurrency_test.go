package limiter_test

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

func TestOnlyTheEndOfACallInFlightMakesRoom(t *testing.T) {
	const start call.Instant = 1_800_000_000e9
	l := limiter.New(call.Limit{Algorithm: call.Concurrency, Capacity: 2})
	// A log has calls in the order of their ends, so the one that starts last comes first.
	l.Add(start.Add(2*time.Second), 1, time.Second)
	l.Add(start, 1, 10*time.Second)
	l.Add(start, 1, 20*time.Second)
	for cost, want := range map[float64]call.Instant{1: start.Add(10 * time.Second), 2: start.Add(20 * time.Second), 3: 0} {
		if got := l.RoomAt(start.Add(time.Second), cost); got != want {
			t.Errorf("room for %v at %v, want %v", cost, got, want)
		}
	}
}
