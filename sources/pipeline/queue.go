package pipeline

import (
	"cmp"
	"iter"
	"slices"

	"ratetop/model/call"
)

// A queue holds calls in the order of their arrival, and finds them by their URL.
type queue struct {
	calls []*queued
	byURL map[uint64][]*queued
}

type queued struct {
	call.Call
	since   call.Instant
	removed bool
}

// A match says whether a queued call is the one that is looked for.
type match uint8

const (
	noMatch match = iota
	possible
	sure
)

func (q *queue) size() int { return len(q.calls) }

// push adds a call that waits from now on or, if that is zero, from its own time.
func (q *queue) push(c *call.Call, now call.Instant) {
	if q.byURL == nil {
		q.byURL = map[uint64][]*queued{}
	}
	added := &queued{Call: *c, since: cmp.Or(now, c.Time)}
	q.calls = append(q.calls, added)
	q.byURL[c.Request] = append(q.byURL[c.Request], added)
}

// find returns the oldest of the best matches, or nil.
func (q *queue) find(url uint64, judge func(*call.Call) match) (found *queued) {
	calls := q.byURL[url]
	for _, c := range calls[:min(len(calls), maxCompared)] {
		switch m := judge(&c.Call); {
		case m == sure:
			return c
		case m == possible && found == nil:
			found = c
		}
	}
	return found
}

func (q *queue) remove(c *queued) {
	c.removed = true
	calls := q.byURL[c.Request]
	if len(calls) == 1 {
		delete(q.byURL, c.Request)
		return
	}
	copy(calls[1:], calls[:slices.Index(calls, c)]) // it is near the front
	q.byURL[c.Request] = calls[1:]
}

// popBefore removes and yields the calls that have waited since before a time, and the oldest beyond maxWaiting.
func (q *queue) popBefore(t call.Instant) iter.Seq[*call.Call] {
	return func(yield func(*call.Call) bool) {
		for len(q.calls) > 0 && (q.calls[0].removed || q.calls[0].since < t || len(q.calls) > maxWaiting) {
			c := q.calls[0]
			q.calls = q.calls[1:]
			if c.removed {
				continue
			}
			q.remove(c)
			if !yield(&c.Call) {
				return
			}
		}
	}
}
