package parse

import (
	"cmp"
	"time"

	"ratetop/model/call"
	"ratetop/parse/provider"
)

// refills remembers the steady limits of a source that take longer than a minute to become whole. Many a reading
// does not show its window, such as one of an unused limit, and must not change it.
type refills struct{ long map[refillID]time.Duration }

type refillID struct {
	key, model, limit string
	capacity          float64
}

// fillWindows gives a window to each of a call's steady readings that has none.
func (r *refills) fillWindows(c *call.Call) {
	id := refillID{key: c.Caller.Value().Key}
	if c.Cost != nil {
		id.model = c.Cost.Model
	}
	for i := range c.Limits {
		l := &c.Limits[i]
		id.limit, id.capacity = l.Name, l.Capacity
		switch {
		case !provider.Steady(&l.Limit):
		case l.Window == 0:
			l.Window = cmp.Or(r.long[id], time.Minute)
		case l.Window <= time.Minute:
			delete(r.long, id)
		case r.long == nil:
			r.long = map[refillID]time.Duration{id: l.Window}
		case len(r.long) < maxRemembered:
			r.long[id] = l.Window
		}
	}
}
