package parse

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse/envelope"
)

var written = time.Date(2026, 12, 25, 18, 0, 0, 0, time.UTC)

func read(t testing.TB, opts Options, r io.Reader, blockSize int) ([]call.Call, snapshot.Source) {
	t.Helper()
	return readWith(newWorker(t, opts), r, blockSize)
}

func newWorker(t testing.TB, opts Options) *Worker {
	t.Helper()
	opts.Zone, opts.Detail = time.UTC, true
	p, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return p.NewWorker()
}

func readWith(worker *Worker, r io.Reader, blockSize int) (calls []call.Call, source snapshot.Source) {
	splitter, assembler := worker.parser.NewSplitter(Source{Name: "app.log", File: "app.log.1", Written: written}), worker.parser.NewAssembler()
	take := func(b *Block) {
		if b != nil {
			worker.Parse(b)
			calls = append(calls, assembler.Assemble(b)...)
		}
	}
	for err := error(nil); err == nil; {
		var b *Block
		b, err = splitter.Next(r, blockSize)
		take(b)
	}
	take(splitter.Rest())
	calls = append(calls, assembler.Flush(written)...)
	assembler.Describe(&source)
	return calls, source
}

func samples(t testing.TB) map[string][]byte {
	t.Helper()
	logs := map[string][]byte{}
	for _, dir := range []string{"recorded", "reported", "written", "prose"} {
		paths, _ := filepath.Glob("../testdata/" + dir + "/*")
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if z, zipErr := gzip.NewReader(bytes.NewReader(data)); zipErr == nil {
				data, err = io.ReadAll(z)
			}
			if envelope.IsDocument(data) {
				data, err = io.ReadAll(envelope.Lines(bytes.NewReader(data)))
			}
			if err != nil {
				t.Fatal(err)
			}
			logs[path] = data
		}
	}
	return logs
}

func events(t testing.TB, calls []call.Call) string {
	t.Helper()
	var out strings.Builder
	if err := WriteEvents(&out, calls); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheResultDoesNotDependOnBlockSize(t *testing.T) {
	for name, log := range samples(t) {
		want, wantSource := read(t, Options{}, bytes.NewReader(log), 1<<20)
		for _, size := range []int{7, 300, 5000} {
			got, source := read(t, Options{}, bytes.NewReader(log), size)
			if len(got) != len(want) || !reflect.DeepEqual(source, wantSource) {
				t.Fatalf("%s in blocks of %d: %+v, want %+v", name, size, source, wantSource)
			}
			for i := range got {
				got[i].Detail, want[i].Detail = nil, nil
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("%s in blocks of %d:\n got %+v\nwant %+v", name, size, got[i], want[i])
				}
			}
		}
	}
}

func brief(c *call.Call) string {
	who := c.Caller.Value()
	text := fmt.Sprintf("%s %s %s %s", who.Key, who.Job, c.Endpoint.Value(), c.Status)
	if c.Class == call.Throttled {
		text += "!"
	}
	if c.Time != 0 {
		text += " at " + c.Time.Time().Format("15:04:05.999")
	}
	if c.Duration >= 0 {
		text += " in " + c.Duration.String()
	}
	if c.Wait >= 0 {
		text += " wait " + c.Wait.String()
	}
	return text
}

