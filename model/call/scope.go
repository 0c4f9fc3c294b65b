package call

import "cmp"

// UnknownKey stands in when a log names no key, address or host.
const UnknownKey = "(unknown)"

// A Keying is the keys of one kind that one job uses on one host.
type Keying struct {
	Host, Pool, Job string
	Kind            KeyKind
}

// HostKey returns the key of the host's calls that name none.
func (k Keying) HostKey() KeyID {
	return KeyID{Name: cmp.Or(k.Host, UnknownKey), Host: k.Host, Pool: k.Pool}
}

// A NamedKey is a key that has both a name and a host.
type NamedKey struct {
	KeyID
	Provider *Provider // nil when unknown
}

// Naming is what the input as a whole says of calls whose lines give the wrong key, or half of one.
type Naming struct {
	PerCall map[Keying]bool    // each call has a key of its own, so the host is the key
	Whole   map[KeyID]NamedKey // from a host with no name, or a name with no host
}

// KeyOf returns the key that a credential or half a key was found to belong to, or else id. k may be nil.
func (k *Knowledge) KeyOf(id KeyID) KeyID {
	if k == nil {
		return id
	}
	if first, ok := k.SameKey[id]; ok {
		return first
	}
	if whole, ok := k.Whole[id]; ok {
		return whole.KeyID
	}
	return id
}

// OwnKey returns the key of a job's calls before any is joined to another: id, or its host's where each call has a
// key of its own. k may be nil.
func (k *Knowledge) OwnKey(id KeyID, kind KeyKind, job string) KeyID {
	if keying := (Keying{id.Host, id.Pool, job, kind}); k != nil && id.Origin == FromLog && k.PerCall[keying] {
		return keying.HostKey()
	}
	return id
}
