package engine

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A moment is an engine at the time of one snapshot.
type moment struct {
	*Engine
	now     call.Instant
	replay  bool // now is the time of the latest call, not of a clock
	waiting waitingByKey
	cached  bool // views are kept for the next snapshot, or for the next look at this one
}

// A keyView is a key as a snapshot has it.
type keyView struct {
	key            *snapshot.Key
	at             call.Instant
	findings       []Finding
	replay, silent bool
}

// cachedView returns the key as of now, and makes anew only what has changed since it was last asked.
func (m *moment) cachedView(k *arrivedKey) *keyView {
	old, changed := k.view, k.recount || k.ordered.changed
	if old != nil && !changed && old.replay == m.replay && (m.now == old.at || m.now > old.at && old.atRest()) {
		return old
	}
	v := &keyView{key: m.figures(k, true), at: m.now, replay: m.replay, silent: k.silentAt(m.now)}
	if old != nil && !changed {
		v.findings = old.findings
	} else {
		v.findings = m.judge(k, func() *snapshot.Key { return v.key })
	}
	v.key.Shared = isShared(v.findings, m.now)
	k.view, k.recount, k.ordered.changed = v, false, false
	return v
}

// findingsOf makes a view that is not cached only if a rule has something to tell.
func (m *moment) findingsOf(k *arrivedKey) []Finding {
	if m.cached {
		return m.cachedView(k).findings
	}
	return m.judge(k, func() *snapshot.Key { return m.figures(k, false) })
}

func (m *moment) judge(k *arrivedKey, view func() *snapshot.Key) []Finding {
	if m.opts.Judge == nil {
		return nil
	}
	return m.opts.Judge.Key(&k.ordered, view)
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
	quiet := v.key.State == snapshot.Stale || v.silent && v.key.State == snapshot.Healthy
	return quiet && !v.key.Shared && !slices.ContainsFunc(v.key.Limits, func(g snapshot.Gauge) bool { return g.Used > 0 })
}

// figures is all of a key's view that its findings have no part in. cached says that it becomes the key's view.
func (m *moment) figures(arrived *arrivedKey, cached bool) *snapshot.Key {
	k, p := &arrived.ordered, m.preview(arrived)
	v := &snapshot.Key{KeyID: k.KeyID, Kind: k.Kind, First: k.began.Time(), Last: arrived.last.Time(), Credentials: slices.Clip(arrived.credentials)}
	if k.Profile != nil {
		v.Provider = k.Profile.Name
	}
	if old := arrived.view; old != nil && !arrived.recount {
		v.Stats, v.Jobs, v.Endpoints = old.key.Stats, old.key.Jobs, old.key.Endpoints
	} else {
		arrived.sumByJob(v)
		v.Endpoints = arrived.sumByEndpoint(cached)
	}
	if v.Throttled > 0 && !p.coverage.Accepted && v.Lost == 0 {
		v.Lost = call.Unknown
	}
	v.Hasty = k.hasty
	p.setState(v, m)
	v.Safe = p.limits.SafePace(v.MeanCall.Seconds())
	v.Learning = p.limits.Learning(k.unlearned, v.Throttled)
	v.ThrottledBy = p.limits.Causes(v.Throttled)
	v.Gaps = p.limits.Gaps()
	if k.MostlyUnexplained() {
		v.Throughput = p.coverage.Throughput()
	}
	if h := k.history; h != nil {
		v.Timeline, v.Incidents = h.timeline, slices.Clone(h.incidents)
	}
	return v
}
