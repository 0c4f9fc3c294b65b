package rule

import (
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/retry"
)

// One retry can be right: it may carry a refreshed token. Those after it count, and one such can be an accident.
const minFutileRetries = 2

// futileTries is what a job retried in vain, and how often.
type futileTries struct {
	statuses  names
	mostTries int32
}

func (f futileTries) plus(later futileTries) futileTries {
	return futileTries{f.statuses.with(later.statuses...), max(f.mostTries, later.mostTries)}
}

func futileRetry() checker {
	return &rule[futileTries]{
		Rule: Rule{"futile-retry", "A 400, 401 or true 403 is retried again and again."},
		on:   engine.OnRetry,
		see: func(r *rule[futileTries], c *engine.Facts) {
			f := c.Retry.Of
			permanent := f.Class == call.Unauthorized || f.Class == call.Forbidden || f.Class == call.OtherClass && f.Status == 400
			if permanent && f.SameStatus >= 2 && c.Call.Status == f.Status && c.Retry.Tie >= retry.NextAttempt {
				futile := r.count(c, 1)
				*futile = futile.plus(futileTries{names{f.Status.String()}, f.SameStatus + 1})
			}
		},
		judge: atLeast[futileTries](minFutileRetries),
		tell: func(v *verdict[futileTries], of subject) (summary, advice message.Text) {
			return message.New("%s kept retrying %s on %s, which no retry can cure: up to %s tries of one request.",
					v.jobNames(), message.Names(v.notes.statuses), of.name, message.Int(v.notes.mostTries)),
				message.New("Take 400, 401 and 403 out of the retry loop; on a 401, refresh the token once.")
		},
	}
}
