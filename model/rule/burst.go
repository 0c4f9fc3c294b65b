package rule

import (
	"cmp"
	"math"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
)

const (
	// burstCalls is the most calls in a second that are still a steady pace.
	burstCalls = 10
	// A burst starts from a fill below maxFillBefore, and its accepted calls take at least minBurstShare of the limit.
	// Refusals alone fill nothing: the limit was full before, or the log has only errors.
	maxFillBefore, minBurstShare = 0.5, 0.4
	// usualGap is advised where no limit gives a rate.
	usualGap = 500 * time.Millisecond
)

// bursts is the most calls that a job started in one second of its bursts.
type bursts struct {
	busiest  int32
	gap      time.Duration // that the key allows for ever
	withRoom bool          // they were refused for their rate alone
}

func (b bursts) plus(later bursts) bursts {
	return bursts{max(b.busiest, later.busiest), later.gap, later.withRoom}
}

// busySeconds is a run of seconds in each of which a job started more than burstCalls calls.
type busySeconds struct {
	second          call.Instant // when the current one began
	fillBefore      float32
	calls, busiest  int32 // in the current second, and in the busiest
	accepted        int32
	filled, counted bool
}

func (run *busySeconds) add(c *engine.Facts) {
	start := c.Start
	if c.Call.Traits.Has(call.CoarseTime) {
		start = c.At // taking a duration off a whole second would only blur which second it was in
	}
	if age := start.Sub(run.second); age >= time.Second {
		if run.calls <= burstCalls || age >= 2*time.Second {
			*run = busySeconds{fillBefore: float32(c.FillBefore)}
		}
		run.second, run.calls = start, 0
	}
	run.calls++
	run.busiest = max(run.busiest, run.calls)
	run.filled = run.filled || c.Is(engine.OnFull)
	if !c.Is(engine.OnRefusal) {
		run.accepted++
	}
}

func burst() checker {
	var runs jobTable[busySeconds]
	return &rule[bursts]{
		Rule:      Rule{"burst", "A job starts over 10 calls in a second, and that takes the key from under half to full, or is refused as abnormal."},
		on:        engine.OnCall,
		event:     true,
		remembers: &runs,
		see: func(r *rule[bursts], c *engine.Facts) {
			if !c.Timely {
				return
			}
			run := runs.at(c.Job)
			run.add(c)
			filled := run.filled && run.busiest > burstCalls && run.fillBefore < maxFillBefore && float64(run.accepted) >= minBurstShare*shortCapacity(c.Key)
			if !filled && (!c.Is(engine.OnRefusal) || !abnormal(c, run)) {
				return
			}
			b := r.count(c, oneIf(!run.counted))
			b.busiest = max(b.busiest, run.busiest)
			b.gap, b.withRoom = c.Key.LastingGap(c.Model), !filled
			run.counted = true
		},
		judge: atLeast[bursts](1),
		tell: func(v *verdict[bursts], of subject) (summary, advice message.Text) {
			who := message.New("%s", v.jobNames())
			if len(v.jobs) == 1 && v.evidence[0].JobGuessed {
				who = message.New("%s (a log that names no job)", v.jobNames())
			}
			advice = message.New("Put the calls in a queue with concurrency 1, %s apart.", message.Duration(cmp.Or(v.notes.gap, usualGap)))
			if v.notes.withRoom {
				return message.New("%s sent %s up to %s calls a second and was refused while its limits had room: %s may judge %s a second or more abnormal.",
					who, of.name, message.Int(v.notes.busiest), message.Name(of.key.Profile.Name), message.Number(of.key.Profile.Abnormal)), advice
			}
			return message.New("%s filled %s in %s of up to %s calls a second.", who, of.name, message.Count(v.count, "burst"), message.Int(v.notes.busiest)), advice
		},
	}
}

// abnormal says whether a refusal that no limit explains came at a rate which the provider says that it may refuse.
func abnormal(c *engine.Facts, run *busySeconds) bool {
	p := c.Key.Profile
	return c.HasRoom && c.Cause == "" && p != nil && p.Abnormal > 0 && float64(min(run.calls, run.accepted)) >= p.Abnormal
}

// shortCapacity is the size of the key's smallest short limit.
func shortCapacity(k *engine.Key) float64 {
	least := math.Inf(1)
	for _, l := range k.Limits {
		if l.Short() && l.Unit == call.InCalls {
			least = min(least, l.Size())
		}
	}
	return least
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
