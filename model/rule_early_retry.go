package model

import (
	"fmt"
	"time"

	"ratetop/internal/human"
)

const (
	// minEarlyCalls spares a second worker that learns of the block from its own refusal.
	minEarlyCalls = 3
	// A call that starts this soon after a refusal could not have known of it.
	earlyGrace = 100 * time.Millisecond
)

var earlyRetry = &rule{
	Rule: Rule{"early-retry", "A job retries, or goes on calling the endpoint, before its wait ends, 3 times or more."},
	on:   onRetry | onHold,
	see: func(s *step) {
		var wait time.Duration
		if s.events&onRetry != 0 {
			if wait = s.retry.of.wait; s.retry.gap >= wait-waitSlack(s.retry.of.traits) {
				return // it served its own wait
			}
		} else if h := s.lane.hold; s.start.Sub(h.from) > earlyGrace+2*s.blur() && s.call.Request != 0 && !s.call.Caller.Value().JobGuessed {
			// With no path or no job in the log, the call may be to another endpoint, or someone else's.
			wait = h.wait
		} else {
			return
		}
		_, who := s.note()
		who.worst = max(who.worst, wait.Seconds())
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(minEarlyCalls)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s ignored Retry-After on %s: %s went out during waits of up to %s.",
				human.List(v.jobs), of.view.Name, human.Count(v.count, "call"), human.Duration(seconds(v.worst))),
			"Pause the whole job until Retry-After has passed.")
	},
}
