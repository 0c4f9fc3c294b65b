package parse

import (
	"math/bits"
	"strings"

	"github.com/cespare/xxhash/v2"

	"ratetop/parse/record"
	"ratetop/parse/secret"
)

// A target is a request's URL in its parts, as they were logged.
type target struct {
	scheme, userinfo, host, path, query string
	credential                          string // found in the user info, path or query
	smallPage                           bool   // the query asks for 2 to 20 items
}

func targetOf(r *record.Record) (t target) {
	t.read(r)
	return t
}

func (t *target) read(r *record.Record) {
	t.split(r.Get(record.URL))
	if host := r.Get(record.Host); t.host == "" && host != "" {
		t.host = host
		if strings.Contains(host, "://") { // a base URL
			var base target
			base.split(host)
			t.scheme, t.userinfo, t.host = base.scheme, base.userinfo, base.host
		}
	}
	if t.query == "" {
		t.query = strings.TrimPrefix(r.Get(record.Query), "?")
	}
}

func (t *target) split(url string) {
	whole := url
	if i := strings.IndexByte(url, '?'); i >= 0 {
		url, t.query = url[:i], url[i+1:]
	}
	t.path = url
	if url == "" || url[0] == '/' {
		return
	}
	i := len("https:")
	if !strings.HasPrefix(url, "https://") {
		i = strings.IndexByte(url, '/')
	}
	if i < 1 || url[i-1] != ':' || i+1 == len(url) || url[i+1] != '/' {
		if method, path, ok := strings.Cut(url, " /"); ok && len(method) <= 7 { // endpoint="GET /x"
			t.path = url[len(url)-len(path)-1:]
		} else if i > 0 && isHostName(url[:i]) {
			t.host, t.path = url[:i], url[i:]
		}
		return
	}
	t.scheme, t.host, t.path = url[:i+2], url[i+2:], "/"
	if i := strings.IndexByte(t.host, '/'); i >= 0 {
		t.host, t.path = t.host[:i], t.host[i:]
	}
	if strings.IndexByte(whole, '@') < 0 {
		return
	}
	if i := strings.LastIndexByte(t.host, '@'); i >= 0 {
		t.userinfo, t.host = t.host[:i], t.host[i+1:]
	} else if i := strings.IndexByte(t.host, ':'); i >= 0 && t.host[0] != '[' && strings.Trim(t.host[i+1:], "0123456789") != "" {
		// That is no port, but a password with a slash or a question mark in it.
		if userinfo, rest, ok := strings.Cut(whole[len(t.scheme):], "@"); ok && len(whole) < maxURL {
			*t = target{}
			t.split(whole[:len(whole)-len(userinfo)-len(rest)-1] + rest)
			t.userinfo = userinfo
		}
	}
}

// isHostName tells shop.example, in front of a path, from a first segment such as v1.2 or index.php.
func isHostName(s string) bool {
	s, _, _ = strings.Cut(s, ":")
	dot := strings.LastIndexByte(s, '.')
	last := s[dot+1:]
	return dot > 0 && len(last) > 1 && last[0]-'a' < 26 && last != "php" && last != "aspx" && !strings.ContainsAny(s, " @{")
}

// spells says whether a URL is just the target's parts in a row, which leave out a user and password.
func (t *target) spells(url string) bool {
	for _, part := range [...]string{t.scheme, t.host, t.path} {
		var ok bool
		if url, ok = strings.CutPrefix(url, part); !ok {
			return false
		}
	}
	return t.path != "" && (url == "" && t.query == "" || len(url) > 1 && url[0] == '?' && url[1:] == t.query)
}

// maxURL bounds the work on a URL that has to be split again.
const maxURL = 4096

// hash stands for the path and query. Saved events hold it, so it must never change.
func (t *target) hash() uint64 {
	h := t.pathHash()
	if t.path != "" && t.query != "" {
		h ^= bits.RotateLeft64(xxhash.Sum64String(t.query), 1)
	}
	return h
}

// pathHash is hash without the query.
func (t *target) pathHash() uint64 {
	if t.path == "" {
		return 0
	}
	return xxhash.Sum64String(t.path)
}

// readQuery finds the credential and the page size among the query's parameters.
func (t *target) readQuery() {
	for query := t.query; query != ""; {
		var name, value string
		name, value, query = secret.NextParameter(query)
		if len(value) <= 2 {
			t.smallPage = t.smallPage || isSmallPage(name, value)
		} else if t.credential == "" {
			t.credential = secret.InParameter(name, value)
		}
	}
}

// isSmallPage leaves out a size of one, which is a look-up and not a page.
func isSmallPage(name, size string) bool {
	if len(size) == 1 && size[0]-'2' <= 7 || len(size) == 2 && size >= "10" && size <= "20" {
		switch name {
		case "limit", "per_page", "page_size", "pageSize", "perPage", "size", "maxResults", "maxPerPage", "display":
			return true
		}
	}
	return false
}
