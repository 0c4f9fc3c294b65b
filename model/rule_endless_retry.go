package model

import (
	"fmt"

	"ratetop/internal/human"
)

// endlessTries is twice the cap that retry libraries commonly default to.
const endlessTries = 10

var endlessRetry = &rule{
	Rule: Rule{"endless-retry", "One request is tried 10 times or more."},
	on:   onRetry,
	see: func(s *step) {
		tries := s.retry.of.tries + 1
		if tries < endlessTries || s.retry.routine {
			return
		}
		var requests int64
		if tries == endlessTries {
			requests = 1
		}
		who := s.dossier().add(s, s.job, requests)
		who.worst = max(who.worst, float64(tries))
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(1)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s did not give up on %s: %s tried %d times or more, up to %.0f.",
				human.List(v.jobs), of.view.Name, human.Count(v.count, "request"), endlessTries, v.worst),
			"Cap the tries at about five, then put the work back in the queue.")
	},
}
