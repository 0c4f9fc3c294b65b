package retry

import (
	"time"

	"ratetop/model/call"
)

// A Tie is the evidence that a call retries a failure. A greater one is stronger.
type Tie uint8

// The ties.
const (
	noTie       Tie = iota
	Guessed         // its time fits, but so might that of any of the job's calls
	AfterWait       // it starts just after the failure's wait, when the job was otherwise quiet
	NextAttempt     // its attempt number follows that of several failures, of which this one fits best
	SameRequest     // the URL, the body, an SDK's tag, the idempotency key or the attempt number leaves no other
)

const (
	// roundTrip is how soon after a failure a call of unknown duration may have been in flight with it.
	roundTrip = 50 * time.Millisecond
	// usualJitter is how long after a wait, beyond a tenth of it, a start is just after it.
	usualJitter = 500 * time.Millisecond
	// A job is quiet when its latest new request is quietTimes as long ago as a call is late after a wait.
	quietTimes = 10
)

// sharesURL says whether the call is a write that nothing tells from other requests to its URL, as with prompts.
func (c *try) sharesURL() bool {
	if !c.Endpoint.Write || c.Call.FirstTry != 0 {
		return false
	}
	return !c.namesItem() || c.row.rhythm.repeats >= minRepeats || call.ModelOf(c.Call) != ""
}

// namesItem says whether the URL has an id in its path, or changes from one request to the next.
func (c *try) namesItem() bool { return c.Endpoint.Item || c.row.rhythm.repeats <= -minRepeats }

// refusedTogether says whether a call may be another thread's, which was in flight with a failure a gap before it.
func (c *try) refusedTogether(gap time.Duration) bool {
	untimed := c.Call.Duration < 0 && !c.Call.Traits.Has(call.CoarseTime)
	return untimed && gap < roundTrip && c.Call.FirstTry == 0 && !c.namesItem()
}

// mayRetry says whether nothing that the log states rules out that the call retries a failure.
func (c *try) mayRetry(f *Failure) bool {
	model := call.ModelOf(c.Call)
	return c.Call.Attempt != 1 && (model == f.model || model == "" || f.model == "")
}

func (c *try) hasKeyOf(f *Failure) bool {
	return f.Idempotency != 0 && f.Idempotency == c.Call.Idempotency
}

// follows says whether the call's attempt number is the next after a failure's. A first try may have none.
func (c *try) follows(f *Failure) bool {
	return c.Call.Attempt == max(f.attempt, 1)+1 && c.Call.Attempt != 0
}

// tieTo weighs a failure that has the call's URL or idempotency key, and came a gap before it.
func (c *try) tieTo(f *Failure, gap time.Duration) Tie {
	shared := c.sharesURL()
	switch {
	case !c.mayRetry(f):
		return noTie
	case c.hasKeyOf(f), c.follows(f) && !shared:
		return SameRequest
	case c.follows(f):
		return NextAttempt
	case shared && c.Call.Attempt != 0 && f.attempt != 0:
		return noTie
	case shared:
		return c.tieByWait(f, gap)
	case c.refusedTogether(gap):
		return noTie
	}
	return SameRequest
}

// tieByWait weighs a failure that only its wait can tie the call to.
func (c *try) tieByWait(f *Failure, gap time.Duration) Tie {
	if f.Wait <= 0 || !f.WaitedOut(gap) {
		return noTie
	}
	r := &c.row.rhythm
	late := max(gap-f.Wait, 0)
	stoodStill := r.at == f.At && f.Wait >= time.Second
	switch {
	case stoodStill && late <= f.Wait+c.Blur():
		return AfterWait
	case f.Idempotency != c.Call.Idempotency, late > usualJitter+f.Wait/10+c.Blur():
		return noTie
	case f.Wait > loopGap && r.loopSince <= f.At && r.goesOn(c): // one worker called all through the wait
		return noTie
	case c.Start.Sub(r.firstTryAt) > quietTimes*max(late, roundTrip):
		return AfterWait
	}
	return Guessed
}

// keepsPace says whether a call is a poller's next, which would have come had the failure been a success.
func (c *try) keepsPace(f *Failure) bool {
	return c.Call.Attempt == 0 && !c.hasKeyOf(f) && f.At == c.row.rhythm.at && c.row.rhythm.polls(c.Start.Sub(f.At))
}
