package model

import (
	"fmt"
	"time"

	"ratetop/internal/human"
)

// Three gaps show a trend, and three such signs rule out the luck of jitter.
const minFlatGaps, minFlatRetries = 3, 3

var noBackoff = &rule{
	Rule: Rule{"no-backoff", "With no wait given, the gaps between a request's retries do not grow."},
	on:   onRetry,
	see: func(s *step) {
		c, gap := &s.retry.of, s.retry.gap
		transient := c.class == Throttled || c.class == NoResponse || c.status >= 500
		// Without the headers, steady gaps may be a steady Retry-After, unless they are under its one second.
		visible := c.traits.Has(HeadersLogged) || c.class == NoResponse || gap < 900*time.Millisecond
		if !transient || !visible || c.wait >= 0 || c.unadvised+1 < minFlatGaps || s.retry.routine || c.traits.Has(CoarseTime) {
			return
		}
		// A gap of half a minute is as far as most backoffs go.
		if max(c.longest, gap) > c.firstGap*3/2+50*time.Millisecond || gap >= 30*time.Second {
			s.dossier().suspect(s.job).against++
			return
		}
		_, who := s.note()
		who.worst = gap.Seconds()
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(minFlatRetries)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s retried on %s without backing off: %s came no later than the first, about %s apart.",
				human.List(v.jobs), of.view.Name, human.Count(v.count, "retry"), human.Duration(seconds(v.worst))),
			"Double the pause after each failure, with jitter and a cap.")
	},
}
