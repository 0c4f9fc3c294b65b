package engine

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

// A Limit is the use of one limit on one key, as replies state it or as the calls let it be estimated.
type Limit struct {
	// What every call needs comes first, to share a cache line.
	*definition
	limiter   limiter.Limiter
	readings  *readings     // noReadings until there is one
	spending  *spending     // nil on most
	Learned   *call.Learned // nil unless it was fitted to the calls
	Cost      float64       // of the call that is being seen, if the limit Governs it; may be Unknown
	countedAt call.Instant  // the latest call that went into the estimate
	peak      float64
	Fill      float32 // with the call that is being seen, or Unknown
	overrun   float32 // accepted calls that the estimate had no room for; for a learned limit, since it last refused
	trend     trend

	Refusals int64    // that were put down to it
	fit      *fitting // nil on most
}

// A definition is a limit, and what follows from it. Keys share it, so it is never written to.
type definition struct {
	call.Limit
	countable     bool // it comes from a profile or an override, so that calls can be counted against it
	bucket        bool // or else a quota
	short         bool
	countsRefused bool
	track         call.Track
	rate          float64
	horizon       time.Duration // of its trend
	unused        *Limit        // stands in on calm keys; nil unless it mayBeCalm
}

// maxDefinitions caps those that a provider's keys share.
const maxDefinitions = 16

func (p *Provider) definition(def call.Limit, countable bool) *definition {
	countable = countable && call.Defined(def)
	for _, d := range p.definitions {
		if d.Limit == def && d.countable == countable {
			return d
		}
	}
	d := &definition{Limit: def, countable: countable, countsRefused: call.CountsRefused(def), track: def.Track(), rate: call.Rate(def), horizon: horizonOf(def)}
	d.bucket = d.track == call.BucketTrack
	d.short = d.bucket || def.Window > 0 && def.Window <= time.Minute
	if len(p.definitions) < maxDefinitions {
		if d.mayBeCalm() {
			d.unused = newLimit(d)
		}
		p.definitions = append(p.definitions, d)
	}
	return d
}

func unusedLimit(d *definition, use limiter.Limiter) Limit {
	return Limit{definition: d, limiter: use, Fill: call.Unknown, peak: call.Unknown, readings: &noReadings}
}

func newLimit(d *definition) *Limit { return new(unusedLimit(d, limiter.New(d.Limit))) }

// Unused returns a limit that is on no key.
func Unused(def call.Limit) *Limit { return newLimit(new(Provider).definition(def, true)) }

func (l *Limit) define(d *definition) { l.definition, l.limiter = d, limiter.New(d.Limit) }

// redefine takes a profile's word for a limit that was known before. Readings in another unit are dropped.
func (l *Limit) redefine(d *definition) {
	if l.Unit != d.Unit {
		l.readings, l.peak = &noReadings, call.Unknown
	}
	if l.Limit == d.Limit && l.countable {
		return
	}
	l.define(d)
	l.countedAt = 0
	if r := l.Reading(); r.At != 0 {
		l.limiter.Anchor(r)
	}
}

// Size is the capacity that was last reported, or else the profile's.
func (l *Limit) Size() float64 { return cmp.Or(l.readings.arrived.Capacity, l.Capacity) }

// Short says whether a single burst of calls can fill the limit.
func (l *Limit) Short() bool { return l.short }

// Refuted says that the server plainly has more room than the estimate allows.
func (l *Limit) Refuted() bool {
	if l.Learned != nil {
		return float64(l.overrun) > max(l.Capacity, 20)
	}
	return float64(l.overrun) > l.Capacity/4 && l.Refusals == 0
}

// count adds a call to the estimate. A bucket leaves out a call that brings a reading of it, and a counter's rise.
func (l *Limit) count(c *Facts, hasReading bool) {
	switch {
	case !l.countable, l.Cost < 0, !l.countsRefused && c.Call.Class == call.Throttled:
		return
	case l.Costed():
		if c.Call.Class != call.OK || l.bucket && hasReading {
			return
		}
		l.overrun += float32(max(l.limiter.Used(c.Start)+l.Cost-l.Capacity, 0))
	case !l.bucket && l.Unit == call.InSeconds:
	case l.Learned != nil && !hasReading && c.Call.Class != call.Throttled && l.limiter.Used(l.timeOf(c)) >= l.Capacity:
		// The call was accepted, so the fit is a little off. Counting it would add such errors up.
		if !c.Call.Traits.Has(call.CoarseTime) || !l.Short() {
			l.overrun++
			l.fit.strayed = l.fit.strayed || l.Refuted()
		}
		if !l.countsRefused && l.Window > 0 {
			l.countedAt = max(l.countedAt, c.At)
			return
		}
	case !l.bucket:
	case hasReading || c.Key.Origin != call.FromLog || l.Unit != call.InCalls:
		return
	default:
		l.overrun += float32(max(l.limiter.Used(c.Start)+1-l.Capacity, 0))
	}
	l.limiter.Add(l.timeOf(c), l.Cost, c.At.Sub(c.Start))
	l.countedAt = max(l.countedAt, c.At)
	if l.Learned != nil && l.fit.shortfall > 0 {
		l.fit.shortfall -= 0.1
	}
}

