package learn

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"time"
	"unique"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/fit"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

// maxHistory is how many calls are kept for fits, over all keys.
const maxHistory = 1 << 17

// history is the latest calls in one ring. Each points to its key's previous one, so a key costs nothing until it is
// fitted.
type history struct {
	chunks    [maxHistory / chunkSize]*[chunkSize]entry
	added     int64
	latest    []latestCall     // by the key's Number
	keys      []*engine.Key    // by Number; nil for one with no calls here
	endpoints []*call.Endpoint // by Number
}

// A latestCall is where a key's calls end. Its caller is kept, since the next is mostly the same.
type latestCall struct {
	next    int64 // 1 + its place, or 0 for none
	caller  unique.Handle[call.Caller]
	address uint32 // as in its entry
}

const chunkSize = 1 << 11

// An entry is a call, packed into 48 bytes.
type entry struct {
	end            call.Instant
	duration, wait float32 // in seconds; negative when unknown
	used, reset    float32 // what its reply stated of that limit
	back           uint32  // how far back the key's previous call is, or 0
	key            uint32  // its key's Number, or evictedKey
	address        uint32  // a hash of the client's, or 0
	endpoint       uint16  // its endpoint's Number
	zone           uint8
	reply          reply
	limit          int8 // the place among the key's limits of the fullest that a fit may set and the reply states, or -1
	coarse         bool
	job            uint8
}

const evictedKey = math.MaxUint32

// An entry's zone says which of its host's limits may have refused it.
const (
	noZone      = iota
	unnamedZone // any that no gateway names
	firstZone   // from here on, those that a gateway names, in the order of Learner.zones
)

// A reply is what a call got, as far as fits care.
type reply uint8

const (
	passed         reply = iota
	refusedOpenly        // throttled, and by no limit that is stated in full
	refusedAsKnown       // throttled by a limit or a cause that is known
	status503
	status403
	replies
)

var statusOf = [replies]call.Status{status503: 503, status403: 403}

func replyOf(c *engine.Facts) reply {
	switch status := c.Call.Status; {
	case !c.Is(engine.OnRefusal | engine.OnFailure):
		return passed
	case c.Is(engine.OnRefusal) && c.Blamed == nil && c.Call.Cause == "" && c.Call.Unsized != nil:
		return refusedOpenly
	case c.Cause != "" && c.Is(engine.OnRefusal) && (c.Blamed == nil || !c.Blamed.Fitted()):
		return refusedAsKnown
	case c.Is(engine.OnRefusal) && !refusesWith(c.Key, status):
		return refusedOpenly
	case c.Call.Gate.LetThrough():
		return passed
	case status == statusOf[status503]:
		return status503
	case status == statusOf[status403]:
		return status403
	}
	return passed
}

func refusesWith(k *engine.Key, status call.Status) bool {
	return slices.ContainsFunc(k.Limits, func(l *limit.Limit) bool { return l.RefusesWith == status })
}

func (h *history) at(place int64) *entry {
	return &h.chunks[uint64(place)%maxHistory/chunkSize][uint64(place)%chunkSize]
}

func (h *history) add(c *engine.Facts, r reply) *entry {
	if uint64(h.added)%chunkSize == 0 || c.Key.Number >= len(h.latest) {
		h.grow(c.Key)
	}
	e, latest := h.at(h.added), &h.latest[c.Key.Number]
	h.added++
	*e = entry{}
	e.end, e.duration, e.wait = c.At, seconds(c.Call.Duration), seconds(c.Call.Wait)
	e.reply, e.limit, e.coarse = r, -1, c.Call.Traits.Has(call.CoarseTime)
	e.job = uint8(c.Job.Number)
	e.key, e.endpoint = uint32(c.Key.Number), uint16(c.Endpoint.Number)
	if latest.caller != c.Call.Caller {
		latest.caller, latest.address = c.Call.Caller, hashOf(c.Call.Caller.Value().Address)
	}
	e.address = latest.address
	if latest.next > 0 {
		e.back = uint32(min(h.added-latest.next, maxHistory))
	} else {
		h.keys[e.key] = c.Key
	}
	if r != passed {
		h.noteEndpoint(c.Endpoint)
	}
	latest.next = h.added
	if len(c.Call.Limits) > 0 && c.Key.Sized {
		e.read(c)
	}
	return e
}

