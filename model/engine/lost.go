package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
)

// maxLostKept caps the lost calls that are listed. All are counted.
const maxLostKept = 1_000_000

// sweep gives up the failures whose retry would have come by now. A refusal among them is a request that was lost.
func (open *openFailures) sweep(now call.Instant) {
	lost := open.byExpiry.before(now.Add(-slowRetry))
	slices.SortFunc(lost, func(a, b *Failure) int { return cmp.Compare(a.Number, b.Number) })
	for _, f := range lost {
		open.close(f)
		// A log of errors only would not show the try that worked.
		open.lose(f, f.Row.Key.Accepted && !f.untraced)
	}
}

func (f *Failure) losable() bool { return f.Class == call.Throttled && f.counted && !f.untraced }

// GiveUp says that no retry is still to come.
func (e *Engine) GiveUp() { e.failures.sweep(forever) }

// slowRetry allows for a retry being logged well after it starts.
const slowRetry = time.Minute

// lose counts a refusal that saw no retry: as lost if it is known to have had none.
func (open *openFailures) lose(f *Failure, known bool) {
	if f.Class != call.Throttled || !f.counted {
		return
	}
	for _, c := range f.Row.counters(new([4]*counter)) {
		if r := c.refused(); known {
			r.lost++
		} else {
			r.maybeLost = true
		}
	}
	if known && f.last != nil && len(open.lost) < maxLostKept {
		open.lost = append(open.lost, *f.last)
	}
}

// awaitsRetry says whether a failure on the key may still be retried.
func (k *Key) awaitsRetry() bool {
	return slices.ContainsFunc(k.Jobs, func(j *Job) bool { return j.failing > 0 })
}
