package limit

import (
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A kind is one way of knowing a limit's use. A new one embeds the kind that it is most like, and changes what differs.
type kind interface {
	// Cost is what a call says that it takes of the limit, or Unknown. Package whatif has its own, in cost.go.
	Cost(l *Limit, c *Call) float64
	// Observe counts a call, whose cost is in l.Cost. stated says that its reply has a reading of the limit.
	// A bucket is not shown such calls, since the reading replaces the count.
	Observe(l *Limit, c *Call, stated bool)
	// Use is the limit's use at a time.
	Use(l *Limit, t call.Instant) use
	// Full says whether a use leaves no room: for the latest call if that was refused, otherwise for the next.
	Full(l *Limit, u use, refused bool) bool

	// Blamed takes a refusal that was put down to the limit.
	Blamed(l *Limit, c *Call)
	// Lack is how much a bucket that refused a call at t must drain for that call to fit, or 0 when unknown.
	Lack(l *Limit, t call.Instant) float64
	// Refuted says that the server plainly has more room than the estimate allows.
	Refuted(l *Limit) bool
}

// kinds lists them all. Each function returns its kind if a limit is of it, or nil. The first that does decides, so a
// kind stands before the one that it embeds. They are asked whenever a limit is defined, and go by its call.Limit.
var kinds = []func(*Limit) kind{asLearned, asCosted, asEstimated, asReported}

func kindOf(l *Limit) kind {
	for _, as := range kinds {
		if k := as(l); k != nil {
			return k
		}
	}
	return nil // every limit is at least reported
}

// A use is how much of a limit is in use at one time.
type use struct {
	used, capacity float64
	basis          snapshot.Basis
	exact          bool // it is what the latest call's own reply stated
}

func (u use) fill() float64 { return u.used / u.capacity }