// hashOf is FNV-1a, which is the same in every run. It is 0 only for no address.
func hashOf(address string) uint32 {
	if address == "" {
		return 0
	}
	hash := fnv.New32a()
	hash.Write([]byte(address))
	return max(hash.Sum32(), 1)
}

func (h *history) noteEndpoint(p *call.Endpoint) {
	if p.Number >= len(h.endpoints) {
		h.endpoints = append(h.endpoints, make([]*call.Endpoint, p.Number+1)...)
	}
	h.endpoints[p.Number] = p
}

// forget drops a key's calls, since a later key gets its Number.
func (h *history) forget(k *engine.Key) {
	h.backward(k, func(e *entry) bool {
		e.key = evictedKey
		return true
	})
	if k.Number < len(h.latest) {
		h.latest[k.Number], h.keys[k.Number] = latestCall{}, nil
	}
}

// hostCalls are the latest calls of all keys of a host, in time order.
type hostCalls struct {
	entries   []*entry
	fromStart bool // the log has no earlier ones
}

// ofHost returns at most so many of a host's calls, which end soon after its latest refusal that a limit of the host may
// be behind.
func (h *history) ofHost(host string, most int) (calls hostCalls) {
	found := false
	place := h.added - 1
	for ; place >= max(h.added-maxHistory, 0) && (!found || len(calls.entries) < most); place-- {
		e := h.at(place)
		if e.key == evictedKey || h.keys[e.key].Host != host {
			continue
		}
		if !found && e.zone != noZone {
			found = true
			calls.entries = calls.entries[max(len(calls.entries)-most/maxTailRatio, 0):]
		}
		calls.entries = append(calls.entries, e)
	}
	calls.fromStart = place < 0
	slices.Reverse(calls.entries)
	slices.SortStableFunc(calls.entries, func(a, b *entry) int { return cmp.Compare(a.end, b.end) })
	return calls
}

func (h *history) grow(k *engine.Key) {
	if chunk := &h.chunks[h.added%maxHistory/chunkSize]; *chunk == nil {
		*chunk = new([chunkSize]entry)
	}
	if k.Number >= len(h.latest) {
		h.latest = append(h.latest, make([]latestCall, k.Number+1)...) // doubling leaves less garbage than small steps
		h.keys = append(h.keys, make([]*engine.Key, k.Number+1)...)
	}
}

func (e *entry) read(c *engine.Facts) {
	fullest := -1.0
	for _, stated := range c.Call.Limits {
		i := slices.IndexFunc(c.Key.Limits, func(l *limit.Limit) bool { return l.Name == stated.Name })
		if fill := stated.Used / stated.Capacity; i >= 0 && c.Key.Limits[i].Fitted() && fill > fullest {
			fullest = fill
			e.limit, e.used, e.reset = int8(i), float32(stated.Used), seconds(stated.Reset)
		}
	}
}

// backward visits a key's calls from the latest, while visit returns true. It reports whether it got to the first.
func (h *history) backward(k *engine.Key, visit func(*entry) bool) (whole bool) {
	if k.Number >= len(h.latest) {
		return true
	}
	for place := h.latest[k.Number].next - 1; place >= max(h.added-maxHistory, 0); {
		e := h.at(place)
		if !visit(e) {
			return false
		}
		if e.back == 0 {
			return true
		}
		place -= int64(e.back)
	}
	return false
}

// explain marks a key's latest refusals as those of a known limit.
func (h *history) explain(k *engine.Key, refusals int64) {
	left := maxSamples
	h.backward(k, func(e *entry) bool {
		if e.reply == refusedOpenly {
			e.reply, e.zone = refusedAsKnown, noZone
			refusals--
		}
		left--
		return refusals > 0 && left > 0
	})
}

