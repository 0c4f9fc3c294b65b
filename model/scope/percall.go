package scope

import (
	"hash/fnv"
	"maps"
	"math/bits"
	"regexp"

	"ratetop/model/call"
)

const (
	// leastPerCall is how many keys with one accepted call it takes. Fewer may be a short look at real keys.
	leastPerCall = 50
	// nearlyAll leaves room for an object that is sent twice, and for the error of the sample.
	nearlyAll = 0.9
	// busyCalls is how many accepted calls show that a key is a real one, and so that those beside it are too.
	busyCalls = 20
	// leastRefusedShare of the keys, refused with hardly a call of their own, shows a limit that they have in common.
	// Fewer may be tenants that somebody else keeps busy.
	leastRefusedShare = 0.1
	// maxSample caps the keys that are followed for one keying. At half of it, a count is good to about 2%.
	maxSample = 4096
)

// objectName matches a path, a cache key such as order:17, or the name of a file. A shop's domain is none of them.
var objectName = regexp.MustCompile(`(?i)/|:|\.(png|jpe?g|gif|webp|svg|pdf|csv|tsv|jsonl?|xml|txt|log|html|gz|zip|tar|parquet|avro|mp[34]|bin|dat|xlsx?|docx?)$`)

// A usage is how the calls of one keying are spread over its keys.
type usage struct {
	call.Keying
	first   string // the name of a key
	several bool   // there is another
	busy    bool   // some key has busyCalls, and nothing more is counted

	calls, accepted int
	served          int // calls from an access log
	read, unused    int // calls with a reading, and those of them that show no use but their own

	// The sample is the keys whose hashes end in level zeros, so it does not depend on the order of the calls.
	sample map[uint64]*keyUsage
	level  int
}

// A keyUsage counts the calls of one key.
type keyUsage struct {
	of       *usage
	accepted int32
	refused  bool
	reused   bool // it had a call after an accepted one, which is no retry
	object   bool // its name is that of an object
}

// Count implements engine.CallCounter.
func (k *keyUsage) Count(c *call.Call) {
	u := k.of
	if u.busy {
		return
	}
	u.calls++
	if c.Traits.Has(call.AccessLog) {
		u.served++
	}
	if len(c.Limits) > 0 {
		u.read++
		if c.Limits[0].Used <= 1 {
			u.unused++
		}
	}
	k.reused = k.reused || k.accepted > 0
	k.refused = k.refused || c.Class == call.Throttled
	if c.Class == call.OK { // a retry may use its key again, but is accepted only once
		k.accepted++
		u.accepted++
		u.busy = k.accepted >= busyCalls
	}
}

// follow returns what counts a key's calls. With room, the key may join the sample.
func (u *usage) follow(name string, room bool) *keyUsage {
	hash := hashOf(name)
	if k := u.sample[hash]; k != nil {
		return k
	}
	k := &keyUsage{of: u}
	if !room || !u.samples(hash) {
		return k
	}
	k.object = u.Kind == call.ByName && objectName.MatchString(name)
	if u.sample == nil {
		u.sample = map[uint64]*keyUsage{}
	}
	u.sample[hash] = k
	if len(u.sample) > maxSample {
		u.level++
		maps.DeleteFunc(u.sample, func(hash uint64, _ *keyUsage) bool { return !u.samples(hash) })
	}
	return k
}

func (u *usage) samples(hash uint64) bool { return bits.TrailingZeros64(hash) >= u.level }

// hashOf is the same in every run. Its last bits are mixed, since FNV's own follow the digits of a serial number.
func hashOf(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	high, low := bits.Mul64(h.Sum64(), 0x9e3779b97f4a7c15)
	return high ^ low
}

// perCall says whether nearly every call has a key of its own that is no real one.
//
// A job that visits each tenant once has a key for each call too. So plain names, and the customers of an access log,
// are taken as real unless more speaks against them, and so are keys whose readings each show an unused limit.
func (u *usage) perCall() bool {
	if u.busy || len(u.sample) < leastPerCall || u.read > 0 && share(u.unused, u.read) >= nearlyAll {
		return false
	}
	var once, refused, objects int
	for _, k := range u.sample {
		if k.accepted == 1 && !k.reused {
			once++
		}
		if k.refused {
			refused++
		}
		if k.object {
			objects++
		}
	}
	switch {
	case once < leastPerCall || share(once<<u.level, u.accepted) < nearlyAll:
		return false
	case share(objects, len(u.sample)) >= nearlyAll:
		return true
	case u.served > u.calls/2:
		return false
	}
	return u.Kind == call.ByCredential || share(refused, len(u.sample)) >= leastRefusedShare
}

func share(part, whole int) float64 { return float64(part) / float64(whole) }
