package engine

import (
	"cmp"
	"slices"
	"unique"

	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/retry"
	"ratetop/model/snapshot"
)

// Caps on what input can make. Past one, calls join an Overflow row, so totals stay exact. Throttled calls may pass
// each cap by a tenth, so that new trouble still shows by name.
const (
	MaxKeys       = 150_000
	MaxEndpoints  = 10_000
	maxJobsPerKey = 200
	maxRows       = 150_000
	maxCached     = 30_000  // callers, before their cache starts afresh
	maxPlaces     = 50_000  // that are cached
	maxNames      = 200_000 // of jobs, hosts and providers, which outlast their keys
)

// maxCachedPerCall caps the cached callers beyond one a row, where each call has a key of its own and most never return.
const maxCachedPerCall = 8192

// registry finds and makes the rows that a call belongs to. Its lists keep the order of first sight, so that nothing
// depends on the order of a map.
type registry struct {
	settings         *limit.Settings
	knowledge        *call.Knowledge
	census           Census // may be nil
	zoneLevels       zoneLevels
	refusesOtherwise bool // some limit refuses with 503 or 403
	totalled         bool // see addToTotals

	callers   [2]map[unique.Handle[call.Caller]]*caller // a cache, by Origin
	places    [2]map[placeID]place                      // the same, which spares three look-ups
	endpoints [2]map[unique.Handle[string]]*endpoint    // by Origin
	keys      map[call.KeyID]*arrivedKey
	jobs      map[string]*jobTotal
	providers map[string]*Provider
	hostCalls map[string]*int64

	rows       int
	keyNumbers numbers
	jobIndexes numbers

	keyList      []*arrivedKey
	endpointList []*endpoint
	providerList []*Provider
	jobList      []*jobTotal
}

// A Census is told of each caller of a log that is not in the cache. It returns what counts its calls, or nil.
type Census interface {
	Meet(who *call.Caller) CallCounter
}

// A CallCounter sees one caller's calls as they arrive.
type CallCounter interface{ Count(c *call.Call) }

// numbers hands out small numbers, and again those that were given back.
type numbers struct {
	issued int
	spare  []int
}

func (n *numbers) take() (number int) {
	if last := len(n.spare) - 1; last >= 0 {
		number, n.spare = n.spare[last], n.spare[:last]
		return number
	}
	n.issued++
	return n.issued - 1
}

func (n *numbers) giveBack(number int) { n.spare = append(n.spare, number) }

func newRegistry(settings *limit.Settings, knowledge *call.Knowledge, census Census) registry {
	return registry{
		settings: settings, knowledge: knowledge, census: census,
		callers:   [2]map[unique.Handle[call.Caller]]*caller{{}, {}},
		places:    [2]map[placeID]place{{}, {}},
		endpoints: [2]map[unique.Handle[string]]*endpoint{{}, {}},
		keys:      map[call.KeyID]*arrivedKey{},
		jobs:      map[string]*jobTotal{},
		providers: map[string]*Provider{},
		hostCalls: map[string]*int64{},
	}
}

// Keys lists the keys in the order that they were first seen.
func (r *registry) Keys() []*Key {
	keys := make([]*Key, len(r.keyList))
	for i, k := range r.keyList {
		keys[i] = &k.ordered
	}
	return keys
}

// HasJob says whether any key has a job of that name.
func (r *registry) HasJob(name string) bool { return r.jobs[name] != nil }

// Rescope has the calls that follow counted by newer knowledge of which callers are one key.
func (r *registry) Rescope(knowledge *call.Knowledge) {
	r.knowledge = knowledge
	r.clearCaches()
}

func (r *registry) clearCaches() {
	for origin := range r.callers {
		clear(r.callers[origin])
		clear(r.places[origin])
	}
}

// A placeID is what a call says of its place.
type placeID struct {
	who      unique.Handle[call.Caller]
	endpoint unique.Handle[string]
}

type place struct {
	from *caller
	row  *row
}

// placeOf finds a call's caller and row. urgent says that it is a refusal.
func (r *registry) placeOf(who unique.Handle[call.Caller], name unique.Handle[string], origin call.Origin, urgent bool) (*caller, *row) {
	id := placeID{who, name}
	p, cached := r.places[origin][id]
	if cached {
		return p.from, p.row
	}
	p.from, p.row = r.findPlace(who, name, origin, urgent)
	if len(r.places[origin]) < maxPlaces && !p.row.ordered.retry.Overflow {
		r.places[origin][id] = p
	}
	return p.from, p.row
}

func (r *registry) findPlace(who unique.Handle[call.Caller], name unique.Handle[string], origin call.Origin, urgent bool) (*caller, *row) {
	from := r.callers[origin][who]
	if from == nil {
		from = r.addCaller(who, origin, urgent)
	}
	p := r.endpointOf(name, origin, urgent)
	if row := from.job.row(p); row != nil {
		return from, row
	}
	if !room(r.rows, maxRows, urgent) {
		p = r.endpointOf(overflowEndpoint, origin, urgent)
	}
	return from, r.rowOf(from.job, p)
}

func room(used, most int, urgent bool) bool { return used < most || urgent && used < most+most/10 }

func (r *registry) addCaller(handle unique.Handle[call.Caller], origin call.Origin, urgent bool) *caller {
	who := handle.Value()
	j := r.jobOf(r.keyOf(&who, origin, urgent), who.Job, urgent)
	from := &caller{job: j, profile: who.Provider, zones: who.Zones, env: who.Env, jobGuessed: who.JobGuessed}
	if r.census != nil && origin == call.FromLog {
		from.counter = r.census.Meet(&who)
	}
	if n := len(r.callers[origin]); n >= maxCached || len(r.knowledge.PerCall) > 0 && n >= maxCachedPerCall+r.rows {
		r.clearCaches()
	}
	if j.ordered.Name != snapshot.Overflow { // a refusal may still get a row of its own
		r.callers[origin][handle] = from
	}
	return from
}

