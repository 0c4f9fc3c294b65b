package model

import (
	"fmt"

	"ratetop/internal/human"
)

const (
	minDuplicates = 3
	// A longer run of writes to one item is a stream of updates, not a double click.
	maxDuplicateRun = 4
)

var duplicateRequest = &rule{
	Rule: Rule{"duplicate-request", "A write that succeeded is repeated within 2 s on the same item or idempotency key, 3 times or more."},
	on:   onRewrite,
	see: func(s *step) {
		switch repeats := s.key.writes.repeats; {
		case repeats <= maxDuplicateRun:
			d, _ := s.note()
			d.name(s.lane.endpoint.name)
		case repeats == maxDuplicateRun+1:
			s.dossier().suspect(s.job).against += 2 * maxDuplicateRun
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(minDuplicates)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s repeated %s on %s within 2 s of success: %s.",
				human.List(v.jobs), human.Count(v.count, "write"), of.view.Name, human.List(d.names)),
			"Lock the button while a request is out, and acknowledge webhooks before working on them.")
	},
}
