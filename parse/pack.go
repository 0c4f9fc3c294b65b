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

// packedCalls is some calls as variable-length numbers. What many calls share is kept once, and named by its place.
type packedCalls struct {
	count, readings int
	numbers         []byte
	details         []byte // compressed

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

func pack(calls []heldCall) *packedCalls {
	p := &packedCalls{count: len(calls)}
	numbers := make([]byte, 0, 64*len(calls))
	var details []byte
	put := func(values ...int64) {
		for _, n := range values {
			numbers = binary.AppendVarint(numbers, n)
		}
	}
	before := &heldCall{}
	for i := range calls {
		c := &calls[i]
		put(int64(c.Time-before.Time), int64(c.Date-before.Date), c.Line-before.Line, int64(c.Duration), int64(c.Wait))
		put(int64(c.Request), int64(c.Idempotency), int64(c.ID), int64(c.FirstTry))
		put(p.callers.place(c.Caller), p.endpoints.place(c.Endpoint), p.costs.place(c.Cost))
		put(p.replies.place(reply{c.Cause, c.Source, c.Unsized, c.Status, c.Class, c.Traits, c.Attempt, c.doubt}))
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
	p.numbers, p.details = slices.Clone(numbers), slices.Clone(s2.Encode(nil, details))
	p.callers.places, p.endpoints.places, p.replies.places, p.costs.places, p.limits.places = nil, nil, nil, nil, nil
	return p
}

// unpack appends the calls to some others.
func (p *packedCalls) unpack(calls []heldCall) []heldCall {
	calls = slices.Grow(calls, p.count)
	numbers := p.numbers
	details, _ := s2.Decode(nil, p.details) // pack encoded it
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
		c.Request, c.Idempotency, c.ID, c.FirstTry = uint64(next()), uint64(next()), uint64(next()), uint32(next())
		c.Caller, c.Endpoint, c.Cost = p.callers.values[next()], p.endpoints.values[next()], p.costs.values[next()]
		o := &p.replies.values[next()]
		c.Cause, c.Source, c.Unsized, c.doubt = o.cause, o.source, o.unsized, o.doubt
		c.Status, c.Class, c.Traits, c.Attempt = o.status, o.class, o.traits, o.attempt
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
		calls = append(calls, c)
	}
	return calls
}
