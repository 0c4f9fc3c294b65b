package whatif

import (
	"slices"
	"sort"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/retry"
)

// maxRecorded caps the calls that a Recorder keeps.
const maxRecorded = 1_000_000

// After a wait of over longWait, a job's jitter can take its retry past what the engine counts as one. A repeat within
// longWaitFactor times the wait is the same request still.
const longWait, longWaitFactor = time.Minute, 3

// A Recorder is an observer that keeps the calls which a what-if replays. The zero value is ready to use.
type Recorder struct {
	keys     map[*engine.Key]*recording
	routes   map[route]*route
	origin   call.Instant // of every recording
	recorded int
}

// A recording is one key's calls.
type recording struct {
	origin     call.Instant // the attempts' times count from here
	attempts   []attempt
	longWaits  map[jobRequest]int32 // attempts not yet retried
	opening    map[*limit.Limit]opening
	unseen     limit.UnseenByLimit
	byQuota    bool // of the latest refusal that a limit explained
	coarseTime bool
	cut        bool // maxRecorded was reached
}

type jobRequest struct {
	job     *engine.Job
	request uint64
}

// opening is what a limit's readings say of the time before the log.
type opening struct {
	used         float64
	resetAt      call.Instant  // the first that was stated
	longestReset time.Duration // a lower bound for an unstated window
}

// See keeps a call.
func (r *Recorder) See(c *engine.Facts) {
	if !c.Timely || c.Call.Class == call.NoResponse {
		return
	}
	rec := r.keys[c.Key]
	if rec == nil {
		if r.keys == nil {
			r.keys, r.origin = map[*engine.Key]*recording{}, c.Start
		}
		rec = &recording{origin: r.origin, opening: map[*limit.Limit]opening{}, longWaits: map[jobRequest]int32{}}
		r.keys[c.Key] = rec
	}
	rec.cut = r.recorded >= maxRecorded
	if !rec.cut {
		r.recorded++
		rec.addAttempt(c, r.routeOf(c))
		rec.addReadings(c)
	}
}

// Forget implements engine.Observer.
func (r *Recorder) Forget(k *engine.Key) {
	if rec := r.keys[k]; rec != nil {
		r.recorded -= len(rec.attempts)
		delete(r.keys, k)
	}
}

func (rec *recording) addAttempt(c *engine.Facts, route *route) {
	if c.Blamed != nil {
		rec.byQuota = waitsVary(c.Blamed)
	}
	a := attempt{
		number: c.Number, start: c.Start.Sub(rec.origin), end: c.At.Sub(rec.origin), wait: c.Call.Wait, job: int32(c.Job.Number),
		route: route, retryOf: -1, costs: costsOf(c),
		refused: c.Is(engine.OnRefusal), byQuota: rec.byQuota, smallFetch: c.SmallFetch(), background: !c.Counted,
	}
	id := jobRequest{c.Job, c.Call.Request}
	if c.Is(engine.OnRetry) {
		if of := c.Retry.Of; of.Class == call.Throttled {
			a.guessed = c.Retry.Tie == retry.Guessed
			a.retryOf = int32(sort.Search(len(rec.attempts), func(i int) bool { return rec.attempts[i].number >= of.Number }))
		}
	} else if i, ok := rec.longWaits[id]; ok && a.start-rec.attempts[i].end < longWaitFactor*rec.attempts[i].wait {
		a.retryOf = i
	}
	delete(rec.longWaits, id)
	if a.refused && a.wait > longWait && id.request != 0 {
		rec.longWaits[id] = int32(len(rec.attempts))
	}
	rec.attempts = append(rec.attempts, a)
	rec.coarseTime = rec.coarseTime || c.Call.Traits.Has(call.CoarseTime)
}

func (rec *recording) addReadings(c *engine.Facts) {
	if c.Is(engine.OnUnseen) {
		rec.unseen = rec.unseen.Add(c.Unseen)
	}
	for _, l := range c.Key.Limits {
		r := l.Reading()
		if r.Arrived != c.At || !l.Governs(c.Model) {
			continue
		}
		o, seen := rec.opening[l]
		if !seen && !c.Is(engine.OnRefusal) {
			o.used = max(r.Used-rec.logged(l), 0)
		}
		if o.resetAt == 0 {
			o.resetAt = r.ResetAt
		}
		o.longestReset = max(o.longestReset, r.ResetAt.Sub(c.At))
		rec.opening[l] = o
	}
}

// logged is the most of a limit that the calls so far can have used.
func (rec *recording) logged(l *limit.Limit) (used float64) {
	for _, a := range rec.attempts {
		used += max(a.work().cost(&serverLimit{Limit: l.Limit, source: l}), 0)
	}
	return used
}

// server returns the key's limits that a replay can count calls against. It needs an attempt.
func (rec *recording) server(k *engine.Key) *server {
	s := &server{key: k.KeyID, origin: rec.origin, usual: rec.attempts[0].route}
	for _, l := range k.Limits {
		o, def := rec.opening[l], call.Resized(l.Limit, l.Size())
		// Headers that give only a size are most likely of the limit that is known to have that size.
		known := func(other *limit.Limit) bool { return call.Defined(other.Limit) && other.Capacity == def.Capacity }
		if !call.Defined(def) && !slices.ContainsFunc(k.Limits, known) {
			def.Window = o.longestReset.Round(time.Second)
		}
		if call.Defined(def) && (def.Unit == call.InCalls || def.Unit == call.InSeconds && k.Coverage.Timed || l.Costed() && l.UsualCost() >= 0) {
			s.limits = append(s.limits, serverLimit{Limit: def, opening: o, source: l, learned: l.Learned, binding: l.Binding()})
		}
	}
	return s
}

// spread places the calls of each whole second evenly within the middle span of it.
func spread(attempts []*attempt, span time.Duration) {
	for rest := attempts; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].end == rest[0].end {
			n++
		}
		for i := range n {
			offset := (time.Second-span)/2 + span*time.Duration(2*i+1)/time.Duration(2*n)
			rest[i].start += offset
			rest[i].end += offset
		}
		rest = rest[n:]
	}
}
