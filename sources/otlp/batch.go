// Package otlp reads OpenTelemetry's spans and log records, from the network or from saved batches. It rewrites each
// as one line of JSON, which takes the same way as any log's.
package otlp

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	// maxBatch caps a batch's bytes once it is unpacked.
	maxBatch = 16 << 20
	// maxBatchLines caps the bytes of a batch's lines, each of which repeats the resource.
	maxBatchLines = 64 << 20
	// maxNesting caps the lists and maps within one attribute.
	maxNesting = 32

	maxAttributes, maxName, maxValue = 1024, 200, 16 << 10
)

var (
	errTooLarge = fmt.Errorf("it is over %d MiB unpacked, or holds too much; send smaller batches", maxBatch>>20)
	errTooDeep  = fmt.Errorf("an attribute is nested over %d deep", maxNesting)
	errNotOTLP  = errors.New("it is cut short, or is not OTLP")
)

// The values of OTLP's SpanKind and StatusCode that matter here.
const (
	kindUnspecified, kindServer, kindClient = 0, 2, 3
	statusError                             = 2
)

// A span is what both encodings give of one, apart from its attributes.
type span struct {
	trace, id, parent []byte
	kind, status      uint64
	start, end        uint64 // in Unix nanoseconds
}

// An id stands for a span within its trace. It is zero where there is none.
type id uint64

func idOf(trace, span []byte) id {
	if len(bytes.Trim(span, "\x00")) == 0 {
		return 0
	}
	return id(xxhash.Sum64(span) + 31*xxhash.Sum64(trace))
}

type role uint8

const (
	logRecord role = iota
	clientSpan
	serverSpan
)

// An entry is an HTTP span or a log record.
type entry struct {
	line       []byte // a JSON object that lacks its closing brace, so that a parent can add to it
	at         uint64
	id, parent id
	role       role
	accepted   bool
	post       bool
}

// A usage is what a gen_ai span says of the calls beneath it, as members of a JSON object.
type usage struct {
	id            id
	model, tokens []byte
}

// A batch is what one request holds. A decoder sets attributes, and then says whose they were.
type batch struct {
	entries []entry
	usages  []*usage
	others  int // spans that are no HTTP calls

	attributes attributes
	resource   []byte // the resource's attributes, as members of a JSON object
	scratch    []byte
	size       int
}

type attribute struct{ name, value []byte }

type attributes []attribute

// set takes a scalar. The items of a list come under one name, and are joined as the values of a header are.
func (b *batch) set(name, value []byte) {
	list := b.attributes
	switch last := len(list) - 1; {
	case last >= 0 && bytes.Equal(list[last].name, name):
		if len(list[last].value) < maxName {
			list[last].value = bytes.Join([][]byte{list[last].value, value}, []byte(", "))
		}
	case len(list) < maxAttributes && len(name) <= maxName:
		b.attributes = append(list, attribute{name, value})
	}
}

// within names a member of a map. Those of a log record's body are as good as the record's own.
func within(outer, name []byte) []byte {
	switch {
	case len(outer) == 0 || bytes.Equal(outer, bodyName):
		return name
	case len(outer) > maxName:
		return outer
	}
	return bytes.Join([][]byte{outer, name}, []byte{'.'})
}

// bodyName is the field that the parser reads as a line within a line.
var bodyName = []byte("message")

// get returns the value of the first of the names that is there.
func (list attributes) get(names ...string) []byte {
	for _, name := range names {
		for _, a := range list {
			if string(a.name) == name {
				return a.value
			}
		}
	}
	return nil
}

// endResource leaves out what describes the process: it names no caller, and a command line can hold a credential.
func (b *batch) endResource() {
	b.resource = b.resource[:0]
	for _, a := range b.attributes {
		switch group, _, _ := bytes.Cut(a.name, []byte{'.'}); string(group) {
		case "process", "telemetry", "os":
		default:
			b.resource = appendMember(b.resource, a.name, a.value)
		}
	}
	b.attributes = b.attributes[:0]
}

func (b *batch) endLog(at uint64) error {
	return b.add(entry{at: at}, b.beginLine("log", at))
}

