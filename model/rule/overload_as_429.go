package rule

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
)

const (
	// Two keys can be unlucky together; three within seconds share a cause.
	minTogether, maxTogether = 3, 64
	togetherWithin           = 10 * time.Second
)

// A refusedKey was lately refused with room to spare.
type refusedKey struct {
	key *engine.Key
	at  call.Instant

	// Its refusals from before enough other keys were refused, and the time of the first of them.
	uncounted int64
	since     call.Instant
}

// overloadAs429 tells throttled which refusals it explains.
func overloadAs429(throttled *rule[throttling]) checker {
	var refused table[[]refusedKey] // by provider, oldest first
	return &rule[downtime]{
		Rule:       Rule{"overload-as-429", "Three or more keys of a provider are refused within 10 s while their limits have room."},
		on:         engine.OnRefusal,
		event:      true,
		failures:   true,
		ofProvider: true,
		see: func(r *rule[downtime], c *engine.Facts) {
			if !c.HasRoom || c.Blamed != nil || c.At == 0 {
				return
			}
			recent := refused.at(c.Key.Provider.Number)
			latest := refusedKey{key: c.Key, at: c.At, since: c.At}
			for _, k := range *recent {
				if k.key == c.Key && k.uncounted > 0 && c.At.Sub(k.since) <= togetherWithin {
					latest.uncounted, latest.since = k.uncounted, k.since
				}
			}
			*recent = slices.DeleteFunc(*recent, func(k refusedKey) bool { return k.key == c.Key || c.At.Sub(k.at) > togetherWithin })
			if len(*recent) < maxTogether {
				*recent = append(*recent, latest)
			}
			if len(*recent) < minTogether {
				(*recent)[len(*recent)-1].uncounted += c.Calls
				return
			}
			e := r.episode(c)
			e.add(c, nil, c.Calls)
			e.notes.keys = e.notes.keys.with(c.Key.Name)
			for i, k := range *recent {
				e.notes.keys = e.notes.keys.with(k.key.Name)
				e.cover(k.since)
				e.count += k.uncounted
				(*recent)[i].uncounted = 0
			}
			for _, k := range *recent {
				own := &throttled.episodeOf(k.key, c).notes
				own.overload, own.overloadFrom = e, cmp.Or(own.overloadFrom, e.first)
				k.key.Rejudge()
			}
		},
		judge: func(e *episode[downtime]) verdict[downtime] {
			return providerVerdict(e)
		},
		tell: func(v *verdict[downtime], of subject) (summary, advice message.Text) {
			return message.New("%s refused %s together%s while their limits had room: %s.",
					of.name, message.Count(len(v.keys), "key"), v.notes.lengthWords(), message.Names(v.keys)),
				message.New("This is their side, not your quota: back off, and check the status page.")
		},
	}
}
