package scope

import (
	"maps"

	"ratetop/model/call"
)

// maxJoined caps the credentials that are counted under another's key.
const maxJoined = 100_000

// Join returns a copy of call.Knowledge's SameKey with the pairs added, and whether any of them was news.
func Join(known map[call.KeyID]call.KeyID, pairs []Pair) (same map[call.KeyID]call.KeyID, news bool) {
	if len(pairs) == 0 {
		return known, false
	}
	same = make(map[call.KeyID]call.KeyID, len(known)+len(pairs))
	maps.Copy(same, known)
	keyOf := func(id call.KeyID) call.KeyID {
		for {
			first, ok := same[id]
			if !ok {
				return id
			}
			id = first
		}
	}
	for _, p := range pairs {
		first, second := keyOf(p.First), keyOf(p.Second)
		if first != second && len(same) < maxJoined {
			same[second] = first
		}
	}
	for id := range same {
		same[id] = keyOf(id)
	}
	return same, len(same) > len(known)
}
