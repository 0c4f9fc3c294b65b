package provider

import (
	"time"

	"ratetop/model/call"
)

const (
	// maxCachedHeaders caps a cached reply's headers. One with more seldom comes twice.
	maxCachedHeaders = 4
	// maxCachedValue lets a value and its length fit in a word.
	maxCachedValue = 7
)

// A replyCache holds what the latest replies with no text came to. A small limit gives the same few headers over and
// over, and their calls then share one list of readings. A reply evicts the one that has its slot.
type replyCache [256]cachedReply

type cachedReply struct {
	key    replyKey
	limits []call.Reading
	cause  string
	wait   time.Duration
	class  call.Class
}

// A replyKey is all that is known of a reply with no text. It has no padding, so two are compared as one run of bytes.
type replyKey struct {
	profile *Profile
	kinds   [maxCachedHeaders]*Kind
	values  [maxCachedHeaders]uint64 // the length and the bytes of each
	status  uint64
}

// set fills an empty key and returns its slot. It reports false for a reply that is over the caps.
func (k *replyKey) set(status call.Status, reply *Reply) (slot uint8, ok bool) {
	if len(reply.Headers) > maxCachedHeaders {
		return 0, false
	}
	k.profile, k.status, slot = reply.Profile, uint64(status), uint8(status)
	for i, h := range reply.Headers {
		if len(h.Value) > maxCachedValue {
			return 0, false
		}
		value := uint64(len(h.Value))
		for _, b := range []byte(h.Value) {
			value = value<<8 | uint64(b)
			slot = 31*slot + b
		}
		k.kinds[i], k.values[i] = h.Kind, value
	}
	return slot, true
}

// interpretCached is interpret for a reply that has only a status and headers.
func (in *Interpreter) interpretCached(c *call.Call, reply *Reply) {
	var key replyKey
	slot, ok := key.set(c.Status, reply)
	if !ok {
		in.interpret(c, reply)
		return
	}
	if in.cache == nil {
		in.cache = new(replyCache)
	}
	cached := &in.cache[slot]
	if cached.key == key {
		c.Limits, c.Cause, c.Wait, c.Class = cached.limits, cached.cause, cached.wait, cached.class
		return
	}
	in.interpret(c, reply)
	// A steady reading is given its window later, so calls cannot share it.
	if !reply.Steady && !in.reader.usedNow && c.Unsized == nil {
		*cached = cachedReply{key, c.Limits, c.Cause, c.Wait, c.Class}
	}
}
