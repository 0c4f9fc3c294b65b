package scope

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
)

const (
	maxKeyings = 50_000  // past them no call joins a host's key, since its other keys are unknown
	maxSampled = 200_000 // keys, over all keyings
	maxNotices = 3
)

// A Census follows how the lines name their keys, to find those that name none, half of one, or a new one each time.
// What it finds depends only on the calls so far, so more calls can undo it. The zero value is ready to use.
type Census struct {
	usages   map[call.Keying]*usage
	many     []*usage            // those with several keys
	keyless  map[call.KeyID]bool // the hosts that have calls with no key
	hostless bool                // some name came with no host
	sampled  int
	full     bool // a keying was left out
	news     bool // a caller has come since the last Naming
}

// Meet implements engine.Census.
func (c *Census) Meet(who *call.Caller) engine.CallCounter {
	c.news = true
	id, kind := who.KeyID(), who.Kind
	if isNamed(id, kind) {
		kind = call.ByName
		c.hostless = c.hostless || id.Host == ""
	}
	if kind == call.ByHost && id.Host != "" && len(c.keyless) < maxKeyings {
		if c.keyless == nil {
			c.keyless = map[call.KeyID]bool{}
		}
		c.keyless[id] = true
	}
	if kind < call.ByCredential {
		return nil
	}
	u := c.usageOf(call.Keying{Host: id.Host, Pool: id.Pool, Job: who.Job, Kind: kind}, id.Name)
	if u == nil || u.busy {
		return nil
	}
	before := len(u.sample)
	k := u.follow(id.Name, c.sampled < maxSampled)
	c.sampled += len(u.sample) - before
	return k
}

// isNamed says whether a key has a name, from a field or from its host as a shop's has.
func isNamed(id call.KeyID, kind call.KeyKind) bool {
	return kind == call.ByName || kind == call.ByHost && id.Host != "" && id.Name != id.Host
}

// usageOf notes a key of a keying. It returns nil past the cap.
func (c *Census) usageOf(keying call.Keying, name string) *usage {
	u := c.usages[keying]
	if u == nil {
		if len(c.usages) >= maxKeyings {
			c.full = true
			return nil
		}
		if c.usages == nil {
			c.usages = map[call.Keying]*usage{}
		}
		u = &usage{Keying: keying, first: name}
		c.usages[keying] = u
	}
	if !u.several && name != u.first {
		u.several = true
		c.many = append(c.many, u)
	}
	return u
}

// Naming returns what the calls so far show, and whether that differs from known. keys lists the engine's, which counts
// by known. So once PerCall has changed, Whole is right only at the next asking.
func (c *Census) Naming(known call.Naming, keys func() []*engine.Key) (found call.Naming, changed bool) {
	for _, u := range c.many {
		if u.perCall() {
			if found.PerCall == nil {
				found.PerCall = map[call.Keying]bool{}
			}
			found.PerCall[u.Keying] = true
		}
	}
	if !maps.Equal(found.PerCall, known.PerCall) {
		c.news = true
		return call.Naming{PerCall: found.PerCall, Whole: known.Whole}, true
	}
	if !c.news || !c.hostless && len(c.keyless)+len(found.PerCall)+len(known.Whole) == 0 {
		return known, false
	}
	c.news = false
	found.Whole = c.wholeKeys(known, keys())
	return found, !maps.Equal(found.Whole, known.Whole)
}

// wholeKeys finds the only key that each host with no name, and each name with no host, can stand for.
func (c *Census) wholeKeys(known call.Naming, keys []*engine.Key) map[call.KeyID]call.NamedKey {
	halves := maps.Clone(c.keyless)
	if halves == nil {
		halves = map[call.KeyID]bool{}
	}
	for keying := range known.PerCall {
		halves[keying.HostKey()] = true
	}
	for id := range known.Whole {
		halves[id] = true
	}
	for _, k := range keys {
		if k.Origin == call.FromLog && k.Host == "" && k.Kind == call.ByName {
			halves[k.KeyID] = true
		}
	}
	whole := map[call.KeyID]call.NamedKey{}
	onlyKey := c.onlyKeys(known.PerCall)
	for _, k := range keys {
		if k.Origin != call.FromLog || k.Host == "" || !isNamed(k.KeyID, k.Kind) {
			continue
		}
		named := call.NamedKey{KeyID: k.KeyID, Provider: k.Profile}
		if host := (call.Keying{Host: k.Host, Pool: k.Pool}).HostKey(); halves[host] && onlyKey[host] == k.Name && host != k.KeyID {
			whole[host] = named
		}
		name := call.KeyID{Name: k.Name}
		if _, taken := whole[name]; taken {
			delete(whole, name)
			delete(halves, name)
		} else if halves[name] {
			whole[name] = named
		}
	}
	return whole
}

// onlyKeys gives the name of each host's only named key, and "" where it has several.
func (c *Census) onlyKeys(perCall map[call.Keying]bool) map[call.KeyID]string {
	if c.full {
		return nil
	}
	only := map[call.KeyID]string{}
	for keying, u := range c.usages {
		if keying.Kind != call.ByName || perCall[keying] {
			continue
		}
		host := keying.HostKey()
		if other, seen := only[host]; u.several || seen && other != u.first {
			only[host] = ""
		} else {
			only[host] = u.first
		}
	}
	return only
}

// Notices says which calls are counted under a key that their lines do not give.
func Notices(known *call.Knowledge) []string {
	var perCall, keyless []string
	for keying := range known.PerCall {
		what := "key"
		if keying.Kind == call.ByCredential {
			what = "credential"
		}
		perCall = append(perCall, fmt.Sprintf("nearly every call of %s has a %s of its own, so they count under %s: --key-by keeps them apart",
			cmp.Or(keying.Job, "a job"), what, known.KeyOf(keying.HostKey()).Name))
	}
	for half, whole := range known.Whole {
		if half.Host != "" {
			keyless = append(keyless, fmt.Sprintf("calls to %s with no key count under %s, its only named key", half.Host, whole.Name))
		}
	}
	return append(firstOf(perCall, "%d more jobs have a key for each call"), firstOf(keyless, "%d more hosts have calls with no key, counted under their only named key")...)
}

func firstOf(notices []string, rest string) []string {
	slices.Sort(notices)
	notices = slices.Compact(notices)
	if more := len(notices) - maxNotices; more > 1 {
		return append(notices[:maxNotices], fmt.Sprintf(rest, more))
	}
	return notices
}
