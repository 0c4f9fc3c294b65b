package engine

import (
	"time"

	"ratetop/model/call"
)

// swapWithin is how soon a repeat on another key counts as a swap.
const swapWithin = time.Second

// A jobOverKeys is one job on all its keys.
type jobOverKeys struct {
	name     string
	counters [2]counter // by Origin
	keys     [2]int     // that have counted calls of it

	// What it has lately sent on any key, to see a request move from one key to another.
	refusals  [4]*Failure // the latest, in a ring
	next      int
	refused   uint64 // a bit for each of their requests
	refusedAt call.Instant

	lastOK    uint64 // the latest request, if it succeeded
	lastOKKey *Key
}

func (j *jobOverKeys) noteRefusal(f *Failure) {
	j.refusals[j.next] = f
	j.next = (j.next + 1) % len(j.refusals)
	j.refused, j.refusedAt = 0, f.At
	for _, f := range j.refusals {
		if f != nil {
			j.refused |= bitOf(f.request)
		}
	}
}

// swapped returns the refusal on another key that the call repeats at once.
func (j *jobOverKeys) swapped(c *Facts, request uint64) (*Failure, Tie) {
	if j.refused&bitOf(request) == 0 || c.Start.Sub(j.refusedAt) > swapWithin || c.Call.Traits.Has(call.CoarseTime) || c.Key.Kind <= call.ByAddress {
		return nil, noTie
	}
	for _, f := range j.refusals {
		if f == nil || f.request != request || f.closed || request == 0 || !c.mayRetry(f) {
			continue
		}
		gap, from := c.Start.Sub(f.At), f.Row.Key
		switch {
		case from == c.Key || from.Host != c.Key.Host || gap <= -rounding || gap > swapWithin:
		case !c.SharesURL() || c.hasKeyOf(f):
			return f, SameRequest
		case c.follows(f):
			return f, NextAttempt
		default:
			return f, Guessed
		}
	}
	return nil, noTie
}

func (j *jobOverKeys) follow(c *Facts, request uint64) {
	if request == j.lastOK && j.lastOKKey != c.Key && request != 0 {
		c.Events |= OnNextKey
	}
	j.lastOK, j.lastOKKey = request, c.Key
	if c.Call.Class != call.OK {
		j.lastOK = 0
	}
}
