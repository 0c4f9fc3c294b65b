package engine

import (
	"cmp"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/limit"
	"ratetop/model/limiter"
	"ratetop/model/retry"
)

// A Key is whoever a limit is counted against, as of the latest call in time order.
type Key struct {
	limit.Set
	Coverage coverage.Key

	call.KeyID
	Number   int // a small one that no other key has
	Kind     call.KeyKind
	Provider *Provider
	Profile  *call.Provider // nil when unknown
	Jobs     []*Job         // in the order of their first calls

	Calls, OKCalls int64 // those before Since too
	hasty          int64 // retries of refusals that did not wait them out
	Counted        bool  // it has a call within Since and Until
	Previous       PreviousCall

	unlearned call.Unlearned
	changed   bool // since its view was made
	began, at call.Instant
	down      downRun
	hostCalls *int64    // of all keys of its host
	outcomes  *outcomes // nil until a call fails
	history   *history  // only with Options.History
}

// A PreviousCall is the call that came before on the same key.
type PreviousCall struct {
	Job        *Job // nil for a key's first call
	At         call.Instant
	Source     string
	Env        string
	JobGuessed bool
}

// A Job is one job's use of one key, as of the latest call in time order.
type Job struct {
	retry.Job
	Key    *Key
	Name   string
	Number int // its place among Key.Jobs; -1 before its first turn

	covered coverage.Job
	lastEnd call.Instant
	denied  int64 // 401s and true 403s in a row
}

// A Provider is an API, or a host of none that is known, over all its keys.
type Provider struct {
	Name   string
	Number int // its place among the providers
	down   downRun
}

// Rejudge has the key's findings made anew, after a call on another key has changed them.
func (k *Key) Rejudge() { k.changed = true }

// Job returns the key's job of that name, or nil.
func (k *Key) Job(name string) *Job {
	for _, j := range k.Jobs {
		if j.Name == name {
			return j
		}
	}
	return nil
}

func (k *Key) jobName(number int) string { return k.Jobs[number].Name }

// awaitsRetry says whether a failure on the key may still be retried.
func (k *Key) awaitsRetry() bool {
	for _, j := range k.Jobs {
		if j.AwaitsRetry() {
			return true
		}
	}
	return false
}

// LastRefusal returns the time of the key's latest refusal, and the end of the longest wait that still stands.
func (k *Key) LastRefusal() (at, waitEnds call.Instant) {
	o := cmp.Or(k.outcomes, &noFailures)
	return o.refusedAt, o.resumeAt
}

// QuietAt says whether the key had been silent for long by then, with no block that still stood.
func (k *Key) QuietAt(t call.Instant) bool {
	_, waitEnds := k.LastRefusal()
	return k.at != 0 && t.Sub(k.at) > staleAfter && waitEnds < t
}

// SetUnlearned says why the key's refusals gave no limit.
func (k *Key) SetUnlearned(why call.Unlearned) {
	k.changed = k.changed || why != k.unlearned
	k.unlearned = why
}

// Learn gives a key that has had calls its learned limits. recent adds those calls to a limiter that is new.
func (e *Engine) Learn(k *Key, learned []call.LearnedLimit, recent func(limiter.Limiter, call.Limit)) {
	at, _ := k.LastRefusal()
	for _, explained := range k.Relearn(learned, k.at, recent) {
		c := Facts{Ordered: call.Ordered{Call: &call.Call{Time: at}, At: at, Start: at, Counted: true}, Key: k, Events: OnExplained}
		c.Explained = explained
		e.opts.Judge.See(&c)
	}
	k.changed = true
	e.noteLimits(k)
}
