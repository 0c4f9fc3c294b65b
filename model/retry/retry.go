// Package retry ties each call to the failure that it repeats, and tells which refused requests were lost.
//
// A [Tracker] takes the calls of all keys in time order. Whoever counts calls holds a [Row] for each job, key and
// endpoint, a [Job] for each job and key, and a [Sender] for each job.
//
// A read, or a write whose URL names its item, is tied by method and URL. A write to a shared URL is tied by its
// attempt number, body hash or SDK tag, or by starting just after the failure's wait. Where a new request could start
// there by chance, the tie is a guess, which what-if uses and the count of retries does not. An idempotency key ties
// any call.
package retry

import (
	"time"

	"ratetop/model/call"
)

const (
	// retryWithin is how long after its wait a repeat still counts as a retry.
	retryWithin = 2 * time.Minute
	// sweepEvery is how often failures are looked through for those that have expired.
	sweepEvery = retryWithin / 8
	// rounding is how far apart a logged time and duration can put two moments that were one.
	rounding = 2 * time.Millisecond
)

// An Outcome is what became of a refusal.
type Outcome uint8

// The outcomes.
const (
	Retried   Outcome = iota
	Lost              // no retry came
	MaybeLost         // none was seen, in a log that might not show it
	Untraced          // for now: only timing could tie a retry to it
)

// A Ledger counts the outcomes of one row's refusals.
type Ledger interface {
	// Count adds n, which is -1 to take one back.
	Count(o Outcome, n int64)
	// ShowsAccepted says whether the log would show a retry that was accepted.
	ShowsAccepted() bool
	// LongBlock says whether the key is in a block that may last for minutes.
	LongBlock() bool
}

// A Job is the failures of one job on one key.
type Job struct {
	Sender   *Sender
	Key      *call.KeyID // the same pointer for all jobs of a key
	KeyNamed bool        // the key is more than a host or an address
	Index    int32       // no other Job has it
	failing  int32
	lost     int32  // requests that a later run may still send
	lostBits uint64 // a bit for each that it has lost, so that most calls need not look for theirs
}

// AwaitsRetry says whether one of the job's failures may still be retried.
func (j *Job) AwaitsRetry() bool { return j.failing > 0 }

// A Row is the failures and waits of one job at one endpoint of one key.
type Row struct {
	Job      *Job
	Ledger   Ledger
	Overflow bool // it stands for many endpoints or jobs, so equal requests prove nothing

	failing    int32        // failures that await a retry
	failed     uint64       // a bit for each of their requests, so that most calls need not look for theirs
	wait       *Wait        // a list, with one for each model that was given any
	waitsUntil call.Instant // the latest end that any of them has had
	rhythm     rhythm
}

// A Failure is the latest try of a request that has not succeeded.
type Failure struct {
	// A walk along a list reads only these, so they lie together.
	At      call.Instant
	Wait    time.Duration
	request uint64
	next    [2]*Failure // with the same request, and with the same idempotency key

	Number      int64 // of its call
	Row         *Row
	Idempotency uint64
	Status      call.Status
	Class       call.Class
	Traits      call.Traits

	Tries      int32 // as far as more than timing ties them together
	SameStatus int32 // tries in a row with this status

	// The gaps in a row that followed a failure with no wait.
	OwnGaps              int32
	FirstGap, LongestGap time.Duration

	last     *call.Call // only with KeepLost
	model    string
	second   *expirySecond
	place    int32 // in second
	counted  bool
	attempt  uint8
	untraced bool // a refusal that only timing can tie a retry to, so that it may have had one unseen
}

// expires is the latest start of a call that can be its retry. Jitter can add half to a long wait.
func (f *Failure) expires() call.Instant {
	return f.At.Add(max(f.Wait, 0) + max(retryWithin, f.Wait/2))
}

// WaitedOut says whether a gap after the failure is as long as its wait, give or take rounding.
func (f *Failure) WaitedOut(gap time.Duration) bool { return gap >= f.Wait-waitSlack(f.Traits) }

// Facts is what the earlier calls show about one.
type Facts struct {
	Of      *Failure      // the failure that it repeats, or nil; valid until the next call
	Gap     time.Duration // from that to this call's start
	Tie     Tie
	Waiting int32 // the job's failures that awaited a retry, Of among them

	Swapped   bool // Of was on another key
	WaitedOut bool // it takes up a refused request again, after its wait
	NextKey   bool // it repeats a call that just succeeded on another key
	InWait    bool // it starts within Wait
	Wait      Wait
}

// A Tracker holds the failures that await a retry. The zero value is ready to use.
type Tracker struct {
	KeepLost bool // keep the last try of each lost request in Lost
	Lost     call.List

	open        openFailures
	repeated    Failure // what Facts.Of points to
	sweepAt     call.Instant
	resendable  map[uint64][]lostRequest // by Job.idOf
	resendables int
}

// A try is the call that is being followed.
type try struct {
	*call.Ordered
	row   *Row
	facts *Facts
}

// Traceable says whether a call has what it takes to see its retry.
func Traceable(c *call.Call) bool { return c.Time != 0 && (c.Request != 0 || c.Idempotency != 0) }