// timeOf is when the limit counts a call. In a long window the call's end does as well as its start, and is in order.
func (l *Limit) timeOf(c *Facts) call.Instant {
	if l.Short() {
		return c.Start
	}
	return c.At
}

// use returns the limit's use and capacity at t, given one of its readings. A reading beats an estimate until calls
// have outdated it.
func (l *Limit) use(k *Key, r *reading, t call.Instant) (used, capacity float64, basis snapshot.Basis) {
	estimable := l.countedAt > r.Arrived && k.Accepted && (l.Unit == call.InCalls || l.Unit == call.InSeconds && k.Timed || l.Costed() && !l.uncountable())
	switch {
	case l.Learned != nil && r.At == 0 && l.Refuted():
		return 0, l.Capacity, snapshot.NoBasis
	case l.Learned != nil && r.At == 0 && l.countedAt != 0:
		return min(l.limiter.Used(t), l.Capacity), l.Capacity, snapshot.Estimated
	case estimable && (r.At == 0 || l.bucket || t.Sub(r.At) > l.Window):
		return l.limiter.Used(t), l.Capacity, snapshot.Estimated
	case r.At == 0:
		return 0, l.Capacity, snapshot.NoBasis
	case l.Window == 0 && r.ResetAt == 0 && r.Arrived != limiter.NoTime && t.Sub(r.At) > limiter.ReadingLife:
		return 0, r.Capacity, snapshot.NoBasis
	}
	return l.limiter.Aged(r.Reading, t), r.Capacity, snapshot.Reported
}

// full says whether a use leaves no room. An estimate within 3 calls or 2% counts, since other calls were in flight.
func (l *Limit) full(used, capacity float64, exact bool) bool {
	slack := 0.02 * capacity
	switch {
	case l.Learned != nil && !exact:
		return used > max(0.7*capacity-1, 0)
	case l.Costed():
		return l.lacksRoom(used, capacity, 0)
	case exact && !l.bucket:
		slack = 0.001 * capacity
	case exact && l.Unit == call.InCalls:
		slack = min(1, capacity/4)
	case l.Unit == call.InCalls:
		slack = max(slack, min(3, capacity/4))
	}
	return used >= capacity-slack
}

// presses says whether a limit is near enough to warn of: past the threshold, or a quota that is a third gone and
// will run out at this rate.
func (l *Limit) presses(g snapshot.Gauge, near float64) bool {
	switch {
	case g.Basis == snapshot.NoBasis, g.Capacity < 5: // one call fills a tiny limit
		return false
	case g.Basis == snapshot.Estimated && l.Refuted():
		return false
	}
	return g.Fill() > near || !l.bucket && g.FullIn >= 0 && g.Fill() > forecastFrom
}

// reopens returns when a limit that refused a call at t has room again, or 0 when that is unknown. It was full then,
// whatever the estimate says, so it must give back one call, or a 200th of a quota.
func (l *Limit) reopens(t call.Instant) call.Instant {
	latest := &l.readings.arrived
	if latest.ResetAt >= t && !l.wholeAt(latest) {
		return latest.ResetAt
	}
	if l.Window <= 0 || !l.countable && !l.bucket {
		return 0
	}
	if l.bucket {
		short := 1.0
		if l.Costed() {
			used := max(l.limiter.Aged(latest.Reading, t), l.limiter.Used(t))
			short = l.spends().needed + used - l.Capacity
			if short <= 0 || l.spending.needed > l.Capacity {
				return 0
			}
		}
		return t.Add(call.Seconds(short / l.rate))
	}
	return l.limiter.RoomAt(t, l.Capacity-0.995*min(l.limiter.Used(t), l.Capacity))
}

// statedWindow says whether replies give the length of a fixed window. Once spent, it may stay so for that long.
func (l *Limit) statedWindow() bool {
	return l.Algorithm == call.FixedWindow && l.Window > 0 && l.Learned == nil && l.readings.arrived.At != 0
}

// wholeAt says whether a reading's reset is when a bucket is whole again, which is long after it has room.
func (l *Limit) wholeAt(r *reading) bool {
	if !l.bucket || l.Window <= 0 {
		return false
	}
	drained := r.Used / l.rate
	return math.Abs(r.ResetAt.Sub(r.Arrived).Seconds()-drained) <= 1+drained/10
}

func (l *Limit) gauge(k *Key, now call.Instant) snapshot.Gauge {
	latest := &l.readings.arrived
	used, capacity, basis := l.use(k, latest, now)
	g := snapshot.Gauge{Limit: call.Resized(l.Limit, capacity), Used: used, Peak: l.peak, Basis: basis, FullIn: call.Unknown, Learned: l.Learned, Spent: l.spent(k), Refusals: l.Refusals}
	if basis == snapshot.NoBasis {
		return g
	}
	g.Peak = max(g.Peak, used)
	g.FullIn = l.fullIn(used, capacity, now)
	if latest.ResetAt >= now {
		g.ResetAt = latest.ResetAt.Time()
	} else if basis == snapshot.Estimated {
		g.ResetAt = l.limiter.ResetAt(now).Time()
	}
	return g
}
