package model

import (
	"fmt"

	"ratetop/internal/human"
)

// One retry can be right: it may carry a refreshed token. Those after it count, and one such can be an accident.
const minFutileRetries = 2

var futileRetry = &rule{
	Rule: Rule{"futile-retry", "A 400, 401 or true 403 is retried again and again."},
	on:   onRetry,
	see: func(s *step) {
		c := &s.retry.of
		permanent := c.class == Unauthorized || c.class == Forbidden || c.class == OtherClass && c.status == 400
		if permanent && c.sameStatus >= 2 && s.call.Status == c.status && !s.retry.routine {
			d, who := s.note()
			d.name(c.status.String())
			who.worst = max(who.worst, float64(c.sameStatus+1))
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(minFutileRetries)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s kept retrying %s on %s, which no retry can cure: up to %.0f tries of one request.",
				human.List(v.jobs), human.List(d.names), of.view.Name, v.worst),
			"Take 400, 401 and 403 out of the retry loop; on a 401, refresh the token once.")
	},
}
