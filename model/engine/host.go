package engine

import "hash/maphash"

// A host counts its keys' calls, to tell whether they share one allowance. Only the count's rise between two unseen
// rises of a reading matters, so there are no hosts until the first of those.
type host struct{ calls int64 }

// callsOfOthers rises with each call of the other keys of a key's host.
func (r *registry) callsOfOthers(k *Key) int64 {
	if r.hosts == nil {
		r.hosts = map[uint64]*host{}
		for _, other := range r.keyList {
			r.joinHost(other)
		}
	}
	if k.host == nil { // it has made way while its call waited
		return 0
	}
	return k.host.calls - k.Calls
}

func (r *registry) joinHost(k *Key) {
	if r.hosts == nil {
		return
	}
	hash := maphash.String(r.seed, k.Host)
	if k.host = r.hosts[hash]; k.host == nil {
		if len(r.hosts) >= maxNames {
			clear(r.hosts)
		}
		k.host = new(host)
		r.hosts[hash] = k.host
	}
}