func (r *registry) keyOf(who *call.Caller, origin call.Origin, urgent bool) *arrivedKey {
	id := who.KeyID()
	id.Origin = origin
	own, kind := r.knowledge.OwnKey(id, who.Kind, who.Job), who.Kind
	if own != id {
		kind = call.ByHost
	}
	whole, isHalf := r.knowledge.Whole[own]
	if isHalf {
		kind = call.ByName
	}
	id = r.knowledge.KeyOf(own)
	k := r.keys[id]
	if k == nil && !room(len(r.keys), MaxKeys, urgent) || id.Name == snapshot.Overflow {
		return r.overflowKey(origin)
	}
	if k == nil {
		k = r.addKey(id, kind)
		r.adopt(&k.ordered, cmp.Or(whole.Provider, who.Provider))
	}
	k.ordered.Kind = max(k.ordered.Kind, kind)
	if kind == call.ByCredential {
		k.noteCredential(who.Key)
	}
	return k
}

func (r *registry) overflowKey(origin call.Origin) *arrivedKey {
	id := call.KeyID{Name: snapshot.Overflow, Origin: origin}
	if k := r.keys[id]; k != nil {
		return k
	}
	return r.addKey(id, call.ByName)
}

func (r *registry) addKey(id call.KeyID, kind call.KeyKind) *arrivedKey {
	if r.hostCalls[id.Host] == nil {
		if len(r.hostCalls) >= maxNames {
			clear(r.hostCalls)
		}
		r.hostCalls[id.Host] = new(int64)
	}
	k := &arrivedKey{overflow: id.Name == snapshot.Overflow}
	k.ordered = Key{
		Set: limit.NewSet(r.settings, &k.ordered.Coverage), KeyID: id, Kind: kind, Number: r.keyNumbers.take(), hostCalls: r.hostCalls[id.Host],
	}
	r.keys[id] = k
	r.keyList = append(r.keyList, k)
	return k
}

// adopt gives a key the best-known of the providers that its calls name. profile may be nil.
func (r *registry) adopt(k *Key, profile *call.Provider) {
	better := profile != nil && (k.Profile == nil || len(profile.Limits) > len(k.Profile.Limits))
	if k.Provider != nil && !better {
		return
	}
	name := cmp.Or(k.Host, "the server")
	if better {
		k.Profile, name = profile, profile.Name
	}
	name = nameWithin(r.providers, name)
	if r.providers[name] == nil {
		r.providers[name] = &Provider{Name: name, Number: len(r.providerList)}
		r.providerList = append(r.providerList, r.providers[name])
	}
	k.Provider = r.providers[name]
	k.SetProfile(k.KeyID, k.Profile)
	k.SetLearned(r.knowledge.LimitsOf(k.KeyID))
	r.noteLimits(k)
}

func (r *registry) noteLimits(k *Key) {
	r.refusesOtherwise = r.refusesOtherwise || slices.ContainsFunc(k.Limits, func(l *limit.Limit) bool { return l.RefusesWith != 0 })
}

func (r *registry) jobOf(k *arrivedKey, name string, urgent bool) *arrivedJob {
	j := k.job(name)
	full := !room(len(k.jobs), maxJobsPerKey, urgent) || len(k.jobs) > 1 && !room(r.rows, maxRows, urgent)
	if j == nil && (full || k.overflow) {
		name = snapshot.Overflow
		j = k.job(name)
	}
	if j != nil {
		return j
	}
	j = &arrivedJob{key: k, total: r.totalOf(name), inTotals: r.totalled, ordered: Job{Key: &k.ordered, Name: name, Number: -1}}
	j.ordered.covered.Name = name
	j.ordered.Job = retry.Job{
		Sender: &j.total.sender, Key: &k.ordered.KeyID, KeyNamed: k.ordered.Kind > call.ByAddress, Index: int32(r.jobIndexes.take()),
	}
	k.jobs = append(k.jobs, j)
	return j
}

var overflowEndpoint = unique.Make(snapshot.Overflow)

func (r *registry) endpointOf(name unique.Handle[string], origin call.Origin, urgent bool) *endpoint {
	p := r.endpoints[origin][name]
	if p == nil && !room(len(r.endpointList), MaxEndpoints, urgent) {
		name = overflowEndpoint
		p = r.endpoints[origin][name]
	}
	if p == nil {
		p = &endpoint{Endpoint: call.NewEndpoint(name.Value()), origin: origin}
		p.Number = len(r.endpointList)
		r.endpoints[origin][name] = p
		r.endpointList = append(r.endpointList, p)
	}
	return p
}

func (r *registry) rowOf(j *arrivedJob, p *endpoint) *row {
	found := j.row(p)
	if found == nil {
		found = &row{job: j, endpoint: p}
		overflow := p.Name == snapshot.Overflow || j.ordered.Name == snapshot.Overflow
		found.ordered.retry = retry.Row{Job: &j.ordered.Job, Ledger: found, Overflow: overflow}
		j.addRow(found)
		r.rows++
	}
	return found
}

// nameWithin is the name, or Overflow for one too many.
func nameWithin[V any](m map[string]*V, name string) string {
	if len(m) >= maxNames && m[name] == nil {
		return snapshot.Overflow
	}
	return name
}

func (r *registry) totalOf(job string) *jobTotal {
	job = nameWithin(r.jobs, job)
	if r.jobs[job] == nil {
		r.jobs[job] = &jobTotal{name: job}
		r.jobList = append(r.jobList, r.jobs[job])
	}
	return r.jobs[job]
}
