package engine

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

// zoneLevels follows a gateway's zones as calls arrive, to tell the 503s of its limits from those of an outage before
// they are counted.
type zoneLevels map[zoneID]*zoneLevel

type zoneID struct {
	zone, host, allowance string
}

type zoneLevel struct {
	limiter limiter.Limiter
	lastEnd call.Instant
	took    time.Duration // the latest accepted call
}

const (
	// maxZoneLevels caps them. At the cap all are evicted.
	maxZoneLevels = 200_000
	// instant is the longest that a gateway takes to refuse a call.
	instant = 5 * time.Millisecond
	// nearlyFull is the share of a zone from which a refusal is taken to be its own.
	nearlyFull = 0.75
)

// classed returns the call as a throttle if it has the status of a zone that may have been full.
func (levels *zoneLevels) classed(c *call.Call, who *call.Caller, k *arrivedKey) *call.Call {
	refused := c.Class == call.Throttled
	mayBeRefusal := !refused && !who.Forwarded && !c.Gate.LetThrough() && c.Duration <= instant && c.Status >= 400
	if !slices.ContainsFunc(who.Zones.List, func(z call.Zone) bool { return z.Status != 429 }) || refused {
		return c
	}
	explained, uncounted := false, false
	for _, z := range who.Zones.List {
		if mayBeRefusal && z.Status == c.Status && !z.DryRun {
			l := k.ordered.Limit(z.Name)
			uncounted = uncounted || !z.Counted
			explained = explained || l != nil && levels.of(l, who).mayBeFull(l, z, c)
		}
	}
	since := k.refusingSince
	k.refusingSince = 0
	if uncounted && !explained {
		if since == 0 {
			since = c.Time
		}
		k.refusingSince = since
		explained = c.Time.Sub(since) <= longestUncountedRun
	}
	if explained {
		refusal := *c
		refusal.Class = call.Throttled
		return &refusal
	}
	for _, z := range who.Zones.List {
		// A 503 that the log cannot place is left out, so that an outage does not fill the zone and pass for refusals.
		if l := k.ordered.Limit(z.Name); l != nil && (z.Status != c.Status || !mayBeRefusal) {
			level := levels.of(l, who)
			level.limiter.Add(c.Start(), 1, max(c.Duration, 0))
			level.lastEnd, level.took = c.Time, c.Duration
		}
	}
	return c
}

// longestUncountedRun is how long a zone that cannot be counted may refuse all of a key's calls. Longer is an outage.
const longestUncountedRun = 2 * time.Second

func (levels *zoneLevels) of(l *limit.Limit, who *call.Caller) *zoneLevel {
	id := zoneID{zone: l.Name, host: who.Host}
	switch {
	case l.Scope == call.PerAddress && who.Address != "":
		id.allowance = who.Address
	case l.Scope != call.Shared:
		id.allowance = who.Key
	}
	level := (*levels)[id]
	if level == nil {
		if *levels == nil || len(*levels) == maxZoneLevels {
			*levels = zoneLevels{}
		}
		level = &zoneLevel{limiter: limiter.New(l.Limit)}
		(*levels)[id] = level
	}
	return level
}

// mayBeFull allows for what the log does not show yet: calls that are delayed or in flight, and parts of a second.
func (level *zoneLevel) mayBeFull(l *limit.Limit, z call.Zone, c *call.Call) bool {
	at := c.Start()
	if c.Traits.Has(call.CoarseTime) {
		at = at.Add(-time.Second)
	}
	if level.took > instant && c.Time.Sub(level.lastEnd) <= l.StaysFull()+level.took {
		return true
	}
	used := level.limiter.Used(at)
	return used > 0 && used+1 > nearlyFull*(l.Capacity-z.Smaller-z.Delayed)
}
