package tally

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/retry"
	"ratetop/model/sketch"
	"ratetop/model/snapshot"
)

var waitBins = [...]time.Duration{time.Second, 5 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute}

// refusalsPerUntraced is how many refusals there must be, for each whose retry the log may hide, to give a count of retries.
const refusalsPerUntraced = 10

// refusals gathers the waits and retries.
type refusals struct {
	waits     sketch.Waits
	waited    int64 // throttled calls with a wait
	outcomes  [retry.Untraced + 1]int64
	traceable bool // some refusal had what it takes to see its retry
	binned    bool // the waits are from a histogram
}

func (r *refusals) merge(from *refusals) {
	r.waits.Merge(&from.waits)
	r.waited += from.waited
	for i, n := range from.outcomes {
		r.outcomes[i] += n
	}
	r.traceable = r.traceable || from.traceable
	r.binned = r.binned || from.binned
}

func (r *refusals) fillIn(s *snapshot.Stats) {
	s.Retried, s.Lost, s.Waits = r.outcomes[retry.Retried], r.outcomes[retry.Lost], r.distribution(s.Throttled)
	if s.Throttled > 0 && !r.traceable || refusalsPerUntraced*r.outcomes[retry.Untraced] > s.Throttled {
		s.Retried = call.Unknown
	}
	if s.Retried < 0 || s.Lost == 0 && r.outcomes[retry.MaybeLost] > 0 {
		s.Lost = call.Unknown
	}
}

func (r *refusals) distribution(throttled int64) *snapshot.Waits {
	w := &snapshot.Waits{Count: r.waits.Count, Missing: max(throttled-r.waited, 0), Binned: r.binned}
	if w.Count == 0 {
		return w
	}
	q := r.waits.Quantiles()
	w.Min, w.Max, w.Quantiles = r.waits.Min, r.waits.Max, snapshot.Quantiles{P50: q[0], P90: q[1], P99: q[2]}
	w.Histogram = make([]call.WaitBin, 0, len(waitBins)+1)
	var below int64
	for _, bound := range waitBins {
		n := r.waits.UpTo(bound)
		w.Histogram = append(w.Histogram, call.WaitBin{UpTo: bound, Count: n - below})
		below = n
	}
	w.Histogram = append(w.Histogram, call.WaitBin{UpTo: call.Unknown, Count: w.Count - below})
	return w
}
