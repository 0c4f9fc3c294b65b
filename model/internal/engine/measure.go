package engine

import (
	"time"

	"ratetop/model/internal/call"
	"ratetop/model/internal/snapshot"
)

// measure moves the key's limits on by one call, and puts a refusal down to the limit that was full.
func (k *Key) measure(c *Facts, inOrder bool, near, calmBelow float64) {
	k.Calls += c.Calls
	if c.Call.Class == call.OK {
		k.OKCalls += c.Calls
	}
	k.host.calls += c.Calls
	refused := c.Call.Class == call.Throttled
	if k.calm.limits != 0 && (!inOrder || !k.calm.takes(c)) {
		k.endCalm()
	}
	listed := uint64(k.calm.limits)
	stated, fullest := listed != 0, 0.0
	var blame blameRank
	for i, l := range k.Limits {
		if listed>>uint(i)&1 != 0 {
			continue
		}
		l.Fill = call.Unknown
		if !l.Governs(c.Model) {
			continue
		}
		var used float64
		capacity, basis, hasReading := l.Capacity, snapshot.Estimated, false
		if inOrder && l.onlyCounts(c) {
			used = l.countAccepted(c.At, c.Calls, c.Call.Duration)
			if fill := used / capacity; fill < calmBelow && listed == 0 && l.spending == nil && k.models == nil {
				l.Fill = float32(fill)
				k.calm.add(i, l, calmBelow)
			}
		} else {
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
	return l.readings == &noReadings && l.mayBeCalm() && l.Learned == nil && c.Call.Class == call.OK &&
		(l.Unit == call.InCalls || c.Call.Duration >= 0)
}

// countAccepted is the short way of follow, and returns the use.
func (l *Limit) countAccepted(at call.Instant, calls int64, busy time.Duration) float64 {
	l.Cost = float64(calls)
	if l.Unit == call.InSeconds {
		l.Cost = busy.Seconds()
	}
	l.countedAt = max(l.countedAt, at)
	l.limiter.Add(at, l.Cost, busy)
	return l.limiter.Used(at)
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
