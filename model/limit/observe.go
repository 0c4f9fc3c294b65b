package limit

import (
	"cmp"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A Call is a call at its turn, with what its key's other calls add to it.
type Call struct {
	*call.Ordered
	Job          int          // its job's number on the key
	Model        string       // as Meet gave it
	KeyBegan     call.Instant // the time of the key's first call
	KeyAt        call.Instant // and of its latest
	EndpointRead bool         // an earlier call of the job to the endpoint brought a reading
	Zones        *call.Zones  // its caller's
	HostCalls    int64        // so far, by the other keys of the host
}

// Facts is what the limits show about a call.
type Facts struct {
	FillBefore float64    // of the fullest short limit, without this call
	Fills      [3]float64 // of the fullest limit on each Track, with it; Unknown without one
	Full       bool       // a short limit is full
	HasRoom    bool       // a limit is known by more than a fit, and none is near

	Blamed *Limit // for a refusal: the limit that was full, if any
	Cause  string // for a refusal: that limit's ID, or a name that only the reply gives; empty when unknown

	Explained Explained      // its Limit is nil unless the call shows which limit refused those before it
	Unseen    Unseen         // its Limit is nil unless a reading has risen beyond the logged calls
	Near      *Limit         // the fullest limit that is near, if any
	Gauge     snapshot.Gauge // of Near
}

// Reset says that nothing is known.
func (f *Facts) Reset() {
	f.FillBefore, f.Full, f.HasRoom = 0, false, false
	f.Fills = [3]float64{call.Unknown, call.Unknown, call.Unknown}
	f.Blamed, f.Cause = nil, ""
	f.Explained.Limit, f.Unseen.Limit, f.Near = nil, nil, nil
}

// Observe moves the limits on by a call that Meet has seen, and adds what they show to facts that were Reset.
func (s *Set) Observe(c *Call, f *Facts) {
	refused := c.Call.Class == call.Throttled
	known, fullest := false, 0.0
	var culprit suspect
	s.demand.add(c)
	s.peakDemand = max(s.peakDemand, s.demand.calls)
	gate := c.Call.Gate
	var zone *Limit
	switch {
	case c.Zones == nil:
	case !refused:
		gate = s.gateOf(c, c.Zones)
	case !c.Call.Caller.Value().Forwarded && !gate.LetThrough():
		zone = s.zoneToBlame(c, c.Zones)
	}
	if gate != nil && c.Counted {
		s.noteGate(gate)
	}
	for _, l := range s.Limits {
		l.Fill = call.Unknown
		isZone := c.Zones != nil && l.Routes != nil
		if !l.Governs(c.Model) || isZone && !l.passes(c.Zones, gate) || !isZone && !l.Covers(c.Endpoint) {
			continue
		}
		if l.pool != nil {
			l.draw(c)
		}
		u := l.observe(c, f)
		if u.basis == snapshot.NoBasis {
			l.spend(c, 0)
			continue
		}
		fill := u.fill()
		l.Fill = float32(fill)
		l.spend(c, fill)
		if c.Counted && u.used > l.peak {
			l.peak = u.used
		}
		known = known || l.Learned == nil || u.exact
		if fill > fullest {
			fullest = fill
		}
		if fill > f.Fills[l.track] {
			f.Fills[l.track] = fill
		}
		if c.InOrder || c.At == 0 {
			l.checkPressure(c, f, u, s.settings.Near)
		}
		if !l.kind.Full(l, u, refused) {
			continue
		}
		f.Full = f.Full || l.short
		if next := (suspect{l, u}); refused && !isZone && next.outranks(culprit) {
			culprit = next
		}
		if !refused && !u.exact && s.unexplained.count > 0 && c.Start <= s.unexplained.at && (!isZone || c.Zones.AllCounted() && c.Start < c.At) {
			f.Explained = s.explain(l, s.unexplained.count)
		}
	}
	f.HasRoom = known && fullest <= s.settings.Near
	if refused {
		s.blame(c, f, cmp.Or(zone, culprit.Limit))
	}
}

// observe moves one limit on by a call, and returns its use as the call states it or else as it stands.
func (l *Limit) observe(c *Call, f *Facts) use {
	var room reading
	var own *reading
	if l.readingIn(c.Call, c.Endpoint, &room) {
		own = &room
	}
	l.Cost = l.costOf(c, own)
	if c.InOrder {
		l.advance(c, f, own)
	} else {
		l.addLate(c, own)
	}
	switch {
	case own != nil:
		return use{used: own.Used, capacity: own.Capacity, basis: snapshot.Reported, exact: true}
	case !c.InOrder:
		return use{}
	}
	return l.kind.Use(l, l.timeOf(c))
}

// advance moves the estimate, the reading that stands and the ceiling on. own is the call's reading, or nil.
func (l *Limit) advance(c *Call, f *Facts, own *reading) {
	if l.short {
		if before := l.kind.Use(l, c.Start); before.used > f.FillBefore*before.capacity {
			f.FillBefore = before.fill()
		}
	}
	if !l.bucket || own == nil {
		l.kind.Observe(l, c, own != nil)
	}
	if own != nil {
		l.keep(own)
	}
	if l.stated == nil {
		return
	}
	if l.audited() {
		l.audit(c, own)
	}
	if own != nil {
		l.limiter.Anchor(l.Reading())
	}
	l.checkCeiling(c, f, own)
}

// addLate takes a call that is out of order or has no time. A quota can still count it, and a bucket cannot.
func (l *Limit) addLate(c *Call, own *reading) {
	if c.At != 0 && c.KeyAt.Sub(c.At) < l.Window && !l.bucket {
		l.kind.Observe(l, c, own != nil)
	}
	if own != nil {
		l.keep(own)
	}
}

// checkPressure notes the limit if it is the fullest that is near. A forecast is made only once in a horizon.
func (l *Limit) checkPressure(c *Call, f *Facts, u use, near float64) {
	due := l.trend.follow(u.used, c.At, l.horizon)
	if fill := u.fill(); fill <= near && !due || f.Near != nil && fill <= f.Gauge.Fill() {
		return
	}
	g := snapshot.Gauge{Limit: l.Limit, Used: u.used, Basis: u.basis, FullIn: call.Unknown}
	g.Capacity = u.capacity
	if due && (g.Fill() > near || g.Fill() > forecastFrom) {
		g.FullIn = l.fullIn(u, c.At)
	}
	if l.Presses(g, near) {
		f.Near, f.Gauge = l, g
	}
}
