package model

import (
	"cmp"
	"math/bits"
	"strings"
	"unique"
)

// Caps on what input can make. Past one, calls join an Overflow row, so totals stay exact. Throttled calls may pass
// each cap by a tenth, so that new trouble still shows by name.
const (
	maxKeys       = 150_000
	maxEndpoints  = 10_000
	maxJobsPerKey = 200
	maxLanes      = 150_000
	maxShortcuts  = 200_000
)

// registry finds and makes the rows that a call belongs to. Its lists keep the order of first sight, so that nothing
// depends on the order of a map.
type registry struct {
	overrides []Override

	shortcuts [2]shortcuts // by Origin
	keys      map[KeyID]*key
	endpoints map[endpointID]*endpoint
	programs  map[string]*program
	services  map[string]*service
	hosts     map[string]*host
	lanes     int

	keyList      []*key
	endpointList []*endpoint
	serviceList  []*service
}

// shortcuts finds rows by what the parser has interned, without looking at a name.
type shortcuts struct {
	jobs      map[unique.Handle[Caller]]*job
	endpoints map[unique.Handle[string]]*endpoint
}

type endpointID struct {
	name   string
	origin Origin
}

// An endpoint is a method and a path, over all keys.
type endpoint struct {
	counter
	endpointID
	method   string
	number   int
	methodID uint64
	write    bool
	item     bool // the path names one item
}

// A host counts its keys' calls, to tell whether they share one allowance.
type host struct{ calls int64 }

func (r *registry) prepare(overrides []Override) {
	*r = registry{
		overrides: overrides,
		keys:      map[KeyID]*key{},
		endpoints: map[endpointID]*endpoint{},
		programs:  map[string]*program{},
		services:  map[string]*service{},
		hosts:     map[string]*host{},
	}
	for i := range r.shortcuts {
		r.shortcuts[i] = shortcuts{map[unique.Handle[Caller]]*job{}, map[unique.Handle[string]]*endpoint{}}
	}
}

// likelyLane returns the lane of a call if that has the endpoint, without waiting for the lane to come from memory.
func (r *registry) likelyLane(c *Call) (*lane, *endpoint) {
	known := &r.shortcuts[FromLog]
	switch j, p := known.jobs[c.Caller], known.endpoints[c.Endpoint]; {
	case j == nil || p == nil:
		return nil, nil
	case j.table == nil:
		return j.lane(p), p
	default:
		return j.table[p.number&(len(j.table)-1)], p
	}
}

func (r *registry) laneOf(caller unique.Handle[Caller], name unique.Handle[string], origin Origin, urgent bool) *lane {
	known := &r.shortcuts[origin]
	j, p := known.jobs[caller], known.endpoints[name]
	if j == nil {
		who := caller.Value()
		if j = r.jobOf(r.keyOf(&who, origin, urgent), &who, urgent); j.program.name != Overflow {
			if len(known.jobs) >= maxShortcuts {
				clear(known.jobs)
			}
			known.jobs[caller] = j
		}
	}
	if p == nil {
		if p = r.endpointOf(endpointID{name.Value(), origin}, urgent); p.name != Overflow {
			known.endpoints[name] = p
		}
	}
	if l := j.lane(p); l != nil {
		return l
	}
	return r.newLane(j, p, urgent)
}

func room(used, limit int, urgent bool) bool { return used < limit || urgent && used < limit+limit/10 }

func (r *registry) keyOf(who *Caller, origin Origin, urgent bool) *key {
	id := who.KeyID()
	id.Origin = origin
	k := r.keys[id]
	if k == nil && !room(len(r.keys), maxKeys, urgent) {
		id = KeyID{Name: Overflow, Origin: origin}
		k = r.keys[id]
	}
	if k == nil {
		k = &key{KeyID: id, kind: who.Kind, overflow: id.Name == Overflow, host: obtain(r.hosts, id.Host)}
		r.keys[id], r.keyList = k, append(r.keyList, k)
	}
	if !k.overflow {
		r.adopt(k, who.Provider)
	}
	return k
}

// adopt gives a key the best-known of the providers that its calls name.
func (r *registry) adopt(k *key, p *Provider) {
	better := p != nil && (k.provider == nil || len(p.Limits) > len(k.provider.Limits))
	if k.service != nil && !better {
		return
	}
	name := cmp.Or(k.Host, "the server")
	if better {
		k.provider, name = p, p.Name
	}
	k.setLimits(r.overrides)
	if k.service = r.services[name]; k.service == nil {
		k.service = &service{name: name}
		r.services[name], r.serviceList = k.service, append(r.serviceList, k.service)
	}
}

func (r *registry) jobOf(k *key, who *Caller, urgent bool) *job {
	name := who.Job
	j := k.job(name)
	full := !room(len(k.jobs), maxJobsPerKey, urgent) || len(k.jobs) > 1 && !room(r.lanes, maxLanes, urgent)
	if j == nil && (full || k.overflow) {
		name = Overflow
		j = k.job(name)
	}
	if j == nil {
		j = &job{key: k, program: obtain(r.programs, name)}
		j.program.name = name
		k.jobs = append(k.jobs, j)
	}
	return j
}

func (r *registry) endpointOf(id endpointID, urgent bool) *endpoint {
	p := r.endpoints[id]
	if p == nil && !room(len(r.endpoints), maxEndpoints, urgent) {
		id.name = Overflow
		p = r.endpoints[id]
	}
	if p == nil {
		p = &endpoint{endpointID: id, number: len(r.endpoints), method: methodOf(id.name), item: strings.Contains(id.name, "{")}
		for _, b := range []byte(p.method) {
			p.methodID = p.methodID*31 + uint64(b)
		}
		p.write = p.method == "POST" || p.method == "PUT" || p.method == "PATCH" || p.method == "DELETE"
		r.endpoints[id], r.endpointList = p, append(r.endpointList, p)
	}
	return p
}

func (r *registry) newLane(j *job, p *endpoint, urgent bool) *lane {
	if !room(r.lanes, maxLanes, urgent) {
		p = r.endpointOf(endpointID{Overflow, p.origin}, urgent)
		if l := j.lane(p); l != nil {
			return l
		}
	}
	l := &lane{key: j.key, job: j, endpoint: p, spill: p.name == Overflow || j.program.name == Overflow}
	j.lanes, r.lanes = append(j.lanes, l), r.lanes+1
	switch n := len(j.lanes); {
	case n <= fewLanes:
	case 3*n <= 2*len(j.table):
		j.place(l)
	default:
		j.table = make([]*lane, 2<<bits.Len(uint(n)))
		for _, l := range j.lanes {
			j.place(l)
		}
	}
	return l
}

func obtain[V any](m map[string]*V, name string) *V {
	v := m[name]
	if v == nil {
		v = new(V)
		m[name] = v
	}
	return v
}
