package metric

import (
	"cmp"
	"slices"
	"unique"

	"ratetop/model/call"
)

// A direction is whether a family's name says that a service makes the calls, or receives them.
type direction uint8

// Where families of several directions first show one key together, the earliest of these keeps its name.
const (
	outboundCalls direction = iota + 1
	unstatedCalls
	inboundCalls
)

func (w words) direction() direction {
	switch {
	case w.has(outbound):
		return outboundCalls
	case w.has(inbound):
		return inboundCalls
	}
	return unstatedCalls
}

type keyID struct{ scope, key, host string }

// keyNames holds a key's name for each direction that has calls on it.
type keyNames map[direction]string

// nameDirections gives each direction of a key a name of its own, so that a request that a service receives is not
// added to the call that it makes for it. The direction that had the key first keeps its name.
func (m *Meter) nameDirections(observations []observation) {
	var fresh []*series
	for _, o := range observations {
		f := o.family
		if !o.named && f.read && f.meaning.kind == calls && f.meaning.direction != 0 && f.meaning.rank < rankErrors {
			o.named = true
			fresh = append(fresh, o.series)
		}
	}
	slices.SortStableFunc(fresh, func(a, b *series) int { return cmp.Compare(a.family.meaning.direction, b.family.meaning.direction) })
	for _, s := range fresh {
		c, d := s.caller.Value(), s.family.meaning.direction
		id := keyID{s.family.scope, c.Key, c.Host}
		switch names := m.directions[id]; {
		case names == nil && len(m.directions) < maxSeries:
			m.directions[id] = keyNames{d: c.Key}
		case names != nil && names[d] == "":
			suffix := [...]string{outboundCalls: "outbound", unstatedCalls: s.family.name, inboundCalls: "inbound"}[d]
			names[d] = c.Key + " (" + suffix + ")"
			m.keysSplit = true
		}
	}
}

// directed returns the caller under the name that its key has in the family's direction.
func (m *Meter) directed(caller unique.Handle[call.Caller], f *family) unique.Handle[call.Caller] {
	if !m.keysSplit {
		return caller
	}
	c := caller.Value()
	name := m.directions[keyID{f.scope, c.Key, c.Host}][f.meaning.direction]
	if name == "" || name == c.Key {
		return caller
	}
	c.Key = name
	return unique.Make(c)
}
