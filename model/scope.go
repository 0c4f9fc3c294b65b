package model

import (
	"maps"

	"ratetop/model/call"
	"ratetop/model/learn"
)

// keyNamed returns the name of the key that a credential or a host belongs to, or any other name as it is.
func (e *Engine) keyNamed(name string) string {
	for _, k := range e.core.Keys() {
		id := k.KeyID
		id.Name = name
		if e.knowledge().KeyOf(id) == k.KeyID {
			return k.Name
		}
	}
	return name
}

// learnNaming counts calls under the keys that the input as a whole gives them. It takes a round for the keys that are
// new with each call, and another for the halves of keys.
func (e *Engine) learnNaming() {
	for round := 0; round < 2 && e.census != nil; round++ {
		known := *e.knowledge()
		naming, changed := e.census.Naming(known.Naming, e.core.Keys)
		if !changed {
			return
		}
		known.Limits = limitsThatStand(&known, naming)
		known.Naming = naming
		switch {
		case e.learner == nil:
			e.opts.Knowledge = &known
		case e.journal != nil: // the fits start afresh, since they were of other keys
			known.Limits = nil
			e.learner = learn.NewLearner(&known)
		default:
			e.learner.Amend(func(k *call.Knowledge) { *k = known })
		}
		e.apply(true, func() { e.core.Rescope(e.knowledge()) })
	}
}

// limitsThatStand returns the learned limits but for those of keys that gain or lose calls by a new naming.
func limitsThatStand(known *call.Knowledge, next call.Naming) map[call.KeyID][]call.LearnedLimit {
	limits := maps.Clone(known.Limits)
	for _, pair := range [][2]call.Naming{{known.Naming, next}, {next, known.Naming}} {
		one, other := pair[0], pair[1]
		for half, whole := range one.Whole {
			if other.Whole[half].KeyID != whole.KeyID {
				delete(limits, half)
				delete(limits, whole.KeyID)
			}
		}
		for keying := range one.PerCall {
			if !other.PerCall[keying] {
				delete(limits, known.KeyOf(keying.HostKey()))
			}
		}
	}
	return limits
}
