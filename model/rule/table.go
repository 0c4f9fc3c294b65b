package rule

import (
	"ratetop/model/engine"
)

// A table holds a value for each key, job or provider, by its number. It grows by pages, which leaves no garbage.
type table[T any] struct{ pages []*[pageSize]T }

const pageSize = 256

func (t *table[T]) at(number int) *T {
	if value := t.find(number); value != nil {
		return value
	}
	return t.add(number)
}

// find returns nil for a value that is sure to be the zero one.
func (t *table[T]) find(number int) *T {
	if page := uint(number) / pageSize; page < uint(len(t.pages)) && t.pages[page] != nil {
		return &t.pages[page][uint(number)%pageSize]
	}
	return nil
}

func (t *table[T]) add(number int) *T {
	if missing := number/pageSize + 1 - len(t.pages); missing > 0 {
		t.pages = append(t.pages, make([]*[pageSize]T, missing)...)
	}
	page := make([]T, pageSize)
	t.pages[number/pageSize] = (*[pageSize]T)(page)
	return t.find(number)
}

// size is one more than the highest number that has room.
func (t *table[T]) size() int { return len(t.pages) * pageSize }

// A keyTable is one by key or by job. An evicted key is forgotten, since its numbers are given out again.
type keyTable interface {
	forget(k *engine.Key)
}

func (t *table[T]) forget(k *engine.Key) { t.clear(k.Number) }

func (t *table[T]) clear(number int) {
	if value := t.find(number); value != nil {
		var zero T
		*value = zero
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
