package model

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/learn"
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

// A step is some calls, and the time that the engine was then settled to, if it was.
type step struct {
	calls   []call.Call
	settled call.Instant
}

func (j *journal) settle(until call.Instant) {
	if n := len(j.steps); n > 0 {
		j.steps[n-1].settled = max(j.steps[n-1].settled, until)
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
			e.journal, e.sinceFit = nil, 0
		}
	}
}

// learn lets the learner have its turn, and applies the news: from the first call while the journal allows.
func (e *Engine) learn(last bool) {
	e.learnScope()
	updates := e.learner.Learn(last, e.journal != nil)
	if slices.ContainsFunc(updates, func(u learn.Update) bool { return u.Changed }) {
		e.journal = nil
	}
	if e.journal != nil && len(updates) > 0 {
		e.rebuild()
		return
	}
	for _, u := range updates {
		e.core.Learn(u.Key, u.Limits, e.learner.Recent(u.Key))
		if u.First && !u.Limits[0].Borrowed {
			e.learner.Amend(func(k *call.Knowledge) { k.Late = true })
		}
	}
}

// rebuild gives the journal to a new core that has the knowledge from the start.
func (e *Engine) rebuild() {
	e.learner.Restart()
	e.newCore()
	for _, s := range e.journal.steps {
		e.core.Add(s.calls)
		if s.settled != 0 {
			e.core.Flush(s.settled)
		}
	}
	e.learner.Restarted()
}
