package rule

import (
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

const (
	// minSwaps rules out a single repeat that met another key by chance.
	minSwaps = 2
	// Chance matches are rare among a job's refusals, so swaps must be more than one in so many of them.
	refusalsPerSwap = 4
)

// swaps is a job's refusals on a key, and the keys that it took some of them to.
type swaps struct {
	refusals int64
	toKeys   names
}

func (s swaps) plus(later swaps) swaps {
	return swaps{s.refusals + later.refusals, s.toKeys.with(later.toKeys...)}
}

// A tour is a job's sending one request to key after key, whatever the answer, as one that serves many tenants does.
type tour struct {
	began   call.Instant
	repeats int64 // of requests that had succeeded
}

func keySwap() checker {
	tours := map[string]tour{} // by job
	return &rule[swaps]{
		Rule: Rule{"key-swap", "A throttled request is repeated within a second on another key: twice, and for a quarter of the job's refusals."},
		on:   engine.OnSwap | engine.OnNextKey | engine.OnRefusal,
		see: func(r *rule[swaps], c *engine.Facts) {
			if c.Is(engine.OnNextKey) {
				t := tours[c.Job.Name]
				if c.At.Sub(t.began) > longestEpisode {
					t = tour{began: c.At}
				}
				t.repeats++
				tours[c.Job.Name] = t
			}
			if c.Is(engine.OnRefusal) {
				r.episode(c).partOf(c.Job).notes().refusals += c.Calls
			}
			if c.Is(engine.OnSwap) {
				from := c.SwappedFrom
				p := r.episodeOf(from.Key, c).add(c, from, 1)
				p.notes().toKeys = p.notes().toKeys.with(c.Key.Name)
				if t := tours[from.Name]; c.At.Sub(t.began) <= longestEpisode {
					p.excused = max(p.excused, t.repeats/2)
				}
				from.Key.Rejudge()
			}
		},
		judge: func(e *episode[swaps]) verdict[swaps] {
			return e.against(snapshot.Warning, func(p *part[swaps]) bool {
				return p.count >= minSwaps && p.count > max(p.excused, p.notes().refusals/refusalsPerSwap)
			})
		},
		tell: func(v *verdict[swaps], of subject) (summary, advice message.Text) {
			return message.New("%s sent %s that %s was refused straight on to %s.", v.jobNames(), message.Count(v.count, "request"), of.name, message.Names(v.notes.toKeys)),
				message.New("Slow down instead: swapping keys drains them all, and can get the app suspended.")
		},
	}
}
