package rule

import (
	"slices"

	"ratetop/model/internal/engine"
)

// A table holds a value for each key, job or provider, by its Number.
type table[T any] []T

func (t *table[T]) at(number int) *T {
	if number >= len(*t) {
		t.reach(number)
	}
	return &(*t)[number]
}

func (t *table[T]) reach(number int) {
	if number >= cap(*t) {
		*t = slices.Grow(*t, number+1+number/2-len(*t))
	}
	*t = (*t)[:number+1]
}

// A keyTable is one by key or by job. A key that has made way is forgotten, since its numbers are given out again.
type keyTable interface{ forget(k *engine.Key) }

func (t *table[T]) forget(k *engine.Key) { t.clear(k.Number) }

func (t *table[T]) clear(number int) {
	if number < len(*t) {
		clear((*t)[number : number+1])
	}
}

// A jobTable holds a value for each job of each key.
type jobTable[T any] struct{ jobs table[T] }

func (t *jobTable[T]) at(j *engine.Job) *T { return t.jobs.at(int(j.Index)) }

func (t *jobTable[T]) forget(k *engine.Key) {
	for _, j := range k.Jobs {
		t.jobs.clear(int(j.Index))
	}
}
