package whatif

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limiter"
)

// A route is what decides, besides its key, which allowances a call draws on.
type route struct {
	endpoint *call.Endpoint
	address  string      // empty when the log has none besides the key
	zones    *call.Zones // nil without the gateway's configuration
}

// maxRoutes caps the routes that are kept for calls to share.
const maxRoutes = 100_000

func (r *Recorder) routeOf(c *engine.Facts) *route {
	who := c.Call.Caller.Value()
	id := route{c.Endpoint, who.Address, who.Zones}
	shared := r.routes[id]
	if shared == nil {
		if r.routes == nil || len(r.routes) == maxRoutes {
			r.routes = map[route]*route{}
		}
		shared = new(id)
		r.routes[id] = shared
	}
	return shared
}

// passes says whether a limit is on the route. A zone in a dry run is so only when it is tried. Every limit is on a
// nil route.
func (r *route) passes(l *serverLimit) bool {
	switch {
	case r == nil || l.Routes == nil:
		return true
	case r.zones == nil:
		return l.source.Covers(r.endpoint)
	}
	z := r.zones.Named(l.Name)
	return z != nil && (!z.DryRun || l.tried)
}

// heldBack is the part of a zone that a location with a smaller burst cannot use. A burst that is tried holds everywhere.
func (r *route) heldBack(l *serverLimit) float64 {
	if r == nil || r.zones == nil || l.Routes == nil || l.tried && l.Capacity != l.source.Capacity {
		return 0
	}
	return r.zones.Named(l.Name).Smaller
}

// named says whether the route is to an endpoint of that name, or passes a limit whose routes have it.
func (r *route) named(name string, s *server) bool {
	if r.endpoint.Name == name {
		return true
	}
	for i := range s.limits {
		if l := &s.limits[i]; l.Routes != nil && l.Routes.Name == name && r.passes(l) {
			return true
		}
	}
	return false
}

// withRoute parts a pace's JOB@ROUTE. A job's own name may have an @ in it, so that takes the input's jobs.
func (c Change) withRoute(e *engine.Engine) Change {
	if c.Kind != PaceChange || e.HasJob(c.Job) {
		return c
	}
	for i := range len(c.Job) - 1 {
		if c.Job[i] == '@' && e.HasJob(c.Job[:i]) {
			c.Job, c.Route = c.Job[:i], c.Job[i+1:]
			break
		}
	}
	return c
}

// hasRoute says whether the job of a change made a call on its route.
func (r *Recorder) hasRoute(c Change) bool {
	for k, rec := range r.keys {
		j := k.Job(c.Job)
		if j == nil || len(rec.attempts) == 0 {
			continue
		}
		s := rec.server(k)
		if slices.ContainsFunc(rec.attempts, func(a attempt) bool { return int(a.job) == j.Number && a.route.named(c.Route, s) }) {
			return true
		}
	}
	return false
}

// pooled says whether several keys can draw on one allowance of the limit.
func (l serverLimit) pooled() bool { return l.Scope == call.PerAddress || l.Scope == call.Shared }

// A poolID names an allowance that several keys can draw on.
type poolID struct {
	call.Limit
	host, address string
}

// pools are the running allowances of the pooled limits in one play.
type pools map[poolID]limiter.Limiter

// poolOf names the allowance of a pooled limit that a route draws on. With no address, each key has its own.
func (s *server) poolOf(l *serverLimit, r *route) poolID {
	id := poolID{Limit: l.Limit, host: s.key.Host}
	if l.Scope == call.PerAddress {
		id.address = cmp.Or(r.address, s.key.Name)
	}
	return id
}

// poolsOf lists the pooled allowances that a key's calls draw on, today or with the limits that are tried.
func (rec *recording) poolsOf(k *engine.Key, changes []Change) (ids []poolID) {
	servers := []*server{rec.server(k)}
	if tried := servers[0].trying(k, changes); tried != servers[0] {
		servers = append(servers, tried)
	}
	for _, s := range servers {
		for _, l := range s.limits {
			if !l.pooled() {
				continue
			}
			seen := map[*route]bool{}
			for i := range rec.attempts {
				if r := rec.attempts[i].route; !seen[r] && r.passes(&l) {
					seen[r] = true
					ids = append(ids, s.poolOf(&l, r))
				}
			}
		}
	}
	return ids
}

// linked parts the keys into the sets that have to be played together: those that draw on one allowance, directly or
// through other keys. It keeps their order.
func (r *Recorder) linked(keys []*engine.Key, changes []Change) [][]*engine.Key {
	parent := make([]int, len(keys))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	firstUser := map[poolID]int{}
	for i, k := range keys {
		parent[i] = i
		for _, id := range r.keys[k].poolsOf(k, changes) {
			other, used := firstUser[id]
			if !used {
				firstUser[id] = i
				continue
			}
			a, b := root(i), root(other)
			parent[max(a, b)] = min(a, b)
		}
	}
	sets := make([][]*engine.Key, len(keys))
	for i, k := range keys {
		sets[root(i)] = append(sets[root(i)], k)
	}
	return slices.DeleteFunc(sets, func(set []*engine.Key) bool { return set == nil })
}
