package engine

import (
	"cmp"
	"math"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A Key is the state of whoever a limit is counted against.
type Key struct {
	// What every call needs comes first, to share cache lines.
	Limits   []*Limit
	Provider *Provider
	host     *host           // may be nil
	failures *latestFailures // nil until a call fails
	models   *[]string       // nil until a call has a Cost
	Number   int             // a small one that no other key has
	calm     calm

	// As calls arrive.
	last     call.Instant
	Counted  bool // it has a call within Since and Until
	Accepted bool // some call was, so the log is not one of errors only
	Timed    bool // calls have durations
	Sampled  bool // some calls may have been left out
	Sized    bool // replies state a limit that a fit may complete
	stale    bool // its scrape fails
	troubled bool // an accepted call would still change its failures
	in503s   bool // its latest call in time order was one
	recount  bool // its rows have changed since view was made
	rejudge  bool // its limits have, or what the rules know of it

	overflow  bool // it gathers the keys past the cap, so it has no limits or findings
	Kind      call.KeyKind
	Unlearned call.Unlearned

	// In time order.
	began, at      call.Instant
	Calls, OKCalls int64 // those before Since too
	Previous       PreviousCall
	Refusals       int64

	Jobs []*Job
	call.KeyID
	Profile *call.Provider // nil when unknown
	view    *keyView
	extras  *extras      // nil on most
	memory  *limitMemory // may be nil
}

// extras is what few keys have.
type extras struct {
	scrape      string   // the metrics source that last named it
	credentials []string // nil unless there are several
	history     *history
}

// has returns the key's extras to be read, and keeps returns them to be written to.
func (k *Key) has() extras {
	if k.extras == nil {
		return extras{}
	}
	return *k.extras
}

func (k *Key) keeps() *extras {
	if k.extras == nil {
		k.extras = new(extras)
	}
	return k.extras
}

// A Provider is an API, or a host of none that is known, over all its keys.
type Provider struct {
	Name        string
	Number      int   // its place among the providers
	unavailable int64 // 503s in a row
	definitions []*definition
}

// Rejudge has the key's findings made anew, after a call on another key has changed them.
func (k *Key) Rejudge() { k.rejudge = true }

// Job returns the key's job of that name, or nil.
func (k *Key) Job(name string) *Job {
	for _, j := range k.Jobs {
		if j.Name == name {
			return j
		}
	}
	return nil
}

// LastingGap is the pace that the key's short limits allow calls to a model for ever, or 0.
func (k *Key) LastingGap(model string) (gap time.Duration) {
	for _, l := range k.Limits {
		if rate := call.Rate(l.Limit); l.Short() && l.Governs(model) && l.Unit == call.InCalls && rate > 0 {
			gap = max(gap, call.Seconds(1/rate))
		}
	}
	return gap
}

// setLimits gives the key its provider's limits, as overridden. Those of a new key are calm below a fill, which may be 0.
func (k *Key) setLimits(overrides []call.Override, calmBelow float64) {
	k.endCalm()
	isNew := len(k.Limits) == 0 && k.models == nil
	defs := call.LimitsOf(k.KeyID, k.Profile, overrides)
	k.Limits = slices.Grow(k.Limits, len(defs))
	for _, def := range defs {
		d := k.Provider.definition(def, true)
		if k.Limit(def.Name) != nil {
			k.endCalm()
			l := k.Limit(def.Name)
			l.redefine(d)
			l.Learned = nil
		} else if isNew && d.unused != nil && k.makeCalm(len(k.Limits), d.unused, calmBelow) {
			k.Limits = append(k.Limits, d.unused)
		} else {
			k.Limits = append(k.Limits, k.newLimit(d))
		}
	}
}

// maxLimitsPerKey caps the limits that replies can add to a key, of all its models.
const maxLimitsPerKey = 96

// arrive takes what a call says at once, ahead of its turn in time order.
func (k *Key) arrive(c *call.Call, from *Endpoint, counted bool) {
	k.rejudge = true
	k.last = max(k.last, c.Time)
	if c.Class == call.OK {
		k.Accepted = true
	}
	if c.Traits.Has(call.Sampled) {
		k.Sampled = true
	}
	if c.Duration >= 0 {
		k.Timed = true
	}
	if len(c.Limits) > 0 {
		k.takeReadings(c, from, counted)
	}
	if k.troubled || c.Class != call.OK {
		k.noteOutcome(c, 1)
	}
}

func (k *Key) takeReadings(c *call.Call, from *Endpoint, counted bool) {
	model := ""
	if k.models != nil {
		model = k.modelOf(c)
	}
	for i := range c.Limits {
		stated := &c.Limits[i]
		var l *Limit
		if k.models == nil && len(k.Limits) > 0 && k.Limits[0].Name == stated.Name {
			l = k.Limits[0]
		} else {
			l = k.statedLimit(&stated.Limit, model)
		}
		if l != nil && !l.short && k.calm.limits != 0 && l.readings == &noReadings {
			k.endCalm()
			l = k.statedLimit(&stated.Limit, model)
		}
		if l == nil {
			if len(k.Limits) >= maxLimitsPerKey {
				continue
			}
			l = k.addLimit(stated.Limit, modelFor(&stated.Limit, model), false)
		}
		if !l.countable && l.spending != nil && l.bucket && l.Limit != stated.Limit && stated.Algorithm == l.Algorithm {
			l.define(k.Provider.definition(stated.Limit, false)) // a new size refills at a new rate
		}
		if l.Fitted() {
			k.Sized = true
			l.fitting().statedWindow = stated.Window
		}
		var r reading
		l.convert(&r, stated, c, from)
		l.keep(&k.readingsOf(l).arrived, &r)
		if counted && r.Used > l.peak {
			l.peak = r.Used
		}
	}
}

// safePace takes the slow end of a learned rate, and a call's mean length for a limit on call time.
func (k *Key) safePace(v *snapshot.Key) (p snapshot.Pace) {
	least := func(known, next float64) float64 { return min(cmp.Or(known, next), cmp.Or(next, known)) }
	for _, l := range k.Limits {
		size, rate := l.Size(), call.Rate(call.Resized(l.Limit, l.Size()))
		if l.Learned != nil {
			size, rate = least(size, l.Learned.SizeRange[0]), least(rate, l.Learned.RateRange[0])
		}
		cost := 1.0
		if l.Unit == call.InSeconds && v.Busy > 0 {
			cost = v.Busy.Seconds() / float64(v.Calls)
		} else if l.Unit != call.InCalls {
			continue
		}
		p.PerSecond, p.Burst = least(p.PerSecond, rate/cost), least(p.Burst, math.Floor(size/cost))
	}
	return p
}
