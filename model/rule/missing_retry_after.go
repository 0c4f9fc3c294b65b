package rule

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// minMissingWaits spares a single odd reply, such as a proxy's.
const minMissingWaits = 2

func missingRetryAfter() checker {
	return &rule[noNotes]{
		Rule: Rule{"missing-retry-after", "Two or more throttled replies whose headers are logged give neither a wait nor a reset."},
		on:   engine.OnRefusal,
		see: func(r *rule[noNotes], c *engine.Facts) {
			if c.Call.Wait < 0 && c.Call.Traits.Has(call.HeadersLogged) && !statesReset(c.Call) {
				r.count(c, c.Calls)
			}
		},
		judge: func(e *episode[noNotes]) verdict[noNotes] {
			if e.count < minMissingWaits && !e.carriesOn {
				return verdict[noNotes]{}
			}
			return e.whole(snapshot.Info)
		},
		tell: func(v *verdict[noNotes], of subject) (summary, advice message.Text) {
			return message.New("%s of the %s refusals on %s gave no Retry-After.", message.Int(v.count), message.Int(of.view.Throttled), of.name),
				message.New("If the server is yours, send it; if not, back off exponentially with jitter.")
		},
	}
}

// statesReset says whether a reply tells when one of its limits starts anew, which is as good as a wait.
func statesReset(c *call.Call) bool {
	resets := func(r call.Reading) bool { return r.Reset >= 0 }
	return slices.ContainsFunc(c.Limits, resets) || c.Unsized != nil && resets(*c.Unsized)
}
