package whatif

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
)

// A rateOf is the use a second to plan with for a limit.
type rateOf func(l serverLimit) float64

func exactly(l serverLimit) float64 { return call.Rate(l.Limit) }

const (
	// paceMargin is how much slower than a limit's rate a suggested pace is, since timers are uneven.
	paceMargin = 1.05
	// A limit of under tinyLimit calls has no burst to absorb that, and gets tinyLimitMargin.
	tinyLimit, tinyLimitMargin = 3, 1.12
	// fullShare is all of a limit's rate, with room for rounding.
	fullShare = 1.001
)

// safely leaves a margin, and takes a learned limit at its slowest.
func safely(l serverLimit) float64 {
	rate := exactly(l) / paceMargin
	if l.Capacity < tinyLimit {
		rate = exactly(l) / tinyLimitMargin
	}
	if l.learned != nil && l.learned.RateRange[0] > 0 {
		rate = min(rate, l.learned.RateRange[0])
	}
	return rate
}

// lastingGap is the pace that the key's limits allow for ever, beside any unseen consumer, to calls that cost what a
// job's do, or with nil what all do. It is 0 if none has a rate.
func (s *replay) lastingGap(rateOf rateOf, of *engine.Job) (gap time.Duration) {
	for _, l := range s.server.limits {
		if !l.binding || exactly(l) == 0 {
			continue
		}
		var cost, requests float64
		for i, j := range s.demand.jobs {
			if of != nil && i != of.Number {
				continue
			}
			for _, r := range j.requests {
				cost += r.cost(&l)
				requests++
			}
		}
		if cost > 0 {
			calls := rateOf(l) * requests / cost
			gap = max(gap, call.Seconds(1/max(calls-s.server.unseen, calls/10)))
		}
	}
	return gap
}

// slowdowns are the multiples of the fastest lasting pace that a search tries.
var slowdowns = []float64{1, 1.04, 1.08, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20}

// fastestPace is where a search starts when no limit has a rate.
const fastestPace = 100 * time.Millisecond

// paceSteps returns n ever slower paces for some jobs. At the first, those on one key share what it allows for ever.
func paceSteps(replays []*replay, jobs []*candidateJob) (n int, step func(i int) []Change) {
	lasting := make([]time.Duration, len(jobs))
	for _, s := range replays {
		var sharing []int
		for i, j := range jobs {
			if s.key.Job(j.name) != nil {
				sharing = append(sharing, i)
			}
		}
		for _, i := range sharing {
			gap := cmp.Or(s.lastingGap(safely, s.key.Job(jobs[i].name)), fastestPace)
			lasting[i] = max(lasting[i], gap*time.Duration(len(sharing)))
		}
	}
	return len(slowdowns), func(step int) (changes []Change) {
		for i, j := range jobs {
			changes = append(changes, Change{Kind: PaceChange, Job: j.name, Delay: roundPace(float64(lasting[i]) * slowdowns[step])})
		}
		return changes
	}
}

// roundPace rounds nanoseconds up by at most a twentieth, to a figure that people would type.
func roundPace(pace float64) time.Duration {
	unit := math.Pow(10, math.Floor(math.Log10(max(pace/20, 1))))
	return time.Duration(min(math.Ceil(pace/unit-1e-6)*unit, float64(maxDelay)))
}

// paceCaveat warns of a pace that works only because the runs end before the limit fills.
func paceCaveat(replays []*replay, changes []Change) message.Text {
	for _, s := range replays {
		var gap time.Duration
		share := 0.0
		for i, c := range s.changesByJob(changes) {
			if c.Pace > 0 && !c.OwnKey {
				gap = s.lastingGap(exactly, s.key.Jobs[i])
				share += float64(gap) / float64(c.Pace)
			}
		}
		if share > fullShare {
			return message.New("%s sustains one call per %s in all, so a faster pace holds only for runs no longer than these.",
				message.Name(s.key.Name), message.Duration(gap))
		}
	}
	return message.Text{}
}

// learnedNote says which of the limits were learned from the log, or is empty.
func (s *server) learnedNote() message.Text {
	var names message.Names
	learned := message.New("learned from the log")
	for _, l := range s.limits {
		if l.learned == nil {
			continue
		}
		names = append(names, strconv.Quote(l.Name))
		if !l.learned.Confident {
			learned = message.New("learned from the log with low confidence")
		}
	}
	if len(names) == 0 {
		return message.Text{}
	}
	return message.New("is replayed against %s, %s; a suggested pace takes the slowest rate that fits", names, learned)
}
