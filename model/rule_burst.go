package model

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"ratetop/internal/human"
)

var burst = &rule{
	Rule: Rule{"burst", "A job starts over 10 calls in a second, and that takes the key from under half to full."},
	on:   onRush,
	see: func(s *step) {
		r := &s.job.rush
		// Refusals alone fill nothing: the limit was full before, or the log has only errors.
		if r.before >= 0.5 || float64(r.accepted) < 0.4*s.key.shortCapacity() {
			return
		}
		var bursts int64
		if !r.accused {
			bursts, r.accused = 1, true
		}
		who := s.dossier().add(s, s.job, bursts)
		who.worst = max(who.worst, float64(r.most))
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(1)
		if !ok {
			return Finding{}
		}
		who := human.List(v.jobs)
		if len(v.jobs) == 1 && d.evidenceFor(v.jobs)[0].Caller.Value().JobGuessed {
			who += " (a log that names no job)"
		}
		return v.finding(Warning,
			fmt.Sprintf("%s filled %s in %s of up to %.0f calls a second.",
				who, of.view.Name, human.Count(v.count, "burst"), v.worst),
			"Put the calls in a queue with concurrency 1, "+human.Duration(cmp.Or(of.key.lastingGap(), 500*time.Millisecond))+" apart.")
	},
}

// shortCapacity is the size of the key's smallest short limit.
func (k *key) shortCapacity() float64 {
	least := math.Inf(1)
	for _, l := range k.limits {
		if l.short() && l.Unit == InCalls {
			least = min(least, cmp.Or(l.seen.capacity, l.Capacity))
		}
	}
	return least
}

// lastingGap is the pace that the key's short limits allow for ever, or 0.
func (k *key) lastingGap() (gap time.Duration) {
	for _, l := range k.limits {
		if l.short() && l.Unit == InCalls && l.rate > 0 {
			gap = max(gap, seconds(1/l.rate))
		}
	}
	return gap
}
