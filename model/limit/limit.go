// Package limit follows the use of a key's limits, and puts each refusal down to one of them.
//
// A [Set] holds one key's limits, and takes its calls in time order. How a limit counts calls, what its use is and when
// it is full depend on its kind, of which kind.go has the list.
package limit

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

// A Limit is the use of one limit on one key.
type Limit struct {
	*definition
	Learned  *call.Learned // nil unless it was fitted to the calls
	Refusals int64         // that were put down to it
	Cost     float64       // of the latest call that it Governs; may be Unknown
	Fill     float32       // with the key's latest call, or Unknown

	overrun    float32 // accepted calls that the estimate had no room for
	kind       kind
	covered    *coverage.Key
	limiter    limiter.Limiter
	countedAt  call.Instant // of the latest call that went into the estimate
	peak       float64
	trend      trend
	peakDemand int32     // with a pool: the most calls in a second to an allowance that the key drew on
	withOthers bool      // it has drawn on an allowance that other keys draw on
	pool       *pool     // nil on most
	stated     *stated   // nil until a reply states it
	spending   *spending // nil until it has a model, a cost or some pressure
}

// A definition is a limit, and what follows from it. Keys share it, so it is never written to.
type definition struct {
	call.Limit
	countable     bool // calls can be counted against it: it comes from a profile, an override or a fit
	bucket        bool // otherwise it is a quota
	short         bool
	countsRefused bool
	track         call.Track
	rate          float64
	horizon       time.Duration // of its trend
}

// longestShort is the longest window that a single burst of calls commonly fills.
const longestShort = time.Minute

func newDefinition(def call.Limit, countable bool) *definition {
	d := &definition{
		Limit: def, countable: countable, countsRefused: call.CountsRefused(def),
		track: def.Track(), rate: call.Rate(def), horizon: horizonOf(def),
	}
	d.bucket = d.track == call.BucketTrack
	d.short = d.bucket || def.Window > 0 && def.Window <= longestShort
	return d
}

func newLimit(d *definition, covered *coverage.Key) *Limit {
	l := &Limit{Fill: call.Unknown, peak: call.Unknown, covered: covered}
	l.define(d)
	return l
}

// Unused returns a limit that is on no key.
func Unused(def call.Limit) *Limit {
	return newLimit(newDefinition(def, call.Defined(def)), new(coverage.Key))
}

func (l *Limit) define(d *definition) {
	l.definition = d
	l.limiter = limiter.New(d.Limit)
	l.kind = kindOf(l)
}

// redefine gives a new definition to a limit that has had calls. Readings in another unit are dropped.
func (l *Limit) redefine(d *definition) {
	if l.Unit != d.Unit {
		l.stated, l.peak = nil, call.Unknown
	}
	if l.Limit == d.Limit && l.countable {
		l.kind = kindOf(l)
		return
	}
	l.define(d)
	l.countedAt = 0
	if l.stated != nil {
		l.limiter.Anchor(l.Reading())
	}
}

// Size is the capacity that was last reported, or else the profile's.
func (l *Limit) Size() float64 { return cmp.Or(l.reading().Capacity, l.Capacity) }

// Short says whether a single burst of calls can fill the limit.
func (l *Limit) Short() bool { return l.short }

// Refuted says that the server plainly has more room than the estimate allows.
func (l *Limit) Refuted() bool { return l.kind.Refuted(l) }

// counts says whether a call goes into the estimate.
func (l *Limit) counts(c *Call) bool {
	return l.countable && l.Cost >= 0 && (l.countsRefused || c.Call.Class != call.Throttled)
}

// add puts a call into the estimate.
func (l *Limit) add(c *Call) {
	l.limiter.Add(l.timeOf(c), l.Cost, c.At.Sub(c.Start))
	l.countedAt = max(l.countedAt, c.At)
}

// noteOverrun notes by how much an accepted call passes the estimate's room.
func (l *Limit) noteOverrun(c *Call) {
	l.overrun += float32(max(l.limiter.Used(c.Start)+l.Cost-l.Capacity, 0))
}

