package engine

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A keyView is a key as a snapshot has it.
type keyView struct {
	key      *snapshot.Key
	at       call.Instant
	findings []Finding
}

// keptView returns the key as of now, and makes anew only what has changed since it was last asked.
func (e *Engine) keptView(k *Key, now call.Instant) *keyView {
	old, changed := k.view, k.recount || k.rejudge
	if old != nil && !changed && (now == old.at || now > old.at && old.atRest()) {
		return old
	}
	k.endCalm()
	v := keyView{key: e.figures(k, now, &viewMemory{kept: true}), at: now}
	if old != nil && !changed {
		v.findings = old.findings
	} else if e.opts.Judge != nil {
		v.findings = slices.Clone(e.opts.Judge.Key(e.passing.reuse().findings, k, func() *snapshot.Key { return v.key }))
	}
	v.key.Shared = isShared(v.findings, now)
	k.view, k.recount, k.rejudge = &v, false, false
	return k.view
}

func isShared(findings []Finding, now call.Instant) bool {
	for i := range findings {
		if findings[i].Shared && findings[i].activeAt(now.Time()) {
			return true
		}
	}
	return false
}

// atRest says whether time alone can no longer change the view.
func (v *keyView) atRest() bool {
	return v.key.State == snapshot.Stale && !v.key.Shared && !slices.ContainsFunc(v.key.Limits, func(g snapshot.Gauge) bool { return g.Used > 0 })
}

// judged is the key whose passing findings are being made. A closure for each key would be garbage.
type judged struct {
	key  *Key
	now  call.Instant
	view func() *snapshot.Key
}

// passingFindings returns a key's findings in memory that the next key's take over.
func (e *Engine) passingFindings(k *Key, now call.Instant) []Finding {
	m := e.passing.reuse()
	if e.opts.Judge != nil {
		e.judged.key, e.judged.now = k, now
		m.findings = e.opts.Judge.Key(m.findings, k, e.judged.view)
	}
	return m.findings
}

// figures is all of a key's view that its findings have no part in.
func (e *Engine) figures(k *Key, now call.Instant, m *viewMemory) *snapshot.Key {
	v := m.keys.hold(snapshot.Key{KeyID: k.KeyID, Kind: k.Kind, First: k.began.Time(), Last: k.last.Time(), Credentials: slices.Clip(k.has().credentials)})
	if k.Profile != nil {
		v.Provider = k.Profile.Name
	}
	if old := k.view; old != nil && !k.recount {
		v.Stats, v.Jobs, v.Endpoints = old.key.Stats, old.key.Jobs, old.key.Endpoints
	} else {
		e.sums.addUp(k, v, m)
	}
	v.Limits = k.gauges(now, m, k.Limits)
	v.Safe, v.Learning = k.safePace(v), k.learning(v.Throttled)
	v.ThrottledBy = k.throttledBy(v.Throttled)
	k.setState(v, now, e.opts.NearLimit)
	if h := k.has().history; h != nil {
		v.Timeline, v.Incidents = h.timeline, slices.Clone(h.incidents)
	}
	return v
}

// gauges is for the key's limits, or its first few.
func (k *Key) gauges(now call.Instant, m *viewMemory, limits []*Limit) []snapshot.Gauge {
	gauges := m.gauges.take(len(limits))
	for i := range limits {
		l := k.upToDate(i, &m.limit)
		// A limit that every model has a copy of is shown only if some calls name none.
		if s := l.spending; s == nil || !s.perModel || s.model != "" || s.costed+s.uncosted > 0 || l.peak >= 0 {
			gauges = append(gauges, l.gauge(k, now))
		}
	}
	return gauges
}
