package names

import (
	"math/rand/v2"
	"strings"
	"testing"

	"ratetop/parse/record"

	"ratetop/parse/provider"
)

func newNamer() *Namer { return &Namer{Providers: provider.NewSet(nil)} }

func TestIdsAreReplaced(t *testing.T) {
	n := newNamer()
	for path, want := range map[string]string{
		"/api/v2/admin/orders/20260923-0000123/items/20260923-0000123-01": "/api/v2/admin/orders/{id}/items/{id}",
		"/api/v2/admin/products/7/variants/P000000R000C?x=1":              "/api/v2/admin/products/{id}/variants/{id}",
		"/api/v2/admin/customers/kim/memos":                               "/api/v2/admin/customers/{id}/memos",
		"/api/v2/admin/customers/count":                                   "/api/v2/admin/customers/count",
		"/admin/api/2026-07/orders/450789469.json":                        "/admin/api/2026-07/orders/{id}.json",
		"/v1beta/files/0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab":              "/v1beta/files/{id}",
		"/2/users/me": "/2/users/me", "/oauth2/s3/token": "/oauth2/s3/token", "/users/{name}": "/users/{name}", "/search/신발": "/search/{id}",
	} {
		if got := n.Endpoint("get", path).Value(); got != "GET "+want {
			t.Errorf("%s: %s", path, got)
		}
	}
	n.Patterns = []Pattern{"/members/{name}/orders"}
	if got := n.Endpoint("GET", "/members/kim/orders").Value(); got != "GET /members/{name}/orders" {
		t.Error(got)
	}
}

func TestTheCacheNamesWhatTheNamerNames(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[rng.IntN(len(list))] }
	n := newNamer()
	c := NewCache(n)
	for range 20_000 {
		var path strings.Builder
		for range rng.IntN(5) {
			path.WriteString("/" + pick("api", "v2", "admin", "shops", "2", "7", "42", "123", "customers", "repos", "kim", "count", "a12", "a13", "v1", "4:", ":2", "2026-07", "", "{id}"))
		}
		method := pick("GET", "put", "")
		if got, _ := c.Endpoint(method, path.String()); got != n.Endpoint(method, path.String()) {
			t.Fatalf("%s %s: %s", method, &path, got.Value())
		}
		r := record.Record{AccessLog: rng.IntN(2) == 0}
		for _, f := range []record.Field{record.Chosen, record.Key, record.User, record.Job, record.Agent, record.Logger, record.Container, record.Env} {
			r.Put(f, pick("", "", "", "a", "***"))
		}
		r.Put(record.Client, pick("", "192.0.2.1:1", "192.0.2.2"))
		c.SetJobs(pick("", "", "a"), pick("a", "app"))
		q := Request{Host: pick("", "m.cafe24api.com"), Path: path.String(), Credential: pick("", "Basic abcdefgh", "Bearer ***")}
		if got, w := c.Identify(&r, &q), c.who(&r, &q); *got != n.Identify(&w) {
			t.Fatalf("%+v: %+v", w, got.Caller.Value())
		}
	}
}

func TestAFilesJobHasNoRotationSuffix(t *testing.T) {
	for _, name := range []string{"sync", "sync.log", "sync.log.1", "sync.log.2.gz", "sync-2026-12-25.log", "sync.log-20261225.zst", "sync.3.jsonl"} {
		if got := OfFile(name); got != "sync" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAHostThatNamesItsKeyIsThatKey(t *testing.T) {
	const mall = "moonshop.cafe24api.com"
	own := []*provider.Profile{{Hosts: []string{"api-{key}.acme.example"}}}
	for _, c := range []struct {
		name  string
		who   Who
		namer Namer
		want  string // the key and its host
	}{
		{"the host alone", Who{Host: mall}, Namer{}, "moonshop " + mall},
		{"the Front API", Who{Host: mall, Path: "/api/v2/products"}, Namer{}, "moonshop " + mall},
		{"a name in capitals", Who{Host: mall + ":443", Key: "MoonShop"}, Namer{}, "moonshop " + mall},
		{"another name", Who{Host: mall, Key: "app-2"}, Namer{}, "app-2 " + mall},
		{"a shop's domain as the key", Who{Key: "a.myshopify.com"}, Namer{}, "a a.myshopify.com"},
		{"the user's own profile", Who{Host: "api-b.acme.example:8443"}, Namer{}, "b api-b.acme.example:8443"},
		{"a host that names a company", Who{Host: "acme.zendesk.com"}, Namer{}, "acme.zendesk.com acme.zendesk.com"},
		{"keyed by host", Who{Host: mall, Key: "moonshop"}, Namer{KeyBy: "host"}, mall + " " + mall},
		{"renamed by its host", Who{Host: mall, Key: "moonshop"}, Namer{KeyNames: map[string]string{mall: "Moon"}}, "Moon " + mall},
		{"renamed by its name", Who{Host: mall}, Namer{KeyNames: map[string]string{"moonshop": "Moon"}}, "Moon " + mall},
	} {
		c.namer.Providers = provider.NewSet(own)
		if got := c.namer.Identify(&c.who).Caller.Value(); got.Key+" "+got.Host != c.want || got.Provider == nil {
			t.Errorf("%s: %+v, want %s", c.name, got, c.want)
		}
	}
}
