package engine

import (
	"ratetop/model/call"
	"ratetop/model/limiter"
)

// outcomes is how a key's latest calls went, which its state rests on.
type outcomes struct {
	refusedAt     call.Instant // limiter.NoTime for a refusal with no time
	resumeAt      call.Instant // the end of the longest wait that still stands
	acceptedSince int64        // calls that started after refusedAt

	// Denied or unavailable calls since the latest accepted one.
	failed      int64
	unavailable bool // they are that, not denied
	failedAt    call.Instant
	failedUntil call.Instant // the end of the latest one's wait

	unanswered int64 // logged requests in a row that got no response
	answered   bool  // some other did
}

// noFailures is never written to.
var noFailures outcomes

func (k *Key) noteOutcome(c *call.Call, calls int64) {
	if k.outcomes == nil {
		if c.Class == call.OK {
			return
		}
		k.outcomes = new(outcomes)
	}
	k.outcomes.add(c, calls)
}

func (o *outcomes) add(c *call.Call, calls int64) {
	var waitEnds call.Instant
	if c.Wait >= 0 && c.Time != 0 {
		waitEnds = c.Time.Add(c.Wait)
	}
	o.unanswered++
	if c.Class != call.NoResponse {
		o.unanswered, o.answered = 0, true
	}
	switch c.Class {
	case call.OK:
		if c.Start() > o.refusedAt {
			o.acceptedSince += calls
		}
		if c.Time >= o.failedAt {
			o.failed = 0
		}
	case call.Throttled:
		if u := c.Unsized; u != nil && u.Reset >= 0 && c.Wait < 0 && c.Time != 0 {
			waitEnds = c.Time.Add(u.Reset)
		}
		if o.acceptedSince >= recoveryRun {
			o.resumeAt = 0
		}
		o.refusedAt = max(o.refusedAt, c.Time, limiter.NoTime)
		o.resumeAt = max(o.resumeAt, waitEnds)
		o.acceptedSince = 0
	case call.Unauthorized, call.Forbidden, call.Unavailable:
		if unavailable := c.Class == call.Unavailable; unavailable != o.unavailable {
			o.failed, o.unavailable = 0, unavailable
		}
		o.failed += calls
		o.failedAt, o.failedUntil = max(o.failedAt, c.Time), waitEnds
	case call.OtherClass, call.NoResponse:
	}
}
