package model

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Options tune an Engine. The zero value is ready to use.
type Options struct {
	// Calls after Until are dropped. Those before Since only warm up the estimates.
	Since, Until time.Time
	// Watched is a time from which the input is known to be whole, even if its first call is later.
	Watched time.Time

	Overrides   []Override
	NearLimit   float64                  // the fill that counts as near a limit; 0.8 when zero
	JobTimeout  time.Duration            // for wait-exceeds-timeout, which is silent without one
	JobTimeouts map[string]time.Duration // by job, before JobTimeout
	Mutes       []Mute

	History bool // keep timelines, incidents and recent calls
	Demand  bool // keep what WhatIf replays

	quietBelow float64 // the fill under which no quota is near; negative in the test that the shortcut changes nothing
}

// An Engine holds the state of every key. One goroutine owns it.
//
// Counts and reported gauges change as a call arrives. Estimates, retries and rules see it later, in time order.
type Engine struct {
	opts         Options
	since, until Instant
	rules        []*rule

	registry
	queue   reorder
	retries retries
	step    step

	first, last Instant // of the counted calls
	began       Instant // the first moment that the input covers
	ordered     Instant // time of the latest call to leave the queue
	late        int64
	accepted    bool // some call was
	recent      recentCalls
	rates       [2]window // by Origin
	fetched     uint64    // means nothing: it keeps loads that only fill the cache from being optimised away
	recorded    int
}

const (
	batchSize = 256
	rateSpan  = 10 * time.Second
	forever   = Instant(math.MaxInt64)
)

// NewEngine returns an engine that has seen nothing.
func NewEngine(opts Options) *Engine {
	opts.NearLimit = cmp.Or(opts.NearLimit, 0.8)
	opts.quietBelow = cmp.Or(opts.quietBelow, min(opts.NearLimit, forecastFrom))
	e := &Engine{opts: opts, since: InstantOf(opts.Since), until: cmp.Or(InstantOf(opts.Until), forever)}
	e.began, e.rules = InstantOf(opts.Watched), rules
	e.prepare(opts.Overrides)
	return e
}

// Add takes calls as they arrive. It keeps copies, so the slice can be used again.
func (e *Engine) Add(calls []Call) {
	// Each stage runs over a whole batch. In such short loops the processor overlaps its waits for memory, which are
	// most of the cost: consecutive calls seldom share a row.
	var lanes [batchSize]*lane
	var endpoints [batchSize]*endpoint
	for batch := range slices.Chunk(calls, len(lanes)) {
		for i := range batch {
			lanes[i], endpoints[i] = e.likelyLane(&batch[i])
		}
		for i := range batch {
			if c := &batch[i]; c.Time > e.until {
				lanes[i] = nil
			} else if l := lanes[i]; l == nil || l.endpoint != endpoints[i] {
				lanes[i] = e.laneOf(c.Caller, c.Endpoint, FromLog, c.Class == Throttled)
			} else {
				e.fetched += uint64(l.ok)
			}
		}
		for i, l := range lanes[:len(batch)] {
			if l != nil && e.counts(batch[i].Time) {
				e.count(&batch[i], l)
			}
		}
		for i, l := range lanes[:len(batch)] {
			if l != nil && !l.key.overflow {
				e.enqueue(&batch[i], l)
			}
		}
	}
}

func (e *Engine) enqueue(c *Call, l *lane) {
	l.key.arrive(c, l, e.counts(c.Time))
	switch {
	case c.Time == 0:
		e.analyse(c, l, 1)
	case c.Time < e.ordered:
		e.late++
		e.analyse(c, l, 1)
	default:
		if e.queue.len() >= maxReorder {
			e.releaseBatch()
		}
		e.queue.push(c, l)
	}
}

func (e *Engine) counts(t Instant) bool { return t >= e.since || t == 0 }

func (e *Engine) count(c *Call, l *lane) {
	l.add(c)
	l.endpoint.add(c)
	l.touch()
	e.extend(c.Time)
	if e.opts.History {
		e.recent.add(c)
		if c.Time >= e.last && c.Time != 0 {
			e.rates[FromLog].add(c.Time, 1, rateSpan)
		}
	}
}

