package limit

import "time"

const (
	// LeastRises tells a caller from a restart or a lost line, which gives one rise.
	LeastRises = 4
	// leastUnseen is the fewest unseen calls that are worth speaking of.
	leastUnseen = 10
)

// Unseen is a rise in a limit's use that the logged calls do not explain.
type Unseen struct {
	Limit     *Limit
	Calls     float64
	Span      time.Duration // the time in which they were made
	HostCalls int64         // by the host's other keys, since the rise before
}

// Plus adds up two rises of one limit.
func (u Unseen) Plus(next Unseen) Unseen {
	return Unseen{next.Limit, u.Calls + next.Calls, u.Span + next.Span, u.HostCalls + next.HostCalls}
}

// Rate is the unseen calls a second.
func (u Unseen) Rate() float64 { return u.Calls / max(u.Span.Seconds(), 1) }

// UnseenByLimit sums the rises of each limit.
type UnseenByLimit []Unseen

// Add returns the sums with one more rise.
func (sums UnseenByLimit) Add(u Unseen) UnseenByLimit {
	for i := range sums {
		if sums[i].Limit == u.Limit {
			sums[i] = sums[i].Plus(u)
			return sums
		}
	}
	return append(sums, u)
}

// Most returns the largest sum, and whether it is enough to speak of.
func (sums UnseenByLimit) Most() (most Unseen, enough bool) {
	for _, u := range sums {
		if u.Calls > most.Calls {
			most = u
		}
	}
	return most, most.Calls >= leastUnseen
}
