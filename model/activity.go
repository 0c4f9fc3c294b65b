package model

import (
	"time"
	"unique"
)

// keyActivity is what the order of a key's calls shows.
type keyActivity struct {
	doubted     doubted
	previous    handover // with onHandover, the call before it
	latest      handover
	unavailable int64 // 503s in a row
	crowded     bool  // it was refused with other keys while it had room
	skew        skew
	writes      *writes
	wakes       *wakes
}

// handover is one side of a change of caller on a key.
type handover struct {
	caller unique.Handle[Caller]
	job    *job
	at     Instant
	source string
}

// skew is a run of calls whose Date is far, and about equally far, from their time.
type skew struct {
	by  time.Duration
	run int64
}

type jobActivity struct {
	lastEnd Instant
	denied  int64 // 401s and true 403s in a row
	rush    rush
	herd    *herd
}

type laneActivity struct {
	heard      bool  // a reading has come from it
	denied     int32 // 401s and true 403s in a row
	smallPages int32
	failing    int32  // open retry chains
	failed     uint64 // a bit for each of their requests, so that most calls need not look for theirs
	hold       *hold
	routine    routine
}

// A program is a job over all its keys.
type program struct {
	name    string
	refused [4]*chain // the latest refusals, which may turn up on another key
	recent  uint64    // a bit for each of their requests
	next    int
	lastAt  Instant

	// A program that serves many tenants sends one request to key after key, whatever the answer.
	lastOK    uint64
	lastOKKey *key
	tours     int64
}

// followRuns keeps the facts that need no time.
func (s *step) followRuns() {
	c, k := s.call, s.key
	switch c.Class {
	case Unauthorized, Forbidden:
		s.job.denied += s.calls
		s.lane.denied++
	case Unavailable:
		k.unavailable += s.calls
		k.service.unavailable += s.calls
	case OK, Throttled, OtherClass:
		s.job.denied, s.lane.denied, k.unavailable, k.service.unavailable = 0, 0, 0, 0
	case NoResponse:
	}
	if c.Traits.Has(SmallPage) {
		s.lane.smallPages++
	}
	if c.Traits.Has(SecretLogged) {
		s.events |= onSecret
	}
	if k.latest.caller != c.Caller {
		if k.latest.job != nil {
			s.events |= onHandover
		}
		k.previous = k.latest
		k.latest.caller, k.latest.job, k.latest.source = c.Caller, s.job, c.Source
	}
	k.latest.at = s.at
}

// followActivity keeps the facts of timing. began is the first moment that the input covers.
func (s *step) followActivity(began Instant) {
	s.followRush()
	s.followWake(began)
	s.job.lastEnd = s.at
	if s.lane.endpoint.write && s.call.Class == OK {
		s.followWrite()
	}
	if s.call.Date != 0 {
		s.followSkew()
	}
}

// maxSkew is the difference between clocks that goes unremarked.
const maxSkew = 5 * time.Second

func (s *step) followSkew() {
	// The server wrote its Date, cut to the second, at some time between the call's start and end.
	date, sk := s.call.Date.Add(time.Second/2), &s.key.skew
	by := min(max(date, s.start), s.at).Sub(date)
	switch {
	case by.Abs() <= maxSkew:
		sk.run = 0
	case sk.run > 0 && (by-sk.by).Abs() < 3*time.Second:
		sk.run++
		s.events |= onSkew
	default: // a cached reply has an old Date, but its age keeps changing
		*sk = skew{by, 1}
	}
}
