package retry

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
)

const (
	// maxLostKept caps the lost calls that are listed. All are counted.
	maxLostKept = 1_000_000
	// maxResendable caps the lost requests that are watched for being sent again. At the cap, the watch starts afresh.
	maxResendable = 200_000
	// slowRetry allows for a retry being logged well after it starts.
	slowRetry = time.Minute
)

// Expire gives up the failures whose retry would have started before a time. A refusal among them was lost.
func (t *Tracker) Expire(before call.Instant) {
	expired := t.open.byExpiry.before(before)
	slices.SortFunc(expired, func(a, b *Failure) int { return cmp.Compare(a.Number, b.Number) })
	for _, f := range expired {
		t.giveUp(f, f.Row.Ledger.ShowsAccepted() && !f.untraced && !f.mayBeWaiting())
	}
}

// mayBeWaiting says whether the job may be serving a wait that its log leaves out: it fell silent in a long block.
func (f *Failure) mayBeWaiting() bool {
	waitUnlogged := f.Wait < 0 && !f.Traits.Has(call.HeadersLogged)
	return waitUnlogged && f.Row.rhythm.at.Sub(f.At) < retryWithin/2 && f.Row.Ledger.LongBlock()
}

// giveUp closes a failure that saw no retry. known says that the log would have shown one.
func (t *Tracker) giveUp(f *Failure, known bool) {
	t.open.close(f)
	switch {
	case !f.countedRefusal():
	case !known:
		f.Row.Ledger.Count(MaybeLost, 1)
	default:
		t.lose(f)
	}
}

// A lostRequest is one that may turn out not to be lost.
type lostRequest struct {
	row    *Row
	listed int // its place among the lost calls, or -1
}

func (t *Tracker) lose(f *Failure) {
	f.Row.Ledger.Count(Lost, 1)
	lost := lostRequest{f.Row, -1}
	if f.last != nil && t.Lost.Len() < maxLostKept {
		lost.listed = t.Lost.Len()
		t.Lost.Add(f.last)
	}
	if f.request == 0 {
		return
	}
	if t.resendable == nil || t.resendables >= maxResendable {
		t.resendable, t.resendables = map[uint64][]lostRequest{}, 0
	}
	id := f.Row.Job.idOf(f.request)
	t.resendable[id] = append(t.resendable[id], lost)
	t.resendables++
	f.Row.Job.lost++
	f.Row.Job.lostBits |= bitOf(f.request)
}

// sentAfterAll takes an accepted call. The same request is not lost, however long ago it was given up.
func (t *Tracker) sentAfterAll(c *try, request uint64) {
	id := c.row.Job.idOf(request)
	if c.row.Job.failing > 0 {
		for f := t.open.first[id]; f != nil && c.Start > f.expires(); f = t.open.first[id] {
			t.open.close(f)
		}
	}
	if c.row.Job.lostBits&bitOf(request) == 0 {
		return
	}
	resent := t.resendable[id]
	for _, lost := range resent {
		if lost.row != c.row {
			continue // of a key that was evicted
		}
		c.row.Ledger.Count(Lost, -1)
		c.row.Job.lost--
		if lost.listed >= 0 {
			t.Lost.Remove(lost.listed)
		}
	}
	t.resendables -= len(resent)
	delete(t.resendable, id)
}

// Pending counts the refused requests that will be lost unless a retry comes.
func (t *Tracker) Pending() int64 { return t.open.pending }

// Release frees the open failures, when no call is still to come. Pending and Lost stay as they are.
func (t *Tracker) Release() { t.open, t.resendable = openFailures{pending: t.open.pending}, nil }
