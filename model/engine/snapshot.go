package engine

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// Snapshot returns the state with gauges aged to now, or to the latest call when now is zero.
func (e *Engine) Snapshot(now call.Instant) *snapshot.Snapshot {
	now = cmp.Or(now, e.last)
	e.countWaiting()
	e.sumRows()
	if e.queue.len() == 0 {
		e.failures.sweep(now.Add(slowRetry - 2*time.Second))
	}
	if e.opts.Brief {
		e.dropWorkingState()
	}
	s := &snapshot.Snapshot{Lost: e.failures.lost, Now: now.Time(), From: e.first.Time(), To: e.last.Time(), Late: e.late, Recent: e.recent.list()}

	var totals [2]counter
	for _, p := range e.endpointList {
		if !p.empty() {
			totals[p.origin].merge(&p.counter)
			s.Endpoints = append(s.Endpoints, snapshot.Row{Name: p.Name, Origin: p.origin, Stats: p.stats(new(viewMemory))})
		}
	}
	sortRows(s.Endpoints)
	origin := call.FromLog
	if totals[call.FromLog].empty() {
		origin = call.FromMetrics
	}
	s.Total = totals[origin].stats(new(viewMemory))
	if e.accepted && s.Total.Lost >= 0 {
		s.Pending = e.failures.mayLose
	}
	s.Rate = e.rates[origin].Used(now) / rateSpan.Seconds()

	s.Jobs = e.jobRows()
	e.list(s, now)
	return s
}

// dropWorkingState frees what only further calls would need.
func (e *Engine) dropWorkingState() {
	e.failures.first, e.failures.byExpiry = map[uint64]*Failure{}, byExpiry{}
	e.interned = [2]interned{}
	for _, j := range e.jobList {
		clear(j.refusals[:])
	}
}

// maxListed is how many keys a brief snapshot lists by each ranking, and of how many keys it lists the findings.
const maxListed = 100

// list fills in the keys, the findings and their groups.
func (e *Engine) list(s *snapshot.Snapshot, now call.Instant) {
	brief := e.opts.Brief && len(e.keyList) > maxListed && slices.ContainsFunc(e.keyList, func(k *Key) bool { return k.Counted })
	passing := brief && e.cold() // a few keys' views are sooner kept than made again
	found := ranking{now: s.Now, passing: passing, prefetch: e.prefetchFindings, findingsOf: func(of *subject) []Finding {
		switch {
		case of.key == nil:
			return e.opts.Judge.Provider(of.provider)
		case passing:
			return e.passingFindings(of.key, now)
		}
		return e.keptView(of.key, now).findings
	}}
	keys := make([]keyRank, 0, len(e.keyList))
	listed := slices.Values(e.keyList)
	if passing {
		listed = readingAhead(e.prefetchFindings, e.keyList, itself)
	}
	for k := range listed {
		if !k.Counted {
			continue
		}
		var name [16]byte
		copy(name[:], k.Name)
		rank := keyRank{key: k, name: [2]uint64{binary.BigEndian.Uint64(name[:]), binary.BigEndian.Uint64(name[8:])}}
		if brief {
			rank.glance(e, now)
		} else {
			v := e.keptView(k, now).key
			rank.state, rank.resumeAt, rank.throttled = v.State, call.InstantOf(v.ResumeAt), v.Throttled
		}
		rank.subject = found.add(subject{key: k})
		keys = append(keys, rank)
		if len(e.opts.Overrides) > 0 {
			s.Notices = k.costNotices(s.Notices)
		}
	}
	if e.opts.Judge != nil {
		for _, p := range e.providerList {
			found.add(subject{provider: p})
		}
	}
	slices.SortFunc(keys, compareKeys)
	found.sort()

	if brief {
		s.Findings = found.list(maxListed)
		snapshot.Extend(s, &snapshot.Whole{KeyCount: len(keys), Keys: e.passingKeys(keys, now), Findings: found.all})
		keys = worstOf(keys)
	} else {
		s.Findings = found.list(len(found.subjects))
	}
	s.Groups = found.groups()
	s.Keys = make([]*snapshot.Key, len(keys))
	for i, r := range keys {
		s.Keys[i] = e.keptView(r.key, now).key
	}
}

func (e *Engine) passingKeys(keys []keyRank, now call.Instant) iter.Seq[*snapshot.Key] {
	return func(yield func(*snapshot.Key) bool) {
		var m viewMemory
		for r := range readingAhead(e.prefetchViews, keys, func(r keyRank) *Key { return r.key }) {
			var v *snapshot.Key
			if e.cold() {
				v = e.figures(r.key, now, m.reuse())
				v.Shared = r.subject != nil && r.subject.shared
			} else {
				v = e.keptView(r.key, now).key
			}
			if !yield(v) {
				return
			}
		}
	}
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
		if i < maxListed || r.failed > least || r.failed == least && ties <= maxListed || r.key.has().credentials != nil {
			worst = append(worst, r)
		}
	}
	return worst
}

// jobRows lists each job over all its keys.
func (e *Engine) jobRows() (jobs []snapshot.Job) {
	for _, j := range e.jobList {
		for origin := range j.counters {
			if c := &j.counters[origin]; c.called() {
				jobs = append(jobs, snapshot.Job{Row: snapshot.Row{Name: j.name, Origin: call.Origin(origin), Stats: c.stats(new(viewMemory))}, Keys: j.keys[origin]})
			}
		}
	}
	slices.SortFunc(jobs, func(a, b snapshot.Job) int { return compareRows(&a.Row, &b.Row) })
	return jobs
}

// A keyRank is what decides a key's place.
type keyRank struct {
	key               *Key
	name              [2]uint64 // its first bytes, which spare most comparisons a wait for memory
	state             snapshot.State
	resumeAt          call.Instant
	throttled, failed int64
	subject           *subject // nil with no findings
}

// glance finds the key's place without making its view.
func (r *keyRank) glance(e *Engine, now call.Instant) {
	m := e.passing.reuse()
	v := m.keys.hold(snapshot.Key{Limits: r.key.gauges(now, m, r.key.calm.others(r.key.Limits))}) // a calm quota sets no state
	r.key.setState(v, now, e.opts.NearLimit)
	r.state, r.resumeAt = v.State, call.InstantOf(v.ResumeAt)
	for _, j := range r.key.Jobs {
		for _, row := range j.rows() {
			throttled, failed := row.failures()
			r.throttled += throttled
			r.failed += failed
		}
	}
}

// compareKeys ranks by state, not by count: two errors can hide a five-minute block.
func compareKeys(x, y keyRank) int {
	if x.state != y.state {
		return cmp.Compare(x.state, y.state)
	}
	if x.resumeAt != y.resumeAt || x.throttled != y.throttled {
		return cmp.Or(cmp.Compare(y.resumeAt, x.resumeAt), cmp.Compare(y.throttled, x.throttled))
	}
	if x.name != y.name {
		return slices.Compare(x.name[:], y.name[:])
	}
	a, b := x.key, y.key
	if c := strings.Compare(a.Name, b.Name); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Origin, b.Origin))
}

func sortRows(rows []snapshot.Row) {
	slices.SortFunc(rows, func(a, b snapshot.Row) int { return compareRows(&a, &b) })
}

func compareRows(a, b *snapshot.Row) int {
	if c := cmp.Or(cmp.Compare(b.Throttled, a.Throttled), cmp.Compare(b.Calls, a.Calls)); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Origin, b.Origin))
}