// maxTailRatio keeps the calls after the last refusal to an eighth of the evidence. They only show what still fits.
const maxTailRatio = 8

// evidence returns at most so many of a key's calls, which end soon after its latest reply of the kind in question,
// and the limit that the replies to those refusals show as the fullest, if any.
func (h *history) evidence(k *engine.Key, refusal reply, most int) (ev fit.Evidence, sized *limit.Limit) {
	entries := make([]*entry, 0, min(int64(most), k.Calls))
	found := false
	ev.FromStart = h.backward(k, func(e *entry) bool {
		if !found && e.reply == refusal {
			found = true
			entries = entries[max(len(entries)-most/maxTailRatio, 0):]
		}
		entries = append(entries, e)
		return !found || len(entries) < most
	})
	if !found {
		return fit.Evidence{}, nil
	}
	slices.Reverse(entries)

	limit := mostBlamed(entries, refusal)
	if limit >= 0 && int(limit) < len(k.Limits) {
		sized = k.Limits[limit]
		ev.Size, ev.Window = sized.Size(), sized.StatedWindow()
	}
	ev.Samples = make([]fit.Sample, len(entries))
	for i, e := range entries {
		s := e.sample(e.reply == refusal)
		if sized != nil && e.limit == limit {
			s.Used = e.used
			if e.reset >= 0 {
				s.Reset = e.reset
			}
		}
		ev.Samples[i] = s
	}
	return ev, sized
}

// sample returns the call for a fit. sought says that it is one of the refusals to explain.
func (e *entry) sample(sought bool) fit.Sample {
	s := fit.Sample{
		End: e.end, Duration: duration(e.duration), Wait: duration(e.wait), Used: call.Unknown, Reset: call.Unknown, Coarse: e.coarse, Job: e.job,
	}
	switch {
	case sought:
		s.Outcome = limiter.Refused
	case e.reply == refusedOpenly, e.reply == refusedAsKnown:
		s.Outcome = limiter.RefusedOtherwise
	}
	return s
}

// mostBlamed returns the limit that most refusals state as full, or -1.
func mostBlamed(entries []*entry, refusal reply) int8 {
	var votes [math.MaxInt8 + 2]int
	for _, e := range entries {
		if e.reply == refusal {
			votes[e.limit+1]++
		}
	}
	return int8(slices.Index(votes[:], slices.Max(votes[:])) - 1)
}

func seconds(d time.Duration) float32 { return float32(d) * 1e-9 }

func duration(seconds float32) time.Duration {
	if seconds < 0 {
		return call.Unknown
	}
	const grain = 10 * time.Microsecond // above the rounding of a float32, for calls of up to a minute
	return call.Seconds(float64(seconds)).Round(grain)
}

// Recent returns a function that adds a key's latest calls to a new limiter.
func (l *Learner) Recent(k *engine.Key) func(limiter.Limiter, call.Limit) {
	return func(use limiter.Limiter, def call.Limit) {
		var entries []*entry
		l.history.backward(k, func(e *entry) bool {
			entries = append(entries, e)
			return len(entries) < maxLongSamples && entries[0].end.Sub(e.end) <= 2*def.Window
		})
		// A bucket that stays full accepts just what it drains, so only its refusals show its level.
		ownsRefusals := def.Algorithm == call.LeakyBucket && def.Routes == nil && len(l.limitsOf(k)) == 1 && l.known.HostLimits[k.Host] == nil
		for _, e := range slices.Backward(entries) {
			lasted := max(duration(e.duration), 0)
			start := e.end.Add(-lasted)
			if ownsRefusals && e.reply == refusedOpenly && def.RefusesWith == 0 {
				use.Add(start, max(def.Capacity-1-use.Used(start), 0), 0)
			}
			if call.CountsRefused(def) || e.reply == passed && use.Used(start) < def.Capacity {
				use.Add(start, 1, lasted)
			}
		}
	}
}
