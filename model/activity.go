package model

import (
	"slices"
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

// rush is a run of seconds in each of which a job started more than rushCalls calls.
type rush struct {
	second          Instant // when the current second began
	before          float64 // the fill when the run began
	calls, most     int32   // in the current second, and in the busiest one
	accepted        int32   // in the whole run
	filled, accused bool
}

const rushCalls = 10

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
	case OK, Throttled, Other:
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

func (s *step) followRush() {
	r := &s.job.rush
	if age := s.start.Sub(r.second); age >= time.Second {
		if r.calls <= rushCalls || age >= 2*time.Second {
			*r = rush{before: s.before}
		}
		r.second, r.calls = s.start, 0
	}
	r.calls++
	r.most, r.filled = max(r.most, r.calls), r.filled || s.events&onFull != 0
	if s.call.Class != Throttled {
		r.accepted++
	}
	if r.filled && r.most > rushCalls {
		s.events |= onRush
	}
}

// wakes lists the jobs that woke on a key's latest round minute.
type wakes struct {
	minute  Instant
	jobs    []*job
	calls   []Call // the first of each
	rested  int    // how many were seen to be idle before; at the start of a log that is unknown
	accused int    // how many have been noted
}

const (
	wakeAfterIdle = 15 * time.Second
	wakeWithin    = 5 * time.Second // of the minute: an interpreter takes a moment to start
)

func (s *step) followWake(began Instant) {
	if s.start.Sub(s.job.lastEnd) < wakeAfterIdle || s.events&onRetry != 0 {
		return
	}
	minute := s.at - s.at%Instant(time.Minute)
	if s.start.Sub(minute) > wakeWithin || s.start.Sub(minute) < -time.Second || len(s.key.jobs) < 2 {
		return
	}
	w := s.key.wakes
	if w == nil || w.minute != minute {
		w = &wakes{minute: minute}
		s.key.wakes = w
	}
	w.jobs, w.calls = append(w.jobs, s.job), append(w.calls, s.evidence())
	if s.start.Sub(began) >= wakeAfterIdle {
		w.rested++
	}
}

// writes holds a key's successful writes of the last rewriteWithin, oldest first.
type writes struct {
	recent  []write
	repeats int32 // with onRewrite, how often this write has been repeated in a row
}

type write struct {
	request, idempotency uint64
	at                   Instant
	repeats              int32
}

const (
	rewriteWithin = 2 * time.Second
	maxWrites     = 64
)

func (s *step) followWrite() {
	w := write{idempotency: s.call.Idempotency, at: s.at}
	if s.lane.endpoint.item && s.call.Request != 0 {
		w.request = s.call.Request ^ s.lane.endpoint.methodID
	}
	if w.request == 0 && w.idempotency == 0 {
		return
	}
	if s.key.writes == nil {
		s.key.writes = new(writes)
	}
	ws, within := s.key.writes, rewriteWithin
	if s.call.Traits.Has(CoarseTime) {
		within = time.Second
	}
	ws.recent = slices.DeleteFunc(ws.recent, func(old write) bool {
		if s.start.Sub(old.at) > within {
			return true
		}
		same := w.request != 0 && w.request == old.request || w.idempotency != 0 && w.idempotency == old.idempotency
		if same {
			s.events |= onRewrite
			w.repeats = old.repeats + 1
		}
		return same
	})
	ws.repeats = w.repeats
	if len(ws.recent) < maxWrites {
		ws.recent = append(ws.recent, w)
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
