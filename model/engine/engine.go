// Package engine counts calls by key, job and endpoint, puts them in time order, and makes snapshots.
//
// It has two clocks. As a call arrives, only counts change: those are the types in arrived.go, which no other package
// sees. At the call's turn in time order, its [Key] changes, and observers get its [Facts]. So no conclusion depends on
// how early a call arrived. A snapshot previews the calls that still wait, on copies. The engine names no rule and no
// algorithm.
package engine

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/limiter"
	"ratetop/model/retry"
)

// Options tune an Engine.
type Options struct {
	Since, Until call.Instant // calls after Until are dropped; those before Since only warm up the estimates
	Watched      call.Instant // the input is whole from here on, even if its first call is later
	Overrides    []call.Override
	Knowledge    *call.Knowledge
	NearLimit    float64     // the fill that counts as near a limit
	History      bool        // keep timelines, incidents and recent calls
	Brief        bool        // see model.Options
	KeepLost     bool        // keep the last try of each lost request
	Pack         call.Packer // for those; may be nil

	Observers []Observer
	Judge     Judge  // may be nil
	Census    Census // may be nil
}

// An Engine holds the state of every key. One goroutine owns it.
type Engine struct {
	opts Options

	// As calls arrive.
	registry
	queue       reorder
	arrivals    int
	first, last call.Instant // of the counted calls
	late        int64
	evictedAt   call.Instant // of the latest search for stale keys
	recent      recentCalls
	rates       [2]limiter.Limiter // the calls of the last rateSpan, by Origin

	// In time order.
	watermark call.Instant // the time of the latest call to leave the queue
	began     call.Instant // the first moment that the input covers
	keysSeen  int
	accepted  bool // some call was
	retries   retry.Tracker
	facts     Facts      // of the latest call
	limitCall limit.Call // the same call
}

const (
	// evictEvery is how many calls arrive between two looks at the cap on keys.
	evictEvery = 256
	rateSpan   = 10 * time.Second
	forever    = call.Instant(math.MaxInt64)
)

// New returns an engine that has seen nothing.
func New(opts Options) *Engine {
	opts.Until = cmp.Or(opts.Until, forever)
	return &Engine{
		opts: opts, began: opts.Watched, facts: Facts{brief: opts.Brief},
		retries:  retry.Tracker{KeepLost: opts.KeepLost, Lost: call.List{Pack: opts.Pack}},
		registry: newRegistry(&limit.Settings{Overrides: opts.Overrides, Near: opts.NearLimit}, cmp.Or(opts.Knowledge, new(call.Knowledge)), opts.Census),
		rates:    [2]limiter.Limiter{limiter.Sum(rateSpan), limiter.Sum(rateSpan)},
	}
}

// Add takes calls as they arrive. It keeps copies, so the slice can be used again.
func (e *Engine) Add(calls []call.Call) {
	for i := range calls {
		if e.arrivals%evictEvery == 0 {
			e.evictStaleKeys()
		}
		e.arrivals++
		if c := &calls[i]; c.Time <= e.opts.Until {
			e.arrive(c)
		}
	}
}

// arrive counts a call, and queues it. One that is too late for its turn, or has no time, has it at once.
func (e *Engine) arrive(c *call.Call) {
	from, row := e.placeOf(c.Caller, c.Endpoint, call.FromLog, c.Class == call.Throttled)
	if from.counter != nil {
		from.counter.Count(c)
	}
	k := row.job.key
	if from.zones != nil {
		who := c.Caller.Value()
		c = e.zoneLevels.classed(c, &who, k)
	} else if e.refusesOtherwise {
		c = k.classed(c)
	}
	if e.counts(c.Time) {
		row.add(c)
		e.extend(c.Time)
		if e.opts.History {
			e.keepRecent(c)
		}
	}
	if k.overflow {
		return
	}
	k.last = max(k.last, c.Time)
	if c.Time == 0 || c.Time < e.watermark {
		if c.Time != 0 {
			e.late++
		}
		e.takeTurn(c, from, row, 1)
		return
	}
	if e.queue.len() >= maxReorder {
		e.release(e.queue.pop(forever))
	}
	e.queue.push(c, from, row)
}

func (e *Engine) counts(t call.Instant) bool { return t >= e.opts.Since || t == 0 }

func (e *Engine) keepRecent(c *call.Call) {
	e.recent.add(c)
	if c.Time >= e.last && c.Time != 0 {
		e.rates[call.FromLog].Add(c.Time, 1, 0)
	}
}

func (e *Engine) extend(t call.Instant) {
	e.last = max(e.last, t)
	if t != 0 && (t < e.first || e.first == 0) {
		e.first = t
	}
}

func (e *Engine) release(w *waiting) {
	e.watermark = max(e.watermark, w.call.Time)
	e.takeTurn(&w.call, w.from, w.row, 1)
}

// Latest is the time of the latest call or metric that was counted.
func (e *Engine) Latest() call.Instant { return e.last }

// Flush gives their turn to the calls up to a watermark, before which none is still to come.
func (e *Engine) Flush(watermark call.Instant) {
	for w := e.queue.pop(watermark); w != nil; w = e.queue.pop(watermark) {
		e.release(w)
	}
}

// Finish flushes every call that has arrived.
func (e *Engine) Finish() { e.Flush(forever) }

// GiveUp says that no retry is still to come.
func (e *Engine) GiveUp() { e.retries.Expire(forever) }
