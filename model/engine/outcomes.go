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
	denied      int64
	down        downRun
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
	down := call.ServerDown(c.Status, c.Class)
	switch {
	case c.Class == call.OK:
		if c.Start() > o.refusedAt {
			o.acceptedSince += calls
		}
		if c.Time >= o.failedAt {
			o.denied, o.down = 0, downRun{}
		}
	case c.Class == call.Throttled:
		if u := c.Unsized; u != nil && u.Reset >= 0 && c.Wait < 0 && c.Time != 0 {
			waitEnds = c.Time.Add(u.Reset)
		}
		if o.acceptedSince >= recoveryRun {
			o.resumeAt = 0
		}
		o.refusedAt = max(o.refusedAt, c.Time, limiter.NoTime)
		o.resumeAt = max(o.resumeAt, waitEnds)
		o.acceptedSince = 0
	case down:
		o.denied = 0
		o.down.add(c, calls)
		o.failedAt, o.failedUntil = max(o.failedAt, c.Time), waitEnds
	case c.Class == call.Unauthorized, c.Class == call.Forbidden:
		o.denied += calls
		o.down = downRun{}
		o.failedAt = max(o.failedAt, c.Time)
	}
}
