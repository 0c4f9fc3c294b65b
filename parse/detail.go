package parse

import (
	"encoding/binary"
	"strings"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/parse/record"
	"ratetop/parse/secret"
)

// maxDetail caps each text that is kept of a call.
const maxDetail = 4096

// detail is the raw text behind a call. Few calls are ever looked at, so it is redacted only when read, and packed
// into one string meanwhile: each entry is a tag, a length and a value.
type detail struct{ packed string }

// String keeps the raw text out of anything that prints a call.
func (d *detail) String() string { return d.Text() }

const (
	tagText = iota
	tagURL
	tagURLInText // its start and end there, in place of tagURL
	tagRequestID
	tagHeaderName
	tagHeaderValue
	tagSecret
)

// entryHead is the bytes of a tag and a length.
const entryHead = 5

// A DetailPart is how much of a call's text is kept.
type DetailPart uint8

// The parts. With OnlyID, a call that has no request id has no Detail.
const (
	WholeLine DetailPart = iota
	URLAndID
	OnlyID
)

func newDetail(r *record.Record, text string, t *target, part DetailPart) call.Detail {
	id := r.Get(record.RequestID)
	if part == OnlyID && id == "" {
		return nil
	}
	b := make([]byte, 0, 1024) // on the stack, for all but long lines
	if part != WholeLine {
		text = ""
	} else {
		text = clip(text)
		b = appendEntry(b, tagText, text)
		for _, h := range r.Headers {
			b = appendEntry(b, tagHeaderName, h.Name)
			b = appendEntry(b, tagHeaderValue, clip(h.Value))
		}
	}
	if part != OnlyID {
		b = appendURL(b, r.Get(record.URL), text, t)
	}
	if id != "" {
		b = appendEntry(b, tagRequestID, clip(id))
	}
	for _, value := range r.Secrets {
		b = appendEntry(b, tagSecret, value[:min(len(value), 4*maxDetail)])
	}
	if t.credential != "" {
		b = appendEntry(b, tagSecret, t.credential)
	}
	for _, f := range [...]record.Field{record.Chosen, record.Key, record.User} {
		if name := r.Get(f); secret.Likely(name) {
			b = appendEntry(b, tagSecret, name)
		}
	}
	return &detail{string(b)}
}

func appendEntry(b []byte, tag byte, parts ...string) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	b = binary.LittleEndian.AppendUint32(append(b, tag), uint32(size))
	for _, part := range parts {
		b = append(b, part...)
	}
	return b
}

// appendURL notes only the URL's place, if the text has it.
func appendURL(b []byte, url, text string, t *target) []byte {
	if t.spells(url) {
		if at := strings.Index(text, url); at >= 0 {
			var place [4]byte
			binary.LittleEndian.PutUint16(place[:], uint16(at))
			binary.LittleEndian.PutUint16(place[2:], uint16(at+len(url)))
			return appendEntry(b, tagURLInText, string(place[:]))
		}
	}
	if t.path == "" {
		return b
	}
	mark := ""
	if t.query != "" {
		mark = "?"
	}
	return appendEntry(b, tagURL, t.scheme, clip(t.host), clip(t.path), mark, clip(t.query))
}

// clip shortens a text at a break between words, so that no half of a credential escapes redaction.
func clip(text string) string {
	if len(text) <= maxDetail {
		return text
	}
	return text[:max(strings.LastIndexAny(text[:maxDetail], " \t,\"&|"), 0)] + "…"
}

func (d *detail) appendValues(values []string, tag byte) []string {
	for rest := d.packed; rest != ""; {
		size := int(binary.LittleEndian.Uint32([]byte(rest[1:entryHead])))
		if rest[0] == tag {
			values = append(values, rest[entryHead:][:size])
		}
		rest = rest[entryHead+size:]
	}
	return values
}

// redact cleans first, so that an escape sequence cannot hide a credential from the patterns.
func (d *detail) redact(value string) string {
	if value == "" {
		return ""
	}
	return secret.Redact(human.Clean(value), d.appendValues(nil, tagSecret)...)
}

// only returns the raw value of a tag that comes once at most.
func (d *detail) only(tag byte) string {
	var value [1]string
	d.appendValues(value[:0], tag)
	return value[0]
}

func (d *detail) Text() string      { return d.redact(d.only(tagText)) }
func (d *detail) RequestID() string { return d.redact(d.only(tagRequestID)) }

func (d *detail) URL() string {
	if place := []byte(d.only(tagURLInText)); len(place) > 0 {
		return d.redact(d.only(tagText)[binary.LittleEndian.Uint16(place):binary.LittleEndian.Uint16(place[2:])])
	}
	return d.redact(d.only(tagURL))
}

func (d *detail) Headers() (headers []call.Header) {
	names := d.appendValues(nil, tagHeaderName)
	for i, value := range d.appendValues(nil, tagHeaderValue) {
		headers = append(headers, call.Header{Name: names[i], Value: d.redact(value)})
	}
	return headers
}
