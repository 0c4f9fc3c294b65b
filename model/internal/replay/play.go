package replay

import (
	"container/heap"
	"math/rand/v2"
	"time"
)

// A Change is what one job does differently. The zero value is nothing.
type Change struct {
	Pace, Shift        time.Duration
	Concurrency, Batch int
	OwnKey, Obey       bool
}

// A Result is what came of one play.
type Result struct {
	Refused  int
	Finished [][]time.Duration // of each run of each job
}

// player is one job in a play.
type player struct {
	*job
	Change
	allowance           *allowance
	nextSlot, heldUntil time.Duration
	reacted             [2][maxTry]int
}

// shift is one run in a play.
type shift struct {
	*player
	queue     []request
	workers   int
	free      []time.Duration // when each idle worker came free
	lastStart time.Duration
	finished  *time.Duration
}

// An event is a call that is about to start, or a worker that comes free.
type event struct {
	at      time.Duration
	order   int
	shift   *shift
	request request
	try     int  // from 1; 0 when a worker comes free
	slotted bool // it has been given its turn under Pace
}

type play struct {
	events events
	count  int
	turn   int
	Result
}

// maxCalls stops a play in which impatient jobs would retry for ever.
const maxCalls = 5_000_000

// Play replays the demand with a change for each job. A job reacts to its refusals as it did in the log, in the same
// order but starting at another place for each turn, so that several turns show the spread of chance.
func (d *Demand) Play(server *Server, changes []Change, turn int) Result {
	p := &play{turn: turn}
	shared := newAllowance(server, d.from, true)
	for i, j := range d.jobs {
		who := &player{job: j, Change: changes[i], allowance: shared}
		if who.OwnKey {
			who.allowance = newAllowance(server, d.from, false)
		}
		p.Finished = append(p.Finished, make([]time.Duration, len(j.runs)))
		for r, run := range j.runs {
			s := &shift{player: who, queue: run.requests, lastStart: run.start + who.Shift, finished: &p.Finished[i][r]}
			p.deal(s, s.lastStart)
		}
	}
	prelude, unseen, rng := d.prelude, d.from, rand.New(rand.NewPCG(uint64(turn), 0))
	for len(p.events) > 0 && p.count < maxCalls {
		e := heap.Pop(&p.events).(*event)
		for ; len(prelude) > 0 && prelude[0].Start <= e.at; prelude = prelude[1:] {
			shared.admit(prelude[0].Start, prelude[0].Endpoint, prelude[0].End-prelude[0].Start, leanOf(prelude[0].Refused))
		}
		if server.Unseen > 0 {
			// Its gaps vary, or it would fall into step with the bucket's drain.
			for unseen = max(unseen, e.at-time.Hour); unseen <= e.at; unseen += time.Duration((0.7 + 0.6*rng.Float64()) * 1e9 / server.Unseen) {
				shared.admit(unseen, 0, usualRefusal, 0)
			}
		}
		p.happen(e)
	}
	return p.Result
}

func (p *play) plan(e *event, at time.Duration) {
	p.count++
	e.at, e.order = at, p.count
	heap.Push(&p.events, e)
}

// deal gives the next requests to the workers that are free, or to new ones where the log shows one joining.
func (p *play) deal(s *shift, now time.Duration) {
	for len(s.queue) > 0 {
		r := s.queue[0]
		switch room := s.Concurrency == 0 || s.workers < s.Concurrency; {
		case r.worker && room:
			s.workers++
			s.lastStart = max(s.lastStart+r.think, now)
		case len(s.free) == 0:
			return
		case r.worker:
			s.lastStart, s.free = max(s.free[0]+s.think, now), s.free[1:]
		default:
			s.lastStart, s.free = max(s.free[0]+r.think, now), s.free[1:]
		}
		s.queue = s.queue[min(max(s.Batch, 1), len(s.queue)):]
		p.plan(&event{shift: s, request: r, try: 1}, s.lastStart)
	}
}

func (p *play) happen(e *event) {
	s, now := e.shift, e.at
	switch {
	case e.try == 0:
		*s.finished, s.free = max(*s.finished, now), append(s.free, now)
		p.deal(s, now)
		return
	case now < s.heldUntil:
		e.slotted = false
		p.plan(e, s.heldUntil)
		return
	case s.Pace > 0 && !e.slotted:
		slot := max(now, s.nextSlot)
		e.slotted, s.nextSlot = true, slot+s.Pace
		p.plan(e, slot)
		return
	}
	ok, byQuota, wait := s.allowance.admit(now, e.request.endpoint, e.request.latency, leanOf(e.try <= int(e.request.refusals)))
	if ok {
		e.try = 0
		p.plan(e, now+e.request.latency)
		return
	}
	p.Refused++
	r := s.react(byQuota, e.try, wait, p.turn)
	if now += r.took; s.Obey {
		s.heldUntil = max(s.heldUntil, now+r.wait)
	}
	if e.try, e.slotted = e.try+1, false; e.try > s.tries {
		e.try = 0
	}
	p.plan(e, max(now+r.pause, e.at+time.Millisecond))
}

// react returns what the job does after a refusal: what it really did, not what it was told to. A job that the log
// never shows refused by this kind of limit is taken to wait for room, and at least a second.
func (who *player) react(byQuota bool, try int, full time.Duration, turn int) reaction {
	lists := &who.reactions[kind(byQuota)]
	for n := min(try, maxTry) - 1; n >= 0; n-- {
		if list, count := lists[n], &who.reacted[kind(byQuota)][n]; len(list) > 0 {
			r := list[(*count+turn*(len(list)/5+1))%len(list)]
			// A window's wait depends on when it is hit. A job that heeds waits pauses in proportion.
			if *count++; byQuota && r.wait > 0 && (r.wait-full-time.Second/2).Abs() > time.Second/2+rounding {
				if r.pause >= r.wait/2 {
					r.pause = time.Duration(float64(full.Truncate(time.Second)+time.Second) * float64(r.pause) / float64(r.wait))
				}
				r.wait = full
			}
			return r
		}
	}
	return reaction{took: usualRefusal, wait: max(full, time.Second), pause: max(full, time.Second)}
}

func leanOf(refused bool) float64 {
	if refused {
		return 1
	}
	return -1
}

type events []*event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(*event)) }

func (e events) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
