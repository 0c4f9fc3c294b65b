package rule

import (
	"ratetop/model/engine"
	"ratetop/model/message"
)

func secretInLog() checker {
	return &rule[noNotes]{
		Rule: Rule{"secret-in-log", "A call's line holds a raw credential."},
		on:   engine.OnSecret,
		see: func(r *rule[noNotes], c *engine.Facts) {
			r.count(c, c.Calls)
		},
		judge: atLeast[noNotes](1),
		tell: func(v *verdict[noNotes], of subject) (summary, advice message.Text) {
			return message.New("A raw credential for %s was logged with %s.", of.name, message.Count(v.count, "call")),
				message.New("Log an alias or a hash instead, and treat the credential as known to all who can read the log.")
		},
	}
}
