package names

import (
	"strings"
	"unique"
)

// maxCached bounds each of a Cache's maps, which start afresh when full.
const maxCached = 1 << 15

// A Cache names calls without allocating, once it has seen their like. One goroutine uses it.
type Cache struct {
	namer     *Namer
	callers   map[string]Identity
	endpoints map[string]unique.Handle[string]
	scratch   []byte
}

// NewCache returns an empty cache.
func NewCache(n *Namer) *Cache {
	return &Cache{namer: n, callers: map[string]Identity{}, endpoints: map[string]unique.Handle[string]{}}
}

// Identify is Namer.Identify.
func (c *Cache) Identify(w *Who) Identity {
	k := c.scratch[:0]
	k = field(field(field(field(k, 'K', w.Key), 'C', w.Credential), 'X', w.Chosen), 'U', w.User)
	if len(k) == 0 || c.namer.KeyBy == "ip" || w.Key == "" && w.User == "" {
		k = field(field(k, 'A', WithoutPort(w.Client)), 'F', w.FallbackKey)
	}
	k = field(field(field(field(k, 'H', w.Host), 'E', w.Env), 'j', w.ForcedJob), 'J', w.Job)
	if w.Job == "" {
		k = field(field(field(field(k, 'c', w.Container), 'a', w.Agent), 'l', w.Logger), 'f', w.FallbackJob)
	}
	if w.Host != "" {
		k = field(k, 'P', api(w.Path))
	}
	if w.Profile != nil {
		k = append(k, 'p')
	}
	c.scratch = k
	id, ok := c.callers[string(k)]
	if !ok {
		if len(c.callers) >= maxCached {
			clear(c.callers)
		}
		if id = c.namer.Identify(w); len(k) < 4096 {
			c.callers[string(k)] = id
		}
	}
	return id
}

func field(k []byte, tag byte, value string) []byte {
	if value == "" {
		return k
	}
	return append(append(k, 0, tag), value...)
}

// api is as much of a path as can tell one of a host's APIs from another: only Cafe24's differ by path.
func api(path string) string {
	if !strings.HasPrefix(path, "/api/") {
		return ""
	}
	if admin := "/api/v2/admin"; strings.HasPrefix(path, admin) {
		return admin
	}
	return path[:min(len(path), len("/api/storeproducts"))]
}

// Endpoint is Namer.Endpoint for a path with no query. suspect says that the path may hold a token.
func (c *Cache) Endpoint(method, path string) (name unique.Handle[string], suspect bool) {
	c.scratch, suspect = c.namer.appendEndpoint(c.scratch[:0], method, path[:min(len(path), 4*maxName)])
	name, ok := c.endpoints[string(c.scratch)]
	if !ok {
		if len(c.endpoints) >= maxCached {
			clear(c.endpoints)
		}
		name = intern(c.scratch)
		c.endpoints[string(c.scratch)] = name
	}
	return name, suspect
}
