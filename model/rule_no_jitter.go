package model

import (
	"fmt"

	"ratetop/internal/human"
)

// minHerd is more retries in one instant than a few workers make by chance.
const minHerd = 8

var noJitter = &rule{
	Rule: Rule{"no-jitter", "8 or more of a job's retries, and half of all that wait, start within 100 ms."},
	on:   onRetry,
	see: func(s *step) {
		h := s.job.herd
		if h.size < minHerd || 2*h.size < h.waiting || s.retry.gap < 2*herdSpread || s.retry.routine || s.call.Traits.Has(CoarseTime) {
			return
		}
		d := s.dossier()
		who := d.add(s, s.job, int64(h.size-h.noted))
		h.noted, who.worst = h.size, max(who.worst, float64(h.size))
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(minHerd)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s retried on %s in waves: up to %.0f retries woke in the same instant, %d in all.",
				human.List(v.jobs), of.view.Name, v.worst, v.count),
			"Add a random share to each pause, so that retries spread out.")
	},
}
