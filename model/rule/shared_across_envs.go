package rule

import (
	"strings"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// environments is those that a key was used in.
type environments struct{ names names }

func (e environments) plus(later environments) environments {
	return environments{e.names.with(later.names...)}
}

func sharedAcrossEnvs() checker {
	return &rule[environments]{
		Rule: Rule{"shared-across-envs", "One key is used in two environments."},
		on:   engine.OnOtherEnv,
		see: func(r *rule[environments], c *engine.Facts) {
			// A host or an address says nothing of the credential behind it.
			if c.Key.Kind <= call.ByAddress {
				return
			}
			before, now := c.Key.Previous.Env, c.Call.Caller.Value().Env
			if before != "" && now != "" && !strings.EqualFold(before, now) {
				e := r.episode(c)
				e.add(c, c.Job, c.Calls)
				e.notes.names = e.notes.names.with(before, now)
			}
		},
		judge: func(e *episode[environments]) verdict[environments] {
			return e.whole(snapshot.Warning)
		},
		tell: func(v *verdict[environments], of subject) (summary, advice message.Text) {
			return message.New("%s is used in %s environments: %s.", of.name, message.Int(len(v.notes.names)), message.Names(v.notes.names)),
				message.New("Issue a key for each environment, so that a test run cannot use up production's limits.")
		},
	}
}