// Follow finds what a Timely call retries, and keeps the call if it fails.
func (t *Tracker) Follow(ordered *call.Ordered, row *Row, facts *Facts) {
	*facts = Facts{}
	c := &try{ordered, row, facts}
	if c.At > t.sweepAt {
		t.Expire(c.At.Add(-slowRetry))
		t.sweepAt = c.At.Add(sweepEvery)
	}
	if c.Start < row.waitsUntil {
		c.noteWait()
	}
	if Traceable(c.Call) && !row.Overflow {
		request := c.Request() ^ uint64(c.Call.FirstTry) // which tells apart the requests to one URL
		t.tie(c, request)
		if c.Call.Class == call.OK && (row.Job.lost > 0 || row.failing > 0) && !c.sharesURL() {
			t.sentAfterAll(c, request)
		}
		if call.Failed(c.Call) {
			t.hold(c, request)
		}
		row.rhythm.follow(c, request)
		row.Job.Sender.follow(c, request)
	}
	if c.Call.Wait > 0 && call.Failed(c.Call) {
		c.extendWait()
	}
}

// tie closes the failure that a call repeats, if there is one.
func (t *Tracker) tie(c *try, request uint64) {
	var old *Failure
	var tie Tie
	if c.row.failing > 0 && (c.row.failed&bitOf(request) != 0 || c.Call.Idempotency != 0) {
		old, tie = t.match(c, request)
	}
	switch {
	case old == nil:
		if refused, tie := c.row.Job.Sender.swapped(c, request); refused != nil {
			c.facts.Swapped = true
			t.retried(c, refused, tie)
		}
	case c.keepsPace(old):
		t.open.close(old)
		c.facts.WaitedOut = old.countedRefusal()
	default:
		t.retried(c, old, tie)
		c.facts.WaitedOut = tie != Guessed && old.WaitedOut(c.facts.Gap) && old.countedRefusal()
	}
}

func (f *Failure) countedRefusal() bool { return f.Class == call.Throttled && f.counted }

// retries says whether the call repeats a failure on its own key.
func (c *try) retries() bool { return c.facts.Of != nil && !c.facts.Swapped }

// match returns the failure that the call most likely retries.
func (t *Tracker) match(c *try, request uint64) (found *Failure, tie Tie) {
	start := c.Start.Add(rounding)
	if c.Call.Traits.Has(call.CoarseTime) {
		start = c.At
	}
	for _, hash := range [...]uint64{c.Call.Idempotency, request} {
		if hash == 0 {
			continue
		}
		candidates := 0
		for f := t.open.first[c.row.Job.idOf(hash)]; f != nil; f = *f.link(hash) {
			if start > f.expires() || f.At > start {
				continue
			}
			next := c.tieTo(f, start.Sub(f.At))
			if next == noTie {
				continue
			}
			candidates++
			if found == nil || fitsBetter(f, found, next, start) {
				found, tie = f, next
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

func (t *Tracker) retried(c *try, old *Failure, tie Tie) {
	facts := c.facts
	t.repeated = *old
	facts.Of, facts.Gap, facts.Tie, facts.Waiting = &t.repeated, max(c.Start.Sub(old.At), 0), tie, c.row.Job.failing
	t.open.close(old)
	if !old.countedRefusal() || tie == Guessed {
		return
	}
	old.Row.Ledger.Count(Retried, 1)
	if old.untraced {
		old.Row.Ledger.Count(Untraced, -1)
	}
}

// hold keeps a failed call until its retry comes. At the cap, one of those that would expire first is evicted.
func (t *Tracker) hold(c *try, request uint64) {
	f := t.open.blank()
	c.describe(f, request)
	if t.KeepLost && f.Class == call.Throttled {
		f.last = c.Call.Clone()
	}
	if f.untraced && c.Counted {
		c.row.Ledger.Count(Untraced, 1)
	}
	if t.open.byExpiry.count >= maxFailures {
		t.giveUp(t.open.byExpiry.first(), false)
	}
	t.open.add(f)
	if f.Class == call.Throttled {
		c.row.Job.Sender.noteRefusal(f)
	}
}

// describe fills a blank failure from a failed call, carrying on from the try before it.
func (c *try) describe(f *Failure, request uint64) {
	f.Number, f.Row, f.request, f.Idempotency, f.Tries, f.SameStatus = c.Number, c.row, request, c.Call.Idempotency, 1, 1
	f.At, f.Wait, f.Status, f.Class, f.Traits = c.At, c.Call.Wait, c.Call.Status, c.Call.Class, c.Call.Traits
	f.model, f.attempt, f.counted = call.ModelOf(c.Call), c.Call.Attempt, c.Counted
	f.untraced = f.Class == call.Throttled && f.attempt == 0 && f.Idempotency == 0 && c.sharesURL()
	if !c.retries() || c.facts.Tie < NextAttempt {
		return
	}
	old, gap := c.facts.Of, c.facts.Gap
	f.Tries += old.Tries
	if old.Status == f.Status {
		f.SameStatus += old.SameStatus
	}
	if old.Wait < 0 && c.facts.Tie == SameRequest {
		f.OwnGaps, f.FirstGap, f.LongestGap = old.OwnGaps+1, old.FirstGap, max(old.LongestGap, gap)
		if old.OwnGaps == 0 {
			f.FirstGap = gap
		}
	}
}

// bitOf picks one of 64 bits for a request, for a set that may give false positives.
func bitOf(request uint64) uint64 { return 1 << (request >> 58) }
