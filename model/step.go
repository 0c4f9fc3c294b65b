package model

import (
	"cmp"
	"time"
)

// A step is one call in time order, with the facts that rules read.
type step struct {
	opts      *Options
	call      *Call
	calls     int64 // more than 1 for a counter's rise, and 0 for a gauge
	at, start Instant
	lane      *lane
	job       *job
	key       *key
	events    event
	run       int64 // how many failures in a row mean something

	fills  [3]float64 // of the fullest limit on each Track; Unknown without one
	before float64    // the fill of the short limits before this call
	roomy  bool       // limits are known, and all have room
	blamed *limit     // for a refusal
	near   *limit     // with onPressure
	gauge  Gauge      // of near
	hidden *limit     // with onUnseen
	retry  retry      // with onRetry or onSwap

	rule *rule
}

// An event is a kind of fact that a rule can ask to see.
type event uint16

const (
	onRefusal  event = 1 << iota // throttled
	onFailure                    // any other failure
	onRetry                      // repeats a failed call
	onSwap                       // repeats a refused call on another key
	onHold                       // its lane was told to wait
	onPressure                   // a limit is near
	onFull                       // a short limit is full
	onRush                       // its job is in a rush that filled a limit
	onUnseen                     // a reading rose beyond the logged calls
	onHandover                   // the key's previous call was another caller's
	onRewrite                    // repeats a write that succeeded
	onSkew                       // its Date is far from its time
	onSecret                     // its line held a credential
)

// blur is how far the call's start may be from the truth.
func (s *step) blur() time.Duration {
	switch {
	case s.call.Traits.Has(CoarseTime):
		return time.Second
	case s.call.Duration < 0:
		return 500 * time.Millisecond
	}
	return 0
}

// analyse works out the facts of a call, and shows them to the rules.
func (e *Engine) analyse(c *Call, l *lane, calls int64) {
	k, s := l.key, &e.step
	s.opts, s.call, s.calls, s.at, s.start = &e.opts, c, calls, c.Time, c.Start()
	s.lane, s.job, s.key = l, l.job, k
	s.events, s.before, s.roomy, s.blamed = 0, 0, false, nil
	s.fills[0], s.fills[1], s.fills[2] = Unknown, Unknown, Unknown
	if k.Origin == FromMetrics {
		s.start = s.at // a rise's Duration is a sum
	}
	k.rejudge, e.accepted = true, e.accepted || k.accepted
	if s.run = failureRun; !e.accepted {
		s.run *= 3 // in a log of errors only, successes may have come between them
	}
	counted := e.counts(s.at)
	inOrder := s.at != 0 && s.at >= k.at
	if inOrder {
		if k.at = s.at; k.began == 0 {
			k.began, e.began = s.at, cmp.Or(e.began, s.start)
		}
	}

	if c.Class != NoResponse {
		k.measure(s, inOrder, counted)
	}
	switch {
	case c.Class == Throttled:
		s.events |= onRefusal
	case c.failed():
		s.events |= onFailure
	}
	if calls > 0 {
		s.followRuns()
	}
	if inOrder && k.Origin == FromLog {
		e.retries.follow(s, e.since)
		s.followActivity(e.began)
	}
	l.heard = l.heard || len(c.Limits) > 0
	if e.opts.Demand && inOrder && k.Origin == FromLog && c.Class != NoResponse {
		e.record(s, counted)
	}
	if !counted {
		return
	}
	if s.events != 0 {
		for _, r := range e.rules {
			if r.on&s.events != 0 {
				s.rule = r
				r.see(s)
			}
		}
	}
	if e.opts.History && s.at != 0 {
		k.remember(s, len(e.keyList))
	}
}
