package model

import (
	"slices"
	"time"
)

// A Query selects calls. What is left zero selects all.
type Query struct {
	From, To time.Time
	Key      *KeyID
	Job      string
	Endpoint string
	Failed   bool // only calls that did not succeed
}

// Matches reports whether the query selects c. A call with no time is within every span.
func (q *Query) Matches(c *Call) bool {
	if t := c.Time; t != 0 && (t < InstantOf(q.From) || !q.To.IsZero() && t > InstantOf(q.To)) {
		return false
	}
	if q.Failed && !c.failed() || q.Endpoint != "" && q.Endpoint != c.Endpoint.Value() {
		return false
	}
	who := c.Caller.Value()
	return (q.Job == "" || q.Job == who.Job) && (q.Key == nil || *q.Key == who.KeyID())
}

// KeyID identifies the key that the caller's logged calls count against.
func (c Caller) KeyID() KeyID {
	id := KeyID{Name: c.Key, Host: c.Host}
	if c.Provider != nil && c.Provider.Apart {
		id.Pool = c.Provider.Name
	}
	return id
}

// A Try is one call of a retry chain.
type Try struct {
	Call
	Paused time.Duration // from its failure to the start of the next try; Unknown for the last
}

// Chain returns every try of the request that target is one try of. calls holds target and the calls around it.
func Chain(calls []Call, target Call) []Try {
	calls = slices.Clone(calls)
	slices.SortStableFunc(calls, func(a, b Call) int { return a.Time.Time().Compare(b.Time.Time()) })

	e := NewEngine(Options{})
	open := map[int32]*[]Try{}
	var wanted *[]Try
	for i := range calls {
		c := &calls[i]
		if c.Time == 0 {
			continue
		}
		e.step.events, e.step.retry.open = 0, nil
		e.Add(calls[i : i+1])
		e.Finish()
		s, tries := &e.step, new([]Try)
		if s.events&(onRetry|onSwap) != 0 {
			tries = open[s.retry.of.attempt]
			(*tries)[len(*tries)-1].Paused = s.retry.gap
		}
		*tries = append(*tries, Try{*c, Unknown})
		if s.retry.open != nil {
			s.retry.open.attempt, open[int32(i)] = int32(i), tries
		}
		if c.Source == target.Source && c.Line == target.Line {
			wanted = tries
		}
	}
	if wanted == nil {
		return []Try{{target, Unknown}}
	}
	return *wanted
}
