package engine

import (
	"cmp"
	"hash/maphash"
	"slices"
	"unique"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// Caps on what input can make. Past one, calls join an Overflow row, so totals stay exact. Throttled calls may pass
// each cap by a tenth, so that new trouble still shows by name.
const (
	MaxKeys                  = 150_000
	MaxEndpoints             = 10_000
	maxJobsPerKey            = 200
	maxRows                  = 150_000
	fewInterned, maxInterned = 8192, 200_000
	maxNames                 = 200_000 // of jobs, hosts and providers, which outlast their keys
)

// registry finds and makes the rows that a call belongs to. Its lists keep the order of first sight, so that nothing
// depends on the order of a map.
type registry struct {
	overrides        []call.Override
	knowledge        *call.Knowledge
	refusesOtherwise bool    // some limit refuses with 503 or 403
	summed           bool    // see sumRows
	calmBelow        float64 // 0 when no quota is to be calm

	interned  [2]interned // by Origin
	seed      maphash.Seed
	keys      map[uint64]*Key // by hashOf, which takes a fifth of the room
	endpoints map[endpointID]*Endpoint
	jobs      map[string]*jobOverKeys
	providers map[string]*Provider
	hosts     map[uint64]*host
	overflows [2]*Endpoint // by Origin

	rows         int
	spareNumbers []int   // of keys that have made way
	spareIndexes []int32 // of their jobs
	indexes      int32

	keyList      []*Key
	endpointList []*Endpoint
	providerList []*Provider
	jobList      []*jobOverKeys
}

// interned finds jobs and endpoints by what the parser has interned, without looking at a name.
type interned struct {
	jobs      byHandle[call.Caller, Job]
	endpoints byHandle[string, Endpoint]
	most      int // callers, before it starts afresh
	cameBack  int // callers of jobs that it had let go
}

// hold adds a caller. That costs more than its job does, so room for many is made only if they come back: a fleet's keys
// do, and rotating tokens do not.
func (known *interned) hold(caller unique.Handle[call.Caller], j *Job) {
	if j.fewUsed > 0 {
		known.cameBack++
	}
	if used := known.jobs.used; used >= max(known.most, fewInterned) {
		if known.cameBack > used/64 && used < maxInterned {
			known.most = maxInterned
		} else {
			known.jobs.clear()
			known.most = 0
		}
		known.cameBack = 0
	}
	known.jobs.put(caller, j)
}

type endpointID struct {
	name   string
	origin call.Origin
}

func newRegistry(overrides []call.Override, knowledge *call.Knowledge) registry {
	return registry{
		overrides: overrides,
		knowledge: knowledge,
		keys:      map[uint64]*Key{},
		seed:      maphash.MakeSeed(),
		endpoints: map[endpointID]*Endpoint{},
		jobs:      map[string]*jobOverKeys{},
		providers: map[string]*Provider{},
	}
}

// Keys lists the keys in the order that they were first seen.
func (r *registry) Keys() []*Key { return r.keyList }

// HasJob says whether any key has a job of that name.
func (r *registry) HasJob(name string) bool { return r.jobs[name] != nil }

func (r *registry) placeOf(caller unique.Handle[call.Caller], name unique.Handle[string], origin call.Origin, urgent bool) place {
	known := &r.interned[origin]
	j, p := known.jobs.get(caller), known.endpoints.get(name)
	if j == nil {
		who := caller.Value()
		j = r.jobOf(r.keyOf(&who, origin, urgent), who.Job, urgent)
		if j.fewUsed == 0 {
			j.guessed = who.JobGuessed
		}
		j.varies = j.varies || who.Env != "" || j.guessed != who.JobGuessed
		if j.Name != snapshot.Overflow {
			known.hold(caller, j)
		}
	}
	if p == nil {
		p = r.endpointOf(endpointID{name.Value(), origin}, urgent)
		if p.Name != snapshot.Overflow {
			known.endpoints.put(name, p)
		}
	}
	if !room(r.rows, maxRows, urgent) && j.row(p) == nil {
		p = r.overflowEndpoint(origin)
	}
	return place{r.rowAt(j, p), j, p}
}

func (r *registry) overflowEndpoint(origin call.Origin) *Endpoint {
	if r.overflows[origin] == nil {
		r.overflows[origin] = r.endpointOf(endpointID{snapshot.Overflow, origin}, false)
	}
	return r.overflows[origin]
}

func (r *registry) rowAt(j *Job, p *Endpoint) *Row {
	row := j.row(p)
	if row == nil {
		row = &Row{Key: j.Key, Job: j, Endpoint: p, overflow: p.Name == snapshot.Overflow || j.Name == snapshot.Overflow}
		j.addRow(row)
		r.rows++
	}
	return row
}

func room(used, limit int, urgent bool) bool { return used < limit || urgent && used < limit+limit/10 }

func (r *registry) keyOf(who *call.Caller, origin call.Origin, urgent bool) *Key {
	id := who.KeyID()
	id.Origin = origin
	id = r.knowledge.KeyOf(id)
	k := r.keys[r.hashOf(id)]
	if k == nil && !room(len(r.keys), MaxKeys, urgent) || id.Name == snapshot.Overflow {
		return r.overflowKey(origin)
	}
	if k == nil {
		k = r.addKey(id, who.Kind, who.Provider != nil && len(who.Provider.Limits) > 0)
	}
	r.adopt(k, who.Provider)
	k.noteCredential(who.Key)
	return k
}

// hashOf has a random seed, so two of 150,000 keys have one hash in one run of a billion.
func (r *registry) hashOf(id call.KeyID) uint64 { return maphash.Comparable(r.seed, id) }

func (r *registry) overflowKey(origin call.Origin) *Key {
	id := call.KeyID{Name: snapshot.Overflow, Origin: origin}
	if k := r.keys[r.hashOf(id)]; k != nil {
		return k
	}
	return r.addKey(id, call.ByName, false)
}

func (r *registry) addKey(id call.KeyID, kind call.KeyKind, limited bool) *Key {
	k := newKey(limited)
	k.KeyID, k.Number, k.Kind, k.overflow = id, len(r.keys), kind, id.Name == snapshot.Overflow
	r.joinHost(k)
	if last := len(r.spareNumbers) - 1; last >= 0 {
		k.Number, r.spareNumbers = r.spareNumbers[last], r.spareNumbers[:last]
	}
	r.keys[r.hashOf(id)] = k
	if n := len(r.keyList); n == cap(r.keyList) {
		r.keyList = slices.Grow(r.keyList, n) // append's small steps would leave four times the list as garbage
	}
	r.keyList = append(r.keyList, k)
	return k
}

// adopt gives a key the best-known of the providers that its calls name.
func (r *registry) adopt(k *Key, p *call.Provider) {
	better := p != nil && (k.Profile == nil || len(p.Limits) > len(k.Profile.Limits))
	if k.Provider != nil && !better {
		return
	}
	name := cmp.Or(k.Host, "the server")
	if better {
		k.Profile, name = p, p.Name
	}
	name = nameWithin(r.providers, name)
	if r.providers[name] == nil {
		r.providers[name] = &Provider{Name: name, Number: len(r.providerList)}
		r.providerList = append(r.providerList, r.providers[name])
	}
	k.Provider = r.providers[name]
	k.setLimits(r.overrides, r.calmBelow)
	k.setLearned(r.knowledge.Limits[k.KeyID])
	for _, l := range k.Limits {
		r.refusesOtherwise = r.refusesOtherwise || l.RefusesWith != 0
	}
}

func (r *registry) jobOf(k *Key, name string, urgent bool) *Job {
	j := k.Job(name)
	full := !room(len(k.Jobs), maxJobsPerKey, urgent) || len(k.Jobs) > 1 && !room(r.rows, maxRows, urgent)
	if j == nil && (full || k.overflow) {
		name = snapshot.Overflow
		j = k.Job(name)
	}
	if j == nil {
		j = k.newJob()
		j.Name, j.Number, j.Index, j.Key = name, int16(len(k.Jobs)-1), r.nextIndex(), k
		j.overKeys = r.overKeys(name)
		j.alone = !r.summed && k.Origin == call.FromLog
	}
	return j
}

func (r *registry) nextIndex() int32 {
	if last := len(r.spareIndexes) - 1; last >= 0 {
		index := r.spareIndexes[last]
		r.spareIndexes = r.spareIndexes[:last]
		return index
	}
	r.indexes++
	return r.indexes - 1
}

func (r *registry) endpointOf(id endpointID, urgent bool) *Endpoint {
	p := r.endpoints[id]
	if p == nil && !room(len(r.endpoints), MaxEndpoints, urgent) {
		id.name = snapshot.Overflow
		p = r.endpoints[id]
	}
	if p == nil {
		p = newEndpoint(id, len(r.endpoints))
		r.endpoints[id] = p
		r.endpointList = append(r.endpointList, p)
	}
	return p
}

// nameWithin is the name, or Overflow for one too many.
func nameWithin[V any](m map[string]*V, name string) string {
	if len(m) >= maxNames && m[name] == nil {
		return snapshot.Overflow
	}
	return name
}

func (r *registry) overKeys(name string) *jobOverKeys {
	name = nameWithin(r.jobs, name)
	if r.jobs[name] == nil {
		r.jobs[name] = &jobOverKeys{name: name}
		r.jobList = append(r.jobList, r.jobs[name])
	}
	return r.jobs[name]
}
