package whatif

import (
	"cmp"
	"container/heap"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A jobChange is what one job does differently. The zero value is nothing.
type jobChange struct {
	Pace, Shift        time.Duration
	RoutePace          *routePace // nil for none
	Concurrency, Batch int
	OwnKey, Obey       bool
	Scale              float64
	Shared             call.Limit // the bucket that all jobs of the key draw on; the zero value for none
}

// A routePace is a pace for the calls on one route. It is a list, so that a jobChange can be compared.
type routePace struct {
	route string
	pace  time.Duration
	next  *routePace
}

// A result is what came of one play.
type result struct {
	refused  int
	byJob    []int
	finished [][]time.Duration // of each run of each job
}

// A side is one key's part in a play.
type side struct {
	demand  *demand
	server  *server
	changes []jobChange // by job
	chart   *chart      // may be nil
}

// A playingKey is the running state of a side.
type playingKey struct {
	side
	result
	allowance *allowance
	began     bool
	unseenAt  time.Duration // of the unseen consumer's next call
}

// player is one job in a play.
type player struct {
	jobChange
	key      *playingKey
	asLogged []*attempt // the calls to come, in place of a queue and workers
	number   int
	reactor
	allowance           *allowance
	bucket              *sharedBucket // nil without Shared
	queue               []request
	busy                int             // workers
	free                []time.Duration // when each of the others came free
	nextSlot, heldUntil time.Duration
	routeSlots          map[*routePace]time.Duration // the next on each route that has had a call
	finished            []time.Duration
}

// An event is a call that is about to start, or a worker that comes free.
type event struct {
	at      time.Duration
	order   int
	who     *player
	request *request
	try     int // from 1; 0 when a worker comes free
	stage   stage
}

// A stage is how far a call has come through the client's own limits.
type stage uint8

const (
	due     stage = iota
	routed        // it has been given its turn on its route
	paced         // and under Pace
	cleared       // and in the shared bucket
)

// A sharedBucket is a limit on the client's side. Calls wait for it in the order in which they come.
type sharedBucket struct {
	limiter.Limiter
	origin, latest call.Instant
}

// reserve returns when a call that comes now may start, and counts it.
func (b *sharedBucket) reserve(now time.Duration) time.Duration {
	b.latest = b.RoomAt(max(b.origin.Add(now), b.latest), 1)
	b.Add(b.latest, 1, 0)
	return b.latest.Sub(b.origin)
}

type play struct {
	events events
	count  int
}

// A backgroundCall is an attempt that only uses its key's limits.
type backgroundCall struct {
	*attempt
	allowance *allowance
}

// maxEvents stops a play in which impatient jobs would retry for ever.
const maxEvents = 5_000_000

// eventsPerCheck is how often a play looks whether it is still wanted.
const eventsPerCheck = 256

// playTogether replays the demand of some keys in time order. A job reacts to its refusals as it did in the log, in
// the same order but starting at another place for each turn, so that several turns show the spread of chance. It
// stops short when ctx ends.
func playTogether(ctx context.Context, sides []side, turn int) []playingKey {
	p, pools, keys := new(play), pools{}, make([]playingKey, len(sides))
	var background []backgroundCall
	for i, s := range sides {
		k := &keys[i]
		*k = playingKey{side: s, allowance: newAllowance(s.server, s.demand.from, true, pools), unseenAt: s.demand.from}
		p.enter(k, turn)
		for i := range s.demand.background {
			background = append(background, backgroundCall{&s.demand.background[i], k.allowance})
		}
	}
	if len(sides) > 1 {
		slices.SortStableFunc(background, func(a, b backgroundCall) int { return byStart(a.attempt, b.attempt) })
	}
	rng := rand.New(rand.NewPCG(uint64(turn), 0))
	for n := 0; len(p.events) > 0 && p.count < maxEvents; n++ {
		if n%eventsPerCheck == 0 && ctx.Err() != nil {
			break
		}
		e := heap.Pop(&p.events).(*event)
		k := e.who.key
		k.chart.advance(k.allowance, e.at, !k.began)
		k.began = true
		for ; len(background) > 0 && background[0].start <= e.at; background = background[1:] {
			background[0].allowance.count(background[0].start, background[0].work(), background[0].refused)
		}
		k.playUnseen(e.at, rng)
		before, now := k.refused, e.at
		p.happen(e)
		k.chart.note(k.allowance, now, k.refused-before)
	}
	return keys
}

// enter starts a key's jobs.
func (p *play) enter(k *playingKey, turn int) {
	d := k.demand
	k.byJob = make([]int, len(d.jobs))
	_, phase := math.Modf(float64(turn) * math.Phi) // spreads any number of turns evenly
	var bucket *sharedBucket
	for i, j := range d.jobs {
		who := &player{
			jobChange: k.changes[i], key: k, number: i, reactor: reactor{&j.habits, phase, map[*reaction]int{}}, allowance: k.allowance,
			queue: scaled(j.requests, k.changes[i].Scale), nextSlot: d.from, heldUntil: d.from, finished: make([]time.Duration, j.runs),
		}
		if who.OwnKey {
			who.allowance = newAllowance(k.server, d.from, false, k.allowance.pools)
		} else if who.Shared.Capacity > 0 {
			bucket = cmp.Or(bucket, &sharedBucket{Limiter: limiter.NewExact(who.Shared), origin: k.server.origin})
			who.bucket = bucket
		}
		k.finished = append(k.finished, who.finished)
		if j.asLogged == nil || who.jobChange != (jobChange{Shift: who.Shift, OwnKey: who.OwnKey}) {
			p.deal(who, d.from)
			continue
		}
		who.asLogged = j.asLogged
		for run, end := range j.runEnds {
			who.finished[run] = end + who.Shift
		}
		p.plan(&event{who: who}, who.asLogged[0].start+who.Shift)
	}
}

// playUnseen makes the unseen consumer's calls up to now. Its gaps vary, or it would fall into step with the bucket's drain.
func (k *playingKey) playUnseen(now time.Duration, rng *rand.Rand) {
	if k.server.unseen == 0 {
		return
	}
	k.unseenAt = max(k.unseenAt, now-k.server.memory())
	for k.unseenAt <= now {
		k.allowance.admit(k.unseenAt, unseenWork, notLogged)
		k.unseenAt += time.Duration((0.7 + 0.6*rng.Float64()) * 1e9 / k.server.unseen)
	}
}

// routeSlot returns when a call that comes now may start under the first pace that names its route, and takes that turn.
func (who *player) routeSlot(r *route, now time.Duration) time.Duration {
	for p := who.RoutePace; p != nil; p = p.next {
		if !r.named(p.route, who.key.server) {
			continue
		}
		if next, taken := who.routeSlots[p]; taken {
			now = max(now, next)
		}
		if who.routeSlots == nil {
			who.routeSlots = map[*routePace]time.Duration{}
		}
		who.routeSlots[p] = now + p.pace
		break
	}
	return now
}

func (who *player) countRefusal() {
	who.key.refused++
	who.key.byJob[who.number]++
}

// callAsLogged makes a job's next logged call, and plans the one after it whatever the answer.
func (p *play) callAsLogged(e *event) {
	who, a := e.who, e.who.asLogged[0]
	w := a.work()
	if a.refused {
		w.latency = who.key.demand.jobs[who.number].latency
	}
	if who.allowance.admit(e.at, w, loggedAs(a.refused)).refused {
		who.countRefusal()
	}
	who.asLogged = who.asLogged[1:]
	if len(who.asLogged) > 0 {
		p.plan(e, who.asLogged[0].start+who.Shift)
	}
}

func (p *play) plan(e *event, at time.Duration) {
	p.count++
	e.at, e.order = at, p.count
	heap.Push(&p.events, e)
}

// deal gives a job's next requests to its workers, as far as it has any to spare.
func (p *play) deal(who *player, now time.Duration) {
	for len(who.queue) > 0 {
		r := &who.queue[0]
		workers := int(r.workers)
		if who.Concurrency > 0 {
			workers = min(workers, who.Concurrency)
		}
		if who.busy >= workers {
			return
		}
		taken := 1
		for taken < min(who.Batch, len(who.queue)) && who.queue[taken].run == r.run {
			taken++
		}
		start := max(who.queue[taken-1].ready+who.Shift, now)
		if spare := workers - who.busy; len(who.free) >= spare {
			who.free = who.free[len(who.free)-spare:]
			start = max(start, who.free[0]+r.think)
			who.free = who.free[1:]
		}
		who.busy++
		who.queue = who.queue[taken:]
		p.plan(&event{who: who, request: r, try: 1}, start)
	}
}

func (p *play) happen(e *event) {
	who, now := e.who, e.at
	switch {
	case who.asLogged != nil:
		p.callAsLogged(e)
		return
	case e.try == 0:
		who.finished[e.request.run] = now
		who.busy--
		who.free = append(who.free, now)
		p.deal(who, now)
		return
	case now < who.heldUntil:
		e.stage = due
		p.plan(e, who.heldUntil)
		return
	case who.RoutePace != nil && e.stage < routed:
		e.stage = routed
		p.plan(e, who.routeSlot(e.request.route, now))
		return
	case who.Pace > 0 && e.stage < paced:
		slot := max(now, who.nextSlot)
		who.nextSlot = slot + who.Pace
		e.stage = paced
		p.plan(e, slot)
		return
	case who.bucket != nil && e.stage < cleared:
		e.stage = cleared
		p.plan(e, who.bucket.reserve(now))
		return
	}
	was := loggedAs(e.try <= int(e.request.refusals))
	if who.Concurrency > 0 && was == loggedRefused {
		was = notLogged // or a worker with no rest would be refused for its own last call
	}
	reply := who.allowance.admit(now, e.request.work, was)
	if !reply.refused {
		e.try = 0
		p.plan(e, now+e.request.latency)
		return
	}
	// A log that ends in a block does not hold the retries that came after it, so a play does not count them either.
	afterLog := who.key.demand.endsRefused && now > who.key.demand.to
	if !afterLog || e.try <= max(int(e.request.refusals), 1) {
		who.countRefusal()
	}
	r := who.react(reply, e.try)
	now += r.took
	if who.Obey {
		who.heldUntil = max(who.heldUntil, now+r.wait)
	}
	e.try++
	e.stage = due
	if e.try > who.tries {
		e.try = 0
		if who.tries > 1 {
			r.pause = 0 // there is no retry to pause for
		}
	}
	p.plan(e, max(now+r.pause, e.at+time.Millisecond))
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
