package whatif

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

// A server is the limits that a demand is played against.
type server struct {
	key          call.KeyID
	usual        *route       // stands for that of the calls that are not in the logs
	origin       call.Instant // the time 0 of a play
	limits       []serverLimit
	bucketPerAPI bool
	unseen       float64 // calls a second by someone who is not in the log
}

type serverLimit struct {
	call.Limit
	opening
	source  *limit.Limit
	learned *call.Learned // nil for one that was stated
	binding bool          // a burst can fill it, or it refused calls
	tried   bool          // it is not the limit that the log met
}

// An allowance is the running state of a server for one key.
type allowance struct {
	*server
	limiters []limiter.Limiter // by limit; nil for one that is counted apart
	apart    map[part]limiter.Limiter
	pools    pools
	running  []runningCall // by their end
}

// A part is the calls that a limit counts apart from the key's others: those to an endpoint, or from an address.
type part struct {
	limit    int
	endpoint *call.Endpoint
	address  string
}

// A runningCall is call time that a limit has yet to count: a server knows a call's length only when it ends.
type runningCall struct {
	end     time.Duration
	seconds float64
	limiter limiter.Limiter
}

// countEnded counts the time of the calls that have ended by now.
func (a *allowance) countEnded(now time.Duration) {
	for ; len(a.running) > 0 && a.running[0].end <= now; a.running = a.running[1:] {
		c := a.running[0]
		c.limiter.Add(a.origin.Add(c.end), c.seconds, 0)
	}
}

// newAllowance starts a key as the log found it, or a fresh one.
func newAllowance(s *server, began time.Duration, inUse bool, pools pools) *allowance {
	a := &allowance{server: s, limiters: make([]limiter.Limiter, len(s.limits)), pools: pools}
	for i, l := range s.limits {
		at := s.origin.Add(began)
		if inUse && !l.pooled() && (l.used > 0 || l.resetAt != 0 && !l.FromFirstCall) {
			a.limiter(i, nil).Anchor(limiter.Reading{Used: l.used, Capacity: l.Capacity, At: at, Arrived: at, ResetAt: l.resetAt})
		}
	}
	return a
}

// limiter returns the allowance of a limit that a route draws on.
func (a *allowance) limiter(limit int, r *route) limiter.Limiter {
	if whole := a.limiters[limit]; whole != nil {
		return whole
	}
	l, id := &a.limits[limit], part{limit: limit}
	r = cmp.Or(r, a.usual)
	switch {
	case l.Scope == call.PerAddress:
		id.address = r.address
	case l.Scope == call.PerEndpoint, a.bucketPerAPI && l.Track() == call.BucketTrack && !l.pooled():
		id.endpoint = r.endpoint
	default:
		a.limiters[limit] = a.open(l, r)
		return a.limiters[limit]
	}
	own := a.apart[id]
	if own == nil {
		if a.apart == nil {
			a.apart = map[part]limiter.Limiter{}
		}
		own = a.open(l, r)
		a.apart[id] = own
	}
	return own
}

// open starts an allowance, or joins one that other keys draw on.
func (a *allowance) open(l *serverLimit, r *route) limiter.Limiter {
	if !l.pooled() {
		return limiter.NewExact(l.Limit)
	}
	id := a.poolOf(l, r)
	if a.pools[id] == nil {
		a.pools[id] = limiter.NewExact(l.Limit)
	}
	return a.pools[id]
}

// fill is the use of the fullest limit; 1 is full.
func (a *allowance) fill(now time.Duration) (fullest float64) {
	at := a.origin.Add(now)
	for i, l := range a.limiters {
		if l != nil {
			fullest = max(fullest, l.Used(at)/a.limits[i].Capacity)
		}
	}
	for id, l := range a.apart {
		fullest = max(fullest, l.Used(at)/a.limits[id.limit].Capacity)
	}
	return fullest
}

