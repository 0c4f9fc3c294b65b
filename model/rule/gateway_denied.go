package rule

import (
	"ratetop/model/engine"
	"ratetop/model/message"
)

// leastDenied is how many denials it takes. One or two are a scanner at a closed path.
const leastDenied = 3

func gatewayDenied() checker {
	return &rule[noNotes]{
		Rule:  Rule{"gateway-denied", "HAProxy's metrics count 3 or more requests that it denied itself."},
		on:    engine.OnDenial,
		event: true,
		see: func(r *rule[noNotes], c *engine.Facts) {
			r.count(c, c.Calls)
		},
		judge: atLeast[noNotes](leastDenied),
		tell: func(v *verdict[noNotes], of subject) (summary, advice message.Text) {
			return message.New("The gateway denied %s on %s itself, which may be a rate limit's refusals.", message.Count(v.count, "call"), of.name),
				message.New("Give its log too: its metrics do not tell a rate limit from an access rule.")
		},
	}
}
