package model

import (
	"ratetop/model/call"
	"ratetop/model/scope"
)

// learnScope joins the credentials that were found to be one key: from the first call while the journal allows.
func (e *Engine) learnScope() {
	// Joined keys can show that a further credential is theirs, so a rebuild is followed by another look.
	for range maxScopeRounds {
		same, news := scope.Join(e.knowledge().SameKey, e.scope.Found())
		if !news {
			return
		}
		e.learner.Amend(func(k *call.Knowledge) {
			k.SameKey = same
			k.Late = k.Late || e.journal == nil
		})
		if e.journal == nil {
			e.core.Rescope(e.knowledge())
			return
		}
		e.rebuild()
	}
}

const maxScopeRounds = 3

// keyNamed returns the name of the key that a credential belongs to, or any other name as it is.
func (e *Engine) keyNamed(name string) string {
	for _, k := range e.core.Keys() {
		id := k.KeyID
		id.Name = name
		if e.knowledge().SameKey[id] == k.KeyID {
			return k.Name
		}
	}
	return name
}