func (b *batch) endSpan(s *span) error {
	method := b.attributes.get("http.request.method", "http.method")
	status := b.attributes.get("http.response.status_code", "http.status_code")
	url := b.attributes.get("url.full", "http.url")
	failed := s.status == statusError || b.attributes.get("error.type") != nil
	isHTTP := (method != nil || url != nil) && (s.kind == kindClient || s.kind == kindServer || s.kind == kindUnspecified)
	if !isHTTP || status == nil && (!failed || s.kind == kindServer) {
		b.endOther(s)
		return nil
	}

	e := entry{
		at: max(s.start, s.end), id: idOf(s.trace, s.id), parent: idOf(s.trace, s.parent), role: clientSpan,
		accepted: bytes.HasPrefix(status, []byte{'2'}), post: string(method) == "POST",
	}
	if s.kind == kindServer {
		e.role = serverSpan
	}
	line := append(b.beginLine("span", e.at), `,"otlp_sampled":true`...)
	if s.start != 0 && s.end >= s.start {
		line = strconv.AppendFloat(append(line, `,"duration_ms":`...), float64(s.end-s.start)/1e6, 'f', 3, 64)
	}
	if status == nil {
		line = append(line, `,"status":0`...)
	}
	if url == nil {
		line = b.appendHost(line)
	}
	return b.add(e, line)
}

// appendHost gives a span that has only a path the host that its URL would have had.
func (b *batch) appendHost(line []byte) []byte {
	host := b.attributes.get("server.address", "net.peer.name", "net.host.name")
	if host == nil || b.attributes.get("http.host") != nil {
		return line
	}
	port := b.attributes.get("server.port", "net.peer.port")
	if port != nil && string(port) != "80" && string(port) != "443" {
		host = bytes.Join([][]byte{host, port}, []byte{':'})
	}
	return appendMember(line, []byte("http.host"), host)
}

func (b *batch) endOther(s *span) {
	var model, tokens []byte
	for _, a := range b.attributes {
		switch name := a.name; {
		case len(a.value) > maxName || len(tokens) > 4*maxName:
		case string(name) == "gen_ai.request.model", string(name) == "gen_ai.response.model" && model == nil:
			model = appendMember(nil, name, a.value)
		case bytes.HasPrefix(name, []byte("gen_ai.usage.")):
			tokens = appendMember(tokens, name, a.value)
		}
	}
	if model != nil || tokens != nil {
		b.usages = append(b.usages, &usage{idOf(s.trace, s.id), model, tokens})
	}
	b.others++
	b.attributes = b.attributes[:0]
}

func (b *batch) beginLine(signal string, at uint64) []byte {
	line := append(b.scratch[:0], `{"otlp":"`...)
	line = append(line, signal...)
	if int64(at) > 0 {
		line = append(line, `","timestamp":"`...)
		line = time.Unix(0, int64(at)).UTC().AppendFormat(line, "2006-01-02T15:04:05.000000Z")
	}
	return append(line, '"')
}

// redactedUser is what an SDK leaves of the credential in a URL. It would pass for one.
var redactedUser = []byte("REDACTED:REDACTED@")

func (b *batch) add(e entry, line []byte) error {
	for _, a := range b.attributes {
		if before, after, ok := bytes.Cut(a.value, redactedUser); ok {
			a.value = bytes.Join([][]byte{before, after}, nil)
		}
		line = appendMember(line, a.name, a.value)
	}
	b.attributes = b.attributes[:0]
	b.scratch = append(line, b.resource...)
	e.line = bytes.Clone(b.scratch)
	b.entries = append(b.entries, e)
	b.size += e.size()
	if b.size > maxBatchLines {
		return errTooLarge
	}
	return nil
}

// size is about the memory that an entry takes.
func (e *entry) size() int { return len(e.line) + 100 }

func appendMember(line, name, value []byte) []byte {
	if len(value) > maxValue {
		value = bytes.ToValidUTF8(value[:maxValue], nil)
	}
	line = appendString(append(line, ','), name)
	return appendString(append(line, ':'), value)
}

func appendString(line, text []byte) []byte {
	line = append(line, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			line = append(line, '\\', c)
		case c < ' ':
			line = fmt.Appendf(line, `\u%04x`, c)
		default:
			line = append(line, c)
		}
	}
	return append(line, '"')
}
