package model

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/internal/engine"
	"ratetop/model/internal/headroom"
	"ratetop/model/internal/learn"
	"ratetop/model/internal/rule"
	"ratetop/model/internal/scope"
	"ratetop/model/internal/whatif"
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

	NoLearn   bool       // fit no limits to the calls
	Knowledge *Knowledge // what an earlier snapshot of the same input had learned; may be nil

	// Brief is for one last snapshot of very many keys. It lists only the worst keys and findings; its AllKeys and
	// AllFindings make each from the engine, which must be left as it is. Evidence has only its place and time.
	Brief bool

	History  bool           // keep timelines, incidents and recent calls
	KeepLost bool           // keep the last try of each request that was refused and never accepted
	Step     time.Duration  // keep what Headroom needs, by such steps from midnight in Zone
	Zone     *time.Location // local when nil
	Demand   bool           // keep what WhatIf replays
}

// An Engine holds the state of every key. One goroutine owns it.
//
// Counts and reported gauges change as a call arrives. Estimates, retries and rules see it later, in time order.
type Engine struct {
	opts    Options
	core    *engine.Engine
	demand  *whatif.Recorder
	peaks   *headroom.Recorder // nil with no Step
	learner *learn.Learner     // nil with NoLearn
	scope   *scope.Detector

	journal  *journal // nil once it is full
	sinceFit int
}

// NewEngine returns an engine that has seen nothing.
func NewEngine(opts Options) *Engine {
	e := &Engine{opts: opts}
	if !opts.NoLearn {
		e.learner, e.journal = learn.NewLearner(opts.Knowledge), new(journal)
	}
	e.newCore()
	return e
}

func (e *Engine) newCore() {
	opts := &e.opts
	rules := rule.New(rule.Options{Mutes: opts.Mutes, JobTimeout: opts.JobTimeout, JobTimeouts: opts.JobTimeouts})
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
	e.core = engine.New(engine.Options{
		Since: InstantOf(opts.Since), Until: InstantOf(opts.Until), Watched: InstantOf(opts.Watched), Overrides: opts.Overrides,
		NearLimit: cmp.Or(opts.NearLimit, 0.8), Brief: opts.Brief, History: opts.History, EveryFill: opts.Demand || opts.Step > 0,
		KeepLost: opts.KeepLost, Knowledge: e.knowledge(), Observers: observers, Judge: rules,
	})
}

func (e *Engine) knowledge() *Knowledge {
	if e.learner != nil {
		return e.learner.Knowledge()
	}
	return cmp.Or(e.opts.Knowledge, new(Knowledge))
}

// Add takes calls as they arrive. It keeps copies, so the slice can be used again.
func (e *Engine) Add(calls []Call) {
	if e.learner == nil {
		e.core.Add(calls)
		return
	}
	e.addLearning(calls)
}

// AddMetrics takes one scrape. Scrapes of a source must come in time order.
func (e *Engine) AddMetrics(m *Metrics) {
	e.journal = nil
	e.core.AddMetrics(m)
}

// ScrapeFailed marks the keys of a metrics source as stale until its next scrape.
func (e *Engine) ScrapeFailed(source string) { e.core.ScrapeFailed(source) }

// Latest is the time of the latest call or metric that was counted.
func (e *Engine) Latest() Instant { return e.core.Latest() }

// Settle says that no call up to t is still to come, so that estimates and rules can see those that wait.
func (e *Engine) Settle(t Instant) { e.settle(t, false) }

// Finish settles every call that has arrived.
func (e *Engine) Finish() { e.settle(math.MaxInt64, true) }

// End is Finish for a program that has ended: a refused request with no retry by now is lost.
func (e *Engine) End() {
	e.Finish()
	e.core.GiveUp()
}

func (e *Engine) settle(t Instant, last bool) {
	e.core.Settle(t)
	if e.journal != nil {
		e.journal.settle(t)
	}
	if e.learner != nil {
		e.learner.Pause()
		e.learn(last)
	}
}

// Snapshot returns the state with gauges aged to now, or to the latest call when now is zero.
func (e *Engine) Snapshot(now time.Time) *Snapshot {
	s := e.core.Snapshot(InstantOf(now))
	s.Knowledge = e.knowledge()
	return s
}

// Rules and retries.
type (
	Rule = rule.Rule  // describes one kind of finding
	Mute = rule.Mute  // silences a rule
	Try  = engine.Try // one call of a retry chain
)

// Rules lists every rule, in the order that a key's findings are told.
func Rules() []Rule { return rule.List() }

// Chain returns every try of the request that target is one try of. calls holds target and the calls around it.
func Chain(calls []Call, target Call) []Try { return engine.Chain(calls, target) }
