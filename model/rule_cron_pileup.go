package model

import (
	"fmt"
	"slices"
	"time"

	"ratetop/internal/human"
)

// pileupWithin is how long after the minute a full limit is still put down to it.
const pileupWithin = 2 * time.Minute

var cronPileup = &rule{
	Rule: Rule{"cron-pileup", "Jobs on one key wake within 5 s of a round minute, and it runs full."},
	on:   onFull | onRefusal,
	see: func(s *step) {
		w := s.key.wakes
		if w == nil || len(w.jobs) < 2 || s.at.Sub(w.minute) > pileupWithin || !slices.Contains(w.jobs, s.job) ||
			s.events&onFull == 0 && s.roomy {
			return
		}
		d := s.dossier()
		if w.accused == 0 {
			d.stretch(w.minute, 1)
		}
		for ; w.accused < len(w.jobs); w.accused++ {
			d.suspect(w.jobs[w.accused]).count++
			if len(d.evidence) < maxEvidence {
				d.evidence = append(d.evidence, w.calls[w.accused])
			}
		}
		d.stretch(s.at, 0)
		// Every job seems to wake where a log starts, so that alone proves nothing.
		d.proven = d.proven || w.rested >= 2
	},
	judge: func(d *dossier, of *subject) Finding {
		v, _ := d.convict(1)
		if !d.proven {
			return Finding{}
		}
		v.count = d.count
		return v.finding(Warning,
			fmt.Sprintf("%s woke together on a round minute and filled %s, %s.", human.List(v.jobs), of.view.Name, times(d.count)),
			"Stagger their schedules by a few minutes, or add a random delay at start.")
	},
}

func times(n int64) string {
	if n == 1 {
		return "once"
	}
	return human.Count(n, "time")
}
