package rule

import (
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

const (
	// minBatchable is enough calls for batching to free half a bucket.
	minBatchable = 20
	// minPressedFetches rules out a single fetch that happened to meet a full limit.
	minPressedFetches = 2
	// Batching must be able to take a good part off the key: at least one of so many calls is a small fetch.
	maxCallsPerFetch = 3
)

// fetches is how much of a key's work goes into small fetches.
type fetches struct {
	calls, small int64

	// The endpoint that leads among those under pressure, and by how many.
	endpoint *call.Endpoint
	pages    bool // rather than single items
	lead     int64
}

func (f *fetches) vote(c *engine.Facts) {
	if f.lead == 0 {
		f.endpoint, f.pages = c.Endpoint, c.Call.Traits.Has(call.SmallPage)
	}
	if f.endpoint == c.Endpoint {
		f.lead++
	} else {
		f.lead--
	}
}

func (f fetches) plus(later fetches) fetches {
	if later.small >= f.small {
		f, later = later, f
	}
	f.calls += later.calls
	f.small += later.small
	return f
}

// easyFetches counts the fetches of the keys that have not been under pressure, which are most and need no episode.
type easyFetches struct {
	keys  table[easyKey]
	small jobTable[int64]
}

type easyKey struct {
	stretch
	calls   int64
	pressed bool // its episodes count from now on
}

func (easy *easyFetches) forget(k *engine.Key) {
	easy.keys.forget(k)
	easy.small.forget(k)
}

// takes counts a call, unless it is for an episode. The first under pressure begins that, with the counts so far.
func (easy *easyFetches) takes(r *rule[fetches], c *engine.Facts) bool {
	k := easy.keys.at(c.Key.Number)
	if k.pressed {
		return false
	}
	if k.calls == 0 || k.endsBefore(c.At) {
		*k = easyKey{stretch: stretch{began: c.At}}
		easy.small.forget(c.Key)
	}
	small := c.SmallFetch()
	if small && c.Is(engine.OnPressure|engine.OnRefusal) {
		e := r.episode(c)
		e.stretch = k.stretch
		e.notes.calls = k.calls
		k.pressed = true
		for _, j := range c.Key.Jobs {
			if n := *easy.small.at(j); n > 0 {
				e.partOf(j).notes().small = n
			}
		}
		return false
	}
	k.latest = max(k.latest, c.At)
	k.calls += c.Calls
	if small {
		*easy.small.at(c.Job) += c.Calls
	}
	return true
}

func batchable() checker {
	var easy easyFetches
	return &rule[fetches]{
		Rule:      Rule{"batchable", "A key under pressure fetches items one by one, or in pages of 20 or fewer."},
		on:        engine.OnCall,
		remembers: &easy,
		see: func(r *rule[fetches], c *engine.Facts) {
			if c.Is(engine.OnRetry) || !c.Counted || easy.takes(r, c) { // a retry fetches no further item
				return
			}
			e := r.episode(c)
			e.notes.calls += c.Calls
			if !c.SmallFetch() {
				return
			}
			e.partOf(c.Job).notes().small += c.Calls
			if c.Is(engine.OnPressure | engine.OnRefusal) {
				e.add(c, c.Job, c.Calls).notes().vote(c)
			}
		},
		judge: func(e *episode[fetches]) verdict[fetches] {
			v := e.against(snapshot.Info, func(p *part[fetches]) bool {
				return p.count >= minPressedFetches && p.notes().small >= minBatchable && maxCallsPerFetch*p.notes().small >= e.notes.calls
			})
			v.count = v.notes.small
			return v
		},
		tell: func(v *verdict[fetches], of subject) (summary, advice message.Text) {
			calls, endpoint := message.Count(v.count, "call"), message.Name(v.notes.endpoint.Name)
			if v.notes.pages {
				return message.New("%s fetched in small pages on %s in %s, such as %s.", v.jobNames(), of.name, calls, endpoint),
					message.New("Raise limit= to the most that the endpoint allows.")
			}
			return message.New("%s fetched one item at a time on %s in %s, such as %s.", v.jobNames(), of.name, calls, endpoint),
				message.New("Fetch many items in one call, by listing their ids or filtering the collection.")
		},
	}
}
