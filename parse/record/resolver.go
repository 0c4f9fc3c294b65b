package record

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"ratetop/parse/provider"
)

// A Resolver says what a name in a log stands for. It is safe for concurrent use.
type Resolver struct {
	mapped map[string]Role
	chosen string
}

// NewResolver takes the user's own names: fields maps a known name to the log's, and chosen is the key's field.
func NewResolver(fields map[string]string, chosen string) (*Resolver, error) {
	r := &Resolver{mapped: map[string]Role{}, chosen: Squash(chosen)}
	for _, known := range slices.Sorted(maps.Keys(fields)) {
		if err := r.Map(known, fields[known]); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Map adds a name of the user's, before the Resolver is used. In a line that has two for one field, the later wins.
func (r *Resolver) Map(known, own string) error {
	role := (&Resolver{}).Resolve([]string{known})
	if role.Field == None || own == "" {
		return fmt.Errorf("cannot map the field %q: want NAME=FIELD with a NAME such as time, status, method, url, key, job, "+
			"duration_ms, retry_after, tokens, cost, model, attempt or a limit header", known)
	}
	if role.Field == Cost {
		role.Field = Points
	}
	role.Rank, role.Loose = mapped, true
	for _, earlier := range r.mapped {
		if earlier.Field == role.Field {
			role.Rank = max(role.Rank, min(earlier.Rank, math.MaxUint8-1)+1)
		}
	}
	r.mapped[Squash(own)] = role
	return nil
}

// Squash keeps a name's letters and digits, in lower case.
func Squash(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

// Resolve returns the role of the value at a path. Dots in a name nest as objects do.
func (r *Resolver) Resolve(names []string) Role {
	var path []string
	for _, name := range names {
		for part := range strings.SplitSeq(name, ".") {
			path = append(path, Squash(part))
		}
	}
	whole := strings.Join(path, "")
	role, ok := r.mapped[whole]
	if !ok {
		role = resolve(path)
	}
	if last := names[len(names)-1]; role == (Role{}) && len(names) == 1 && hasTypeSuffix(last) {
		if plain := r.Resolve([]string{last[:len(last)-len("_s")]}); !plain.Field.OfCost() && plain.Field > Date && plain.Field != Header {
			role = plain
		}
	}
	if whole == "servicename" && names[0] == "ServiceName" && !ok {
		role = Role{} // Traefik's upstream, not a caller
	}
	role.Chosen = r.chosen != "" && (r.chosen == whole || r.chosen == path[len(path)-1])
	return role
}

// hasTypeSuffix knows the letter that Azure adds to a column for its type, as in httpStatus_d. It is not taken off a time,
// a cost or a header, where _s stands for seconds.
func hasTypeSuffix(name string) bool {
	return strings.HasSuffix(name, "_s") || strings.HasSuffix(name, "_d") || strings.HasSuffix(name, "_g")
}

func resolve(path []string) Role {
	last := len(path) - 1
	inHeaders := last > 0 && strings.Contains(path[last-1], "header")
	inRequest := slices.ContainsFunc(path[:last], func(name string) bool {
		return strings.HasPrefix(name, "req") || name == "config" || name == "options"
	}) && !slices.Contains(path[:last], "res") && !slices.Contains(path[:last], "response")
	foreign := slices.ContainsFunc(path[:last], func(name string) bool { return foreignContainers[name] })

	kindOf := provider.FieldKindOf
	if foreign || slices.Contains(path[:last], "details") {
		kindOf = provider.BodyKindOf
	} else if inHeaders {
		kindOf = provider.KindOf
	}
	role := header(path, kindOf)
	if role.Field == None {
		role = field(path, inHeaders)
	}
	switch f := role.Field; {
	case foreign && f == Credential, last > 0 && path[last-1] == "cookies":
		role.Field = Secret
	case foreign && f == Status:
		role.Field = Code
	case foreign && f.OfCost():
	case foreign && f != Header && f != RequestID && f != Code && f != Secret && f != Body && (f != Key || !role.Loose):
		role = Role{}
	}
	if inHeaders && !inRequest || role.Field == HeaderText || role.Header != nil && role.Header.Wait {
		role.InHeaders = true
	}
	return role
}

// header finds a limit header in the last name, behind a server's prefix, or in the last two names together.
func header(path []string, kindOf func(string) *provider.Kind) Role {
	last := path[len(path)-1]
	kind := kindOf(last)
	if kind == nil && len(path) > 1 {
		kind = kindOf(path[len(path)-2] + last)
	}
	for _, prefix := range headerPrefixes {
		if rest, ok := strings.CutPrefix(last, prefix); ok && kind == nil {
			kind = kindOf(rest)
		}
	}
	if kind == nil {
		return Role{}
	}
	return Role{Field: Header, Header: kind, Loose: true}
}

// field matches the longest tail of the path that is a known spelling. The deeper it starts, the lower its rank.
func field(path []string, inHeaders bool) Role {
	last := path[len(path)-1]
	if inHeaders {
		return headerField(last)
	}
	top := true
	for depth := range path {
		s, ok := bySpelling[strings.Join(path[depth:], "")]
		if ok && (top || !s.topOnly) {
			s.Rank = uint8(max(int(s.Rank)-35*depth, outer+2))
			return s.Role
		}
		top = top && plainContainers[path[depth]]
	}
	for _, prefix := range headerPrefixes {
		if rest, ok := strings.CutPrefix(last, prefix); ok {
			if role := headerField(rest); role.Field != None {
				return role
			}
		}
	}
	return Role{}
}

// headerField is the role of a header that says nothing of limits.
func headerField(name string) Role {
	if name == "date" {
		return Role{Field: Date, Rank: topRank, Loose: true}
	}
	role := bySpelling[name].Role
	switch role.Field {
	case Host, Credential, Secret, Agent, RequestID, Idempotency:
		return role
	case Model:
		if name == "openaimodel" {
			return role
		}
	case Key, Points, Attempt, Retries:
		if strings.HasPrefix(name, "x") {
			return role
		}
	default:
	}
	return Role{}
}
