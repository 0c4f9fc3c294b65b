package coverage

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// spellGap is the longest time between two refusals, beyond the first one's wait, in which a key is still refusing.
	spellGap = time.Minute
	// A part of that time has so many accepted calls and lasts so long, so that no single call or burst sets its rate.
	partCalls, partSpan = 5, 5 * time.Second
)

// throughput counts the calls that were accepted between refusals.
type throughput struct {
	refusedAt    call.Instant
	wait         time.Duration // of the latest refusal
	since        int64         // accepted calls since then
	all, part    stretch
	lowest, most float64 // rates of the parts that are over
}

type stretch struct {
	accepted int64
	span     time.Duration
}

func (s stretch) rate() float64 { return float64(s.accepted) / s.span.Seconds() }
func (s stretch) enough() bool  { return s.accepted >= partCalls && s.span >= partSpan }

func (k *Key) followThroughput(c *call.Ordered) {
	t := k.throughput
	switch {
	case !c.InOrder, !c.Counted:
	case c.Call.Class == call.OK && t != nil:
		t.since += c.Calls
	case c.Call.Class == call.Throttled && t == nil:
		k.throughput = &throughput{refusedAt: c.At, wait: c.Call.Wait}
	case c.Call.Class == call.Throttled:
		if gap := c.At.Sub(t.refusedAt); gap <= spellGap+max(t.wait, 0) {
			t.add(stretch{t.since, gap})
		}
		t.refusedAt, t.wait, t.since = c.At, c.Call.Wait, 0
	}
}

func (t *throughput) add(s stretch) {
	t.all = stretch{t.all.accepted + s.accepted, t.all.span + s.span}
	t.part = stretch{t.part.accepted + s.accepted, t.part.span + s.span}
	if !t.part.enough() {
		return
	}
	rate := t.part.rate()
	if t.most == 0 || rate < t.lowest {
		t.lowest = rate
	}
	t.most = max(t.most, rate)
	t.part = stretch{}
}

// Throughput returns what the key let through while it was refusing, or nil where the log does not show that.
func (k *Key) Throughput() *snapshot.Throughput {
	t := k.throughput
	if t == nil || !t.all.enough() || k.Sampled || k.Lacks(snapshot.NoSuccesses) {
		return nil
	}
	rate := t.all.rate()
	return &snapshot.Throughput{PerSecond: rate, Range: [2]float64{min(t.lowest, rate), max(t.most, rate)}}
}
