package record

import (
	"slices"

	"ratetop/parse/provider"
)

// GroupRole returns the role of a pattern's named group. Its Field is None if the name means nothing.
func (r *Resolver) GroupRole(name string) Role {
	role := (&Resolver{chosen: r.chosen}).Resolve([]string{name})
	if kind := provider.StatedKind(Squash(name)); kind != nil {
		role.Field, role.Header = Header, kind
	}
	if role.Field == Cost {
		role.Field = Points
	}
	role.Rank, role.Loose = mapped, true
	return role
}

// Override is Set for a value that wins over whatever the line has given, unless it is no value of that field.
func (r *Record) Override(role *Role, value string) {
	f := role.Field
	switch {
	case absent(value), f == Secret, f == HeaderText:
		r.Set(role, value)
	case f == Header:
		if !role.Header.Stated() {
			r.Headers = slices.DeleteFunc(r.Headers, func(h provider.Header) bool {
				return h.Name == role.Header.Name || h.Wait && role.Header.Wait
			})
		}
		r.HeadersLogged = r.HeadersLogged || role.InHeaders
		if len(r.Headers) < maxListed {
			r.Headers = append(r.Headers, provider.Header{Kind: role.Header, Value: value})
		}
	default:
		rank := r.ranks[f]
		r.Drop(f)
		r.Set(role, value)
		if !r.Has(f) {
			r.ranks[f] = rank
		}
	}
}
