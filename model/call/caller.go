package call

import "path"

// A Caller says who made a call and whom it counts against.
type Caller struct {
	Key, Host, Job, Env string
	Address             string    // the client's, where the log has it and it is not the Key
	Provider            *Provider // nil when unknown
	Zones               *Zones    // nil without the gateway's configuration
	Forwarded           bool      // the call failed behind the gateway, so none of its Zones refused it
	Kind                KeyKind
	JobGuessed          bool // Job is only the source's name
}

// KeyKind says where a key's name came from.
type KeyKind uint8

// The kinds of key, weakest first.
const (
	ByHost KeyKind = iota
	ByAddress
	ByUser
	ByCredential
	ByName
)

func (k KeyKind) String() string {
	return [...]string{"host", "address", "user", "credential", "name"}[k]
}

// A KeyID tells a key from all others, in every snapshot.
type KeyID struct {
	Name, Host string
	Pool       string // the provider's name when its calls are counted apart
	Origin     Origin
}

// KeyID identifies the key that the caller's logged calls count against.
func (c Caller) KeyID() KeyID {
	id := KeyID{Name: c.Key, Host: c.Host}
	if c.Provider != nil && c.Provider.Apart {
		id.Pool = c.Provider.Name
	}
	return id
}

// Origin says whether figures come from logs or from metrics. The two are never added up.
type Origin uint8

// The origins.
const (
	FromLog Origin = iota
	FromMetrics
)

func (o Origin) String() string { return [...]string{"log", "metrics"}[o] }

// Matches says whether a name fits a glob, or is equal to it.
func Matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a bad pattern can still be equal
	return ok || pattern == name
}