func TestLinesAreReadAsMeant(t *testing.T) {
	const at = `"2026-12-25T15:00:00.5Z"`
	for log, want := range map[string]string{
		// Field spellings and units.
		`{"@timestamp":` + at + `,"http":{"request":{"method":"GET"},"response":{"status_code":429}},"url":{"full":"https://h/x"},"event":{"duration":2500000},"service":{"name":"s"}}`: "h s GET /x 429! at 15:00:00.5 in 2.5ms",
		`{"timestamp":` + at + `,"httpRequest":{"requestMethod":"GET","requestUrl":"/x","status":200,"latency":"0.25s","remoteIp":"192.0.2.1","userAgent":"s/1"}}`:                      "192.0.2.1 s GET /x 200 at 15:00:00.5 in 250ms",
		`{"timeUnixNano":"1798210800500000000","attributes":[{"key":"http.response.status_code","value":{"intValue":"503"}},{"key":"url.path","value":{"stringValue":"/x"}}]}`:          "(unknown) app /x 503 at 15:00:00.5",
		`{"time":` + at + `,"url":"/x","status":429,"mall_id":"m","body":{"retryAfterSeconds":30,"key":"colour"}}`:                                                                      "m app /x 429! at 15:00:00.5 wait 30s",
		`{"time":` + at + `,"url":"/x","status":429,"body":"{\"retryAfterSeconds\":30,\"requestId\":\"r1\"}"}`:                                                                          "(unknown) app /x 429! at 15:00:00.5 wait 30s",
		`{"time":` + at + `,"url":"/x","status":429,"headers":{"date":"Fri, 25 Dec 2026 14:00:00 GMT","retry-after":"Friday, 25-Dec-26 14:00:07 GMT"}}`:                                 "(unknown) app /x 429! at 15:00:00.5 wait 7s",
		`{"time":` + at + `,"url":"/x","method":"GET","error":"context deadline exceeded"}`:                                                                                             "(unknown) app GET /x 0 at 15:00:00.5",
		`{"time":` + at + `,"reqId":"r1","req":{"method":"GET","url":"/x"}}` + "\n" + `{"time":` + at + `,"reqId":"r1","res":{"statusCode":429},"responseTime":3}`:                      "(unknown) app GET /x 429! at 15:00:00.5 in 3ms",
		`status=429 client_id=billing retry_after=30`: "billing app  429! wait 30s",
		// Formats that stamp the start.
		`[2026-12-25T15:00:00.000Z] "GET /x HTTP/1.1" 503 RL 0 18 250 - "192.0.2.1" "s/1" "id" "h" "-"`:             "192.0.2.1 s GET /x 503! at 15:00:00.25 in 250ms",
		`192.0.2.1 - - [25/Dec/2026:15:00:00 +0000] "GET /x HTTP/1.1" 200 5 "-" "s/1" 7 "r@file" "http://u" 1500ms`: "192.0.2.1 s GET /x 200 at 15:00:01.5 in 1.5s",
		// Wrappers name the job.
		`[pod/sync-7d9f8b6c54-x2k9p/app] GET /x 429`:                                                    "(unknown) sync GET /x 429!",
		`shop-worker-2  | GET /x 429`:                                                                   "(unknown) shop-worker GET /x 429!",
		`Dec 25 15:00:00 host sync[7]: GET /x 429`:                                                      "(unknown) sync GET /x 429! at 15:00:00",
		`<14>1 2026-12-25T15:00:00Z host sync 7 - - GET /x 429`:                                         "(unknown) sync GET /x 429! at 15:00:00",
		`2026-12-25T15:00:00Z {app="sync", env="prod"} GET /x 429`:                                      "(unknown) sync GET /x 429! at 15:00:00",
		"build\tRun\t2026-12-25T15:00:00.5000000Z GET /x 429":                                           "(unknown) build GET /x 429! at 15:00:00.5",
		`{"__REALTIME_TIMESTAMP":"1798210800500000","SYSLOG_IDENTIFIER":"sync","MESSAGE":"GET /x 429"}`: "(unknown) sync GET /x 429! at 15:00:00.5",
		// Numbers that are no status.
		"listening on port 429\npid 503 exited\nwrote 429 bytes\nline 429, in main\n상품 429 저장됨\nexit status 1\ntook 200 ms":                          "",
		"2026-12-25 15:00:00 status installed libc6:amd64 2.36-429\n--- FAIL: TestX (0.429s)\n    x_test.go:429: want status 200\nok  \tpkg\t0.503s": "",
		"    if r.status_code == 429:\nUPDATE t SET status=200 WHERE id=1\n" + `{"time":` + at + `,"msg":"done","status":0,"count":429}`:             "",
	} {
		calls, _ := read(t, Options{}, strings.NewReader(log), 1<<16)
		var got []string
		for i := range calls {
			got = append(got, brief(&calls[i]))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s\n got %q\nwant %q", log, got, want)
		}
	}
}

