package otlp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/valyala/fastjson"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logspb "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	tracepb "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) []byte { return must(os.ReadFile("../../testdata/otlp/" + name)) }

// spanOf is a span that ends at a second of 2026. attributes are NAME=VALUE, and "name" tells it in the lines.
func spanOf(name string, kind int, parent string, second int, attributes ...string) string {
	var pairs []string
	for _, a := range append(attributes, "name="+name) {
		key, value, _ := strings.Cut(a, "=")
		pairs = append(pairs, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value))
	}
	return fmt.Sprintf(`{"traceId":"ab","spanId":"%x","parentSpanId":"%X","kind":%d,"endTimeUnixNano":"%d000000000","attributes":[%s]}`,
		name, parent, kind, 1_790_000_000+second, strings.Join(pairs, ","))
}

func post(name string, kind int, parent string, second, status int) string {
	return spanOf(name, kind, parent, second, "http.method=POST", "http.url=https://api.example/x", fmt.Sprint("http.status_code=", status))
}

func batchOf(spans ...string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Join(spans, ",") + "]}]}]}\n"
}

func decoded(spans ...string) *batch {
	return must(decodeJSON(new(fastjson.Parser), []byte(batchOf(spans...))))
}

// told sums up lines: each one's name, model and tokens, or the line of a batch that was broken.
func told(lines []byte) string {
	var words []string
	for line := range strings.FieldsFuncSeq(string(lines), func(r rune) bool { return r == '\n' }) {
		var fields map[string]any
		word := line
		if json.Unmarshal([]byte(line), &fields) == nil {
			var parts []string
			for _, name := range []string{"name", "gen_ai.request.model", "gen_ai.usage.input_tokens", "otlp_broken"} {
				if value, ok := fields[name]; ok {
					parts = append(parts, fmt.Sprint(value))
				}
			}
			word = strings.Join(parts, "+")
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestSavedBatches(t *testing.T) {
	a, b := post("a", kindClient, "", 1, 200), post("b", kindClient, "", 2, 429)
	server := post("server", kindServer, "a", 1, 200)
	chat := spanOf("chat", kindClient, "", 9, "gen_ai.request.model=m", "gen_ai.usage.input_tokens=11")
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(batchOf(b, a)), "", "  "); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ text, want string }{
		"out of order":           {batchOf(b) + batchOf(a), "a b"},
		"pretty":                 {pretty.String(), "a b"},
		"an array":               {"[" + batchOf(a) + "," + batchOf(b) + "]", "a b"},
		"sent twice":             {batchOf(a) + batchOf(a), "a"},
		"the server first":       {batchOf(server) + batchOf(a), "a"},
		"the client first":       {batchOf(a) + batchOf(server), "a"},
		"only the server":        {batchOf(server), "server"},
		"a server calls on":      {batchOf(a, server, post("next", kindClient, "server", 0, 200)), "next a"},
		"a client around a call": {batchOf(a, post("try", kindClient, "a", 0, 200)), "try"},
		"usage comes later": {
			batchOf(post("x", kindClient, "chat", 1, 429), post("y", kindClient, "chat", 2, 200), post("z", kindClient, "chat", 3, 200)) + batchOf(chat),
			"x+m y+m z+m+11",
		},
		"no HTTP":        {batchOf(spanOf("db", kindClient, "", 1, "db.system=redis", "error.type=x"), spanOf("send", 1, "", 1, "http.status_code=200")), ""},
		"cut in a line":  {batchOf(a) + batchOf(server)[:70] + "\n" + batchOf(b), "2 a b"},
		"cut at the end": {batchOf(a) + batchOf(b)[:70], "2 a"},
		"cut and pretty": {pretty.String()[:200] + "\n" + pretty.String(), "1 a b"},
		"a wrong shape":  {`{"resourceSpans":7}` + "\n" + batchOf(a), "1 a"},
		"too large":      {batchOf(spanOf("big", kindClient, "", 1, "x="+strings.Repeat("x", maxBatch))) + batchOf(a), "1 a"},
		"other lines":    {"started\n" + `{"resourceMetrics":[]}` + "\n" + batchOf(a) + `{"name":"own"}` + "\nended", "started own ended a"},
		"no batches":     {"one\n{two", "one {two"},
	} {
		head := min(len(c.text), 100)
		text := io.MultiReader(strings.NewReader(c.text[:head]), iotest.HalfReader(strings.NewReader(c.text[head:])))
		if got := told(must(io.ReadAll(Lines(text, Whole, func() {})))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAGrowingFileWaitsForTheRestOfABatch(t *testing.T) {
	var file bytes.Buffer
	lines := Lines(&file, Growing, func() {})
	client := batchOf(post("a", kindClient, "", 1, 200), post("b", kindClient, "", 2, 200))
	for _, step := range [][2]string{{"", ""}, {batchOf(post("server", kindServer, "a", 1, 200)) + client[:50], "server"}, {client[50:], "b"}} {
		file.WriteString(step[0])
		if got := told(must(io.ReadAll(lines))); got != step[1] {
			t.Errorf("got %q, want %q", got, step[1])
		}
	}
}

func TestOnlyWhatAParentCouldChangeIsHeld(t *testing.T) {
	var h hold
	began := time.Unix(0, 0)
	want := func(after time.Duration, lines string) {
		t.Helper()
		h.age(began.Add(after))
		if got := told(h.out); got != lines {
			t.Errorf("after %v: got %q, want %q", after, got, lines)
		}
		h.out = nil
	}
	h.take(decoded(post("try", kindClient, "chat", 1, 200), post("server", kindServer, "a", 2, 200), post("root", kindClient, "", 3, 200)), began)
	want(5*time.Second, "root")
	h.take(decoded(post("a", kindClient, "", 2, 200), spanOf("chat", kindClient, "", 4, "gen_ai.usage.input_tokens=11")), began.Add(5*time.Second))
	want(5*time.Second, "a")
	want(batchDelay, "try+11")
}

func TestABusySourceGoesOnInTimeOrder(t *testing.T) {
	var h hold
	var spans [2][]string
	for i := range 6 * maxAhead {
		spans[i%2] = append(spans[i%2], post(fmt.Sprintf("%06d", i), kindClient, "", i, 200))
	}
	began := time.Unix(0, 0)
	h.take(decoded(spans[0]...), began)
	h.take(decoded(spans[1]...), began.Add(5*time.Second))
	h.age(began.Add(time.Minute))
	if names := strings.Fields(told(h.out)); len(names) != 6*maxAhead || !slices.IsSorted(names[maxAhead:]) {
		t.Errorf("%d calls, of which more than %d were out of turn", len(names), maxAhead)
	}
}

func linesOf(b *batch) string {
	var j joiner
	j.add(b, 0)
	j.flush()
	return string(j.out)
}

func TestBothEncodingsGiveTheSameLines(t *testing.T) {
	var spans tracepb.TracesData
	var records logspb.LogsData
	first, _, _ := bytes.Cut(sample("otlp-logs-a.jsonl"), []byte{'\n'})
	structured := `{"observedTimeUnixNano":"1790000000000000000","body":{"kvlistValue":{"values":[{"key":"res","value":{"kvlistValue":{"values":[` +
		`{"key":"status","value":{"intValue":"429"}},{"key":"ms","value":{"doubleValue":1.5}},{"key":"ok","value":{"boolValue":false}}]}}}]}}},`
	first = bytes.Replace(first, []byte(`"logRecords":[`), []byte(`"logRecords":[`+structured), 1)
	if err := errors.Join(proto.Unmarshal(sample("node-old.pb"), &spans), protojson.Unmarshal(first, &records)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		data  proto.Message
		of    signal
		holds string
	}{
		{&spans, traces, `"http.status_code":"429"`},
		{&records, logs, `"timestamp":"2026-09-21T14:13:20.000000Z","res.status":"429","res.ms":"1.5","res.ok":"false","service.name":"tracker"}`},
	} {
		binary := linesOf(must(decodeProtobuf(must(proto.Marshal(c.data)), c.of)))
		text := linesOf(must(decodeJSON(new(fastjson.Parser), must(protojson.Marshal(c.data)))))
		if binary != text || !strings.Contains(text, c.holds) {
			t.Errorf("want %s in both of\n%s\n%s", c.holds, binary, text)
		}
	}
}

// A keptRow keeps what a receiver delivers.
type keptRow struct {
	row
	lines    []byte
	warnings []string
}

func (r *keptRow) Lines(text []byte) { r.lines = append(r.lines, text...) }
func (r *keptRow) Warn(text string)  { r.warnings = append(r.warnings, text) }
func (r *keptRow) Note(string)       {}

// ask sends a chunked request to a new receiver, and ends that. headers are names and values in turn.
func ask(method, path string, body []byte, headers ...string) (*httptest.ResponseRecorder, *keptRow) {
	row := new(keptRow)
	r := &receiver{Options: Options{Token: "open-sesame"}, row: row, bodies: make(chan struct{}, 1)}
	request := httptest.NewRequest(method, path, io.MultiReader(bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer open-sesame")
	request.Header.Set("Content-Type", protobufType)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	answer := httptest.NewRecorder()
	r.ServeHTTP(answer, request)
	r.end()
	return answer, row
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(data))
	must(0, w.Close())
	return packed.Bytes()
}

func TestAnswers(t *testing.T) {
	good, huge := sample("go-stable.pb"), make([]byte, maxBatch+1)
	asJSON, asGzip := []string{"Content-Type", "application/json; charset=utf-8"}, []string{"Content-Encoding", "gzip"}
	nested := new(common.AnyValue)
	for range maxNesting + 1 {
		nested = &common.AnyValue{Value: &common.AnyValue_ArrayValue{ArrayValue: &common.ArrayValue{Values: []*common.AnyValue{nested}}}}
	}
	deep := &logspb.LogsData{ResourceLogs: []*logspb.ResourceLogs{{ScopeLogs: []*logspb.ScopeLogs{{LogRecords: []*logspb.LogRecord{{Body: nested}}}}}}}
	repeating := `{"resourceLogs":[{"resource":{"attributes":[{"key":"a","value":{"stringValue":"` + strings.Repeat("x", maxValue) +
		`"}}]},"scopeLogs":[{"logRecords":[{}` + strings.Repeat(",{}", maxBatchLines/maxValue) + `]}]}]}`
	for name, c := range map[string]struct {
		request string
		body    []byte
		headers []string
		want    int
	}{
		"empty":              {"POST /v1/traces", nil, nil, 200},
		"empty JSON":         {"POST /v1/logs", []byte("{}"), asJSON, 200},
		"metrics":            {"POST /v1/metrics", good, nil, 200},
		"cut":                {"POST /v1/traces", good[:len(good)-1], nil, 400},
		"cut JSON":           {"POST /v1/traces", sample("node-stable.json")[:9000], asJSON, 400},
		"JSON as protobuf":   {"POST /v1/traces", sample("node-stable.json"), nil, 400},
		"spans as logs":      {"POST /v1/logs", good, nil, 400},
		"an array":           {"POST /v1/traces", []byte("[]"), asJSON, 400},
		"not gzip":           {"POST /v1/traces", good, asGzip, 400},
		"cut gzip":           {"POST /v1/traces", gzipped(good)[:500], asGzip, 400},
		"deep":               {"POST /v1/logs", must(proto.Marshal(deep)), nil, 400},
		"deep JSON":          {"POST /v1/logs", must(protojson.Marshal(deep)), asJSON, 400},
		"deep brackets":      {"POST /v1/logs", bytes.Repeat([]byte{'['}, 1e5), asJSON, 400},
		"no token":           {"POST /v1/traces", good, []string{"Authorization", ""}, 401},
		"another token":      {"POST /v1/traces", good, []string{"Authorization", "Bearer open"}, 401},
		"another path":       {"POST /", good, nil, 404},
		"another method":     {"GET /v1/traces", nil, nil, 405},
		"large":              {"POST /v1/traces", huge, nil, 413},
		"large unpacked":     {"POST /v1/traces", gzipped(huge), asGzip, 413},
		"many values":        {"POST /v1/traces", bytes.Repeat([]byte("0,"), maxJSONValues+1), asJSON, 413},
		"large once written": {"POST /v1/logs", []byte(repeating), asJSON, 413},
		"another type":       {"POST /v1/traces", good, []string{"Content-Type", "text/plain"}, 415},
		"another encoding":   {"POST /v1/traces", good, []string{"Content-Encoding", "br"}, 415},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		answer, row := ask(method, path, c.body, c.headers...)
		if answer.Code != c.want || len(row.lines) > 0 || (len(row.warnings) == 0) != (c.want == http.StatusOK) {
			t.Errorf("%s: got %d with %d bytes of lines and warnings %q, want %d", name, answer.Code, len(row.lines), row.warnings, c.want)
		}
	}
}

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for _, c := range []struct{ address, token, want string }{
		{"4318", "", "127.0.0.1:4318"},
		{":4318", "", "127.0.0.1:4318"},
		{"[::1]:4318", "", "[::1]:4318"},
		{"http://127.0.0.1:4318/v1/traces", "", "127.0.0.1:4318"},
		{"0.0.0.0:4318", "", tokenVariable},
		{"[::]:4318", "", tokenVariable},
		{"0.0.0.0:4318", "t", "0.0.0.0:4318"},
		{"app.log", "", "want an address"},
		{"http://me:hunter2@127.0.0.1:4318", "", "want an address"},
	} {
		if got := fmt.Sprint(resolve(c.address, c.token)); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", c.address, got, c.want)
		}
	}
}

func FuzzReceiver(f *testing.F) {
	f.Add(sample("go-stable.pb"), false, false, false)
	f.Add(gzipped(sample("node-old.pb")), false, true, false)
	f.Add([]byte(batchOf(post("a", kindClient, "b", 1, 200), spanOf("b", 1, "", 2, "gen_ai.usage.input_tokens=1"))), true, false, false)
	f.Add(bytes.SplitAfter(sample("otlp-logs-a.jsonl"), []byte{'\n'})[0], true, false, true)
	f.Fuzz(func(t *testing.T, body []byte, isJSON, isGzip, isLogs bool) {
		path, headers := "/v1/traces", []string{}
		if isLogs {
			path = "/v1/logs"
		}
		if isJSON {
			headers = append(headers, "Content-Type", jsonType)
		}
		if isGzip {
			headers = append(headers, "Content-Encoding", "gzip")
		}
		answer, row := ask(http.MethodPost, path, body, headers...)
		if answer.Code != http.StatusOK && len(row.lines) > 0 {
			t.Errorf("lines of a batch that got %d", answer.Code)
		}
		for line := range bytes.Lines(row.lines) {
			if len(line) > 1 && !json.Valid(line) {
				t.Errorf("no JSON: %q", line)
			}
		}
	})
}

func FuzzSaved(f *testing.F) {
	f.Add(batchOf(post("a", kindClient, "", 1, 200)), uint8(9))
	f.Add("{\"resourceLogs\":[{\"\n{ \"resourceSpans\":[]}\ntext", uint8(1))
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		const start = `{"resourceSpans":[]}`
		at := min(int(cut), len(text))
		whole := must(io.ReadAll(Lines(strings.NewReader(start+text), Whole, func() {})))
		parts := must(io.ReadAll(Lines(io.MultiReader(strings.NewReader(start+text[:at]), strings.NewReader(text[at:])), Whole, func() {})))
		if !bytes.Equal(whole, parts) {
			t.Errorf("read at once: %q; in two: %q", whole, parts)
		}
	})
}
