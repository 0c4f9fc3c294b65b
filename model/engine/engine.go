// Package engine puts calls in order, counts them by key, job and endpoint, follows limits and retries, and makes
// snapshots. It shows the facts of each call to observers, and names no rule and no algorithm.
package engine

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

// Options tune an Engine.
type Options struct {
	Since, Until call.Instant // calls after Until are dropped; those before Since only warm up the estimates
	Watched      call.Instant // the input is whole from here on, even if its first call is later
	Overrides    []call.Override
	Knowledge    *call.Knowledge
	NearLimit    float64 // the fill that counts as near a limit
	History      bool    // keep timelines, incidents and recent calls
	EveryFill    bool    // an observer reads the Fill or the Cost of limits that are far from full
	Brief        bool    // see model.Options
	KeepLost     bool    // keep the last try of each lost request

	Observers []Observer
	Judge     Judge // may be nil
}

// An Engine holds the state of every key. One goroutine owns it.
//
// Counts and reported gauges change as a call arrives. Estimates, retries and observers see it later, in time order.
type Engine struct {
	opts Options
	registry
	queue    reorder
	failures openFailures
	facts    Facts
	sums     sums
	passing  viewMemory // of a view that is not kept
	settings map[Setting]*Setting
	judged   judged

	firstSettings [4]*Setting

	first, last    call.Instant // of the counted calls
	began          call.Instant // the first moment that the input covers
	ordered        call.Instant // time of the latest call to leave the queue
	searchedAt     call.Instant // for keys that can make room
	added          int
	late           int64
	accepted       bool // some call was
	recent         recentCalls
	rates          [2]limiter.Limiter // the calls of the last rateSpan, by Origin
	reclassed      []call.Call
	released       [batchSize]*waiting
	prefetchedJobs [3][prefetchSize]*Job // room for those of each event that is read ahead for
	prefetched     int                   // means nothing: it keeps loads that only fill the cache from being optimised away
}

const (
	batchSize = 256
	rateSpan  = 10 * time.Second
	forever   = call.Instant(math.MaxInt64)
)

// New returns an engine that has seen nothing.
func New(opts Options) *Engine {
	opts.Until, opts.Knowledge = cmp.Or(opts.Until, forever), cmp.Or(opts.Knowledge, new(call.Knowledge))
	e := &Engine{
		opts: opts, facts: Facts{brief: opts.Brief}, began: opts.Watched, failures: openFailures{first: map[uint64]*Failure{}, keepLost: opts.KeepLost}, registry: newRegistry(opts.Overrides, opts.Knowledge),
		rates: [2]limiter.Limiter{limiter.Sum(rateSpan), limiter.Sum(rateSpan)},
	}
	e.facts.registry = &e.registry
	e.judged.view = func() *snapshot.Key { return e.figures(e.judged.key, e.judged.now, &e.passing) }
	if !opts.History && !opts.EveryFill {
		e.calmBelow = calmBelow(opts.NearLimit)
	}
	return e
}

// Add takes calls as they arrive. It keeps copies, so the slice can be used again.
func (e *Engine) Add(calls []call.Call) {
	// Each stage runs over a whole batch. In such short loops the processor overlaps its waits for memory: consecutive
	// calls seldom share a row.
	var found [batchSize]place
	for len(calls) > 0 {
		// Batches end at fixed counts of calls, so that results do not depend on how the calls were handed over.
		if e.added%batchSize == 0 {
			e.makeRoom()
		}
		batch := calls[:min(len(calls), batchSize-e.added%batchSize)]
		calls = calls[len(batch):]
		e.added += len(batch)
		places := found[:len(batch)]
		e.findPlaces(batch, places)
		if e.refusesOtherwise {
			batch = e.classed(batch, places)
		}
		for i := range places {
			if i%prefetchSize == 0 && e.cold() {
				e.prefetchKeys(places[i:min(i+prefetchSize, len(places))])
			}
			if places[i].row != nil {
				e.enqueue(&batch[i], &places[i])
			}
		}
	}
}

