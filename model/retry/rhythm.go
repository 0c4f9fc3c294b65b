package retry

import (
	"math"
	"time"

	"ratetop/model/call"
)

// rhythm is how a row's calls follow each other when they are no retries, which a retry has to stand out from.
type rhythm struct {
	request uint64       // of the latest call
	at      call.Instant // its end
	ok      bool         // it succeeded

	// Up for each request that is sent again after a success, and down for each success that another request follows.
	repeats int8
	pace    float32 // seconds from a success to its repeat

	// For writes only.
	gap        float32      // seconds before the latest call
	loopSince  call.Instant // each call since then went on from the one before
	firstTryAt call.Instant // the latest start of a call that was no retry
}

// A count of repeats shows a habit from minRepeats on, either way, and stops at maxRepeats so that habits can change.
const minRepeats, maxRepeats = 3, 8

// polls says whether a gap after a failure is the one that follows a success too, give or take half of it.
func (r *rhythm) polls(gap time.Duration) bool {
	pace := float64(r.pace)
	return r.repeats >= minRepeats && math.Abs(gap.Seconds()-pace) < pace/2+roundTrip.Seconds()
}

// loopGap is the longest irregular gap between two calls of one loop.
const loopGap = 500 * time.Millisecond

// goesOn says whether a call follows the latest as in one worker's loop: after the same gap, or soon after its end.
func (r *rhythm) goesOn(c *try) bool {
	gap, before := c.Start.Sub(r.at), time.Duration(float64(r.gap)*float64(time.Second))
	return (gap-before).Abs() <= before/10+rounding || c.Blur() == 0 && gap >= -rounding && gap < loopGap
}

func (r *rhythm) follow(c *try, request uint64) {
	again, write := request == r.request && request != 0, c.Endpoint.Write
	switch {
	case again && write && c.Start.Add(c.Blur()+rounding) < r.at: // two at once are two requests
		r.repeats = maxRepeats
	case !r.ok:
	case again:
		r.repeats = min(max(r.repeats, 0)+1, maxRepeats)
		r.pace = float32(c.Start.Sub(r.at).Seconds())
	default:
		r.repeats = max(r.repeats-1, -maxRepeats)
	}
	if write {
		if !r.goesOn(c) {
			r.loopSince = c.At
		}
		r.gap = float32(c.Start.Sub(r.at).Seconds())
		if !c.retries() {
			r.firstTryAt = max(r.firstTryAt, c.Start)
		}
	}
	r.request, r.at, r.ok = request, c.At, c.Call.Class == call.OK
}
