package model

import (
	"fmt"
	"slices"

	"ratetop/internal/human"
)

const minSwaps = 2

var keySwap = &rule{
	Rule: Rule{"key-swap", "A throttled request is repeated within a second on another key: twice, and for a quarter of the job's refusals."},
	on:   onSwap,
	see: func(s *step) {
		from := s.retry.of.lane.job
		d := open(&from.key.cases, s.rule)
		d.add(s, from, 1)
		d.name(s.key.Name)
		from.key.rejudge = true
	},
	judge: func(d *dossier, of *subject) Finding {
		for i := range d.suspects {
			// Chance matches are rare among a job's refusals, and a job that tours its tenants repeats successes too.
			who := &d.suspects[i]
			who.against = who.job.program.tours / 2
			if j := slices.IndexFunc(of.view.Jobs, func(r Row) bool { return r.Name == who.job.program.name }); j >= 0 {
				who.against = max(who.against, of.view.Jobs[j].Throttled/4)
			}
		}
		v, ok := d.convict(minSwaps)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s sent %s that %s was refused straight on to %s.",
				human.List(v.jobs), human.Count(v.count, "request"), of.view.Name, human.List(d.names)),
			"Slow down instead: swapping keys drains them all, and can get the app suspended.")
	},
}
