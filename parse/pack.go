package parse

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"
	"unique"

	"github.com/klauspost/compress/s2"

	"ratetop/model/call"
	"ratetop/parse/stamp"
)

// A Pack is some calls as variable-length numbers. What many calls share is kept once, and named by its place.
type Pack struct {
	// Data is most of the pack's size, and holds no credential. It can be stored elsewhere until the pack is unpacked.
	Data []byte

	count, readings int
	detailsAt       int // where in Data the numbers end and the compressed details begin

	callers   shared[unique.Handle[call.Caller]]
	endpoints shared[unique.Handle[string]]
	replies   shared[reply]
	costs     shared[*call.Cost]
	limits    shared[call.Reading] // without Used and Reset
}

// A reply is the fields of a call that have few values between them.
type reply struct {
	cause, source string
	unsized       *call.Reading
	gate          *call.Gate
	status        call.Status
	class         call.Class
	traits        call.Traits
	attempt       uint8
	doubt         stamp.Doubt
}

type shared[T comparable] struct {
	values []T
	places map[T]int64 // while packing
}

func (s *shared[T]) place(value T) int64 {
	if n := len(s.values); n > 0 && s.values[n-1] == value {
		return int64(n - 1)
	}
	place, ok := s.places[value]
	if !ok {
		if s.places == nil {
			s.places = map[T]int64{}
		}
		place = int64(len(s.values))
		s.places[value] = place
		s.values = append(s.values, value)
	}
	return place
}

// NewPack packs calls.
func NewPack(calls []call.Call) *Pack {
	return pack(len(calls), func(i int) (*call.Call, stamp.Doubt) { return &calls[i], stamp.Doubt{} })
}

// PackCalls is a call.Packer.
func PackCalls(calls []call.Call) (unpack func() []call.Call) {
	p := NewPack(calls)
	return func() []call.Call { return p.Unpack(nil) }
}

func packHeld(calls []heldCall) *Pack {
	return pack(len(calls), func(i int) (*call.Call, stamp.Doubt) { return &calls[i].Call, calls[i].doubt })
}

func pack(count int, nth func(int) (*call.Call, stamp.Doubt)) *Pack {
	p := &Pack{count: count}
	numbers := make([]byte, 0, 64*count)
	var details []byte
	put := func(values ...int64) {
		for _, n := range values {
			numbers = binary.AppendVarint(numbers, n)
		}
	}
	before := &call.Call{}
	for i := range count {
		c, doubt := nth(i)
		put(int64(c.Time-before.Time), int64(c.Date-before.Date), c.Line-before.Line, int64(c.Duration), int64(c.Wait))
		put(int64(c.Request), int64(c.Idempotency), int64(c.ID), int64(c.LineHash), int64(c.FirstTry))
		put(p.callers.place(c.Caller), p.endpoints.place(c.Endpoint), p.costs.place(c.Cost))
		put(p.replies.place(reply{c.Cause, c.Source, c.Unsized, c.Gate, c.Status, c.Class, c.Traits, c.Attempt, doubt}))
		put(int64(len(c.Limits)))
		for _, r := range c.Limits {
			put(int64(bits.ReverseBytes64(math.Float64bits(r.Used))), int64(r.Reset)) // a whole number ends in zeros
			r.Used, r.Reset = 0, 0
			put(p.limits.place(r))
		}
		p.readings += len(c.Limits)
		size := 0
		if d, ok := c.Detail.(*detail); ok {
			size = len(d.packed)
			details = append(details, d.packed...)
		}
		put(int64(size))
		before = c
	}
	p.Data, p.detailsAt = slices.Concat(numbers, s2.Encode(nil, details)), len(numbers)
	p.callers.places, p.endpoints.places, p.replies.places, p.costs.places, p.limits.places = nil, nil, nil, nil, nil
	return p
}

// Unpack returns the calls, in the memory of buffer if it has room.
func (p *Pack) Unpack(buffer []call.Call) []call.Call {
	calls := slices.Grow(buffer[:0], p.count)
	p.each(func(c *heldCall) { calls = append(calls, c.Call) })
	return calls
}

// unpack appends the calls to some others.
func (p *Pack) unpack(calls []heldCall) []heldCall {
	calls = slices.Grow(calls, p.count)
	p.each(func(c *heldCall) { calls = append(calls, *c) })
	return calls
}

// each passes on the calls in turn. A call is valid until take returns.
func (p *Pack) each(take func(*heldCall)) {
	numbers := p.Data[:p.detailsAt]
	details, _ := s2.Decode(nil, p.Data[p.detailsAt:]) // pack encoded it
	readings := make([]call.Reading, 0, p.readings)
	next := func() int64 {
		n, size := binary.Varint(numbers)
		numbers = numbers[size:]
		return n
	}
	var c heldCall
	for range p.count {
		c.Time += call.Instant(next())
		c.Date += call.Instant(next())
		c.Line += next()
		c.Duration, c.Wait = time.Duration(next()), time.Duration(next())
		c.Request, c.Idempotency, c.ID = uint64(next()), uint64(next()), uint64(next())
		c.LineHash, c.FirstTry = uint64(next()), uint32(next())
		c.Caller, c.Endpoint, c.Cost = p.callers.values[next()], p.endpoints.values[next()], p.costs.values[next()]
		o := &p.replies.values[next()]
		c.Cause, c.Source, c.Unsized, c.doubt = o.cause, o.source, o.unsized, o.doubt
		c.Status, c.Class, c.Traits, c.Attempt = o.status, o.class, o.traits, o.attempt
		c.Gate = o.gate
		c.Limits, c.Detail = nil, nil
		first := len(readings)
		for range next() {
			used, reset := math.Float64frombits(bits.ReverseBytes64(uint64(next()))), time.Duration(next())
			r := p.limits.values[next()]
			r.Used, r.Reset = used, reset
			readings = append(readings, r)
			c.Limits = slices.Clip(readings[first:])
		}
		if size := next(); size > 0 {
			c.Detail = &detail{string(details[:size])}
			details = details[size:]
		}
		take(&c)
	}
}