func TestTalkOfAStatusIsNoCall(t *testing.T) {
	for want, lines := range [][]string{{
		"429 발생 0건, 재시도 0건", "429 에러 12건 집계", "오늘 429 에러 없음", "429 오류가 없습니다", "429 발생하지 않았음", "429 발생 횟수: 0",
		"재시도 대상 상태 코드: 429, 503", "429 응답 시 2초 대기", "429 발생시 재시도", "429 오류 방지 대기 500ms", "429 에러 발생할 경우 중단",
		"sync done: 20 calls, HTTP 429: 0, errors: 0", "status 429: 17", "no 429 error in this run", "finished with 0 HTTP 429",
		"rate limiter ready: will retry on 429 Too Many Requests", "Retry policy: max=5 on status 429", "retry on status: 429, 503",
		"retries enabled for HTTP 503 and HTTP 429", "if the API returns 429 Too Many Requests we back off", "sleeping to avoid a 429 error",
		"HTTP 429 count: 0", "HTTP 429 errors in the last hour: 0", "0 requests returned 429", "no requests were rejected with HTTP 429",
		"429 에러: 없음", "429 에러가 발생하지 않았습니다", "HTTP 429 에러 미발생", "429 에러를 방지하기 위해 0.5초 대기", "429 응답을 받으면 대기합니다",
		"WARN HTTP 429: 0, 실패 3건",
	}, {
		"429 발생, 200ms 후 재시도 (1/5)", "429 에러 발생, 재시도 3회", "429 오류 시간 초과", "429 발생: 재고 없음", "429 에러, 대기 2초",
		"got 429, will retry in 5s", "Retrying on 429 Too Many Requests (attempt 2)", "status 429, 512 bytes", "status 429, 450 ms",
		"HTTP 429: 30 seconds to wait", "attempt 0 got 429", "no luck: status code 429", "retryable error: status 429",
		"when syncing orders: HTTP 429", "will retry for status 429: GET /x",
		"worker-0 HTTP 429 Too Many Requests", "attempt 0: HTTP 429", "ERROR remaining: 0 status: 429", "failed to get order total: HTTP 429",
		"sync aborted when we got HTTP 429", "max retries exceeded for HTTP 429", "giving up after 5 retries on 429 Too Many Requests",
		"order statuses: HTTP 429", "배송 정책: 429 Too Many Requests", "page 450, HTTP 429", "HTTP 429 오류: 50건 전송 실패", "429 발생 0.5초 대기",
	}} {
		for _, line := range lines {
			if calls, _ := read(t, Options{}, strings.NewReader("2026-12-25 15:00:00 INFO [수집] "+line), 1<<16); len(calls) != want {
				t.Errorf("%s: %d calls, want %d", line, len(calls), want)
			}
		}
	}
}

func TestATagNamesTheJobOnlyWhenMapped(t *testing.T) {
	for head, want := range map[string]string{
		"INFO [주문수집]": "주문수집", "- order_sync - INFO -": "order_sync", "INFO order_sync:": "order_sync", "[WARN] [sync] [GET]": "sync",
		" INFO 4120 --- [scheduling-1] c.s.ApiClient : [재고동기화] 호출": "재고동기화", "[INFO]": "app",
	} {
		line := "2026-12-25 15:00:00.1 " + head + " GET https://h/x?a[b]=1 응답코드: 429, 소요시간: 20ms [late]"
		for want, fields := range map[string]map[string]string{"app": nil, want: {"job": "tag"}} {
			calls, _ := read(t, Options{Fields: fields}, strings.NewReader(line), 1<<16)
			if len(calls) != 1 || brief(&calls[0]) != "h "+want+" GET /x 429! at 15:00:00.1 in 20ms" {
				t.Errorf("%s with %v: %s", line, fields, events(t, calls))
			}
		}
	}
}

func TestEarlyDurationsAreReadInTheUnitThatWins(t *testing.T) {
	for values, want := range map[string]string{
		"12.5 8.1 9.9 48.2 95.1": "12.5ms 8.1ms 9.9ms 48.2ms 95.1ms", "30 0.25 0.5 0.1 2": "30s 250ms 500ms 100ms 2s",
		"1.2 2.4 3.0 1.7": "1.2s 2.4s 3s 1.7s", "2.5 3.1 4.2 16.2 3.3": "2.5s 3.1s 4.2s 16.2s 3.3s",
	} {
		var log, got []string
		for value := range strings.FieldsSeq(values) {
			log = append(log, `{"time":"2026-12-25T15:00:00Z","url":"/x","status":200,"duration":`+value+"}")
		}
		calls, source := read(t, Options{}, strings.NewReader(strings.Join(log, "\n")), 1<<16)
		for i := range calls {
			got = append(got, calls[i].Duration.String())
		}
		if strings.Join(got, " ") != want || len(source.Warnings) > 0 {
			t.Errorf("%s: %v %v", values, got, source.Warnings)
		}
	}
}

func TestTimesComeOutInOrder(t *testing.T) {
	for name, secondOf := range map[string]func(i int) int{
		"busy and newest first": func(i int) int { return (999 - i) / 100 },
		"one line hours ahead":  func(i int) int { return i + 5*3600*int(one(i == 500)) },
		"a gap of hours":        func(i int) int { return i + 5*3600*int(one(i >= 500)) },
	} {
		var log strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&log, `{"time":%d,"url":"/x","status":200}`+"\n", 1_790_000_000+secondOf(i))
		}
		calls, _ := read(t, Options{}, strings.NewReader(log.String()), 1<<12)
		if len(calls) != 1000 || !slices.IsSortedFunc(calls, func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) }) ||
			calls[999].Time.Time().Unix() != int64(1_790_000_000+max(secondOf(0), secondOf(999))) {
			t.Errorf("%s: %d calls, or not in order", name, len(calls))
		}
	}
}

