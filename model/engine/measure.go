package engine

import (
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// measure moves the key's limits on by one call, and puts a refusal down to the limit that was full.
func (k *Key) measure(c *Facts, inOrder bool, near, calmBelow float64) {
	k.Calls += c.Calls
	if c.Call.Class == call.OK {
		k.OKCalls += c.Calls
	}
	if k.host != nil {
		k.host.calls += c.Calls
	}
	refused := c.Call.Class == call.Throttled
	if k.calm.limits != 0 && (!inOrder || !k.calm.takes(c, &k.memory.calm)) {
		k.endCalm()
	}
	listed := uint64(k.calm.limits)
	stated, fullest := listed != 0, 0.0
	var blame blameRank
	for i, l := range k.calm.others(k.Limits) {
		if listed>>uint(i)&1 != 0 {
			continue
		}
		l.Fill = call.Unknown
		if !l.Governs(c.Model) {
			continue
		}
		var used float64
		capacity, basis, hasReading := l.Capacity, snapshot.Estimated, false
		switch {
		case inOrder && l.onlyReads(c):
			used, capacity = l.followBucket(c)
			basis, hasReading = snapshot.Reported, true
		case inOrder && l.onlyCounts(c):
			used = l.countAccepted(c)
			if fill := used / capacity; fill < calmBelow && listed == 0 && l.spending == nil && k.models == nil {
				l.Fill = float32(fill)
				k.makeCalm(i, l, calmBelow)
			}
		default:
			used, capacity, basis, hasReading = l.follow(c, inOrder)
		}
		fill := 0.0
		if basis != snapshot.NoBasis {
			fill = used / capacity
			l.Fill = float32(fill)
		}
		if l.spending != nil || fill >= pressedFrom || l.Costed() {
			l.spend(c, l.Cost, fill)
		}
		if basis == snapshot.NoBasis {
			continue
		}
		stated = stated || l.Learned == nil || hasReading
		if fill > fullest {
			fullest = fill
		}
		if fill > c.fills[l.track] {
			c.fills[l.track] = fill
		}
		if c.Counted && used > l.peak {
			l.peak = used
		}
		if inOrder || c.At == 0 {
			due := l.trendDue(c.At) && l.followTrend(used, c.At)
			if fill > near || due && fill > forecastFrom && !l.bucket {
				l.press(c, snapshot.Gauge{Used: used, Basis: basis}, capacity, due, near)
			}
		}
		if refused && l.Costed() {
			if !l.lacksRoom(used, capacity, l.Cost) {
				continue
			}
		} else if fill < 0.7 && l.Learned == nil || !l.full(used, capacity, hasReading) {
			continue
		}
		if l.Short() {
			c.Events |= OnFull
		}
		if rank := l.blameRank(hasReading); refused && rank > blame {
			c.Blamed, blame = l, rank
		}
		if !refused && !hasReading {
			k.explain(c, l)
		}
	}
	c.HasRoom = stated && fullest <= near
	if refused {
		k.blame(c)
	}
}

// onlyCounts says whether all that there is to do is countAccepted: the limit is a long window that no reply states.
func (l *Limit) onlyCounts(c *Facts) bool {
	return l.readings == &noReadings && l.mayBeCalm() && l.Learned == nil &&
		(c.Call.Class == call.OK || l.countsRefused && c.countsAsAccepted()) && (l.Unit == call.InCalls || c.Call.Duration >= 0)
}

// countsAsAccepted says whether a failure is no different from an accepted call to a quota that counts refusals too.
func (c *Facts) countsAsAccepted() bool { return c.Key.Accepted && c.Call.Cause == "" }

// countAccepted is the short way of follow, and returns the use.
func (l *Limit) countAccepted(c *Facts) float64 {
	l.Cost = float64(c.Calls)
	if l.Unit == call.InSeconds {
		l.Cost = secondsOf(c.Call.Duration)
	}
	l.countedAt = max(l.countedAt, c.At)
	l.limiter.Add(c.At, l.Cost, c.At.Sub(c.Start))
	return l.limiter.Used(c.At)
}

// onlyReads says whether all that there is to do is followBucket: the call states this bucket alone, as did the one before.
func (l *Limit) onlyReads(c *Facts) bool {
	r := l.readings
	return r.ceiling.rises != nil && l.bucket && len(c.Call.Limits) == 1 && l.countedAt <= r.ordered.Arrived &&
		l.Window > 0 && l.Unit == call.InCalls && c.Call.Limits[0].Name == l.Name
}

// followBucket is the short way of follow.
func (l *Limit) followBucket(c *Facts) (used, capacity float64) {
	r := l.readings
	var own reading
	l.convert(&own, &c.Call.Limits[0], c.Call, c.Row.Endpoint)
	l.Cost = float64(c.Calls)
	if before := l.limiter.Aged(r.ordered.Reading, c.Start); before > c.FillBefore*r.ordered.Capacity {
		c.FillBefore = before / r.ordered.Capacity
	}
	l.keep(&r.ordered, &own)
	l.limiter.Anchor(r.ordered.Reading)
	r.ceiling.add(l, c)
	r.ceiling.compare(l, c, &own)
	return own.Used, own.Capacity
}

// follow moves the limit on by a call, and returns its use as the call states it or else as it stands.
func (l *Limit) follow(c *Facts, inOrder bool) (used, capacity float64, basis snapshot.Basis, hasReading bool) {
	var own reading
	for i := range c.Call.Limits {
		if stated := &c.Call.Limits[i]; stated.Name == l.Name {
			l.convert(&own, stated, c.Call, c.Row.Endpoint)
			hasReading = true
		}
	}
	l.Cost = l.costOf(c, &own, hasReading)
	if inOrder {
		l.advance(c, &own, hasReading)
	} else if c.At != 0 && c.Key.at.Sub(c.At) < l.Window && !l.bucket {
		l.count(c, hasReading)
	}
	switch {
	case hasReading:
		return own.Used, own.Capacity, snapshot.Reported, true
	case !inOrder:
		return 0, 0, snapshot.NoBasis, false
	}
	used, capacity, basis = l.use(c.Key, &l.readings.ordered, l.timeOf(c))
	return used, capacity, basis, false
}

// advance moves the estimate, the reading that stands and the ceiling on.
func (l *Limit) advance(c *Facts, own *reading, hasReading bool) {
	if l.Short() {
		if used, capacity, _ := l.use(c.Key, &l.readings.ordered, c.Start); used > c.FillBefore*capacity {
			c.FillBefore = used / capacity
		}
	}
	if !l.bucket || !hasReading {
		l.count(c, hasReading)
	}
	if hasReading {
		r := c.Key.readingsOf(l)
		l.keep(&r.ordered, own)
		l.limiter.Anchor(r.ordered.Reading)
		if r.ceiling.rises == nil && c.Key.Origin == call.FromLog && l.checkable(own) {
			r.ceiling.rises = &noRises
		}
	}
	if ceiling := &l.readings.ceiling; ceiling.rises != nil {
		ceiling.add(l, c)
		if hasReading {
			ceiling.compare(l, c, own)
		}
	}
}

// press raises OnPressure for the fullest limit that is near. The forecast is only made when it is due.
func (l *Limit) press(c *Facts, g snapshot.Gauge, capacity float64, due bool, near float64) {
	g.Limit, g.FullIn = l.Limit, call.Unknown
	g.Capacity = capacity
	if due {
		g.FullIn = l.fullIn(g.Used, capacity, c.At)
	}
	if l.presses(g, near) && (!c.Is(OnPressure) || g.Fill() > c.Gauge.Fill()) {
		c.Events |= OnPressure
		c.Near, c.Gauge = l, g
	}
}
