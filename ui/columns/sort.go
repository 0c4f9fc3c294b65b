package columns

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
)

// Ascending returns a stable sort by a value, the lowest first.
func Ascending[R any, V cmp.Ordered](value func(R) V) func([]R) { return sortBy(value, 1) }

// Descending returns a stable sort by a value, the highest first.
func Descending[R any, V cmp.Ordered](value func(R) V) func([]R) { return sortBy(value, -1) }

// sortBy works each value out once, and keeps the order of rows that have the same.
func sortBy[R any, V cmp.Ordered](value func(R) V, sign int) func([]R) {
	type valued struct {
		value V
		place int
	}
	return func(rows []R) {
		order, unsorted := make([]valued, len(rows)), slices.Clone(rows)
		for i, r := range rows {
			order[i] = valued{value(r), i}
		}
		slices.SortFunc(order, func(a, b valued) int { return cmp.Or(sign*cmp.Compare(a.value, b.value), a.place-b.place) })
		for i, v := range order {
			rows[i] = unsorted[v.place]
		}
	}
}

// LatestFirst returns a stable sort by a time.
func LatestFirst[R any](at func(R) time.Time) func([]R) {
	return Descending(func(r R) call.Instant { return call.InstantOf(at(r)) })
}
