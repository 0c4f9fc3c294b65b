package scope

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

const (
	// resetSlack is how far apart rounding can put two statements of one reset.
	resetSlack = 2 * time.Second
	// inFlight is how many calls the server may have counted between two that overlapped.
	inFlight = 4
	// leastTelling is the use below which all allowances read alike.
	leastTelling = 3

	notModified = 304
)

// A reading is the use of a limit that a call brought.
type reading struct {
	used, capacity float64
	drain          float64 // a second's, for a bucket; 0 for a window
	start, end     call.Instant
	resetAt        call.Instant // 0 for a bucket, or when none was stated
	blur           time.Duration
	refused        bool
}

// readingOf returns what a call states of a limit, if that goes up by one for each call. Servers differ on which replies
// they count, so it takes only successes, and the refusals of a full bucket.
func readingOf(c *engine.Facts, stated *call.Reading) (r reading, ok bool) {
	l := cmp.Or(c.Key.Limit(limit.ID(stated.Name, c.Model)), c.Key.Limit(stated.Name))
	accepted, refused := c.Call.Class == call.OK && c.Call.Status != notModified, c.Call.Class == call.Throttled
	if l == nil || stated.Unit != call.InCalls || !accepted && !refused {
		return r, false
	}
	r = reading{used: stated.Used, capacity: stated.Capacity, start: c.Start, end: c.At, blur: c.Blur(), refused: refused}
	if l.Track() == call.BucketTrack {
		r.drain = call.Rate(l.Limit)
		return r, r.drain > 0 && (accepted || r.full())
	}
	if stated.Reset >= 0 {
		r.resetAt = c.At.Add(stated.Reset)
	}
	return r, accepted
}

// leftAt is what remains of the use at a time.
func (r *reading) leftAt(t call.Instant) float64 {
	return limiter.Drain(r.used, r.drain, t.Sub(r.start))
}

// rounding is how far a step from one reading to the next can be from the truth.
func (r *reading) rounding() float64 {
	if r.drain == 0 {
		return 0
	}
	return 1 + r.drain*r.blur.Seconds()
}

func (r *reading) sameWindow(other *reading) bool {
	return r.capacity == other.capacity && r.resetAt.Sub(other.resetAt).Abs() <= resetSlack
}

func (r *reading) overlaps(earlier *reading) bool { return r.start.Add(-r.blur) < earlier.end }

func (r *reading) full() bool { return r.used >= r.capacity-1 }

// riseOver is how far the use has risen since an earlier reading, which may be none or of a window that is over.
func (r *reading) riseOver(earlier *reading) float64 {
	if !r.sameWindow(earlier) {
		return r.used
	}
	return r.used - earlier.leftAt(r.start)
}

// A fit says whether a reading could come next after another, if both were of one allowance.
type fit uint8

const (
	untold     fit = iota // the two say nothing of each other
	next                  // it is one call higher
	near                  // the calls overlapped, and it is about as high
	higher                // it would take other calls between them
	impossible            // it is lower, or of another window
)

func (r *reading) after(earlier *reading) fit {
	if !r.sameWindow(earlier) {
		if first := min(r.resetAt, earlier.resetAt); r.end.Add(resetSlack) >= first {
			return untold // the window has turned, or one of them states no reset
		}
		return impossible
	}
	left := earlier.leftAt(r.start)
	off := r.used - min(left+1, r.capacity)
	switch {
	case !r.overlaps(earlier) && r.used+r.rounding() < min(earlier.leftAt(r.end)+1, r.capacity):
		return impossible
	case left < leastTelling:
		return untold
	case off == 0 || math.Abs(off) < r.rounding():
		return next
	case math.Abs(off) <= inFlight && (off < 0 || r.overlaps(earlier)):
		return near
	}
	return higher
}
