package rule

import (
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/retry"
)

// endlessTries is twice the cap that retry libraries commonly default to.
const endlessTries = 10

// longChains is the most tries that a job gave one request.
type longChains struct{ mostTries int32 }

func (l longChains) plus(later longChains) longChains {
	return longChains{max(l.mostTries, later.mostTries)}
}

func endlessRetry() checker {
	return &rule[longChains]{
		Rule: Rule{"endless-retry", "One request is tried 10 times or more."},
		on:   engine.OnRetry,
		see: func(r *rule[longChains], c *engine.Facts) {
			if tries := c.Retry.Of.Tries + 1; tries >= endlessTries && c.Retry.Tie >= retry.NextAttempt {
				// A request counts once, and again if it outlasts an episode.
				chains := r.count(c, oneIf(tries == endlessTries || r.episode(c).partOf(c.Job).count == 0))
				chains.mostTries = max(chains.mostTries, tries)
			}
		},
		judge: atLeast[longChains](1),
		tell: func(v *verdict[longChains], of subject) (summary, advice message.Text) {
			return message.New("%s did not give up on %s: %s tried %s times or more, up to %s.",
					v.jobNames(), of.name, message.Count(v.count, "request"), message.Int(endlessTries), message.Int(v.notes.mostTries)),
				message.New("Cap the tries at about five, then put the work back in the queue.")
		},
	}
}