// A place is a call's row, with what would take reading the row to know.
type place struct {
	row      *Row
	job      *Job
	endpoint *Endpoint
}

// findPlaces gives each call its place, which has no row if it comes after Until.
func (e *Engine) findPlaces(batch []call.Call, places []place) {
	known := &e.interned[call.FromLog]
	for i := range places {
		c, p := &batch[i], &places[i]
		p.job, p.endpoint = known.jobs.get(c.Caller), known.endpoints.get(c.Endpoint)
	}
	if e.cold() {
		e.prefetchJobs(places)
	}
	for i := range places {
		p := &places[i]
		p.row = nil
		if p.job != nil && p.endpoint != nil {
			p.row = p.job.row(p.endpoint)
		}
	}
	for i := range places {
		if c := &batch[i]; c.Time > e.opts.Until {
			places[i].row = nil
		} else if places[i].row == nil {
			places[i] = e.placeOf(c.Caller, c.Endpoint, call.FromLog, c.Class == call.Throttled)
		}
	}
}

func (e *Engine) enqueue(c *call.Call, p *place) {
	k, row, counts := p.job.Key, p.row, e.counts(c.Time)
	if counts {
		e.extend(c.Time)
		if e.opts.History {
			e.keepRecent(c)
		}
	}
	if k.overflow {
		e.count(c, row)
		return
	}
	if c.Cost != nil {
		k.meetModel(c.Cost.Model, e.opts.Overrides)
	}
	k.arrive(c, p.endpoint, counts)
	if c.Time == 0 || c.Time < e.ordered {
		if c.Time != 0 {
			e.late++
		}
		e.count(c, row)
		e.analyse(c, row, 1)
		return
	}
	if e.queue.len() >= maxReorder {
		e.releaseBatch()
	}
	if !e.queue.push(c, row) {
		e.count(c, row)
	}
}

func (e *Engine) counts(t call.Instant) bool { return t >= e.opts.Since || t == 0 }

// count adds a call to its row. That waits until the call's turn or a snapshot, so that the row is fetched only once.
func (e *Engine) count(c *call.Call, row *Row) {
	if e.counts(c.Time) {
		row.add(c)
	}
}

func (e *Engine) countWaiting() {
	for q := &e.queue; q.uncounted > 0; q.uncounted-- {
		w := q.slot(q.size - q.uncounted)
		e.count(&w.call, w.row)
	}
}

func (e *Engine) keepRecent(c *call.Call) {
	e.recent.add(c)
	if c.Time >= e.last && c.Time != 0 {
		e.rates[call.FromLog].Add(c.Time, 1, 0)
	}
}

func (e *Engine) extend(t call.Instant) {
	if t > e.last {
		e.last = t
	}
	if t != 0 && (t < e.first || e.first == 0) {
		e.first = t
	}
}

// releaseBatch makes room in a full queue. The calls and their rows have left the cache while they waited, and are
// fetched together by the first loop, rather than one by one by the second.
func (e *Engine) releaseBatch() {
	batch := &e.released
	var uncounted [batchSize]bool
	for i := range batch {
		batch[i], uncounted[i] = e.queue.pop(forever)
	}
	for i, w := range batch {
		if i%prefetchSize == 0 {
			e.prefetchWaiting(batch[i:][:prefetchSize])
		}
		e.release(w, uncounted[i])
	}
}

func (e *Engine) release(w *waiting, uncounted bool) {
	if uncounted {
		e.count(&w.call, w.row)
	}
	e.ordered = max(e.ordered, w.call.Time)
	e.analyse(&w.call, w.row, 1)
}

// Latest is the time of the latest call or metric that was counted.
func (e *Engine) Latest() call.Instant { return e.last }

// Settle says that no call up to t is still to come, so that estimates and observers can see those that wait.
func (e *Engine) Settle(t call.Instant) {
	for w, uncounted := e.queue.pop(t); w != nil; w, uncounted = e.queue.pop(t) {
		e.release(w, uncounted)
	}
}

// Finish settles every call that has arrived.
func (e *Engine) Finish() { e.Settle(forever) }
