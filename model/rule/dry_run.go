package rule

import (
	"slices"

	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// trial is the calls of a key that limits in a dry run would have refused.
type trial struct{ byLimit []snapshot.Cause }

func (t trial) plus(later trial) trial {
	sum := slices.Clone(t.byLimit)
	for _, c := range later.byLimit {
		sum = limit.AddCause(sum, c.Limit, c.Count)
	}
	return trial{sum}
}

func dryRun() checker {
	return &rule[trial]{
		Rule: Rule{"dry-run", "A gateway logs that a limit in a dry run would have refused calls."},
		on:   engine.OnWouldRefuse,
		see: func(r *rule[trial], c *engine.Facts) {
			e := r.episode(c)
			e.add(c, c.Job, 1)
			e.notes.byLimit = limit.AddCause(e.notes.byLimit, c.Call.Gate.WouldRefuse, 1)
		},
		judge: func(e *episode[trial]) verdict[trial] {
			v := e.whole(snapshot.Info)
			v.notes.byLimit = slices.Clone(v.notes.byLimit)
			return v
		},
		tell: func(v *verdict[trial], of subject) (summary, advice message.Text) {
			var limits message.Names
			for _, c := range limit.RankCauses(slices.Clone(v.notes.byLimit), 0) {
				limits = append(limits, c.Limit)
			}
			v.cause = limits[0]
			return message.New("%s would have had %s of %s refused by %s, in a dry run.", of.name, message.Int(v.count), message.Count(of.view.Calls, "call"), limits),
				message.New("Before the limit is enforced, warn the callers that it would hit, or raise it.")
		},
	}
}
