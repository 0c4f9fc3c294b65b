package retry

import (
	"slices"
	"time"

	"ratetop/model/call"
)

// swapWithin is how soon a repeat on another key counts as a swap.
const swapWithin = time.Second

// A Sender is what one job has lately sent on any key, to see a request move from one key to another.
type Sender struct {
	refusals  [4]*Failure // the latest, in a ring; nil once closed
	next      int
	refused   uint64 // a bit for each of their requests
	refusedAt call.Instant

	lastOK    uint64 // the latest request, if it succeeded
	lastOKKey *call.KeyID
}

func (s *Sender) noteRefusal(f *Failure) {
	s.refusals[s.next] = f
	s.next = (s.next + 1) % len(s.refusals)
	s.refused, s.refusedAt = 0, f.At
	for _, f := range s.refusals {
		if f != nil {
			s.refused |= bitOf(f.request)
		}
	}
}

func (s *Sender) forget(closed *Failure) {
	if i := slices.Index(s.refusals[:], closed); i >= 0 {
		s.refusals[i] = nil
	}
}

// swapped returns the refusal on another key that the call repeats at once.
func (s *Sender) swapped(c *try, request uint64) (*Failure, Tie) {
	if s.refused&bitOf(request) == 0 || c.Start.Sub(s.refusedAt) > swapWithin || c.Call.Traits.Has(call.CoarseTime) || !c.row.Job.KeyNamed {
		return nil, noTie
	}
	for _, f := range s.refusals {
		if f == nil || f.request != request || request == 0 || !c.mayRetry(f) {
			continue
		}
		gap, from := c.Start.Sub(f.At), f.Row.Job.Key
		switch {
		case from == c.row.Job.Key || from.Host != c.row.Job.Key.Host || gap <= -rounding || gap > swapWithin:
		case !c.sharesURL() || c.hasKeyOf(f):
			return f, SameRequest
		case c.follows(f):
			return f, NextAttempt
		default:
			return f, Guessed
		}
	}
	return nil, noTie
}

func (s *Sender) follow(c *try, request uint64) {
	c.facts.NextKey = request == s.lastOK && s.lastOKKey != c.row.Job.Key && request != 0
	s.lastOK, s.lastOKKey = request, c.row.Job.Key
	if c.Call.Class != call.OK {
		s.lastOK = 0
	}
}
