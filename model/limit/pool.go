package limit

import (
	"maps"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// A pool holds the allowances of a limit that is not counted by key: one for each endpoint of a key, one for each
// address of a host, or one for a whole host.
type pool struct {
	allowances map[string]*allowance
	covered    map[*call.Endpoint]bool // a cache of the limit's Routes
}

type allowance struct {
	limiter limiter.Limiter
	demand  demand
	first   *Limit // of the first key to draw on it
	several bool   // another key has too
}

type poolID struct {
	*definition
	host string
}

// maxAllowances caps those of a pool, and the pools of all hosts.
const maxAllowances = 100_000

// poolFor returns nil for a limit that has one allowance for the key and covers all of its calls.
func (s *Set) poolFor(d *definition) *pool {
	switch {
	case !d.countable:
		return nil
	case d.Scope == call.PerAddress, d.Scope == call.Shared:
		id := poolID{d, s.host}
		if s.settings.pools[id] == nil {
			if s.settings.pools == nil || len(s.settings.pools) >= maxAllowances {
				s.settings.pools = map[poolID]*pool{}
			}
			s.settings.pools[id] = new(pool)
		}
		return s.settings.pools[id]
	case d.Scope == call.PerEndpoint, d.Routes != nil:
		return new(pool)
	}
	return nil
}

// AllowanceOf names the allowance of a limit that a call draws on, among those of its pool. With no address in the
// log, each key is taken to have its own.
func AllowanceOf(scope call.Scope, c *call.Ordered) string {
	switch scope {
	case call.PerEndpoint:
		return c.Endpoint.Name
	case call.PerAddress:
		if who := c.Call.Caller.Value(); who.Address == "" {
			return who.Key
		}
		return c.Call.Caller.Value().Address
	default:
		return ""
	}
}

// Covers says whether the limit counts the calls to an endpoint.
func (l *Limit) Covers(p *call.Endpoint) bool {
	if l.Routes == nil || l.pool == nil {
		return true
	}
	covers, known := l.pool.covered[p]
	if !known {
		if l.pool.covered == nil {
			l.pool.covered = map[*call.Endpoint]bool{}
		}
		covers = l.Routes.Covers(p.Name)
		l.pool.covered[p] = covers
	}
	return covers
}

// elsewhere says that the limit was learned for routes that the key has not called.
func (l *Limit) elsewhere() bool {
	return l.Learned != nil && l.Routes != nil && l.countedAt == 0 && l.Refusals == 0
}

// draw has the limit stand for the allowance that a call draws on, until the key's next call.
func (l *Limit) draw(c *Call) {
	p, name := l.pool, AllowanceOf(l.Scope, c.Ordered)
	a := p.allowances[name]
	if a == nil {
		p.makeRoom(c.At)
		a = &allowance{limiter: limiter.New(l.Limit), first: l}
		p.allowances[name] = a
	}
	a.demand.add(c)
	a.several = a.several || a.first != l
	l.withOthers = l.withOthers || a.several
	l.limiter, l.peakDemand = a.limiter, max(l.peakDemand, a.demand.calls)
}

// makeRoom evicts the unused allowances at the cap, and all of them if that frees too few.
func (p *pool) makeRoom(now call.Instant) {
	if len(p.allowances) >= maxAllowances {
		maps.DeleteFunc(p.allowances, func(_ string, a *allowance) bool { return a.limiter.Used(now) == 0 })
		if len(p.allowances) > maxAllowances/2 {
			p.allowances = nil
		}
	}
	if p.allowances == nil {
		p.allowances = map[string]*allowance{}
	}
}

// demand counts the calls of one second of the clock, refused ones too.
type demand struct {
	second call.Instant
	calls  int32
}

func (d *demand) add(c *Call) {
	if !c.Timely || !c.Counted {
		return
	}
	if second := c.At / call.Instant(time.Second); second != d.second {
		*d = demand{second: second}
	}
	d.calls++
}
