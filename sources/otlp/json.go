package otlp

import (
	"bytes"
	"encoding/hex"
	"strconv"

	"github.com/valyala/fastjson"
)

// maxJSONValues bounds the parser's memory. Real batches of maxBatch bytes have about 1.5 million.
const maxJSONValues = 2 << 20

// enums are the names that protobuf's own JSON writers give in place of OTLP's numbers.
var enums = map[string]uint64{
	"SPAN_KIND_INTERNAL": 1, "SPAN_KIND_SERVER": kindServer, "SPAN_KIND_CLIENT": kindClient, "SPAN_KIND_PRODUCER": 4,
	"SPAN_KIND_CONSUMER": 5, "STATUS_CODE_ERROR": statusError,
}

type jsonDecoder struct {
	batch
	err error // the first error, which ends the decoding
}

func decodeJSON(parser *fastjson.Parser, body []byte) (*batch, error) {
	if bytes.Count(body, []byte{','})+bytes.Count(body, []byte{'{'})+bytes.Count(body, []byte{'['}) > maxJSONValues {
		return nil, errTooLarge
	}
	request, err := parser.ParseBytes(body)
	if err != nil { // its text quotes the body
		return nil, errNotOTLP
	}
	d := new(jsonDecoder)
	d.walk(request, "resourceSpans", "scopeSpans", "spans", d.span)
	d.walk(request, "resourceLogs", "scopeLogs", "logRecords", d.log)
	return &d.batch, d.err
}

func (d *jsonDecoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *jsonDecoder) walk(request *fastjson.Value, resourcesName, scopesName, itemsName string, take func(*fastjson.Value)) {
	for _, resources := range d.list(request, resourcesName) {
		d.pairs(d.list(resources.Get("resource"), "attributes"), nil, 0)
		d.endResource()
		for _, scope := range d.list(resources, scopesName) {
			for _, item := range d.list(scope, itemsName) {
				if d.err == nil {
					take(item)
				}
			}
		}
	}
}

// list returns an object's array. Either may be left out.
func (d *jsonDecoder) list(object *fastjson.Value, name string) []*fastjson.Value {
	d.want(object, fastjson.TypeObject)
	d.want(object.Get(name), fastjson.TypeArray)
	if d.err != nil {
		return nil
	}
	return object.GetArray(name)
}

func (d *jsonDecoder) want(v *fastjson.Value, t fastjson.Type) {
	if v != nil && v.Type() != t && v.Type() != fastjson.TypeNull {
		d.fail(errNotOTLP)
	}
}

func (d *jsonDecoder) span(v *fastjson.Value) {
	d.pairs(d.list(v, "attributes"), nil, 0)
	s := span{
		trace: idBytes(v.GetStringBytes("traceId")), id: idBytes(v.GetStringBytes("spanId")), parent: idBytes(v.GetStringBytes("parentSpanId")),
		kind: enum(v.Get("kind")), status: enum(v.Get("status", "code")),
		start: d.time(v.Get("startTimeUnixNano")), end: d.time(v.Get("endTimeUnixNano")), message: v.GetStringBytes("status", "message"),
	}
	own := len(d.attributes)
	for _, event := range d.list(v, "events") {
		d.pairs(d.list(event, "attributes"), nil, 0)
		d.endEvent(&s, own)
	}
	d.fail(d.endSpan(&s))
}

func (d *jsonDecoder) log(v *fastjson.Value) {
	d.value(v.Get("body"), bodyName, 0)
	d.pairs(d.list(v, "attributes"), nil, 0)
	at := d.time(v.Get("timeUnixNano"))
	if at == 0 {
		at = d.time(v.Get("observedTimeUnixNano"))
	}
	d.fail(d.endLog(at))
}

func (d *jsonDecoder) pairs(pairs []*fastjson.Value, outer []byte, depth int) {
	for _, pair := range pairs {
		d.value(pair.Get("value"), within(outer, pair.GetStringBytes("key")), depth)
	}
}

func (d *jsonDecoder) value(v *fastjson.Value, name []byte, depth int) {
	if depth > maxNesting {
		d.fail(errTooDeep)
		return
	}
	v.GetObject().Visit(func(kind []byte, inner *fastjson.Value) {
		switch string(kind) {
		case "stringValue", "intValue", "doubleValue", "boolValue":
			d.set(name, scalar(inner))
		case "arrayValue":
			for _, item := range d.list(inner, "values") {
				d.value(item, name, depth+1)
			}
		case "kvlistValue":
			d.pairs(d.list(inner, "values"), name, depth+1)
		}
	})
}

// scalar returns a value's text. SDKs differ on whether a number is in quotes.
func scalar(v *fastjson.Value) []byte {
	switch {
	case v == nil || v.Type() == fastjson.TypeNull:
		return nil
	case v.Type() == fastjson.TypeString:
		return v.GetStringBytes()
	}
	return v.MarshalTo(nil)
}

func (d *jsonDecoder) time(v *fastjson.Value) uint64 {
	text := string(scalar(v))
	if n, err := strconv.ParseUint(text, 10, 64); err == nil || text == "" {
		return n
	}
	n, err := strconv.ParseFloat(text, 64) // 1.79e+18
	if err != nil || !(n >= 0 && n < 1<<63) {
		d.fail(errNotOTLP)
		return 0
	}
	return uint64(n)
}

func enum(v *fastjson.Value) uint64 {
	text := string(scalar(v))
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	return enums[text]
}

// idBytes reads hex in either case. An id in base64 stays as it is, and so still matches its like.
func idBytes(text []byte) []byte {
	if raw, err := hex.AppendDecode(nil, text); err == nil {
		return raw
	}
	return text
}
