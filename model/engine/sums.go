package engine

import (
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// sums is the memory in which a key's rows are added up.
type sums struct {
	all, part counterSum
	rows      []*Row
	endpoints []endpointSum
	order     []*endpointSum
}

// An endpointSum is a key's rows of one endpoint, and what they come to.
type endpointSum struct {
	snapshot.Row
	of []*Row
}

// addUp adds a key's rows up by job, by endpoint and in all.
func (s *sums) addUp(k *Key, v *snapshot.Key, m *viewMemory) {
	s.all.reset()
	v.Jobs = m.rows.take(len(k.Jobs))
	for _, j := range k.Jobs {
		sum := s.ofJob(j)
		if sum.called() { // a metric's waits and durations may name no job, and make none
			v.Jobs = append(v.Jobs, snapshot.Row{Name: j.Name, Origin: k.Origin, Stats: sum.stats(m)})
		}
		if len(k.Jobs) > 1 || !sum.called() {
			s.all.add(sum)
		}
	}
	if len(k.Jobs) == 1 && len(v.Jobs) == 1 {
		v.Stats = v.Jobs[0].Stats
	} else {
		v.Stats = s.all.stats(m)
	}
	sortRows(v.Jobs)
	v.Endpoints = s.byEndpoint(k, m)
}

// ofJob returns the sum of a job's rows. A job that is busy under a live view keeps it from then on.
func (s *sums) ofJob(j *Job) *counter {
	k, m := j.Key, j.many
	if m != nil && m.sum == nil && k.view != nil && k.Origin == call.FromLog && !k.overflow {
		m.sum = new(counter)
		m.sum.merge(s.of(m.list))
	}
	if m != nil && m.sum != nil {
		return m.sum
	}
	return s.of(j.rows())
}

// byEndpoint takes over from the key's previous view the endpoints that have not changed.
func (s *sums) byEndpoint(k *Key, m *viewMemory) []snapshot.Row {
	s.rows, s.endpoints, s.order = s.rows[:0], s.endpoints[:0], s.order[:0]
	for _, j := range k.Jobs {
		s.rows = append(s.rows, j.rows()...)
	}
	rows := slices.DeleteFunc(s.rows, func(row *Row) bool { return row.shownAt == 0 && row.empty() })
	if len(k.Jobs) > 1 {
		slices.SortFunc(rows, func(a, b *Row) int { return strings.Compare(a.Endpoint.Name, b.Endpoint.Name) })
	}
	for len(rows) > 0 {
		n, shownAt := 1, rows[0].shownAt
		for ; n < len(rows) && rows[n].Endpoint == rows[0].Endpoint; n++ {
			shownAt = min(shownAt, rows[n].shownAt)
		}
		sum := endpointSum{of: rows[:n]}
		if shownAt > 0 {
			sum.Row = k.view.key.Endpoints[shownAt-1]
		} else {
			sum.Row = snapshot.Row{Name: rows[0].Endpoint.Name, Origin: k.Origin, Stats: s.of(sum.of).stats(m)}
		}
		s.endpoints, rows = append(s.endpoints, sum), rows[n:]
	}

	for i := range s.endpoints {
		s.order = append(s.order, &s.endpoints[i])
	}
	slices.SortFunc(s.order, func(a, b *endpointSum) int { return compareRows(&a.Row, &b.Row) })
	sorted := m.rows.take(len(s.order))
	for _, sum := range s.order {
		sorted = append(sorted, sum.Row)
		for i := 0; m.kept && i < len(sum.of); i++ {
			sum.of[i].shownAt = uint16(len(sorted))
		}
	}
	return sorted
}

// of returns the sum of some rows, which holds until it is next called.
func (s *sums) of(rows []*Row) *counter {
	if len(rows) == 1 {
		return &rows[0].counter
	}
	s.part.reset()
	for _, row := range rows {
		s.part.add(&row.counter)
	}
	return &s.part.counter
}
