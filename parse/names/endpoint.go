package names

import (
	"strings"
	"unique"

	"ratetop/parse/secret"
)

// A Pattern is a path whose segments in braces match anything: /members/{name}/orders.
type Pattern string

func (p Pattern) matches(path string) bool {
	pattern := string(p)
	for {
		want, restOfPattern, more := strings.Cut(pattern, "/")
		got, restOfPath, longer := strings.Cut(path, "/")
		if want != got && (!strings.HasPrefix(want, "{") || got == "") || more != longer {
			return false
		}
		if !more {
			return true
		}
		pattern, path = restOfPattern, restOfPath
	}
}

// Endpoint names an endpoint: the method and the path, with ids replaced and the query dropped.
func (n *Namer) Endpoint(method, path string) unique.Handle[string] {
	path, _, _ = strings.Cut(path, "?")
	name, _ := n.appendEndpoint(nil, method, path)
	return intern(name)
}

func intern(name []byte) unique.Handle[string] { return unique.Make(Tidy(string(name))) }

// appendEndpoint also reports whether a segment could be a token.
func (n *Namer) appendEndpoint(name []byte, method, path string) (_ []byte, mayHoldToken bool) {
	for i := range min(len(method), 10) {
		b := method[i]
		if b-'a' < 26 {
			b -= 'a' - 'A'
		}
		name = append(name, b)
	}
	switch {
	case path == "":
		return name, false
	case method != "":
		name = append(name, ' ')
	}
	for _, p := range n.Patterns {
		if p.matches(path) {
			return append(name, p...), true
		}
	}
	if path[0] == '/' {
		path = path[1:]
	}
	var previous string
	idsExpected := 0 // segments that are ids by their place
	for more := true; more; {
		var kinds, digits byte
		end := 0
		for ; end < len(path) && path[end] != '/'; end++ {
			kind := byteKinds[path[end]]
			kinds |= kind
			digits = min(digits+kind&digit, 100)
		}
		segment := path[:end]
		more = end < len(path)
		if more {
			path = path[end+1:]
		}
		name = append(name, '/')
		if idsExpected > 0 && segment != "" && !isSubresource(segment) || kinds&^lower != 0 && isID(segment, previous, kinds, digits) {
			name = append(name, "{id}"...)
			if dot := strings.LastIndexByte(segment, '.'); kinds&lower != 0 && dot > 0 && isExtension(segment[dot:]) {
				name = append(name, segment[dot:]...)
			}
			mayHoldToken = mayHoldToken || len(segment) >= 16 && kinds&(lower|upper) != 0 || strings.HasPrefix(segment, "bot")
			idsExpected--
		} else {
			name = append(name, segment...)
			idsExpected = idsAfter(segment)
		}
		previous = segment
	}
	return name, mayHoldToken
}

// Kinds of byte in a segment. digit is 1 so that it can be added up.
const (
	digit = 1 << iota
	lower
	upper
	foreign // as in an address or a search term
	brace
)

var byteKinds = func() (kinds [256]byte) {
	for b := range kinds {
		switch {
		case b >= '0' && b <= '9':
			kinds[b] = digit
		case b >= 'a' && b <= 'z':
			kinds[b] = lower
		case b >= 'A' && b <= 'Z':
			kinds[b] = upper
		case b >= 0x80, b == '@', b == '%', b == '=', b == ',':
			kinds[b] = foreign
		case b == '{', b == '<':
			kinds[b] = brace
		}
	}
	return kinds
}()

func isID(segment, previous string, kinds, digits byte) bool {
	switch {
	case kinds&brace != 0: // a route's own placeholder
		return false
	case kinds&foreign != 0:
		return true
	case digits == 0:
		return len(segment) >= 20 && kinds&lower != 0 && capitals(segment) > len(segment)/4 || secret.Prefixed(segment)
	case (previous == "" || previous == "api") && isVersion(segment):
		return false
	case len(segment) > 1 && segment[0]|0x20 == 'v' && segment[1]-'0' <= 9 && len(segment) <= 10:
		return false
	}
	return kinds&(lower|upper) == 0 || digits >= 3 || len(segment) >= 16 && kinds&upper != 0 || len(segment) >= 24 ||
		kinds&lower == 0 && len(segment) >= 8 || segment[0]-'0' <= 9 && strings.Contains(segment, ".") || secret.Prefixed(segment)
}

func capitals(s string) (n int) {
	for i := range len(s) {
		if s[i]-'A' < 26 {
			n++
		}
	}
	return n
}

// isVersion knows 2, 1.1 and 2026-07.
func isVersion(s string) bool {
	return len(s) == 1 || len(s) == 3 && s[1] == '.' || len(s) == 7 && s[4] == '-' && s[0] == '2'
}

func isExtension(s string) bool { return s == ".json" || s == ".xml" }

// idsAfter counts the segments after this one that are ids although they may be plain words.
func idsAfter(segment string) int {
	switch segment {
	case "customers", "customersprivacy":
		return 1
	case "repos":
		return 2
	}
	return 0
}

func isSubresource(segment string) bool {
	switch strings.TrimSuffix(segment, ".json") {
	case "count", "search", "properties", "setting", "settings":
		return true
	}
	return segment[0] == '{' || segment[0] == ':'
}
