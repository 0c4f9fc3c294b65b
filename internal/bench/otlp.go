//go:build unix

package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"

	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const benchSpans, spansPerBatch, spanGap = 200_000, 500, 20 * time.Microsecond

// receiver posts spans to `report --otlp`, one batch after another.
func (b *bench) receiver() {
	for _, encoding := range []struct {
		contentType string
		marshal     func(proto.Message) ([]byte, error)
	}{{"application/x-protobuf", proto.Marshal}, {"application/json", protojson.Marshal}} {
		var bodies [][]byte
		address, spans := freeAddress(), newSpanSource()
		for spans.made < benchSpans {
			from := time.Unix(1_790_000_000, 0).Add(time.Duration(spans.made) * spanGap)
			bodies = append(bodies, must(encoding.marshal(spans.batch(spansPerBatch, from, spanGap))))
		}
		var out bytes.Buffer
		cmd := exec.Command(b.binary, "report", "-o", "json", "--for", "25s", "--otlp", address)
		cmd.Stdout = &out
		check(cmd.Start())
		time.Sleep(time.Second)

		began := time.Now()
		for _, body := range bodies {
			post(address, encoding.contentType, body)
		}
		took := time.Since(began)
		check(cmd.Wait())
		var report struct{ Input struct{ Calls, Late int } }
		check(json.Unmarshal(out.Bytes(), &report))
		if report.Input.Calls != benchSpans {
			log.Panicf("%d spans gave %d calls", benchSpans, report.Input.Calls)
		}
		cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		row("spans received a second, "+encoding.contentType, fmt.Sprintf("%.0f", benchSpans/took.Seconds()), "50000", "",
			fmt.Sprintf("%.0f a second of CPU; %.0f MB; %d late", benchSpans/cpu.Seconds(), peakMegabytes(cmd.ProcessState), report.Input.Late))
	}
}

func freeAddress() string {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { check(free.Close()) }()
	return free.Addr().String()
}

func post(address, contentType string, spans []byte) {
	check(must(http.Post("http://"+address+"/v1/traces", contentType, bytes.NewReader(spans))).Body.Close())
}

// A spanSource repeats a real SDK's spans with new ids and times.
type spanSource struct {
	data     tracepb.TracesData
	recorded []*tracepb.Span
	made     int
}

func newSpanSource() *spanSource {
	s := new(spanSource)
	check(proto.Unmarshal(must(os.ReadFile("testdata/otlp/go-stable.pb")), &s.data))
	s.recorded = s.data.ResourceSpans[0].ScopeSpans[0].Spans
	return s
}

// batch returns a request body, which is valid until the next call.
func (s *spanSource) batch(spans int, from time.Time, gap time.Duration) *tracepb.TracesData {
	scope := s.data.ResourceSpans[0].ScopeSpans[0]
	scope.Spans = nil
	for i := range spans {
		span := proto.CloneOf(s.recorded[s.made%len(s.recorded)])
		s.made++
		span.SpanId = binary.BigEndian.AppendUint64(nil, uint64(s.made))
		span.StartTimeUnixNano = uint64(from.Add(time.Duration(i) * gap).UnixNano())
		span.EndTimeUnixNano = span.StartTimeUnixNano + uint64(time.Millisecond)
		scope.Spans = append(scope.Spans, span)
	}
	return &s.data
}
