package otlp

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"ratetop/model/call"
	"ratetop/parse/prose"
	"ratetop/parse/provider"
	"ratetop/parse/record"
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
	exception         []byte // the type of the latest that it recorded
	message           []byte // of its status
	exceptionMessage  []byte
}

// endEvent takes the attributes from the given one on, which are those of an event of the span.
func (b *batch) endEvent(s *span, first int) {
	if event := b.attributes[first:]; event.get("exception.type", "exception.message") != nil {
		s.exception, s.exceptionMessage = event.get("exception.type"), event.get("exception.message")
	}
	b.attributes = b.attributes[:first]
}

// maxError caps the text of a span's error. A refusal says what it has to well within it.
const maxError = 2 << 10

// errorOf returns the type of a span's error, and that with its message. Both are "" for a span that names none.
func (b *batch) errorOf(s *span) (kind, text string) {
	kind = cmp.Or(string(s.exception), string(b.attributes.get("error.type")))
	message := cmp.Or(string(s.message), string(s.exceptionMessage))
	text = strings.Trim(kind+": "+message, ": ")
	return kind[:min(len(kind), maxName)], strings.ToValidUTF8(text[:min(len(text), maxError)], "")
}

func (b *batch) endSpan(s *span) error {
	method := b.attributes.get("http.request.method", "http.method")
	status := b.attributes.get("http.response.status_code", "http.status_code")
	url := b.attributes.get("url.full", "http.url")
	failed := s.status == statusError || b.attributes.get("error.type") != nil
	var errorKind, errorText string
	if failed {
		errorKind, errorText = b.errorOf(s)
	}
	b.keepSummary(s, errorKind, errorText)

	e := entry{at: max(s.start, s.end), id: idOf(s.trace, s.id), parent: idOf(s.trace, s.parent), role: clientSpan, post: string(method) == "POST"}
	if s.kind == kindServer {
		e.role = serverSpan
	}
	line := append(b.beginLine("span", e.at), `,"otlp_sampled":true`...)
	isHTTP := (method != nil || url != nil) && (s.kind == kindClient || s.kind == kindServer || s.kind == kindUnspecified)
	code, _ := record.StatusOf(string(status))
	grpcName, grpcCode := provider.GRPCStatus(string(b.attributes.get("rpc.grpc.status_code", "rpc.status_code", "rpc.response.status_code")))
	switch path := b.operation(s); {
	case isHTTP && (status != nil || failed && s.kind != kindServer):
		b.noteRequest(&e, url)
	case path == "":
		b.others++
		b.attributes = b.attributes[:0]
		return nil
	default:
		line = appendMember(line, []byte("url.path"), []byte(path))
		if strings.HasPrefix(path, provider.ModelSpanPath) {
			e.model = b.modelHost(string(b.attributes.get("server.address")))
		}
		e.sdk = grpcName == ""
		if grpcName != "" && (grpcCode != 429 || !b.prose.Read(errorText).TooLarge) {
			code = grpcCode
		} else if status == nil {
			code = b.statusOfError(failed, errorKind, errorText)
		}
		status = nil
		b.attributes.take("rpc.grpc.status_code", "rpc.status_code", "rpc.response.status_code", "rpc.method")
	}
	e.status = code
	if s.start != 0 && s.end >= s.start {
		line = strconv.AppendFloat(append(line, `,"duration_ms":`...), float64(s.end-s.start)/1e6, 'f', 3, 64)
	}
	if status == nil {
		line = strconv.AppendInt(append(line, `,"status":`...), int64(code), 10)
	}
	if url == nil {
		line = b.appendHost(line)
	}
	if e.explained = len(s.message)+len(s.exception)+len(s.exceptionMessage) > 0 && errorText != ""; e.explained {
		line = appendMember(line, errorName, []byte(errorText))
	}
	return b.add(e, line)
}

var errorName = []byte("error")

// operation returns a path for a span of gRPC, of an AWS SDK or of a model's client, and "" for any other.
func (b *batch) operation(s *span) string {
	system := string(b.attributes.get("rpc.system.name", "rpc.system"))
	operation := string(b.attributes.get("gen_ai.operation.name"))
	switch {
	case s.kind == kindClient && slices.Contains(modelOperations, operation):
		return provider.ModelSpanPath + operation
	case s.kind == kindClient && system == "aws-api", system == "grpc" && (s.kind == kindClient || s.kind == kindServer):
		name := bytes.Join([][]byte{b.attributes.get("rpc.service"), b.attributes.get("rpc.method")}, []byte{'/'})
		return "/" + strings.Trim(string(name), "/")
	}
	return ""
}

// modelOperations are those of gen_ai that call a model. An agent's or a tool's span is no call.
var modelOperations = []string{"chat", "text_completion", "embeddings", "generate_content"}

// statusOfError gives a status to an SDK's span that states none. It is 0 for an error that shows no response.
func (b *batch) statusOfError(failed bool, kind, text string) call.Status {
	if !failed {
		return 200
	}
	if status, ok := record.StatusOf(kind); ok {
		return status
	}
	said := b.prose.Read(text)
	if status, ok := record.StatusOf(said.Status); ok {
		return status
	}
	if status, ok := record.StatusOf(strings.TrimPrefix(text, kind+": ")); ok { // OpenAI's messages start with theirs
		return status
	}
	switch {
	case said.TooLarge && said.Refusal != prose.ByCode:
		return 413
	case said.Refusal != prose.NoRefusal:
		return 429
	}
	return 0
}

// noteRequest gives the entry of an HTTP span what the joiner needs to know of its request.
func (b *batch) noteRequest(e *entry, url []byte) {
	if e.role != clientSpan {
		return
	}
	address, _, _ := strings.Cut(string(url), "?")
	e.request = id(xxhash.Sum64String(address) ^ b.resourceHash)
	e.resends, _ = strconv.Atoi(string(b.attributes.take("http.request.resend_count", "http.resend_count")))
	_, address, _ = strings.Cut(address, "://")
	host, path, _ := strings.Cut(address, "/")
	if e.post && (provider.IsLLMPath("/"+path) || provider.ModelIn("/"+path) != "") {
		host, _, _ = strings.Cut(host, ":")
		b.modelHosts = append(b.modelHosts, b.modelHost(host), b.modelHost(""))
	}
}

// modelHost stands for the calls of this process to the models at a host, or with "" at any.
func (b *batch) modelHost(host string) id { return id(xxhash.Sum64String(host) + 31*b.resourceHash) }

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

// A summary is what an SDK's span says of the calls beneath it, as members of a JSON object.
type summary struct {
	id                   id
	model, tokens        []byte
	errorKind, errorText []byte
}

func (b *batch) keepSummary(s *span, errorKind, errorText string) {
	var u summary
	for _, a := range b.attributes {
		switch name := a.name; {
		case len(a.value) > maxName || len(u.tokens) > 4*maxName:
		case string(name) == "gen_ai.request.model", string(name) == "gen_ai.response.model" && u.model == nil:
			u.model = appendMember(nil, name, a.value)
		case bytes.HasPrefix(name, []byte("gen_ai.usage.")):
			u.tokens = appendMember(u.tokens, name, a.value)
		}
	}
	if errorText != "" && (u.model != nil || b.operation(s) != "") && s.kind != kindServer {
		u.errorKind = appendMember(nil, errorName, []byte(errorKind))
		u.errorText = appendMember(nil, errorName, []byte(errorText))
	}
	if u.model != nil || u.tokens != nil || u.errorText != nil {
		u.id = idOf(s.trace, s.id)
		b.summaries = append(b.summaries, new(u))
	}
}
