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
	ratedTo     call.Instant // the latest call in rates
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

// arrive queues a call. One that is too late for its turn, or has no time, has it at once.
//
// Calls are counted in the order that they arrive, but only at their turn or for a snapshot. So a report fetches a
// call's row and key from memory once, not twice.
func (e *Engine) arrive(c *call.Call) {
	if e.counts(c.Time) {
		e.extend(c.Time)
	}
	if c.Time != 0 && c.Time >= e.watermark && e.queue.follows(c) {
		e.makeRoomInQueue()
		e.queue.push(c)
		return
	}
	e.countWaiting()
	w := &waiting{call: *c}
	e.count([]*waiting{w})
	switch {
	case w.key.overflow:
	case c.Time == 0:
		e.takeTurn(&w.call, w.from, w.row, 1)
	case c.Time < e.watermark:
		e.late++
		e.takeTurn(&w.call, w.from, w.row, 1)
	default:
		e.makeRoomInQueue()
		e.queue.pushStraggler(w)
	}
}

func (e *Engine) makeRoomInQueue() {
	if e.queue.len() >= maxReorder {
		if e.queue.uncounted == e.queue.size {
			e.countSome()
		}
		e.release(e.queue.pop(forever))
	}
}

// countBatch is how many calls are counted together. In a short loop, the processor fetches several rows at once.
const countBatch = 64

// countSome counts the next few calls of the queue.
func (e *Engine) countSome() {
	var room [countBatch]*waiting
	batch := room[:0]
	for len(batch) < countBatch && e.queue.uncounted > 0 {
		batch = append(batch, e.queue.nextUncounted())
	}
	e.count(batch)
}

func (e *Engine) countWaiting() {
	for e.queue.uncounted > 0 {
		e.countSome()
	}
}

// count finds each call's row, and adds it there.
func (e *Engine) count(batch []*waiting) {
	for _, w := range batch {
		w.from, w.row = e.placeOf(w.call.Caller, w.call.Endpoint, call.FromLog, w.call.Class == call.Throttled)
	}
	for _, w := range batch {
		w.key = w.row.job.key
	}
	for _, w := range batch {
		if k := w.key; !k.overflow {
			k.last = max(k.last, w.call.Time)
			k.ordered.changed = true
		}
	}
	for _, w := range batch {
		e.add(w)
	}
}

func (e *Engine) add(w *waiting) {
	c := &w.call
	if w.from.counter != nil {
		w.from.counter.Count(c)
	}
	k := w.key
	if w.from.zones != nil {
		who := c.Caller.Value()
		c.Class = e.zoneLevels.classed(c, &who, k).Class
	} else if e.refusesOtherwise {
		c.Class = k.classed(c).Class
	}
	if e.counts(c.Time) {
		w.row.add(c)
		if e.opts.History {
			e.keepRecent(c)
		}
	}
}

func (e *Engine) counts(t call.Instant) bool { return t >= e.opts.Since || t == 0 }

func (e *Engine) keepRecent(c *call.Call) {
	e.recent.add(c)
	if c.Time >= e.ratedTo && c.Time != 0 {
		e.ratedTo = c.Time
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
	if !w.key.overflow {
		e.watermark = max(e.watermark, w.call.Time)
		e.takeTurn(&w.call, w.from, w.row, 1)
	}
}

// Latest is the time of the latest call or metric that was counted.
func (e *Engine) Latest() call.Instant { return e.last }

// Flush gives their turn to the calls up to a watermark, before which none is still to come.
func (e *Engine) Flush(watermark call.Instant) {
	e.countWaiting()
	for w := e.queue.pop(watermark); w != nil; w = e.queue.pop(watermark) {
		e.release(w)
	}
}

// Finish flushes every call that has arrived.
func (e *Engine) Finish() { e.Flush(forever) }

// GiveUp says that no retry is still to come.
func (e *Engine) GiveUp() { e.retries.Expire(forever) }
