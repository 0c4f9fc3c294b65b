package otlp

import (
	"iter"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// A signal is what a request holds. In protobuf, only its path tells.
type signal uint8

const (
	traces signal = iota
	logs
)

// The field numbers of opentelemetry-proto. Traces and logs have the same ones down to the span or record.
const (
	requestResources                   = 1
	resourcesResource, resourcesScopes = 1, 2
	resourceAttributes                 = 1
	scopeItems                         = 2

	spanTrace, spanID, spanParent, spanKind        = 1, 2, 4, 6
	spanStart, spanEnd, spanAttributes, spanStatus = 7, 8, 9, 15
	spanEvents, eventAttributes                    = 11, 3
	statusMessage, statusCode                      = 2, 3

	logTime, logBody, logAttributes, logObserved = 1, 5, 6, 11

	pairKey, pairValue                                      = 1, 2
	anyString, anyBool, anyInt, anyDouble, anyArray, anyMap = 1, 2, 3, 4, 5, 6
	listValues                                              = 1
)

// A protobufDecoder walks the wire format. Generated types would take a hundred times the size of a batch of empty spans.
type protobufDecoder struct {
	batch
	err error // the first error, which ends the decoding
}

func decodeProtobuf(body []byte, of signal) (*batch, error) {
	d := new(protobufDecoder)
	for resources := range d.messages(body, requestResources) {
		for resource := range d.messages(resources, resourcesResource) {
			d.pairs(resource, resourceAttributes, nil, 0)
		}
		d.endResource()
		for scope := range d.messages(resources, resourcesScopes) {
			for item := range d.messages(scope, scopeItems) {
				if of == traces {
					d.span(item)
				} else {
					d.log(item)
				}
			}
		}
	}
	return &d.batch, d.err
}

func (d *protobufDecoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// A field has bytes or an integer, by its wire type.
type field struct {
	number  protowire.Number
	bytes   []byte
	integer uint64
}

// next takes the first field off a message.
func (d *protobufDecoder) next(message *[]byte) (f field, ok bool) {
	if len(*message) == 0 || d.err != nil {
		return f, false
	}
	number, wireType, n := protowire.ConsumeTag(*message)
	rest := (*message)[max(n, 0):]
	switch {
	case n < 0:
	case wireType == protowire.BytesType:
		f.bytes, n = protowire.ConsumeBytes(rest)
	case wireType == protowire.VarintType:
		f.integer, n = protowire.ConsumeVarint(rest)
	case wireType == protowire.Fixed64Type:
		f.integer, n = protowire.ConsumeFixed64(rest)
	case wireType == protowire.Fixed32Type:
		_, n = protowire.ConsumeFixed32(rest)
	default: // OTLP has no groups
		n = -1
	}
	if n < 0 {
		d.fail(errNotOTLP)
		return f, false
	}
	f.number = number
	*message = rest[n:]
	return f, true
}

func (d *protobufDecoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for {
			if f, ok := d.next(&message); !ok || !yield(f) {
				return
			}
		}
	}
}

// messages yields the fields of one number, which must be messages or strings.
func (d *protobufDecoder) messages(message []byte, number protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for f := range d.fields(message) {
			switch {
			case f.number != number:
			case f.bytes == nil:
				d.fail(errNotOTLP)
			case !yield(f.bytes):
				return
			}
		}
	}
}

func (d *protobufDecoder) span(message []byte) {
	var s span
	for f := range d.fields(message) {
		switch f.number {
		case spanTrace:
			s.trace = f.bytes
		case spanID:
			s.id = f.bytes
		case spanParent:
			s.parent = f.bytes
		case spanKind:
			s.kind = f.integer
		case spanStart:
			s.start = f.integer
		case spanEnd:
			s.end = f.integer
		case spanAttributes:
			d.pair(f.bytes, nil, 0)
		case spanEvents:
			own := len(d.attributes)
			d.pairs(f.bytes, eventAttributes, nil, 0)
			d.endEvent(&s, own)
		case spanStatus:
			for inner := range d.fields(f.bytes) {
				switch inner.number {
				case statusCode:
					s.status = inner.integer
				case statusMessage:
					s.message = inner.bytes
				}
			}
		}
	}
	d.fail(d.endSpan(&s))
}

func (d *protobufDecoder) log(message []byte) {
	var at uint64
	for f := range d.fields(message) {
		switch {
		case f.number == logTime && f.bytes != nil, f.number == logAttributes && f.bytes == nil: // as in a span
			d.fail(errNotOTLP)
		case f.number == logTime && f.integer != 0, f.number == logObserved && at == 0:
			at = f.integer
		case f.number == logBody:
			d.value(f.bytes, bodyName, 0)
		case f.number == logAttributes:
			d.pair(f.bytes, nil, 0)
		}
	}
	d.fail(d.endLog(at))
}

func (d *protobufDecoder) pairs(message []byte, number protowire.Number, outer []byte, depth int) {
	for pair := range d.messages(message, number) {
		d.pair(pair, outer, depth)
	}
}

func (d *protobufDecoder) pair(message, outer []byte, depth int) {
	var name, value []byte
	for f := range d.fields(message) {
		switch f.number {
		case pairKey:
			name = f.bytes
		case pairValue:
			value = f.bytes
		}
	}
	d.value(value, within(outer, name), depth)
}

func (d *protobufDecoder) value(message, name []byte, depth int) {
	if depth > maxNesting {
		d.fail(errTooDeep)
	}
	for f := range d.fields(message) {
		switch f.number {
		case anyString:
			d.set(name, f.bytes)
		case anyBool:
			d.set(name, strconv.AppendBool(nil, f.integer != 0))
		case anyInt:
			d.set(name, strconv.AppendInt(nil, int64(f.integer), 10))
		case anyDouble:
			d.set(name, strconv.AppendFloat(nil, math.Float64frombits(f.integer), 'f', -1, 64))
		case anyArray:
			for item := range d.messages(f.bytes, listValues) {
				d.value(item, name, depth+1)
			}
		case anyMap:
			d.pairs(f.bytes, listValues, name, depth+1)
		}
	}
}
