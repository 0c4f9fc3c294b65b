package sources

import (
	"slices"
	"strings"
	"time"
	"unique"

	"ratetop/model"
)

const (
	// maxTwinIDs is how many request ids are remembered at least; twice as many at most.
	maxTwinIDs = 100_000
	// maxPathsPerID is how many requests with one id and status are told apart.
	maxPathsPerID = 16
	// nginx stamps its error log and its access log a moment apart, to the second.
	twinWithin   = time.Second
	maxHeldTwins = 512
)

// twins makes one call of a response that two sources logged: by its request id, or as a refusal that is in both of
// nginx's logs. Only the error log knows that such a 503 is a throttle, and only the access log who made it.
type twins struct {
	seen, older map[uint64]sighting // by id and status
	held        []model.Call        // refusals whose other half may still come
	waited      int                 // how many of them were held at the last idle
	nginx       bool                // its error log is among the sources
	out         []model.Call
}

// filter returns the calls that are new. dropped learns the source of each that is not.
func (t *twins) filter(calls []model.Call, severalSources bool, dropped func(source string)) []model.Call {
	for i := 0; i < len(calls) && !t.nginx; i++ {
		t.nginx = calls[i].Traits.Has(model.ProxyRefusal)
	}
	if !severalSources && !t.nginx { // a container writes both of nginx's logs to one stream
		return calls
	}
	t.out = t.out[:0]
	for i := range calls {
		c := &calls[i]
		for len(t.held) > 0 && (c.Time.Sub(t.held[0].Time) > 2*twinWithin || len(t.held) >= maxHeldTwins) {
			t.release(1)
		}
		switch {
		case c.ID != 0 && t.known(c):
			dropped(c.Source)
		case c.Traits.Has(model.ProxyRefusal) || (t.nginx || c.Traits.Has(model.AccessLog)) && (c.Status == 503 || c.Status == 429):
			t.pair(c, dropped)
		default:
			t.out = append(t.out, *c)
		}
	}
	return t.out
}

func (t *twins) known(c *model.Call) bool {
	id := c.ID + uint64(c.Status)
	for range maxPathsPerID {
		first, ok := t.seen[id]
		if !ok {
			first, ok = t.older[id]
		}
		if !ok {
			if t.seen == nil || len(t.seen) >= maxTwinIDs {
				t.seen, t.older = map[uint64]sighting{}, t.seen
			}
			t.seen[id] = sighting{c.Source, c.Endpoint}
			return false
		}
		if first.endpoint == c.Endpoint || samePath(first.endpoint.Value(), c.Endpoint.Value()) {
			return first.source != c.Source
		}
		id += 1 << 16 // past any status
	}
	return false
}

type sighting struct {
	source   string
	endpoint unique.Handle[string]
}

// samePath tells one request from two that only share a trace's id. It goes from the end, since a proxy may add a
// prefix. A log may have no path, or a route with :name or {name} in it.
func samePath(a, b string) bool {
	segments := func(endpoint string) []string {
		_, path, _ := strings.Cut(endpoint, "/")
		return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	}
	x, y := segments(a), segments(b)
	n := min(len(x), len(y))
	return slices.EqualFunc(x[len(x)-n:], y[len(y)-n:], func(p, q string) bool {
		return p == q || strings.ContainsAny(p[:1]+q[:1], ":{<*")
	})
}

func (t *twins) pair(c *model.Call, dropped func(string)) {
	i := slices.IndexFunc(t.held, func(h model.Call) bool {
		return h.Request == c.Request && h.Traits.Has(model.ProxyRefusal) != c.Traits.Has(model.ProxyRefusal) &&
			h.Time.Sub(c.Time).Abs() <= twinWithin
	})
	if i < 0 {
		t.held = append(t.held, *c)
		return
	}
	access, refusal := *c, t.held[i]
	if access.Traits.Has(model.ProxyRefusal) {
		access, refusal = refusal, access
	}
	access.Class, access.Cause = refusal.Class, refusal.Cause
	t.held, t.out = slices.Delete(t.held, i, i+1), append(t.out, access)
	dropped(refusal.Source)
}

func (t *twins) release(n int) {
	t.out, t.held, t.waited = append(t.out, t.held[:n]...), t.held[n:], max(t.waited-n, 0)
}

func (t *twins) holding() bool { return len(t.held) > 0 }

// idle returns the refusals that have waited since it was last called.
func (t *twins) idle() []model.Call {
	t.out = t.out[:0]
	t.release(min(t.waited, len(t.held)))
	t.waited = len(t.held)
	return t.out
}

func (t *twins) flush() []model.Call {
	t.waited = len(t.held)
	return t.idle()
}
