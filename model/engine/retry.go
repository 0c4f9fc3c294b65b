package engine

import (
	"time"

	"ratetop/model/call"
)

const (
	// retryWithin is how long after its wait a repeat still counts as a retry.
	retryWithin = 2 * time.Minute
	// rounding is how far apart a logged time and duration can put two moments that were one.
	rounding = 2 * time.Millisecond
)

// A Failure is the latest try of a request that has not succeeded.
type Failure struct {
	Number      int64 // of its call
	Row         *Row
	Idempotency uint64
	At          call.Instant
	Wait        time.Duration
	Status      call.Status
	Class       call.Class
	Traits      call.Traits

	Tries      int32 // as far as more than timing ties them together
	SameStatus int32 // tries in a row with this status

	// The gaps in a row that followed a failure with no wait.
	OwnGaps              int32
	FirstGap, LongestGap time.Duration

	last     *call.Call  // only with Options.KeepLost
	next     [2]*Failure // with the same request, and with the same idempotency key
	request  uint64
	model    string
	second   *expirySecond
	place    int32 // in it
	counted  bool
	attempt  uint8
	untraced bool // a refusal that only timing can tie a retry to, so that it may have had one unseen
	closed   bool // it was retried, or is no longer expected to be
}

// expires is the latest start of a call that can be its retry.
func (f *Failure) expires() call.Instant { return f.At.Add(max(f.Wait, 0) + retryWithin) }

// WaitedOut says whether a gap after the failure is as long as its wait, give or take rounding.
func (f *Failure) WaitedOut(gap time.Duration) bool { return gap >= f.Wait-waitSlack(f.Traits) }

// Retry is the facts of a call that repeats a failed one.
type Retry struct {
	Of      *Failure
	Gap     time.Duration // from the failure to this call's start
	Tie     Tie
	Waiting int32 // the job's failures that awaited a retry, this one among them
}

// traceable says whether a call has what it takes to see its retry.
func traceable(c *call.Call) bool { return c.Time != 0 && (c.Request != 0 || c.Idempotency != 0) }

// follow finds what a call retries, and keeps it if it fails. Retries of refusals before since are not counted.
func (open *openFailures) follow(c *Facts, since call.Instant) {
	if c.At > open.sweepAt {
		open.sweep(c.At)
		open.sweepAt = c.At.Add(retryWithin / 8)
	}
	row := c.Row
	if c.Start < row.waitsUntil {
		c.noteWait()
	}
	if traceable(c.Call) && !row.overflow {
		request := c.Request() ^ uint64(c.Call.FirstTry) // which tells apart the requests to one URL
		var old *Failure
		var tie Tie
		if row.failing > 0 && (row.failed&bitOf(request) != 0 || c.Call.Idempotency != 0) {
			old, tie = open.match(c, request)
		}
		switch {
		case old == nil:
			if refused, tie := c.Job.overKeys.swapped(c, request); refused != nil {
				open.retried(c, refused, tie, OnSwap, since)
			}
		case c.keepsPace(old):
			open.close(old)
			c.noteServed(old)
		default:
			open.retried(c, old, tie, OnRetry, since)
		}
		if call.Failed(c.Call) {
			open.add(c, request)
		}
		row.rhythm.follow(c, request)
		c.Job.overKeys.follow(c, request)
	}
	if c.Call.Wait > 0 && call.Failed(c.Call) {
		c.extendWait()
	}
}

// match returns the failure that the call most likely retries.
func (open *openFailures) match(c *Facts, request uint64) (found *Failure, tie Tie) {
	start := c.Start.Add(rounding)
	if c.Call.Traits.Has(call.CoarseTime) {
		start = c.At
	}
	for _, hash := range [...]uint64{c.Call.Idempotency, request} {
		if hash == 0 {
			continue
		}
		candidates := 0
		for f := open.first[hash^c.Job.salt()]; f != nil; f = *f.link(hash) {
			if start > f.expires() || f.At > start {
				continue
			}
			t := c.tieTo(f, start.Sub(f.At))
			if t == noTie {
				continue
			}
			candidates++
			if found == nil || fitsBetter(f, found, t, start) {
				found, tie = f, t
			}
		}
		if tie == NextAttempt && candidates == 1 {
			tie = SameRequest
		}
		if found != nil {
			break
		}
	}
	return found, tie
}

// fitsBetter says whether a call at start fits a failure better than an earlier one. A wait that is over comes first.
// Among different requests it is the wait that ended last, which leaves the others to slower calls that started sooner.
func fitsBetter(f, earlier *Failure, tie Tie, start call.Instant) bool {
	if !f.WaitedOut(start.Sub(f.At)) {
		return false
	}
	if !earlier.WaitedOut(start.Sub(earlier.At)) {
		return true
	}
	return tie != SameRequest && start.Sub(f.At.Add(f.Wait)).Abs() < start.Sub(earlier.At.Add(earlier.Wait)).Abs()
}

func (open *openFailures) retried(c *Facts, old *Failure, tie Tie, event Event, since call.Instant) {
	c.Events |= event
	c.Retry = Retry{Of: old, Gap: max(c.Start.Sub(old.At), 0), Tie: tie, Waiting: c.Job.failing}
	open.close(old)
	if tie != Guessed && event == OnRetry && old.WaitedOut(c.Retry.Gap) {
		c.noteServed(old)
	}
	if old.Class != call.Throttled || old.At < since || tie == Guessed {
		return
	}
	for _, to := range old.Row.counters(new([4]*counter)) {
		r := to.refused()
		r.retried++
		if old.untraced {
			r.untraced--
		}
	}
}

func (c *Facts) noteServed(old *Failure) {
	if old.Class == call.Throttled && old.counted {
		c.Events |= OnWaitedOut
	}
}

func (open *openFailures) add(c *Facts, request uint64) {
	f := c.failure(request)
	if open.keepLost && f.Class == call.Throttled {
		f.last = cloneCall(c.Call)
	}
	if f.untraced && c.Counted {
		for _, to := range c.Row.counters(new([4]*counter)) {
			to.refused().untraced++
		}
	}
	open.hold(f)
	c.Job.failing++
	c.Row.failing++
	c.Row.failed |= bitOf(request)
	if f.Class == call.Throttled {
		c.Job.overKeys.noteRefusal(f)
	}
}

// failure describes a failed call, carrying on from the try before it.
func (c *Facts) failure(request uint64) *Failure {
	f := &Failure{
		Number: c.Number, Row: c.Row, request: request, Idempotency: c.Call.Idempotency, Tries: 1, SameStatus: 1,
		At: c.At, Wait: c.Call.Wait, Status: c.Call.Status, Class: c.Call.Class, Traits: c.Call.Traits,
		model: call.ModelOf(c.Call), attempt: c.Call.Attempt, counted: c.Counted,
	}
	f.untraced = f.Class == call.Throttled && f.attempt == 0 && f.Idempotency == 0 && c.SharesURL()
	if !c.Is(OnRetry) || c.Retry.Tie < NextAttempt {
		return f
	}
	old := c.Retry.Of
	f.Tries += old.Tries
	if old.Status == f.Status {
		f.SameStatus += old.SameStatus
	}
	if old.Wait < 0 && c.Retry.Tie == SameRequest {
		f.OwnGaps, f.FirstGap, f.LongestGap = old.OwnGaps+1, old.FirstGap, max(old.LongestGap, c.Retry.Gap)
		if old.OwnGaps == 0 {
			f.FirstGap = c.Retry.Gap
		}
	}
	return f
}

func bitOf(request uint64) uint64 { return 1 << (request >> 58) }
