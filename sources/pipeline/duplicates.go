package pipeline

import (
	"slices"
	"time"

	"ratetop/model/call"
)

const (
	// nginx stamps its error log and its access log a moment apart, to the second.
	nginxSkew       = time.Second
	maxHeldRefusals = 512
)

// duplicates makes one call of a response that two sources logged: by its request id, or as a refusal that is in both of
// nginx's logs. Only the error log knows that such a 503 is a throttle, and only the access log who made it.
type duplicates struct {
	ids    requestIDs
	held   []call.Call // refusals whose other half may still come
	waited int         // how many refusals were held when idle was last called
	nginx  bool        // nginx's error log is among the sources
	out    []call.Call
}

// filter returns the calls that are new. dropped learns the source of each that is not.
func (d *duplicates) filter(calls []call.Call, severalSources bool, dropped func(source string)) []call.Call {
	for i := 0; i < len(calls) && !d.nginx; i++ {
		d.nginx = calls[i].Traits.Has(call.ProxyRefusal)
	}
	if !severalSources && !d.nginx { // a container writes both of nginx's logs to one stream
		return calls
	}
	d.ids.watchCounters(calls)
	d.ids.prefetch(calls)
	d.out = d.out[:0]
	passed := 0 // the first calls, if they all go on as they are, need no copy
	for i := range calls {
		c := &calls[i]
		for len(d.held) > 0 && (c.Time.Sub(d.held[0].Time) > 2*nginxSkew || len(d.held) >= maxHeldRefusals) {
			d.release(1)
		}
		switch {
		case c.ID != 0 && d.ids.loggedElsewhere(c):
			dropped(c.Source)
		case c.Traits.Has(call.ProxyRefusal) || (d.nginx || c.Traits.Has(call.AccessLog)) && (c.Status == 503 || c.Status == 429):
			d.pair(c, dropped)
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

func (d *duplicates) pair(c *call.Call, dropped func(string)) {
	i := slices.IndexFunc(d.held, func(h call.Call) bool {
		return h.Request == c.Request && h.Traits.Has(call.ProxyRefusal) != c.Traits.Has(call.ProxyRefusal) &&
			h.Time.Sub(c.Time).Abs() <= nginxSkew
	})
	if i < 0 {
		d.held = append(d.held, *c)
		return
	}
	access, refusal := *c, d.held[i]
	if access.Traits.Has(call.ProxyRefusal) {
		access, refusal = refusal, access
	}
	access.Class, access.Cause = refusal.Class, refusal.Cause
	d.held = slices.Delete(d.held, i, i+1)
	d.out = append(d.out, access)
	dropped(refusal.Source)
}

func (d *duplicates) release(n int) {
	d.out = append(d.out, d.held[:n]...)
	d.held = d.held[n:]
	d.waited = max(d.waited-n, 0)
}

// idle returns the refusals that have waited since it was last called.
func (d *duplicates) idle() []call.Call {
	d.out = d.out[:0]
	d.release(min(d.waited, len(d.held)))
	d.waited = len(d.held)
	return d.out
}

func (d *duplicates) flush() []call.Call {
	d.waited = len(d.held)
	return d.idle()
}