func (e *Engine) extend(t Instant) {
	if t > e.last {
		e.last = t
	}
	if t != 0 && (t < e.first || e.first == 0) {
		e.first = t
	}
}

// releaseBatch makes room in a full queue. The calls and their lanes have left the cache while they waited, and are
// fetched together by the first loop, rather than one by one by the second.
func (e *Engine) releaseBatch() {
	var batch [batchSize]*waiting
	for i := range batch {
		batch[i] = e.queue.pop(forever)
	}
	for _, w := range &batch {
		e.fetched += uint64(w.call.Time) + w.call.Request + uint64(w.call.Status) + w.lane.failed + w.lane.routine.request + w.lane.endpoint.methodID
	}
	for _, w := range &batch {
		e.release(w)
	}
}

func (e *Engine) release(w *waiting) {
	e.ordered = max(e.ordered, w.call.Time)
	e.analyse(&w.call, w.lane, 1)
}

// Latest is the time of the latest call or metric that was counted.
func (e *Engine) Latest() Instant { return e.last }

// Settle says that no call up to t is still to come, so that estimates and rules can see those that wait.
func (e *Engine) Settle(t Instant) {
	for w := e.queue.pop(t); w != nil; w = e.queue.pop(t) {
		e.release(w)
	}
}

// Finish settles every call that has arrived.
func (e *Engine) Finish() { e.Settle(forever) }

// Snapshot returns the state with gauges aged to now, or to the latest call when now is zero.
func (e *Engine) Snapshot(now time.Time) *Snapshot {
	at := cmp.Or(InstantOf(now), e.last)
	s := &Snapshot{Now: at.Time(), From: e.first.Time(), To: e.last.Time(), Late: e.late, Recent: e.recent.list()}

	var totals [2]counter
	for _, p := range e.endpointList {
		if !p.empty() {
			totals[p.origin].merge(&p.counter)
			s.Endpoints = append(s.Endpoints, Row{p.name, p.origin, p.stats()})
		}
	}
	sortRows(s.Endpoints)
	origin := FromLog
	if totals[FromLog].empty() {
		origin = FromMetrics
	}
	s.Total, s.Rate = totals[origin].stats(), e.rates[origin].at(at, rateSpan)/rateSpan.Seconds()

	s.Keys = make([]*Key, 0, len(e.keyList))
	var stories [][]Finding
	for _, k := range e.keyList {
		if !k.counted {
			continue
		}
		s.Keys = append(s.Keys, e.view(k, at))
		if len(k.findings) > 0 {
			stories = append(stories, k.findings)
		}
	}
	for _, p := range e.serviceList {
		if story := e.judgeService(p); len(story) > 0 {
			stories = append(stories, story)
		}
	}
	slices.SortFunc(s.Keys, compareKeys)
	s.Findings = tell(stories, s.Now)
	return s
}

// compareKeys ranks by state, not by count: two errors can hide a five-minute block.
func compareKeys(a, b *Key) int {
	if a.State != b.State {
		return cmp.Compare(a.State, b.State)
	}
	if c := cmp.Or(b.ResumeAt.Compare(a.ResumeAt), cmp.Compare(b.Throttled, a.Throttled)); c != 0 {
		return c
	}
	if c := cmp.Compare(a.Name, b.Name); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Origin, b.Origin))
}

// maxRecent is the length of Snapshot.Recent.
const maxRecent = 500

type recentCalls struct {
	ring   []Call
	next   int
	listed []Call
}

func (r *recentCalls) add(c *Call) {
	r.listed = nil
	if len(r.ring) < maxRecent {
		r.ring = append(r.ring, *c)
		return
	}
	r.ring[r.next], r.next = *c, (r.next+1)%maxRecent
}

func (r *recentCalls) list() []Call {
	if r.listed == nil {
		r.listed = slices.Concat(r.ring[r.next:], r.ring[:r.next])
	}
	return r.listed
}
