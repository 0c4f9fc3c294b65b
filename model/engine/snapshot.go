package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/model/tally"
)

const (
	// retryLogged is how long a retry that has started takes to show in a log that has been read to its end.
	retryLogged = 2 * time.Second
	// maxListed is how many keys a brief snapshot lists by each ranking, and of how many keys it lists the findings.
	maxListed = 100
	// maxCachedViews is the most keys whose views a brief snapshot holds. With more, each is made when it is needed.
	maxCachedViews = 2000
)

// Snapshot returns the state with gauges aged to now, or to the latest call when now is zero.
func (e *Engine) Snapshot(now call.Instant) *snapshot.Snapshot {
	replay := now == 0
	now = cmp.Or(now, e.last)
	e.countWaiting()
	e.addToTotals()
	if e.queue.len() == 0 {
		e.retries.Expire(now.Add(-retryLogged))
	}
	if e.opts.Brief {
		e.retries.Release()
		e.clearCaches()
	}
	s := &snapshot.Snapshot{Now: now.Time(), From: e.first.Time(), To: e.last.Time(), Late: e.late, Recent: e.recent.list()}
	if e.opts.KeepLost {
		s.Lost, s.LostListed = e.retries.Lost.ByTime()
	}

	var totals [2]tally.Counter
	for _, p := range e.endpointList {
		if !p.total.Empty() {
			totals[p.origin].Merge(&p.total)
			s.Endpoints = append(s.Endpoints, snapshot.Row{Name: p.Name, Origin: p.origin, Stats: p.total.Stats()})
		}
	}
	sortRows(s.Endpoints)
	origin := call.FromLog
	if totals[call.FromLog].Empty() {
		origin = call.FromMetrics
	}
	s.Total = totals[origin].Stats()
	if s.Total.Throttled > 0 && !e.accepted {
		s.Total.Lost = call.Unknown
	}
	if s.Total.Lost >= 0 {
		s.Pending = e.retries.Pending()
	}
	s.Rate = e.rates[origin].Used(now) / rateSpan.Seconds()
	s.Jobs, s.Limits = e.jobRows(), e.limitRows()

	m := &moment{Engine: e, now: now, replay: replay, waiting: e.waitingByKey(), cached: !e.opts.Brief || len(e.keyList) <= maxCachedViews}
	m.list(s)
	return s
}

// jobRows lists each job over all its keys.
func (e *Engine) jobRows() (jobs []snapshot.Job) {
	for _, j := range e.jobList {
		for origin := range j.counters {
			if c := &j.counters[origin]; c.Called() {
				jobs = append(jobs, snapshot.Job{Row: snapshot.Row{Name: j.name, Origin: call.Origin(origin), Stats: c.Stats()}, Keys: j.keys[origin]})
			}
		}
	}
	slices.SortFunc(jobs, func(a, b snapshot.Job) int { return compareRows(&a.Row, &b.Row) })
	return jobs
}

// list fills in the keys, the findings and their groups.
func (m *moment) list(s *snapshot.Snapshot) {
	found := ranking{now: s.Now, findingsOf: func(of *subject) []Finding {
		if of.key == nil {
			return m.opts.Judge.Provider(of.provider)
		}
		return m.findingsOf(of.key)
	}}
	keys := make([]keyRank, 0, len(m.keyList))
	for _, k := range m.keyList {
		if !k.counted {
			continue
		}
		rank := m.rank(k)
		rank.shared = found.add(subject{key: k})
		keys = append(keys, rank)
	}
	if m.opts.Judge != nil {
		for _, p := range m.providerList {
			found.add(subject{provider: p})
		}
	}
	slices.SortFunc(keys, compareKeys)
	found.sort()

	if m.opts.Brief && len(keys) > maxListed {
		s.Findings = found.list(maxListed)
		all := keys
		snapshot.Extend(s, &snapshot.Whole{KeyCount: len(all), Findings: found.all, Keys: func(yield func(*snapshot.Key) bool) {
			for _, r := range all {
				if !yield(m.viewOf(r)) {
					return
				}
			}
		}})
		keys = worstOf(keys)
	} else {
		s.Findings = found.list(len(found.subjects))
	}
	s.Groups = found.groups()
	s.Keys = make([]*snapshot.Key, len(keys))
	for i, r := range keys {
		s.Keys[i] = m.viewOf(r)
	}
	s.GapNotices = tellGaps(s.Keys)
}

// A keyRank is what decides a key's place.
type keyRank struct {
	key               *arrivedKey
	name              string
	resumeAt          call.Instant
	throttled, failed int64
	state             snapshot.State
	shared, stalled   bool
}

func (m *moment) rank(k *arrivedKey) keyRank {
	var v *snapshot.Key
	if m.cached {
		v = m.cachedView(k).key
	} else {
		v = new(snapshot.Key)
		p := m.preview(k)
		p.setState(v, m)
	}
	r := keyRank{key: k, name: k.ordered.Name, state: v.State, resumeAt: call.InstantOf(v.ResumeAt), throttled: v.Throttled}
	r.stalled = v.State == snapshot.Blocked && r.resumeAt > m.now.Add(stallsFrom)
	if m.opts.Brief {
		r.throttled, r.failed = k.failures()
	}
	return r
}

func (k *arrivedKey) failures() (throttled, all int64) {
	for _, j := range k.jobs {
		for _, row := range j.rows {
			refused, failed := row.counter.Failures()
			throttled += refused
			all += failed
		}
	}
	return throttled, all
}

func (m *moment) viewOf(r keyRank) *snapshot.Key {
	if m.cached {
		return m.cachedView(r.key).key
	}
	v := m.figures(r.key, false)
	v.Shared = r.shared
	return v
}

// stallsFrom is the wait that stops a job's work. How much longer it is matters less than how much work is refused.
const stallsFrom = time.Minute

// compareKeys ranks by state, not by count: two errors can hide a five-minute block.
func compareKeys(x, y keyRank) int {
	if x.stalled && y.stalled && x.throttled != y.throttled {
		return cmp.Compare(y.throttled, x.throttled)
	}
	if c := cmp.Or(cmp.Compare(x.state, y.state), cmp.Compare(y.resumeAt, x.resumeAt), cmp.Compare(y.throttled, x.throttled), strings.Compare(x.name, y.name)); c != 0 {
		return c
	}
	a, b := &x.key.ordered, &y.key.ordered
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Origin, b.Origin))
}

// worstOf keeps the first keys, those with the most failures, and those that stand for several credentials.
func worstOf(keys []keyRank) (worst []keyRank) {
	failures := make([]int64, len(keys))
	for i, r := range keys {
		failures[i] = r.failed
	}
	slices.Sort(failures)
	least, ties := failures[max(len(keys)-maxListed, 0)], 0
	for i, r := range keys {
		if r.failed == least {
			ties++
		}
		if i < maxListed || r.failed > least || r.failed == least && ties <= maxListed || r.key.credentials != nil {
			worst = append(worst, r)
		}
	}
	return worst
}
