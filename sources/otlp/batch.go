// Package otlp reads OpenTelemetry's spans and log records, from the network or from saved batches. It rewrites each
// as one line of JSON, which takes the same way as any log's.
//
// Related spans become one call. A client span wins over its server span, and inner client spans over the one around
// them. A gen_ai or AWS SDK span is a call only if it has no HTTP children; otherwise they get its model, error and
// tokens. Spans are joined within one source, and one that may have relatives waits for them.
package otlp

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/parse/prose"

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

// An entry is a span that may be a call, or a log record.
type entry struct {
	line       []byte // a JSON object that lacks its closing brace, so that a parent can add to it
	at         uint64
	id, parent id
	role       role
	request    id  // stands for the process and the URL of an HTTP client's span
	model      id  // the modelHost of a gen_ai span
	resends    int // as the span counts them, redirects included
	status     call.Status
	sdk        bool // it is an SDK's span, and so a call only if no HTTP span tells of it
	explained  bool // its line has the text of an error
	post       bool
}

// A batch is what one request holds. A decoder sets attributes, and then says whose they were.
type batch struct {
	entries    []entry
	summaries  []*summary
	modelHosts []id // that its HTTP spans have called
	others     int  // spans that are no calls

	attributes   attributes
	resource     []byte // the resource's attributes, as members of a JSON object
	resourceHash uint64
	prose        prose.Reader
	scratch      []byte
	size         int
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

// take is get, and removes all of the names.
func (list *attributes) take(names ...string) []byte {
	value := list.get(names...)
	if value != nil {
		*list = slices.DeleteFunc(*list, func(a attribute) bool { return slices.Contains(names, string(a.name)) })
	}
	return value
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
	b.resourceHash = xxhash.Sum64(b.resource)
	b.attributes = b.attributes[:0]
}

// id stands for a batch of log records, which have no ids of their own. It is zero for spans, and if a record has no
// time, since such a batch can fairly come twice.
func (b *batch) id() id {
	var sum uint64
	for i := range b.entries {
		e := &b.entries[i]
		if e.at == 0 || e.role != logRecord {
			return 0
		}
		sum = 31*sum + xxhash.Sum64(e.line) + e.at
	}
	return id(sum)
}

func (b *batch) endLog(at uint64) error {
	return b.add(entry{at: at}, b.beginLine("log", at))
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

func (e *entry) accepted() bool { return e.status/100 == 2 }

func (e *entry) failed() bool { return e.status == 0 || e.status >= 400 }

// size is about the memory that an entry takes.
func (e *entry) size() int { return len(e.line) + 128 }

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
