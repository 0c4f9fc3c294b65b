package pipeline

import (
	"slices"

	"ratetop/model/call"
)

// duplicates makes one call of a response that two sources logged: by its request id, or as a request that is in both of
// nginx's logs.
type duplicates struct {
	ids   requestIDs
	nginx errorLog
	out   []call.Call
}

// filter returns the calls that are new, and need not wait.
func (d *duplicates) filter(calls []call.Call, in *intake) []call.Call {
	nginx := len(d.nginx.sources) > 0 // a container writes both of nginx's logs to one stream
	for i := 0; i < len(calls) && !nginx && in.sources <= 1; i++ {
		nginx = calls[i].Traits.Has(call.ProxyRefusal)
	}
	if in.sources <= 1 && !nginx {
		return calls
	}
	d.ids.watchCounters(calls)
	d.ids.prefetch(calls)
	d.out = d.out[:0]
	passed := 0 // the first calls, if they all go on as they are, need no copy
	for i := range calls {
		switch c := &calls[i]; {
		case c.ID != 0 && d.ids.loggedElsewhere(c):
			in.dropped(c, true)
		case d.nginx.concerns(c, in):
			d.out = d.nginx.join(d.out, c, in)
		case passed == i && len(d.out) == 0:
			passed++
		default:
			d.out = append(d.out, *c)
		}
	}
	if len(d.out) == 0 {
		return calls[:passed]
	}
	d.out = slices.Insert(d.out, 0, calls[:passed]...)
	return d.out
}

// expire returns the calls that have waited long enough.
func (d *duplicates) expire(in *intake) []call.Call {
	d.out = d.nginx.expire(d.out[:0], in)
	return d.out
}

// endOfPast returns the calls that wait, but for recent error lines of a followed log.
func (d *duplicates) endOfPast(in *intake) []call.Call {
	d.out = d.nginx.endOfPast(d.out[:0], in)
	return d.out
}

// flush returns all calls that wait.
func (d *duplicates) flush(in *intake) []call.Call {
	d.out = d.nginx.flush(d.out[:0], in)
	return d.out
}
