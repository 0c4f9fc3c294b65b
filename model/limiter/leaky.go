package limiter

import (
	"time"

	"ratetop/model/call"
)

// leaky is a bucket that each call fills and that drains at a steady rate. A token bucket and GCRA behave the same.
type leaky struct {
	capacity, rate float64 // rate is a second's drain, or 0 when unknown
	level          float64
	levelAt        call.Instant
}

func newLeaky(l call.Limit, _ time.Duration) Limiter {
	return &leaky{capacity: l.Capacity, rate: call.Rate(l)}
}

func (b *leaky) Add(at call.Instant, cost float64, _ time.Duration) {
	b.level = min(b.Used(at)+cost, b.capacity)
	b.levelAt = max(b.levelAt, at)
}

func (b *leaky) Used(at call.Instant) float64 { return Drain(b.level, b.rate, at.Sub(b.levelAt)) }

// Drain is the level of a bucket after an idle time. It is never below 0, and a negative time drains nothing.
func Drain(level, perSecond float64, idle time.Duration) float64 {
	level -= perSecond * float64(max(idle, 0)) * 1e-9
	if level > 0 {
		return level
	}
	return 0
}

func (b *leaky) RoomAt(at call.Instant, cost float64) call.Instant {
	excess := b.Used(at) + cost - b.capacity
	switch {
	case excess <= rounding:
		return at
	case b.rate == 0 || cost > b.capacity+rounding:
		return 0
	}
	return max(at, b.levelAt).Add(call.Seconds(excess/b.rate) + 1)
}

func (b *leaky) Anchor(r Reading) { b.level, b.levelAt = r.Used, r.At }

func (b *leaky) Aged(r Reading, at call.Instant) float64 {
	if b.rate == 0 || r.Arrived == NoTime {
		return held(r, at, 0)
	}
	return Drain(r.Used, b.rate, at.Sub(r.At))
}

func (b *leaky) ResetAt(call.Instant) call.Instant { return 0 }

// Fills wants a rise of two, since readings are rounded.
func (b *leaky) Fills(t Trend) bool { return t.Rise >= 2 }

// A Bucket is memory for a leaky bucket, to be part of a larger value.
type Bucket struct{ leaky leaky }

// New is the package's New, in this memory if the limit is a leaky bucket.
func (b *Bucket) New(l call.Limit) Limiter {
	if l.Algorithm != call.LeakyBucket {
		return New(l)
	}
	b.leaky = leaky{capacity: l.Capacity, rate: call.Rate(l)}
	return &b.leaky
}
