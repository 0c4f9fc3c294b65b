package model

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/headroom"
	"ratetop/model/learn"
	"ratetop/model/rule"
	"ratetop/model/scope"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
)

// Options tune an Engine. The zero value is ready to use.
type Options struct {
	// Calls after Until are dropped. Those before Since only warm up the estimates.
	Since, Until time.Time
	// Watched is a time from which the input is known to be whole, even if its first call is later.
	Watched time.Time

	Overrides   []call.Override
	NearLimit   float64                  // the fill that counts as near a limit; 0.8 when zero
	JobTimeout  time.Duration            // for wait-exceeds-timeout, which is silent without one
	JobTimeouts map[string]time.Duration // by job, before JobTimeout
	Mutes       []rule.Mute
	Role        rule.Role // whom the advice addresses; empty to go by the input

	KeepKeys  bool            // the user chose what a key is, so calls count under the one that their line gives
	NoLearn   bool            // fit no limits to the calls
	Knowledge *call.Knowledge // what an earlier snapshot of the same input had learned; may be nil

	// Brief is for one last snapshot of very many keys. It lists only the worst keys and findings; its AllKeys and
	// AllFindings make each from the engine, which must be left as it is. Evidence has only its place and time.
	Brief bool

	History  bool           // keep timelines, incidents and recent calls
	KeepLost bool           // keep the last try of each request that was refused and never accepted
	Pack     call.Packer    // for those; may be nil
	Step     time.Duration  // keep what Headroom needs, by such steps from midnight in Zone
	Zone     *time.Location // local when nil
	Demand   bool           // keep what WhatIf replays
}

// An Engine holds the state of every key. One goroutine owns it.
//
// Only counts change as a call arrives. Limits, retries and rules see it later, in time order.
type Engine struct {
	opts    Options
	core    *engine.Engine
	demand  *whatif.Recorder
	peaks   *headroom.Recorder // nil with no Step
	learner *learn.Learner     // nil with NoLearn
	scope   *scope.Detector
	census  *scope.Census // nil when the keys are given

	journal     *journal // nil once it is full
	paused      bool     // it has learned in a pause of the input
	sinceFit    int
	learnedLate bool // something was learned after the journal was dropped, and earlier calls need it
}

// NewEngine returns an engine that has seen nothing.
func NewEngine(opts Options) *Engine {
	e := &Engine{opts: opts}
	if !opts.NoLearn {
		e.learner = learn.NewLearner(opts.Knowledge)
	}
	if !opts.KeepKeys && opts.Knowledge == nil {
		e.census = new(scope.Census)
	}
	if e.learner != nil || e.census != nil {
		e.journal = new(journal)
	}
	e.newCore()
	return e
}

func (e *Engine) newCore() {
	opts := &e.opts
	rules := rule.New(rule.Options{Mutes: opts.Mutes, Role: opts.Role, JobTimeout: opts.JobTimeout, JobTimeouts: opts.JobTimeouts})
	observers := []engine.Observer{rules}
	e.demand = new(whatif.Recorder)
	if opts.Demand {
		observers = append(observers, e.demand)
	}
	if opts.Step > 0 {
		e.peaks = headroom.NewRecorder(opts.Step, cmp.Or(opts.Zone, time.Local))
		observers = append(observers, e.peaks)
	}
	if e.learner != nil {
		e.scope = new(scope.Detector)
		observers = append(observers, e.scope, e.learner)
	}
	var census engine.Census
	if e.census != nil {
		e.census = new(scope.Census)
		census = e.census
	}
	e.core = engine.New(engine.Options{
		Since: call.InstantOf(opts.Since), Until: call.InstantOf(opts.Until), Watched: call.InstantOf(opts.Watched), Overrides: opts.Overrides,
		NearLimit: cmp.Or(opts.NearLimit, 0.8), Brief: opts.Brief, History: opts.History,
		KeepLost: opts.KeepLost, Pack: opts.Pack, Knowledge: e.knowledge(), Observers: observers, Judge: rules, Census: census,
	})
}

func (e *Engine) knowledge() *call.Knowledge {
	if e.learner != nil {
		return e.learner.Knowledge()
	}
	return cmp.Or(e.opts.Knowledge, new(call.Knowledge))
}

// Add takes calls as they arrive. It keeps copies, so the slice can be used again.
func (e *Engine) Add(calls []call.Call) {
	if e.learner == nil && e.census == nil {
		e.core.Add(calls)
		return
	}
	e.addLearning(calls)
}

// AddMetrics takes one scrape. Scrapes of a source must come in time order.
func (e *Engine) AddMetrics(m *call.Metrics) {
	e.dropJournal()
	e.core.AddMetrics(m)
}

// ScrapeFailed marks the keys of a metrics source as stale until its next scrape.
func (e *Engine) ScrapeFailed(source string) { e.core.ScrapeFailed(source) }

// Latest is the time of the latest call or metric that was counted.
func (e *Engine) Latest() call.Instant { return e.core.Latest() }

// Flush says that no call up to t is still to come, so that those that wait have their turn.
func (e *Engine) Flush(t call.Instant) {
	e.flush(t, false)
	e.paused = true
}

// Finish flushes every call that has arrived. What was learned in pauses depends on when those came, so it is learned
// again from all of the calls, while the journal has them.
func (e *Engine) Finish() {
	if e.paused && e.journal != nil && e.learner != nil {
		e.startOver()
	}
	e.flush(math.MaxInt64, true)
}

// End is Finish for a program that has ended: a refused request with no retry by now is lost.
func (e *Engine) End() {
	e.Finish()
	e.core.GiveUp()
}

func (e *Engine) flush(t call.Instant, last bool) {
	e.core.Flush(t)
	if e.journal != nil {
		e.journal.flush(t)
	}
	if e.learner != nil {
		e.learner.Pause()
	}
	e.learn(last)
}

// Snapshot returns the state with gauges aged to now, or to the latest call when now is zero.
func (e *Engine) Snapshot(now time.Time) *snapshot.Snapshot {
	s := e.core.Snapshot(call.InstantOf(now))
	s.Knowledge = e.knowledge()
	s.Notices = append(s.Notices, scope.Notices(s.Knowledge)...)
	return s
}
