package rule

import (
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// minLoneRefusals is how many keys, each refused once, are more than hiccups.
const minLoneRefusals = 10

// spread is all the refusals of a provider, and the keys that had any.
type spread struct {
	keys     names
	refusals int64
}

func (spread) plus(later spread) spread { return later }

// throttledThinly is throttled for a provider whose refusals are mostly too few on each key for a finding there. It
// must see a call after byKey has.
func throttledThinly(byKey *rule[throttling], overload checker) checker {
	return &rule[spread]{
		Rule:       byKey.Rule,
		on:         engine.OnRefusal,
		event:      true,
		failures:   true,
		ofProvider: true,
		see: func(r *rule[spread], c *engine.Facts) {
			if c.Origin != call.FromLog {
				return
			}
			e, own := r.episode(c), &byKey.latest(c).notes.refusals
			e.notes.refusals++
			switch {
			case own.longWait:
			case own.count == 1:
				e.add(c, nil, 1)
				e.notes.keys = e.notes.keys.with(c.Key.Name)
			case own.count == minRefusals:
				e.count--
			}
		},
		judge: func(e *episode[spread]) verdict[spread] {
			if e.count < minLoneRefusals || 2*e.count <= e.notes.refusals {
				return verdict[spread]{}
			}
			v := e.whole(snapshot.Warning)
			v.keys = e.notes.keys
			return v
		},
		tell: func(v *verdict[spread], of subject) (summary, advice message.Text) {
			if overload.finding(new(engine.Finding), &of) {
				return summary, advice
			}
			return message.New("%s refused %s, each on a different key.", of.name, message.Count(v.count, "call")),
				message.New("The keys may share one limit: --key-by host counts them together.")
		},
	}
}
