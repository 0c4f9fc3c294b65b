package model

import (
	"fmt"
	"math"
	"time"

	"ratetop/internal/human"
)

// minSkewRun rules out a stalled reply or a slow log write.
const minSkewRun = 5

var clockSkew = &rule{
	Rule:      Rule{"clock-skew", "The Date header and the log's clock differ by over 5 s on 5 calls in a row."},
	on:        onSkew,
	perSource: true,
	see: func(s *step) {
		if sk := s.key.skew; sk.run >= minSkewRun {
			d, _ := s.note()
			if d.worst = sk.by.Seconds(); sk.run == minSkewRun {
				d.count += minSkewRun - 1
			}
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		by, side := seconds(math.Abs(d.worst)), "ahead of"
		if d.worst < 0 {
			side = "behind"
		}
		advice := "Fix this host's clock: a Retry-After given as a date is off by as much."
		if by > 15*time.Minute && (by-by.Round(30*time.Minute)).Abs() < 2*maxSkew {
			advice = "That looks like a time zone: give the log's zone with --tz."
		}
		return Finding{
			Severity: Warning,
			Summary:  fmt.Sprintf("The clock of %s is %s %s the server's.", d.evidence[0].Source, human.Duration(by.Round(time.Second)), side),
			Advice:   advice,
		}
	},
}
