package rule

import (
	"slices"

	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// denials is the statuses that a job was denied with.
type denials struct{ statuses names }

func (d denials) plus(later denials) denials { return denials{d.statuses.with(later.statuses...)} }

func authFailure() checker {
	return &rule[denials]{
		Rule:     Rule{"auth-failure", "A job gets 3 or more 401s or true 403s in a row, on its key or on one endpoint."},
		on:       engine.OnFailure,
		event:    true,
		failures: true,
		see: func(r *rule[denials], c *engine.Facts) {
			if c.Run.Denied > 0 {
				d := r.count(c, c.Run.Denied)
				d.statuses = d.statuses.with(c.Call.Status.String())
			}
		},
		judge: func(e *episode[denials]) verdict[denials] {
			return e.guilty(1, snapshot.Critical)
		},
		tell: func(v *verdict[denials], of subject) (summary, advice message.Text) {
			advice = message.New("This is no rate limit: refresh or reissue the token.")
			if !slices.Contains(v.notes.statuses, "401") {
				advice = message.New("This is no rate limit: check the app's scopes, and that it is still installed.")
			}
			return message.New("%s was denied %s in a row with %s.", of.name, message.Count(v.count, "call"), message.Names(v.notes.statuses)), advice
		},
	}
}