const (
	// rounding is how far a log's times are from the truth. Where that decides a call, the log's own outcome does.
	rounding = 3 * time.Millisecond
	// usualRefusal is how long a refusal takes where the log shows none.
	usualRefusal = 20 * time.Millisecond
)

// unseenWork stands for a call that is not in the logs.
var unseenWork = work{latency: usualRefusal}

// logged is what the log shows of a call.
type logged int8

const (
	loggedAccepted logged = iota - 1
	notLogged
	loggedRefused
)

func loggedAs(refused bool) logged {
	if refused {
		return loggedRefused
	}
	return loggedAccepted
}

// An answer is the server's to one call.
type answer struct {
	refused bool
	byQuota bool
	room    time.Duration // until the limit gives something back
}

// admit answers a call and counts it.
func (a *allowance) admit(now time.Duration, w work, was logged) answer {
	reply := a.ask(now, w, was)
	if reply.refused {
		w.latency = usualRefusal
	}
	a.count(now, w, reply.refused)
	return reply
}

func (a *allowance) ask(now time.Duration, w work, was logged) (reply answer) {
	a.countEnded(now)
	at := a.origin.Add(now)
	for i := range a.limits {
		l := &a.limits[i]
		if !w.governed(l) {
			continue
		}
		lean := was
		if l.tried {
			lean = notLogged
		}
		asked := at.Add(-time.Duration(lean) * rounding)
		need, doubt := w.need(l)+w.route.heldBack(l), 0.0
		if l.Unit == call.InSeconds {
			doubt = float64(lean) * l.Capacity / 1000 // hundreds of rounded durations add up
		}
		if lim := a.limiter(i, w.route); lim.RoomAt(asked, need+doubt) != asked {
			if !waitsVary(l.source) || l.Track() != call.BucketTrack {
				need += l.Capacity - lim.Used(asked)
			}
			room := lim.RoomAt(asked, need).Sub(at)
			reply = answer{true, reply.byQuota || waitsVary(l.source), max(reply.room, room)}
		}
	}
	return reply
}

func (a *allowance) count(now time.Duration, w work, refused bool) {
	a.countEnded(now)
	for i := range a.limits {
		l := &a.limits[i]
		if !w.governed(l) || refused && (!call.CountsRefused(l.Limit) || l.source.Costed()) {
			continue
		}
		if l.Unit != call.InSeconds {
			a.limiter(i, w.route).Add(a.origin.Add(now), w.cost(l), w.latency)
			continue
		}
		c := runningCall{now + w.latency, w.cost(l), a.limiter(i, w.route)}
		place := sort.Search(len(a.running), func(i int) bool { return a.running[i].end > c.end })
		a.running = slices.Insert(a.running, place, c)
	}
}

// explain runs the calls through the limits as they were logged, and notes what each refusal met.
func (s *server) explain(attempts []attempt) {
	ordered := pointersTo(attempts)
	slices.SortStableFunc(ordered, byStart)
	state := newAllowance(s, ordered[0].start, true, pools{})
	onlyQuotas := !slices.ContainsFunc(s.limits, func(l serverLimit) bool { return !waitsVary(l.source) })
	onlyBuckets := !slices.ContainsFunc(s.limits, func(l serverLimit) bool { return waitsVary(l.source) })
	for _, a := range ordered {
		if a.refused {
			a.byQuota = onlyQuotas || a.byQuota && !onlyBuckets
			if reply := state.ask(a.start, a.work(), loggedRefused); reply.byQuota {
				a.byQuota, a.room = true, reply.room
			}
		}
		state.count(a.start, a.work(), a.refused)
	}
}

func pointersTo(attempts []attempt) []*attempt {
	pointers := make([]*attempt, len(attempts))
	for i := range attempts {
		pointers[i] = &attempts[i]
	}
	return pointers
}

// memory is how far back an unseen consumer's calls are worth playing, so that idle hours are skipped.
func (s *server) memory() (longest time.Duration) {
	for _, l := range s.limits {
		if l.binding {
			longest = max(longest, 2*l.Window)
		}
	}
	return min(longest, time.Hour)
}
