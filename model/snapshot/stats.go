package snapshot

import (
	"time"

	"ratetop/model/call"
)

// Stats counts a set of calls.
type Stats struct {
	Calls          int64
	Throttled      int64
	Retried        int64 // of the throttled; Unknown when the log cannot show retries
	Lost           int64 // requests that were refused and never accepted; Unknown when the log cannot show it
	NoResponse     int64 // not among Calls
	Status         []StatusCount
	Busy           time.Duration // summed durations
	MeanCall       time.Duration // of the accepted calls that have a duration, or 0
	Tokens, Points float64       // of the accepted calls that state them
	Latency        Quantiles     // Unknown without durations
	Waits          *Waits        // nil when no call was throttled or given a wait
}

// Count returns the number of calls of a class.
func (s *Stats) Count(class call.Class) (n int64) {
	for _, c := range s.Status {
		if c.Class == class {
			n += c.Count
		}
	}
	return n
}

// A StatusCount counts one status of one class. A status can appear twice: some 403s are throttles.
type StatusCount struct {
	Count  int64
	Status call.Status
	Class  call.Class
}

// Quantiles are by nearest rank, and within 1%.
type Quantiles struct{ P50, P90, P99 time.Duration }

// Waits is a Retry-After distribution. It covers every wait, a 503's too.
type Waits struct {
	Count    int64
	Missing  int64 // throttled calls with no wait
	Min, Max time.Duration
	Quantiles
	Histogram []call.WaitBin // not cumulative; empty when Count is 0
	Binned    bool           // from a metric's histogram: every figure is the upper bound of a bin
}
