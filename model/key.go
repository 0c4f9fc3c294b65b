package model

import (
	"cmp"
	"slices"
	"time"
)

// key is the state behind a Key.
type key struct {
	KeyID
	overflow bool // it gathers the keys past the cap, so it has no limits or findings
	kind     KeyKind
	provider *Provider
	service  *service
	host     *host
	jobs     []*job
	limits   []*limit

	// As calls arrive.
	counted  bool // it has a call within Since and Until
	accepted bool // some call was accepted, so the log is not one of errors only
	timed    bool // calls have durations
	stale    bool // its scrape fails
	recount  bool // its rows have changed since view was made
	rejudge  bool // its limits or cases have
	last     Instant
	scrape   string // the metrics source that last named it
	trouble  *trouble

	// In time order.
	began, at Instant
	ordered   int64
	keyActivity
	causes  []Cause // refusals that no limit explains
	cases   []*dossier
	history *history
	demand  *demand

	view     *Key
	viewAt   Instant
	findings []Finding
}

func (k *key) job(name string) *job {
	for _, j := range k.jobs {
		if j.program.name == name {
			return j
		}
	}
	return nil
}

func (k *key) limit(name string) *limit {
	for _, l := range k.limits {
		if l.Name == name {
			return l
		}
	}
	return nil
}

// setLimits gives the key its provider's limits, as overridden.
func (k *key) setLimits(overrides []Override) {
	var profile []Limit
	if k.provider != nil {
		profile = slices.Clone(k.provider.Limits)
	}
	for _, o := range overrides {
		if !o.covers(k.Name, k.Host) {
			continue
		}
		if i := slices.IndexFunc(profile, func(l Limit) bool { return l.Name == o.Name }); i >= 0 {
			profile[i] = o.Apply(profile[i])
		} else if o.Capacity > 0 && o.Window > 0 {
			profile = append(profile, o.Apply(Limit{}))
		}
	}
	for _, def := range profile {
		if l := k.limit(def.Name); l == nil {
			k.limits = append(k.limits, newLimit(def, true))
		} else {
			if l.Unit != def.Unit {
				l.latest, l.seen, l.peak = report{}, report{}, Unknown
			}
			l.Limit, l.rate, l.profiled = def, def.drain(), true
		}
	}
}

// arrive takes what a call says at once, ahead of its turn in time order.
func (k *key) arrive(c *Call, from *lane, counted bool) {
	k.last, k.rejudge = max(k.last, c.Time), true
	k.accepted = k.accepted || c.Class == OK
	k.timed = k.timed || c.Duration >= 0
	for i := range c.Limits {
		r := &c.Limits[i]
		l := k.limit(r.Name)
		if l == nil {
			if len(k.limits) >= maxLimitsPerKey {
				continue
			}
			l = newLimit(r.Limit, false)
			k.limits = append(k.limits, l)
		}
		var rep report
		l.convert(&rep, r, c, from.endpoint)
		l.keep(&l.latest, &rep)
		l.reported = true
		if counted && rep.used > l.peak {
			l.peak = rep.used
		}
	}
	if k.trouble != nil || c.Class != OK {
		k.noteTrouble(c, 1)
	}
}

// view returns the key as of now, and makes anew only what has changed.
func (e *Engine) view(k *key, now Instant) *Key {
	if k.view != nil && !k.recount && !k.rejudge && (now == k.viewAt || now > k.viewAt && k.atRest()) {
		return k.view
	}
	v := &Key{KeyID: k.KeyID, Kind: k.kind, Last: k.last.Time()}
	if k.provider != nil {
		v.Provider = k.provider.Name
	}
	if old := k.view; old != nil && !k.recount {
		v.Stats, v.Jobs, v.Endpoints = old.Stats, old.Jobs, old.Endpoints
	} else {
		k.sum(v)
	}
	v.Limits = make([]Gauge, len(k.limits))
	for i, l := range k.limits {
		v.Limits[i] = l.gauge(k, now)
	}
	v.ThrottledBy = k.throttledBy(v.Throttled)
	k.setState(v, now, e.opts.NearLimit)
	if h := k.history; h != nil {
		v.Timeline, v.Incidents = h.timeline, slices.Clone(h.incidents)
	}
	if k.rejudge || k.recount {
		k.findings = e.judge(k.cases, &subject{key: k, view: v, opts: &e.opts})
	}
	v.Shared = slices.ContainsFunc(k.findings, func(f Finding) bool {
		return f.Rule == sharedKeyName && f.activeAt(now.Time())
	})
	k.view, k.viewAt, k.recount, k.rejudge = v, now, false, false
	return v
}

// atRest says whether time alone can no longer change the key's view.
func (k *key) atRest() bool {
	return k.view.State == Stale && !k.view.Shared &&
		!slices.ContainsFunc(k.view.Limits, func(g Gauge) bool { return g.Used > 0 })
}

// sum adds the key's lanes up by job, by endpoint and in all.
func (k *key) sum(v *Key) {
	var all counter
	var lanes []*lane
	for _, j := range k.jobs {
		var sum counter
		for _, l := range j.lanes {
			if sum.merge(&l.counter); !l.empty() {
				lanes = append(lanes, l)
			}
		}
		if sum.called() { // a metric's waits and durations may name no job, and make none
			v.Jobs = append(v.Jobs, Row{j.program.name, k.Origin, sum.stats()})
		}
		if len(k.jobs) > 1 {
			all.merge(&sum)
		} else {
			all = sum
		}
	}
	if len(k.jobs) == 1 && len(v.Jobs) == 1 {
		v.Stats = v.Jobs[0].Stats
	} else {
		v.Stats = all.stats()
	}

	slices.SortFunc(lanes, func(a, b *lane) int { return cmp.Compare(a.endpoint.name, b.endpoint.name) })
	v.Endpoints = make([]Row, 0, len(lanes))
	for len(lanes) > 0 {
		n := 1
		for n < len(lanes) && lanes[n].endpoint == lanes[0].endpoint {
			n++
		}
		sum := &lanes[0].counter
		if n > 1 {
			sum = new(counter)
			for _, l := range lanes[:n] {
				sum.merge(&l.counter)
			}
		}
		v.Endpoints = append(v.Endpoints, Row{lanes[0].endpoint.name, k.Origin, sum.stats()})
		lanes = lanes[n:]
	}
	sortRows(v.Jobs)
	sortRows(v.Endpoints)
}

const unknownCause = "unknown"

// throttledBy lists the causes of refusals. Those that still wait for their turn go with the latest that is known.
func (k *key) throttledBy(throttled int64) []Cause {
	causes := slices.Clone(k.causes)
	for _, l := range k.limits {
		n := l.refusals
		if waiting := throttled - k.refusals(); waiting > 0 && l.Name == k.latestCause() {
			n += waiting
		}
		if n > 0 {
			causes = append(causes, Cause{l.Name, n})
		}
	}
	for _, c := range causes {
		throttled -= c.Count
	}
	if throttled > 0 {
		causes = append(causes, Cause{unknownCause, throttled})
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Count, a.Count) })
	return causes
}

// staleAfter is the silence after which a key's state is no longer vouched for.
const staleAfter = 10 * time.Minute
