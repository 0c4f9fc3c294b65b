package names

import (
	"bytes"
	"hash/maphash"
	"unique"

	"ratetop/model/call"
	"ratetop/parse/provider"
	"ratetop/parse/record"
)

// A Cache names calls without allocating, once it has seen their like. One goroutine uses it.
type Cache struct {
	namer     *Namer
	callers   table[Identity]
	endpoints table[unique.Handle[string]] // by their names
	templates table[*template]             // by their method and outline
	scratch   []byte
	short     [8]byte

	forcedJob, fallbackJob string
	forced                 hash // of forcedJob
	fallback               hash // of fallbackJob
}

// NewCache returns an empty cache.
func NewCache(n *Namer) *Cache {
	c := &Cache{
		namer:   n,
		callers: newTable[Identity](), endpoints: newTable[unique.Handle[string]](), templates: newTable[*template](),
	}
	c.SetJobs("", "")
	return c
}

// SetJobs gives the ForcedJob and the FallbackJob of the lines that follow.
func (c *Cache) SetJobs(forced, fallback string) {
	c.forcedJob, c.fallbackJob = forced, fallback
	c.forced, c.fallback = hash(0).with(forced), hash(0).with(fallback)
}

// A Request is what the parts of a line's URL and its credentials add to its fields.
type Request struct{ Host, Path, Credential string }

// callerHash stands for all that names a line's caller, apart from its address.
func (c *Cache) callerHash(r *record.Record, q *Request) hash {
	h := c.forced.with(q.Host).with(q.Credential).withField(r, record.Key).withField(r, record.User).
		withField(r, record.Chosen).withField(r, record.Env).withField(r, record.Job)
	if !r.Has(record.Job) {
		h = h.withNumber(uint64(c.fallback)).withField(r, record.Agent).withField(r, record.Logger)
		if namesContainer(r) {
			h = h.withField(r, record.Container)
		}
	}
	if p := impliedProfile(r); p != nil {
		h = h.with(p.Name)
	}
	if q.Host != "" {
		h = h.withNumber(uint64(c.namer.Providers.PrefixOf(q.Path)))
	}
	return h
}

// Identify is Namer.Identify for a line. The result holds until the next.
func (c *Cache) Identify(r *record.Record, q *Request) *Identity {
	h := c.callerHash(r, q)
	if !r.Has(record.Client) {
		return c.identify(h, r, q)
	}
	atAddress := h.with(WithoutPort(r.Get(record.Client)))
	if found := c.callers.find(atAddress); found != nil {
		return found
	}
	return c.callers.add(atAddress, c.atNewAddress(h, r, q))
}

// atNewAddress names a key once, however many addresses it calls from.
func (c *Cache) atNewAddress(h hash, r *record.Record, q *Request) Identity {
	const anyAddress = 1
	if other := c.callers.find(h.withNumber(anyAddress)); other != nil {
		id, who := *other, other.Caller.Value()
		who.Address = address(r.Get(record.Client))
		id.Caller = unique.Make(who)
		return id
	}
	w := c.who(r, q)
	id := c.namer.Identify(&w)
	if id.Caller.Value().Kind != call.ByAddress {
		c.callers.add(h.withNumber(anyAddress), id)
	}
	return id
}

// withField adds a field if the line has it.
func (h hash) withField(r *record.Record, f record.Field) hash {
	if r.Has(f) {
		return h.withNumber(uint64(f)).with(r.Get(f))
	}
	return h
}

// namesContainer says whether the line's container is the caller's. In an access log with agents, it is the server's.
func namesContainer(r *record.Record) bool { return !r.AccessLog || !r.Has(record.Agent) }

func impliedProfile(r *record.Record) (p *provider.Profile) {
	for i := range r.Headers {
		if implied := r.Headers[i].Profile; implied != nil {
			p = implied
		}
	}
	return p
}

func (c *Cache) identify(h hash, r *record.Record, q *Request) *Identity {
	if found := c.callers.find(h); found != nil {
		return found
	}
	w := c.who(r, q)
	return c.callers.add(h, c.namer.Identify(&w))
}

func (c *Cache) who(r *record.Record, q *Request) Who {
	w := Who{
		Chosen: r.Get(record.Chosen), Key: r.Get(record.Key), Credential: q.Credential, User: r.Get(record.User), Client: r.Get(record.Client),
		Host: q.Host, Path: q.Path, ForcedJob: c.forcedJob, Job: r.Get(record.Job), Agent: r.Get(record.Agent), Logger: r.Get(record.Logger),
		FallbackJob: c.fallbackJob, Env: r.Get(record.Env), Profile: impliedProfile(r),
	}
	if namesContainer(r) {
		w.Container = r.Get(record.Container)
	}
	return w
}

// Endpoint is Namer.Endpoint for a path with no query. It also reports whether the path may hold a token.
func (c *Cache) Endpoint(method, path string) (name unique.Handle[string], mayHoldToken bool) {
	path = path[:min(len(path), 4*maxName)]
	words := wordsOf(path, &c.short)
	outline := hash(0).with(method).withNumber(uint64(len(path))).withOutline(words)
	alike := 0
	first := c.templates.find(outline)
	if first != nil {
		for t := *first; t != nil; t, alike = t.other, alike+1 {
			if t.fits(words) {
				return t.name, false
			}
		}
	}
	name, mayHoldToken = c.endpoint(method, path)
	if mayHoldToken || len(c.namer.Patterns) > 0 || alike == maxAlike || countNumbers(words[:len(path)]) != bytes.Count(c.scratch, []byte("{id}")) {
		return name, mayHoldToken
	}
	if t := newTemplate(words, len(path), name); first == nil {
		c.templates.add(outline, t)
	} else {
		t.other, *first = *first, t
	}
	return name, false
}

// endpoint judges each segment, and leaves the name in scratch.
func (c *Cache) endpoint(method, path string) (name unique.Handle[string], mayHoldToken bool) {
	c.scratch, mayHoldToken = c.namer.appendEndpoint(c.scratch[:0], method, path)
	h := hash(maphash.Bytes(seed, c.scratch))
	found := c.endpoints.find(h)
	if found == nil {
		found = c.endpoints.add(h, intern(c.scratch))
	}
	return *found, mayHoldToken
}
