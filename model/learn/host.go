package learn

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"ratetop/model/call"
	"ratetop/model/engine"
)

const (
	// maxHosts caps the hosts that limits are sought for.
	maxHosts = 1000
	// maxZones caps the zones of gateways that are told apart, over all hosts.
	maxZones = 64
	// maxUnnamed caps a host's limits that no gateway names. Each costs a search through all scopes.
	maxUnnamed = 4
	// overdraft is how far a host's turn may overdraw the budget. Keys go first, and under a shared limit they use it up.
	overdraft = 4 * maxSamples
)

// hostState is how far learning has come for the limits that hold for every key of a host.
type hostState struct {
	name     string
	refusals int64 // that no sure limit was blamed for
	fitted   int64 // such refusals as of its last turn
}

// zoneOf returns the name of the gateway's limit that refused a call, unless that limit is stated. It may be empty.
func zoneOf(c *engine.Facts) string {
	cause := c.Call.Cause
	ofGateway := c.Call.Gate != nil && c.Call.Gate.RefusedBy == cause || strings.HasPrefix(cause, "limit_req") || strings.HasPrefix(cause, "limit_conn")
	if !ofGateway || c.Blamed != nil && c.Blamed.Learned == nil {
		return ""
	}
	return cause
}

// seeRefusal notes in a refusal's entry which of a host's limits may be behind it.
func (l *Learner) seeRefusal(c *engine.Facts, e *entry) {
	var blamed *call.Learned
	if c.Blamed != nil {
		blamed = c.Blamed.Learned
	}
	switch zone := zoneOf(c); {
	case zone != "":
		if !slices.Contains(l.zones, zone) && len(l.zones) < maxZones {
			l.zones = append(l.zones, zone)
		}
		if i := slices.Index(l.zones, zone); i >= 0 {
			e.zone = firstZone + uint8(i)
		}
	case e.reply != refusedOpenly:
	case blamed != nil && blamed.OfHost:
		e.zone, e.reply = unnamedZone, refusedAsKnown
	case c.Blamed == nil, blamed != nil && !c.Key.Sized:
		e.zone = unnamedZone
	}
	final := blamed != nil && blamed.SureRate && (!blamed.OfHost || blamed.Refusals >= enoughRefusals)
	if e.zone == noZone || final {
		return
	}
	h := l.hosts[c.Key.Host]
	if h == nil {
		if len(l.hosts) >= maxHosts {
			return
		}
		h = &hostState{name: c.Key.Host}
		l.hosts[h.name] = h
		l.hostList = append(l.hostList, h)
	}
	h.refusals++
}

// due says whether a host has half more refusals than at its last turn, or a tenth more at the end.
func (h *hostState) due(last bool) bool {
	fresh := h.refusals - h.fitted
	return h.refusals >= fewRefusals && (refitRatio*fresh >= h.fitted || last && lastRefitRatio*fresh >= h.fitted)
}

// hostTurn seeks the limits that hold for every key of a host: one for each zone that its gateway names, and those of
// other scopes than the key for the refusals that are left. It returns an update for each key if they are news.
func (l *Learner) hostTurn(h *hostState) (updates []Update) {
	h.fitted = h.refusals
	calls := l.history.ofHost(h.name, maxLongSamples)
	had := l.known.HostLimits[h.name]
	var limits []call.LearnedLimit
	for i, zone := range l.zones {
		s := l.newScopeSearch(calls, had, func(e *entry) bool { return e.zone == firstZone+uint8(i) })
		if found := s.run(zoneScopes); found != nil && found.explainsMostOf(s) {
			found.limit.Name = zone
			limits = append(limits, found.limit)
		} else if at := slices.IndexFunc(had, func(old call.LearnedLimit) bool { return old.Name == zone }); at >= 0 {
			limits = append(limits, had[at])
		}
	}
	unnamed, explained := l.seekUnnamed(h.name, calls, had)
	if unnamed == nil {
		unnamed = slices.DeleteFunc(slices.Clone(had), func(old call.LearnedLimit) bool { return slices.Contains(l.zones, old.Name) })
	}
	limits = append(limits, unnamed...)
	if slices.EqualFunc(limits, had, func(a, b call.LearnedLimit) bool { return a.Limit == b.Limit }) {
		return nil
	}
	l.Amend(func(k *call.Knowledge) {
		k.HostLimits = with(k.HostLimits, h.name, limits)
		k.Limits = maps.Clone(k.Limits)
		for key := range explained {
			delete(k.Limits, key.KeyID)
		}
	})
	for _, k := range l.history.keys {
		if k == nil || k.Host != h.name {
			continue
		}
		if s := l.keys[k.KeyID]; s != nil && explained[k] {
			s.replies[refusedOpenly], s.refusals, s.why = 0, 0, call.NoReason
			k.SetUnlearned(s.why)
		}
		updates = append(updates, Update{Key: k, First: len(limits) > len(had)})
	}
	return updates
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	next := map[K]V{}
	maps.Copy(next, m)
	next[key] = value
	return next
}

// seekUnnamed returns the limits behind refusals that fit no sure limit of their key, and the keys that they explain.
func (l *Learner) seekUnnamed(host string, calls hostCalls, had []call.LearnedLimit) (limits []call.LearnedLimit, explained map[*engine.Key]bool) {
	siblingsHaveLimits := false
	for id, own := range l.known.Limits {
		siblingsHaveLimits = siblingsHaveLimits || id.Host == host && stands(own[0])
	}
	open := map[uint32]bool{}
	s := l.newScopeSearch(calls, had, func(e *entry) bool {
		if e.zone != unnamedZone {
			return false
		}
		isOpen, known := open[e.key]
		if !known {
			isOpen = l.lacksOwnLimit(l.history.keys[e.key], siblingsHaveLimits)
			open[e.key] = isOpen
		}
		return isOpen
	})
	explained = map[*engine.Key]bool{}
	for len(limits) < maxUnnamed {
		found := s.run(otherScopes)
		if found == nil {
			break
		}
		name := scopeNames[found.limit.Scope] + "-" + found.limit.Name
		found.limit.Name = name
		if slices.ContainsFunc(limits, func(other call.LearnedLimit) bool { return other.Name == name }) {
			found.limit.Name += "-" + strconv.Itoa(len(limits)+1)
		}
		limits = append(limits, found.limit)
		for _, e := range found.explained {
			delete(s.sought, e)
			e.reply = refusedAsKnown
			explained[l.history.keys[e.key]] = true
		}
	}
	return limits, explained
}

// scopeNames start the names of limits that no gateway names. A key's own limit on some routes counts as an endpoint's.
var scopeNames = map[call.Scope]string{call.PerKey: "endpoint", call.PerEndpoint: "endpoint", call.PerAddress: "address", call.Shared: "shared"}

// stands says whether a key's own limit is good enough that no other scope need be tried.
func stands(own call.LearnedLimit) bool { return own.SureRate || own.Borrowed || !doubtful(own) }

// lacksOwnLimit says whether a key's refusals are left to other scopes. One that still waits for its turn most likely
// has the limit that its siblings have, if they have any.
func (l *Learner) lacksOwnLimit(k *engine.Key, siblingsHaveLimits bool) bool {
	if own := l.known.Limits[k.KeyID]; own != nil {
		return !stands(own[0])
	}
	s := l.keys[k.KeyID]
	likeSiblings := siblingsHaveLimits && s != nil && s.why == call.NoTimeToFit
	return k.Suspect() == nil && !k.Coverage.Sampled && !likeSiblings
}
