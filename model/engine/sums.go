package engine

import (
	"cmp"
	"slices"
	"strings"

	"ratetop/model/snapshot"
	"ratetop/model/tally"
)

// sumByJob fills in a view's Jobs and its Stats.
func (k *arrivedKey) sumByJob(v *snapshot.Key) {
	var all tally.Counter
	v.Jobs = make([]snapshot.Row, 0, len(k.jobs))
	for _, j := range k.jobs {
		sum := j.sumOfRows()
		if sum.Called() {
			v.Jobs = append(v.Jobs, snapshot.Row{Name: j.ordered.Name, Origin: k.ordered.Origin, Stats: sum.Stats()})
			if len(k.jobs) == 1 {
				v.Stats = v.Jobs[0].Stats
				return
			}
		}
		all.Merge(sum)
	}
	v.Stats = all.Stats()
	sortRows(v.Jobs)
}

// sumOfRows is kept up to date from the second snapshot on, for a job with many rows.
func (j *arrivedJob) sumOfRows() *tally.Counter {
	if j.sum != nil {
		return j.sum
	}
	sum := sumOf(j.rows)
	if len(j.rows) > fewRows && j.key.view != nil && !j.key.overflow {
		j.sum = sum
	}
	return sum
}

// sumOf returns a single row's own counter.
func sumOf(rows []*row) *tally.Counter {
	if len(rows) == 1 {
		return &rows[0].counter
	}
	sum := new(tally.Counter)
	for _, r := range rows {
		sum.Merge(&r.counter)
	}
	return sum
}

// An endpointSum is a key's rows of one endpoint, and what they come to.
type endpointSum struct {
	snapshot.Row
	of []*row
}

// sumByEndpoint takes over from the key's view the endpoints that have not changed. cached says that the result
// becomes part of its next view.
func (k *arrivedKey) sumByEndpoint(cached bool) []snapshot.Row {
	var rows []*row
	for _, j := range k.jobs {
		rows = append(rows, j.rows...)
	}
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.shownAt == 0 && r.counter.Empty() })
	if len(k.jobs) > 1 {
		slices.SortFunc(rows, func(a, b *row) int { return strings.Compare(a.endpoint.Name, b.endpoint.Name) })
	}
	sums := make([]*endpointSum, 0, len(rows))
	for len(rows) > 0 {
		n, shownAt := 1, rows[0].shownAt
		for ; n < len(rows) && rows[n].endpoint == rows[0].endpoint; n++ {
			shownAt = min(shownAt, rows[n].shownAt)
		}
		sum := &endpointSum{of: rows[:n]}
		if shownAt > 0 {
			sum.Row = k.view.key.Endpoints[shownAt-1]
		} else {
			sum.Row = snapshot.Row{Name: rows[0].endpoint.Name, Origin: k.ordered.Origin, Stats: sumOf(sum.of).Stats()}
		}
		sums, rows = append(sums, sum), rows[n:]
	}
	slices.SortFunc(sums, func(a, b *endpointSum) int { return compareRows(&a.Row, &b.Row) })
	sorted := make([]snapshot.Row, len(sums))
	for i, sum := range sums {
		sorted[i] = sum.Row
		if !cached {
			continue
		}
		for _, r := range sum.of {
			r.shownAt = uint16(i + 1)
		}
	}
	return sorted
}

func sortRows(rows []snapshot.Row) {
	slices.SortFunc(rows, func(a, b snapshot.Row) int { return compareRows(&a, &b) })
}

// compareRows puts the most throttled first, and then the busiest.
func compareRows(a, b *snapshot.Row) int {
	if c := cmp.Or(cmp.Compare(b.Throttled, a.Throttled), cmp.Compare(b.Calls, a.Calls)); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Origin, b.Origin))
}
