package otlp

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"google.golang.org/protobuf/encoding/protowire"
)

const protobufType, jsonType = "application/x-protobuf", "application/json"

var (
	errToken    = errors.New("it lacks the header Authorization: Bearer, with the value of " + tokenVariable)
	errPath     = errors.New("its path is not /v1/traces or /v1/logs")
	errMethod   = errors.New("it is no POST; for an SDK that speaks gRPC, set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf")
	errType     = errors.New("its Content-Type is not " + protobufType + " or " + jsonType)
	errEncoding = errors.New("its Content-Encoding is not gzip")
	errBusy     = errors.New("the receiver is busy or closing")
)

// statuses are the answers other than 400.
var statuses = map[error]int{
	errToken: http.StatusUnauthorized, errPath: http.StatusNotFound, errMethod: http.StatusMethodNotAllowed,
	errType: http.StatusUnsupportedMediaType, errEncoding: http.StatusUnsupportedMediaType,
	errTooLarge: http.StatusRequestEntityTooLarge, errBusy: http.StatusServiceUnavailable,
}

// ServeHTTP answers in the request's encoding. Every error is one of this package's own, and so quotes nothing.
func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	contentType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	err := r.receive(request, contentType)
	status := http.StatusOK
	if err != nil {
		status = cmp.Or(statuses[err], http.StatusBadRequest)
		r.tellOnce(r.row.Warn, fmt.Sprintf("a request was refused with %d: %v", status, err))
	}

	var reply []byte
	switch {
	case contentType != protobufType:
		contentType, reply = jsonType, []byte("{}")
		if err != nil {
			reply = fmt.Appendf(nil, `{"message":%q}`, err)
		}
	case err != nil:
		const messageField = 2 // of google.rpc.Status
		reply = protowire.AppendString(protowire.AppendTag(nil, messageField, protowire.BytesType), err.Error())
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(reply) // a sender that has gone will try again
}

func (r *receiver) tellOnce(tell func(string), text string) {
	if _, told := r.told.LoadOrStore(text, true); !told {
		tell(text)
	}
}

func (r *receiver) receive(request *http.Request, contentType string) error {
	path, of := request.URL.Path, traces
	switch {
	case request.Method != http.MethodPost:
		return errMethod
	case !r.authorized(request):
		return errToken
	case path == "/v1/metrics": // SDKs send these to the same address, and would log each refusal
		r.tellOnce(r.row.Note, "metrics came too, and were left out: only spans and logs are read")
		return nil
	case path == "/v1/logs":
		of = logs
	case path != "/v1/traces":
		return errPath
	}
	if contentType != protobufType && contentType != jsonType {
		return errType
	}
	select {
	case r.bodies <- struct{}{}:
		defer func() { <-r.bodies }()
	case <-time.After(headerTimeout):
		return errBusy
	}
	body, err := readBody(request)
	if err != nil {
		return err
	}
	return r.take(body, of, contentType == jsonType)
}

func (r *receiver) authorized(request *http.Request) bool {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	return r.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(r.Token)) == 1
}

// readBody caps what it reads and what that unpacks to: a chunked body states no length.
func readBody(request *http.Request) ([]byte, error) {
	if request.ContentLength > maxBatch {
		return nil, errTooLarge
	}
	packed := &io.LimitedReader{R: request.Body, N: maxBatch + 1}
	var from io.Reader = packed
	switch strings.ToLower(request.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return nil, errNotOTLP
		}
		from = io.LimitReader(unpacked, maxBatch+1)
	default:
		return nil, errEncoding
	}
	body, err := io.ReadAll(from)
	switch {
	case len(body) > maxBatch || packed.N == 0:
		return nil, errTooLarge
	case err != nil:
		return nil, errNotOTLP
	}
	return body, nil
}
