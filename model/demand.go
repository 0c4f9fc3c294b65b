package model

import (
	"slices"
	"time"

	"ratetop/model/internal/replay"
)

// maxRecorded caps the calls that an engine keeps for WhatIf.
const maxRecorded = 1_000_000

// demand is a key's calls, kept for WhatIf.
type demand struct {
	origin    Instant
	attempts  []replay.Attempt
	endpoints map[*endpoint]int32
	longWaits map[chainID]int32 // attempts not yet retried
	opening   map[*limit]opening
	byQuota   bool // of the latest refusal that a limit explained
	coarse    bool
	cut       bool // maxRecorded was reached
}

// opening is what a limit's first reading says of the time before the log.
type opening struct {
	used             float64
	resetAt, longest time.Duration // longest is of all its resets: a lower bound for an unstated window
}

func (e *Engine) record(s *step, counted bool) {
	k, c := s.key, s.call
	if k.demand == nil {
		k.demand = &demand{origin: s.start, endpoints: map[*endpoint]int32{}, opening: map[*limit]opening{}, longWaits: map[chainID]int32{}}
	}
	d := k.demand
	if d.cut = e.recorded >= maxRecorded; d.cut {
		return
	}
	e.recorded++
	if _, ok := d.endpoints[s.lane.endpoint]; !ok {
		d.endpoints[s.lane.endpoint] = int32(len(d.endpoints))
	}
	a := replay.Attempt{
		Start: s.start.Sub(d.origin), End: s.at.Sub(d.origin), Wait: c.Wait, Job: int32(slices.Index(k.jobs, s.job)),
		Endpoint: d.endpoints[s.lane.endpoint], RetryOf: -1, Refused: c.Class == Throttled, Prelude: !counted,
	}
	if s.blamed != nil {
		d.byQuota = s.blamed.Algorithm != LeakyBucket
	}
	a.ByQuota = d.byQuota
	if s.events&onRetry != 0 && s.retry.of.class == Throttled {
		a.RetryOf = s.retry.of.attempt
	}
	// After a wait of minutes, a job's jitter can take its retry past what counts as one. It is the same request still.
	id := chainID{s.job, c.Request}
	if i, ok := d.longWaits[id]; ok && s.events&onRetry == 0 && a.Start-d.attempts[i].End < 3*d.attempts[i].Wait {
		a.RetryOf = i
	}
	if delete(d.longWaits, id); a.Refused && c.Wait > time.Minute && c.Request != 0 {
		d.longWaits[id] = int32(len(d.attempts))
	}
	if s.retry.open != nil {
		s.retry.open.attempt = int32(len(d.attempts))
	}
	d.attempts, d.coarse = append(d.attempts, a), d.coarse || c.Traits.Has(CoarseTime)

	for _, l := range k.limits {
		o, seen := d.opening[l]
		if r := &l.seen; r.arrived == s.at {
			if !seen && !a.Refused {
				o.used = max(r.used-max(float64(len(d.attempts)), l.logged), 0)
			}
			if r.resetAt != 0 && o.resetAt == 0 {
				o.resetAt = r.resetAt.Sub(d.origin)
			}
			o.longest = max(o.longest, r.resetAt.Sub(s.at))
			d.opening[l] = o
		}
	}
}

// server returns the key's limits that a replay can count calls against.
func (k *key) server() *replay.Server {
	s := new(replay.Server)
	for _, l := range k.limits {
		o := k.demand.opening[l]
		def := l.Limit
		if l.seen.capacity > 0 {
			def = l.resized(l.seen.capacity)
		}
		if def.Window == 0 {
			def.Window = o.longest.Round(time.Second)
		}
		if def.Window <= 0 || def.Unit != InCalls && (def.Unit != InSeconds || !k.timed) {
			continue
		}
		if def.Algorithm == FixedWindow && o.resetAt == 0 {
			o.resetAt = def.Window - time.Duration(k.demand.origin)%def.Window
		}
		s.Limits = append(s.Limits, replay.Limit{
			Capacity: def.Capacity, Window: def.Window, Leaky: def.Algorithm == LeakyBucket, Fixed: def.Algorithm == FixedWindow,
			Seconds: def.Unit == InSeconds, Used: o.used, ResetAt: o.resetAt,
		})
	}
	return s
}

// spread places the calls of each whole second evenly within it.
func spread(attempts []replay.Attempt) []replay.Attempt {
	attempts = slices.Clone(attempts)
	for rest := attempts; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].End == rest[0].End {
			n++
		}
		for i := range n {
			offset := time.Second * time.Duration(i) / time.Duration(n)
			rest[i].Start, rest[i].End = rest[i].Start+offset, rest[i].End+offset
		}
		rest = rest[n:]
	}
	return attempts
}
