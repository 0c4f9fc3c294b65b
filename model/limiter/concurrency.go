package limiter

import (
	"slices"
	"time"

	"ratetop/model/call"
)

// concurrency counts the calls in flight. A log tells of a call when it ends, so the calls that have ended are kept
// for a while: a slow call's start is asked about long after.
type concurrency struct {
	capacity float64
	flights  []flight // by their end
	keep     int      // how many ended ones
}

type flight struct {
	from, to call.Instant
	cost     float64
}

// maxFlights caps what a bounded limiter keeps.
const maxFlights = 1024

func newConcurrency(l call.Limit, grain time.Duration) Limiter {
	c := &concurrency{capacity: l.Capacity}
	if grain > 0 {
		c.keep = min(8*int(l.Capacity)+8, maxFlights)
	}
	return c
}

// endingAfter is the index of the first call that ends after t.
func (c *concurrency) endingAfter(t call.Instant) int {
	i := len(c.flights)
	for i > 0 && c.flights[i-1].to > t {
		i--
	}
	return i
}

func (c *concurrency) Add(at call.Instant, cost float64, lasts time.Duration) {
	c.flights = c.flights[max(c.endingAfter(at)-c.keep, 0):]
	if c.keep > 0 && len(c.flights) >= maxFlights {
		c.flights = c.flights[1:]
	}
	c.flights = slices.Insert(c.flights, c.endingAfter(at.Add(lasts)), flight{at, at.Add(max(lasts, 1)), cost})
}

func (c *concurrency) Used(at call.Instant) (used float64) {
	for _, f := range c.flights[c.endingAfter(at):] {
		if f.from <= at {
			used += f.cost
		}
	}
	return used
}

func (c *concurrency) RoomAt(at call.Instant, cost float64) call.Instant {
	excess := c.Used(at) + cost - c.capacity
	for _, f := range c.flights[c.endingAfter(at):] {
		if excess > rounding && f.from <= at {
			excess -= f.cost
			at = f.to
		}
	}
	if excess > rounding {
		return 0
	}
	return at
}

// Anchor takes the calls beyond those that are known to be in flight for as long as the reading's own.
func (c *concurrency) Anchor(r Reading) {
	if others := r.Used - c.Used(r.At); others > 0 {
		c.Add(r.At, others, r.Arrived.Sub(r.At)+1)
	}
}

func (c *concurrency) Aged(r Reading, at call.Instant) float64 {
	r.ResetAt = r.Arrived
	return held(r, at, 0)
}

func (c *concurrency) ResetAt(call.Instant) call.Instant { return 0 }

func (c *concurrency) Fills(Trend) bool { return false }

// measureInFlight lets a call have ended early only in favour of an accepted one.
func measureInFlight(t *Trace, s Shape, n int) {
	var ended, nearlyEnded int
	for i, c := range t.Calls[:n] {
		for ended < len(t.Ends) && t.Ends[ended] < c.At {
			ended++
		}
		for nearlyEnded < len(t.Ends) && t.Ends[nearlyEnded]-s.Slack < c.At {
			nearlyEnded++
		}
		gone := ended
		if c.Outcome == Accepted {
			gone = nearlyEnded
		}
		t.Loads[i] = max(t.Counts[CountsAccepted][i]-float64(gone), 0)
	}
}
