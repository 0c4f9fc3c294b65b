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
	// slowRetry allows for a retry being logged well after it starts.
	slowRetry = time.Minute
)

// Expire gives up the failures whose retry would have started before a time. A refusal among them was lost.
func (t *Tracker) Expire(before call.Instant) {
	expired := t.open.byExpiry.before(before)
	slices.SortFunc(expired, func(a, b *Failure) int { return cmp.Compare(a.Number, b.Number) })
	for _, f := range expired {
		t.giveUp(f, f.Row.Ledger.ShowsAccepted() && !f.untraced)
	}
}

// giveUp closes a failure that saw no retry. known says that the log would have shown one.
func (t *Tracker) giveUp(f *Failure, known bool) {
	t.open.close(f)
	switch {
	case !f.countedRefusal():
	case !known:
		f.Row.Ledger.Count(MaybeLost, 1)
	default:
		f.Row.Ledger.Count(Lost, 1)
		if f.last != nil && len(t.lost) < maxLostKept {
			t.lost = append(t.lost, *f.last)
		}
	}
}

// Lost lists the last try of each lost request. It needs KeepLost.
func (t *Tracker) Lost() []call.Call { return t.lost }

// Pending counts the refused requests that will be lost unless a retry comes.
func (t *Tracker) Pending() int64 { return t.open.pending }

// Release frees the open failures, when no call is still to come. Pending and Lost stay as they are.
func (t *Tracker) Release() { t.open = openFailures{pending: t.open.pending} }
