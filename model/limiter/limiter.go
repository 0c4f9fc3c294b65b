// Package limiter holds the algorithms by which servers limit calls, one to a file. Each has two forms: a Limiter,
// which gauges, blame, forecasts and what-if ask call by call, and a batch form over a Trace, for learning. The
// conformance test holds the two to the same results.
package limiter

import (
	"cmp"
	"time"

	"ratetop/model/call"
)

// A Limiter follows the use of one limit. Times mostly rise; one before the latest call gives back nothing.
type Limiter interface {
	// Add counts a call, whether or not it fits. Only a limit on calls in flight heeds how long it lasts.
	Add(at call.Instant, cost float64, lasts time.Duration)
	// Used is the use at a time.
	Used(at call.Instant) float64
	// RoomAt is when a call of that cost fits: at itself if it does then, and 0 if that is unknown or never.
	RoomAt(at call.Instant, cost float64) call.Instant
	// Anchor takes what the server said, in place of what was counted.
	Anchor(r Reading)

	// Aged is what a reading, which need not be the anchor, still says at a time.
	Aged(r Reading, at call.Instant) float64
	// ResetAt is when all of the use is next forgotten at once, or 0.
	ResetAt(at call.Instant) call.Instant
	// Fills says whether use that has risen so will go on to fill the limit.
	Fills(t Trend) bool
}

// An algorithm is a Limiter and its batch form.
type algorithm struct {
	build      func(l call.Limit, grain time.Duration) Limiter
	measure    func(t *Trace, s Shape, n int)
	firstKnown func(t *Trace, s Shape) int // for a limit that is in use; nil if that is the first call
	step       float64                     // see Shape.Step
}

// algorithms lists every algorithm. Each must pass the conformance test.
var algorithms = [...]algorithm{
	call.FixedWindow:    {newFixed, measureFixed, firstKnownFixed, 1},
	call.SlidingWindow:  {newSliding, measureSliding, firstKnownSliding, 1},
	call.LeakyBucket:    {newLeaky, measureBucket, nil, 0},
	call.WeightedWindow: {newWeighted, measureWeighted, firstKnownWeighted, 0},
	call.Concurrency:    {newConcurrency, measureInFlight, nil, 1},
}

// New returns an unused limiter of bounded size: it may forget a call up to 1/600 of the window early or late.
func New(l call.Limit) Limiter { return algorithms[l.Algorithm].build(l, grainOf(l)) }

func grainOf(l call.Limit) time.Duration { return max(l.Window/300, 1) }

// NewExact returns an unused limiter that may keep every call of its window.
func NewExact(l call.Limit) Limiter { return algorithms[l.Algorithm].build(l, 0) }

// A Reading is a limit's use as the server stated it, in the limit's own unit. The zero value is none.
type Reading struct {
	Used, Capacity float64
	At, Arrived    call.Instant // the start and end of its call, or NoTime
	ResetAt        call.Instant // 0 when none was stated
}

// NoTime is the time of a reading whose call has none. Such a reading never ages.
const NoTime call.Instant = 1

// ReadingLife is how long a reading with no window and no reset says anything.
const ReadingLife = 10 * time.Minute

// held ages a reading that stands until its reset or, with none, for a window.
func held(r Reading, at call.Instant, window time.Duration) float64 {
	ends := r.At.Add(cmp.Or(window, ReadingLife))
	if r.ResetAt != 0 {
		ends = max(r.ResetAt, r.Arrived)
	}
	if at > ends && r.Arrived != NoTime {
		return 0
	}
	return r.Used
}

// A Trend is a recent rise in use.
type Trend struct {
	From, To call.Instant
	Rise     float64
	FullAt   call.Instant // if it went on so
}

// fullBefore says whether the trend fills a limit before its reset or, with none known, within a window.
func (t Trend) fullBefore(reset call.Instant, window time.Duration) bool {
	return t.FullAt <= cmp.Or(reset, t.To.Add(cmp.Or(window, ReadingLife)))
}

// rounding is the error of summed floats, which must not decide whether a call fits.
const rounding = 1e-9