func TestDockerJoinsALongLine(t *testing.T) {
	piece := func(text string) string {
		return `{"log":"` + text + `","stream":"stdout","time":"2026-12-25T15:00:00.5Z"}` + "\n"
	}
	log := piece(`{\"pad\":\"`+strings.Repeat("x", 16<<10)) + piece(`\",\"url\":\"/x\",\"status\":429}\n`)
	if calls, source := read(t, Options{}, strings.NewReader(log), 1000); len(calls) != 1 || source.Malformed != 0 {
		t.Errorf("%+v", source)
	}
}

func TestApacheStampsTheStart(t *testing.T) {
	calls, _ := read(t, Options{Format: "apache"}, strings.NewReader(`::1 - - [25/Dec/2026:15:00:00 +0000] "GET /x HTTP/1.1" 200 5 "-" "s/1" 2500000`), 999)
	if got := brief(&calls[0]); got != "::1 s GET /x 200 at 15:00:02.5 in 2.5s" {
		t.Error(got)
	}
}

func TestTheManualListsEveryFormatAndProvider(t *testing.T) {
	p, _ := New(Options{})
	page, err := os.ReadFile("../docs/formats.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Concat(Formats(), p.namer.Providers.Names()) {
		if !bytes.Contains(page, []byte("`"+name+"`")) {
			t.Errorf("docs/formats.md lacks %s", name)
		}
	}
}

// innerLines counts the places where one line may hold another, which can be malformed by itself: an escaped line break in
// a wrapper's message, and an object with more after it.
func innerLines(log []byte) int64 { return int64(len(innerLine.FindAll(log, -1))) }

var innerLine = regexp.MustCompile(`\\n|\\u000[aA]|}[^\n]`)

func FuzzLog(f *testing.F) {
	f.Add([]byte("{\"status\":\n\x00\x01junk\x00\n{\"url\":\"/x\",\"status\":999}\n"))
	f.Add([]byte(`{"time":"2026-12-25T10:00:00Z","log":"{\"a\n{\"b\n"}`))
	for _, log := range samples(f) {
		f.Add(log[:min(len(log), 1500)])
	}
	for _, logs := range []map[string]string{costs, refusals} {
		for log := range logs {
			f.Add([]byte(log))
		}
	}
	f.Fuzz(func(t *testing.T, log []byte) {
		calls, source := read(t, Options{}, bytes.NewReader(log), 256)
		lines := int64(len(slices.Collect(bytes.Lines(log))))
		if source.Lines > lines || source.Malformed > source.Lines+innerLines(log) {
			t.Errorf("of %d lines, %d were read and %d malformed", lines, source.Lines, source.Malformed)
		}
		for _, p := range source.Problems {
			if p.Line < 1 || p.Line > lines {
				t.Errorf("%q is on line %d of %d", p.Reason, p.Line, lines)
			}
		}
		e := model.NewEngine(model.Options{History: true, Demand: true})
		e.Add(calls)
		e.Finish()
		if got := e.Snapshot(time.Time{}).Total.Calls; got != source.Calls {
			t.Errorf("%d calls counted, %d read", got, source.Calls)
		}
		for _, c := range calls {
			who := c.Caller.Value()
			if text := who.Key + who.Job + who.Host + who.Env + c.Endpoint.Value() + c.Cause + costText(&c) + c.Detail.Text(); human.Clean(text) != text || !utf8.ValidString(text) {
				t.Errorf("unsafe to print: %q", text)
			}
		}
		if again, _ := read(t, Options{}, strings.NewReader(events(t, calls)), 1<<16); len(again) != len(calls) {
			t.Errorf("%d events read back, of %d", len(again), len(calls))
		}
	})
}

func TestRetryAfterIsReadInEveryFormOfDate(t *testing.T) {
	for _, date := range []string{
		"Sat, 05 Dec 2026 10:00:30 GMT", "Saturday, 05-Dec-26 10:00:30 GMT", "Sat Dec  5 10:00:30 2026",
		"Sat, 05 Dec 2026 10:00:30 UTC", "Sat, 05 Dec 2026 19:00:30 +0900", "2026-12-05T10:00:30Z",
	} {
		for _, log := range []string{
			`{"status":429,"url":"/x","headers":{"date":"Sat Dec  5 10:00:00 2026","retry-after":"%s"}}`,
			"HTTP/1.1 429 Too Many Requests\nDate: Saturday, 05-Dec-26 10:00:00 GMT\nRetry-After: %s\n",
			"2026-12-05T10:00:00Z GET /x 429 Retry-After: %s, giving up",
		} {
			log = fmt.Sprintf(log, date)
			if calls, _ := read(t, Options{}, strings.NewReader(log), 999); len(calls) != 1 || calls[0].Wait != 30*time.Second {
				t.Errorf("%s\ngives %s", log, events(t, calls))
			}
		}
	}
}