// timeOf is when the limit counts a call. In a long window the call's end does as well as its start, and is in order.
func (l *Limit) timeOf(c *Call) call.Instant {
	if l.short {
		return c.Start
	}
	return c.At
}

// leastWarned is the smallest limit that is worth a warning: a call or two fill a smaller one.
const leastWarned = 5

// Presses says whether a limit is near enough to warn of: past the threshold, or a quota that is a third gone and
// will run out at this rate.
func (l *Limit) Presses(g snapshot.Gauge, near float64) bool {
	switch {
	case g.Basis == snapshot.NoBasis, g.Capacity < leastWarned:
		return false
	case g.Basis == snapshot.Estimated && l.Refuted():
		return false
	}
	return g.Fill() > near || !l.bucket && g.FullIn >= 0 && g.Fill() > forecastFrom
}

// reopensBelow is the share of its use that a full quota must fall to. It was full whatever its estimate says.
const reopensBelow = 0.995

// Reopens returns when a limit that refused a call at t has room again, or 0 when that is unknown.
func (l *Limit) Reopens(t call.Instant) call.Instant {
	r := l.reading()
	switch {
	case r.ResetAt >= t && !l.resetIsEmpty(r):
		return r.ResetAt
	case l.Window <= 0, l.Learned != nil && !l.Learned.Confident:
		return 0
	case l.bucket:
		lack := l.kind.Lack(l, t)
		if lack <= 0 {
			return 0
		}
		return t.Add(call.Seconds(lack / l.rate))
	case !l.countable, l.Unseen() != 0: // only the times of all calls tell when some will leave the window
		return 0
	}
	return l.limiter.RoomAt(t, l.Capacity-reopensBelow*min(l.limiter.Used(t), l.Capacity))
}

// resetIsEmpty says whether a reading's reset is when a bucket is empty again, which is long after it has room.
// It is when the two agree within a second and a tenth.
func (l *Limit) resetIsEmpty(r *reading) bool {
	if !l.bucket || l.Window <= 0 {
		return false
	}
	drained := r.Used / l.rate
	return math.Abs(r.ResetAt.Sub(r.Arrived).Seconds()-drained) <= 1+drained/10
}

// HasStatedWindow says whether replies give the length of a fixed window. Once spent, it may stay so for that long.
func (l *Limit) HasStatedWindow() bool {
	return l.Algorithm == call.FixedWindow && l.Window > 0 && l.Learned == nil && l.stated != nil
}

func (l *Limit) gauge(now call.Instant, jobName func(int) string) snapshot.Gauge {
	u := l.kind.Use(l, now)
	g := snapshot.Gauge{
		Limit: call.Resized(l.Limit, u.capacity), Used: u.used, Peak: l.peak, Basis: u.basis, FullIn: call.Unknown,
		Learned: l.Learned, Spent: l.spent(jobName), Refusals: l.Refusals, Unseen: l.Unseen(),
	}
	g.SpentEarlier = g.Unseen > 0 && l.SpentEarlier()
	g.WithOthers = l.withOthers
	lately := l.spends().lately
	onlyTheServer := l.covered.Served && len(lately) == 1 // whose log names no job of the caller's
	if job := l.Filler(); job >= 0 && g.Unseen >= 0 && !g.WithOthers && !onlyTheServer {
		if share := lately[job] / sum(lately) * (1 - g.Unseen); share > 0.5 {
			g.Filler, g.FillerShare = jobName(job), share
		}
	}
	if u.basis == snapshot.NoBasis {
		return g
	}
	g.Peak = max(g.Peak, u.used)
	g.FullIn = l.fullIn(u, now)
	if reset := l.reading().ResetAt; reset >= now {
		g.ResetAt = reset.Time()
	} else if u.basis == snapshot.Estimated {
		g.ResetAt = l.limiter.ResetAt(now).Time()
	}
	return g
}
