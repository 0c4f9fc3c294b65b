package model

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/learn"
	"ratetop/model/scope"
)

const (
	// maxJournal is how many calls are kept from the start, to be judged again when something is learned. From then
	// on, what is learned applies to the calls that follow.
	maxJournal = 1 << 16
	// learnEvery is how many calls pass between fits, while the input does not pause.
	learnEvery = maxJournal
)

// A journal is everything that an engine has been given.
type journal struct{ steps []step }

// A step is some calls, and the time that the engine was then flushed to, if it was.
type step struct {
	calls     []call.Call
	watermark call.Instant
}

func (j *journal) flush(until call.Instant) {
	if n := len(j.steps); n > 0 {
		j.steps[n-1].watermark = max(j.steps[n-1].watermark, until)
	}
}

// addLearning stops for fits at fixed counts of calls, so that results do not depend on how the calls were batched.
func (e *Engine) addLearning(calls []call.Call) {
	for len(calls) > 0 {
		batch := calls[:min(len(calls), learnEvery-e.sinceFit)]
		calls = calls[len(batch):]
		if e.journal != nil {
			e.journal.steps = append(e.journal.steps, step{calls: slices.Clone(batch)})
		}
		e.core.Add(batch)
		e.sinceFit += len(batch)
		if e.sinceFit == learnEvery {
			e.learn(false)
			e.dropJournal()
			e.sinceFit = 0
		}
	}
}

// dropJournal ends the replays. From then on a key should have its limit as soon as it can.
func (e *Engine) dropJournal() {
	e.journal = nil
	if e.learner != nil {
		e.learner.OnBorrow = e.borrow
	}
}

// borrow gives a key its siblings' limits at one of its first refusals. Its earlier calls were accepted, so they need
// the limits only where their use is recorded over time.
func (e *Engine) borrow(k *engine.Key, limits []call.LearnedLimit) {
	recordsUse := e.opts.Step > 0 || e.opts.History && !k.Sized
	e.apply(recordsUse, func() { e.core.Learn(k, limits, e.learner.Recent(k)) })
}

// learn lets the scope detector and the learner have their turn, and applies the news.
func (e *Engine) learn(last bool) {
	e.learnNaming()
	if e.learner == nil {
		return
	}
	e.learnScope()
	updates := e.learner.Learn(last, e.journal != nil)
	if len(updates) == 0 {
		return
	}
	if slices.ContainsFunc(updates, func(u learn.Update) bool { return u.Changed }) {
		e.dropJournal() // the new limit does not hold for the earlier calls
	}
	first := slices.ContainsFunc(updates, func(u learn.Update) bool { return u.First })
	e.apply(first, func() {
		for _, u := range updates {
			e.core.Learn(u.Key, e.knowledge().LimitsOf(u.Key.KeyID), e.learner.Recent(u.Key))
		}
	})
}

// maxScopeRounds caps the replays of one turn. Joined keys can show that a further credential is theirs.
const maxScopeRounds = 3

// learnScope joins the credentials that were found to be one key.
func (e *Engine) learnScope() {
	for range maxScopeRounds {
		same, news := scope.Join(e.knowledge().SameKey, e.scope.Found())
		if !news {
			return
		}
		e.learner.Amend(func(k *call.Knowledge) { k.SameKey = same })
		e.apply(true, func() { e.core.Rescope(e.knowledge()) })
		if e.journal == nil {
			return
		}
	}
}

// apply makes new knowledge take effect. It alone chooses among the three ways:
//
//   - While the journal has every call, they are replayed, so the knowledge holds from the first.
//   - After that, patch changes the engine in place, for the calls that follow.
//   - If the earlier calls need it too, SecondReading asks for the input again.
func (e *Engine) apply(earlierCallsNeedIt bool, patch func()) {
	if e.journal != nil {
		e.replay()
		return
	}
	patch()
	e.learnedLate = e.learnedLate || earlierCallsNeedIt
}

// SecondReading says whether something was learned too late for the earlier calls. If the input can be read again, an
// engine with the Options.Knowledge that it returns applies it from the first call.
func (e *Engine) SecondReading() (known *call.Knowledge, needed bool) {
	return e.knowledge(), e.learnedLate
}

// replay gives the journal to a new core that has the knowledge from the start.
func (e *Engine) replay() {
	if e.learner != nil {
		e.learner.Restart()
		defer e.learner.Restarted()
	}
	e.newCore()
	for _, s := range e.journal.steps {
		e.core.Add(s.calls)
		if s.watermark != 0 {
			e.core.Flush(s.watermark)
		}
	}
}

// startOver gives the journal to a new engine, which knows only what this one was told.
func (e *Engine) startOver() {
	steps := e.journal.steps
	*e = *NewEngine(e.opts)
	for _, s := range steps {
		e.Add(s.calls)
		e.core.Flush(s.watermark)
		e.journal.flush(s.watermark)
	}
}
