package names

import (
	"bytes"
	"math/rand/v2"
	"unique"
	"unsafe"

	"ratetop/parse/provider"
	"ratetop/parse/record"
)

// A Cache names calls without allocating, once it has seen their like. One goroutine uses it.
type Cache struct {
	namer     *Namer
	empty     hash
	callers   table[Identity]
	endpoints table[unique.Handle[string]] // by their names
	templates table[*template]             // by their method and outline
	scratch   []byte
	short     [8]byte

	expected   []uint64 // hashes of callers
	prefetched uint64   // means nothing

	forcedJob, fallbackJob string
	forced                 hash   // with forcedJob
	fallback               uint64 // stands for fallbackJob
}

// NewCache returns an empty cache.
func NewCache(n *Namer) *Cache {
	c := &Cache{
		namer: n, empty: hash{rand.Uint64(), rand.Uint64() | 1},
		callers: newTable[Identity](), endpoints: newTable[unique.Handle[string]](), templates: newTable[*template](),
	}
	c.SetJobs("", "")
	return c
}

// SetJobs gives the ForcedJob and the FallbackJob of the lines that follow.
func (c *Cache) SetJobs(forced, fallback string) {
	c.forcedJob, c.fallbackJob = forced, fallback
	c.forced, c.fallback = c.empty.with(forced), c.empty.with(fallback).sum
}

// A Request is what the parts of a line's URL and its credentials add to its fields.
type Request struct {
	Host, Path, Credential string
	caller                 hash // apart from its address
}

// Prepare comes before Expect and Identify, once the request's fields are set.
func (c *Cache) Prepare(r *record.Record, q *Request) {
	h := c.forced.with(q.Host).with(q.Credential).withField(r, record.Key).withField(r, record.User).
		withField(r, record.Chosen).withField(r, record.Env).withField(r, record.Job)
	if !r.Has(record.Job) {
		h.sum += c.fallback
		h = h.withField(r, record.Agent).withField(r, record.Logger)
		if namesContainer(r) {
			h = h.withField(r, record.Container)
		}
	}
	if p := impliedProfile(r); p != nil {
		h = h.with(p.Name)
	}
	if q.Host != "" {
		h.sum += uint64(c.namer.Providers.Telling(q.Path)) * h.seed
	}
	q.caller = h
}

// Identify is Namer.Identify for a line. The result holds until the next.
func (c *Cache) Identify(r *record.Record, q *Request) *Identity {
	if c.mayHaveName(r) {
		if found := c.identify(q.caller, r, q); !found.nameless {
			return found
		}
	}
	return c.identify(q.caller.withClient(r), r, q)
}

// Large says whether there are too many callers for the processor's cache.
func (c *Cache) Large() bool { return c.callers.used > fewValues }

// Expect notes a line that is soon to be identified.
func (c *Cache) Expect(r *record.Record, q *Request) {
	h := q.caller
	if !c.mayHaveName(r) {
		h = h.withClient(r)
	}
	c.expected = append(c.expected, h.sum)
}

// PrefetchExpected reads ahead for the expected lines, so that the waits for memory overlap.
func (c *Cache) PrefetchExpected() {
	c.prefetched += c.callers.prefetch(c.expected)
	c.expected = c.expected[:0]
}

func (c *Cache) mayHaveName(r *record.Record) bool {
	return (r.Has(record.Key) || r.Has(record.User)) && c.namer.KeyBy != "ip"
}

func (h hash) withClient(r *record.Record) hash { return h.with(WithoutPort(r.Get(record.Client))) }

// withField adds a field if the line has it.
func (h hash) withField(r *record.Record, f record.Field) hash {
	if r.Has(f) {
		return h.withValue(r, f)
	}
	return h
}

func (h hash) withValue(r *record.Record, f record.Field) hash {
	h.sum += uint64(f) << 8 * h.seed
	return h.with(r.Get(f))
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
	return c.name(h, r, q)
}

func (c *Cache) name(h hash, r *record.Record, q *Request) *Identity {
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
	outline := c.empty.with(method)
	outline.sum += uint64(len(path)) << 8 * outline.seed
	outline = outline.withOutline(words)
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
	h := c.empty.with(unsafe.String(unsafe.SliceData(c.scratch), len(c.scratch)))
	found := c.endpoints.find(h)
	if found == nil {
		found = c.endpoints.add(h, intern(c.scratch))
	}
	return *found, mayHoldToken
}
