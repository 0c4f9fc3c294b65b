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
}

// An allowance is the running state of a server for one key.
type allowance struct {
	*server
	limiters []limiter.Limiter // by limit, and then by endpoint where buckets are per API
	running  []runningCall     // by their end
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
func newAllowance(s *server, began time.Duration, inUse bool) *allowance {
	a := &allowance{server: s}
	for i, l := range s.limits {
		at := s.origin.Add(began)
		if inUse && (l.used > 0 || l.resetAt != 0 && !l.FromFirstCall) {
			a.limiter(i, 0).Anchor(limiter.Reading{Used: l.used, Capacity: l.Capacity, At: at, Arrived: at, ResetAt: l.resetAt})
		}
	}
	return a
}

func (a *allowance) limiter(limit int, endpoint int32) limiter.Limiter {
	i := limit
	if a.bucketPerAPI && a.limits[limit].Track() == call.BucketTrack {
		i += int(endpoint) * len(a.limits)
	}
	if i >= len(a.limiters) {
		a.limiters = append(a.limiters, make([]limiter.Limiter, i+1-len(a.limiters))...)
	}
	if a.limiters[i] == nil {
		a.limiters[i] = limiter.NewExact(a.limits[limit].Limit)
	}
	return a.limiters[i]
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
	asked := at.Add(-time.Duration(was) * rounding)
	for i := range a.limits {
		l := &a.limits[i]
		if !w.governed(l) {
			continue
		}
		need, doubt := w.need(l), 0.0
		if l.Unit == call.InSeconds {
			doubt = float64(was) * l.Capacity / 1000 // hundreds of rounded durations add up
		}
		if lim := a.limiter(i, w.endpoint); lim.RoomAt(asked, need+doubt) != asked {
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
			a.limiter(i, w.endpoint).Add(a.origin.Add(now), w.cost(l), w.latency)
			continue
		}
		c := runningCall{now + w.latency, w.cost(l), a.limiter(i, w.endpoint)}
		place := sort.Search(len(a.running), func(i int) bool { return a.running[i].end > c.end })
		a.running = slices.Insert(a.running, place, c)
	}
}

// explain runs the calls through the limits as they were logged, and notes what each refusal met.
func (s *server) explain(attempts []attempt) {
	byStart := make([]*attempt, len(attempts))
	for i := range attempts {
		byStart[i] = &attempts[i]
	}
	slices.SortStableFunc(byStart, func(a, b *attempt) int { return cmp.Compare(a.start, b.start) })
	state := newAllowance(s, byStart[0].start, true)
	onlyQuotas := !slices.ContainsFunc(s.limits, func(l serverLimit) bool { return !waitsVary(l.source) })
	onlyBuckets := !slices.ContainsFunc(s.limits, func(l serverLimit) bool { return waitsVary(l.source) })
	for _, a := range byStart {
		if a.refused {
			a.byQuota = onlyQuotas || a.byQuota && !onlyBuckets
			if reply := state.ask(a.start, a.work(), loggedRefused); reply.byQuota {
				a.byQuota, a.room = true, reply.room
			}
		}
		state.count(a.start, a.work(), a.refused)
	}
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
