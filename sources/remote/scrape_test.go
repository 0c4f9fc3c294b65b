package remote

import (
	"compress/gzip"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/config"
	"go.uber.org/goleak"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Unix(1_800_000_000, 0)

// A rig runs a source on a clock that only its sleeps move, and is the row that it delivers to.
type rig struct {
	t      *testing.T
	mu     sync.Mutex
	now    time.Time
	slept  []time.Duration
	awake  func(sleeps int) // after each sleep
	span   pipeline.Span
	stopAt int // the sleep that ends the run

	engine   *model.Engine
	lines    []string
	health   []pipeline.Health
	state    snapshot.SourceState
	finished int
}

func newRig(t *testing.T) *rig {
	return &rig{t: t, now: noon, engine: model.NewEngine(model.Options{})}
}

func (r *rig) time() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.now
}

// following stands for a pipeline that follows, in the options given to a rig.
var following = &pipeline.Pipeline{Options: pipeline.Options{Follow: true}}

func (r *rig) options(o Options) Options {
	parser, err := parse.New(parse.Options{})
	if err != nil {
		r.t.Fatal(err)
	}
	o.Pipeline = pipeline.New(pipeline.Options{Parser: parser, Follow: o.Pipeline == following})
	o.row = r
	o.clock = clock{r.time, func(_ context.Context, d time.Duration) error {
		r.mu.Lock()
		r.now, r.slept = r.now.Add(d), append(r.slept, d)
		r.mu.Unlock()
		if len(r.slept) == r.stopAt {
			return context.Canceled
		}
		if r.awake != nil {
			r.awake(len(r.slept))
		}
		return nil
	}}
	return o
}

func (r *rig) Metrics(m *call.Metrics)         { r.engine.AddMetrics(m) }
func (r *rig) Health(h pipeline.Health)        { r.health = append(r.health, h) }
func (r *rig) SetState(s snapshot.SourceState) { r.state = s }

func (r *rig) Lines(b []byte) {
	r.lines = append(r.lines, strings.Split(strings.TrimSuffix(string(b), "\n"), "\n")...)
}

func (r *rig) Finish(err error) error {
	r.finished++
	return err
}

func (r *rig) run(s pipeline.Source, err error) error {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	err = s.Run(r.t.Context(), r.span)
	if r.finished != 1 {
		r.t.Errorf("finished %d times", r.finished)
	}
	return err
}

func (r *rig) mustRun(s pipeline.Source, err error) *snapshot.Snapshot {
	r.t.Helper()
	if err := r.run(s, err); err != nil {
		r.t.Fatal(err)
	}
	return r.engine.Snapshot(time.Time{})
}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func say(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

const refusals = "api_requests_total{code=\"429\",key=\"a\"} %d\n"

// counter serves its values in turn. A negative one is an HTTP status, with a Retry-After of 7 s.
func counter(t *testing.T, values ...int) string {
	var n atomic.Int64
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		v := values[min(int(n.Add(1)), len(values))-1]
		if v < 0 {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(-v)
			return
		}
		say(w, refusals, v)
	})
}

func writeConfig(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "http.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestScrape(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		options Options
		values  []int
		want    int64
		slept   []time.Duration
	}{
		"totals":                     {Options{}, []int{100}, 100, nil},
		"the rise over a restart":    {Options{For: 5 * s}, []int{100, 110, 4, 9}, 19, []time.Duration{2 * s, 2 * s, s}},
		"a failure in between":       {Options{For: 4 * s}, []int{100, -500, 103}, 3, []time.Duration{2 * s, 2 * s}},
		"a report waits its turn":    {Options{}, []int{-429, 5}, 5, []time.Duration{7 * s}},
		"a wait that outlasts --for": {Options{For: 4 * s}, []int{1, -503, 3}, 2, []time.Duration{2 * s, 7 * s}},
		"following":                  {Options{Pipeline: following}, []int{-500, 100, -429, 112}, 12, []time.Duration{2 * s, 2 * s, 7 * s, 2 * s}},
		"the first scrape announces": {Options{Pipeline: following}, []int{100}, 0, []time.Duration{2 * s}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if c.options.Pipeline == following {
				r.stopAt = len(c.slept)
			}
			got := r.mustRun(Scrape(counter(t, c.values...), "", r.options(c.options)))
			if got.Total.Throttled != c.want || len(got.Keys) != 1 || !slices.Equal(r.slept, c.slept) {
				t.Errorf("%d throttled on %d keys, after sleeps of %v", got.Total.Throttled, len(got.Keys), r.slept)
			}
			for i, v := range c.values {
				if failed := r.health[i].Err != nil; failed != (v < 0) {
					t.Errorf("scrape %d: %v", i+1, r.health[i].Err)
				}
			}
		})
	}
}

func TestRetryAfterAsADate(t *testing.T) {
	r := newRig(t)
	r.stopAt = 1
	r.mustRun(Scrape(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", "Mon, 02 Jan 2006 15:04:05 GMT")
		w.Header().Set("Retry-After", "Mon, 02 Jan 2006 15:04:35 GMT")
		w.WriteHeader(http.StatusServiceUnavailable)
	}), "", r.options(Options{Pipeline: following})))
	if r.slept[0] != 30*time.Second {
		t.Errorf("slept %v", r.slept)
	}
}

func TestBrokenEndpoints(t *testing.T) {
	for want, h := range map[string]http.HandlerFunc{
		"not a page": func(w http.ResponseWriter, _ *http.Request) { say(w, "<html>") },
		"HTTP 404":   http.NotFound,
		"unexpected EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "999")
			say(w, refusals, 1)
		},
		"over 128 MB": func(w http.ResponseWriter, _ *http.Request) {
			z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for block, i := make([]byte, 1<<20), 0; i <= 128; i++ {
				_, _ = z.Write(block)
			}
			_ = z.Close()
		},
	} {
		r := newRig(t)
		source, err := Scrape(serve(t, h), "", r.options(Options{}))
		source.(*scraper).timeout = time.Hour // under -race, reading 128 MB takes about as long as the usual one
		err = r.run(source, err)
		if err == nil || !strings.Contains(err.Error(), want) || r.engine.Snapshot(noon).Total.Calls != 0 {
			t.Errorf("got %v, want %q and no calls", err, want)
		}
	}
}

func TestASilentServerTimesOutOrIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/cancel" {
			cancel()
		}
		<-r.Context().Done()
	})
	r := newRig(t)
	server, err := newServer(address, r.options(Options{}))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := server.fetch(ctx, request{timeout: time.Millisecond}); err == nil || !strings.Contains(err.Error(), "no full reply") {
		t.Errorf("timeout: %v", err)
	}
	source, _ := Scrape(address+"/cancel", "", r.options(Options{Pipeline: following}))
	if err := source.Run(ctx, r.span); err != nil || len(r.health) != 0 {
		t.Errorf("cancel: %v, %v", err, r.health)
	}
}

func TestAuthTLSAndGzip(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter22" || r.Header.Get("Accept-Encoding") != "gzip" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		say(z, refusals, 3)
		_ = z.Close()
	}))
	defer server.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	config := writeConfig(t, fmt.Sprintf("authorization: {credentials: hunter22}\ntls_config: {ca: %q}\n", ca))
	r := newRig(t)
	got := r.mustRun(Scrape(server.URL, "sync", r.options(Options{HTTPConfig: config})))
	if got.Total.Throttled != 3 || got.Keys[0].Jobs[0].Name != "sync" {
		t.Errorf("%+v", got.Keys)
	}
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	var reached atomic.Int64
	other := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		say(w, refusals, 3)
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) })
	config := writeConfig(t, "http_headers: {X-Key: {secrets: [hunter22]}}")
	for address, o := range map[string]Options{
		first:                      {HTTPConfig: config},
		first + "/?token=hunter22": {},
		strings.Replace(first, "//", "//me:hunter22@", 1) + "/0123456789abcdefhunter22/metrics": {},
	} {
		r := newRig(t)
		source, err := Scrape(address, "", r.options(o))
		err = r.run(source, err)
		if shown := fmt.Sprint(source.(*scraper).server.name, err, r.health); err == nil || reached.Load() > 0 || strings.Contains(shown, "hunter22") {
			t.Errorf("the other host had %d requests; %s", reached.Load(), shown)
		}
	}
	r := newRig(t)
	if got := r.mustRun(Scrape(first, "", r.options(Options{}))); got.Total.Throttled != 3 {
		t.Errorf("without secrets, the redirect gave %d", got.Total.Throttled)
	}
}

func TestBadSettingsQuoteNoSecret(t *testing.T) {
	for address, o := range map[string]Options{
		"http://me:hunter22@127.0.0.1:port": {},
		"ftp://me:hunter22@127.0.0.1":       {},
		"http://127.0.0.1:1":                {HTTPConfig: writeConfig(t, "basic_auth: hunter22")},
	} {
		if _, err := Scrape(address, "", o); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnEchoedHeaderIsHidden(t *testing.T) {
	var m masker
	m.hideSettings(&config.HTTPClientConfig{HTTPHeaders: &config.Headers{Headers: map[string]config.Header{"X-Key": {Values: []string{"hunter22"}}}}})
	if got := m.mask("bad request: Bearer from-a-file9 hunter22"); got != "bad request: Bearer *** ***" {
		t.Error(got)
	}
}

func TestAPageCutShortIsAFailureAndNoRestart(t *testing.T) {
	for name, c := range map[string]struct {
		framed   bool
		values   []string
		want     int64
		failures int
	}{
		"the connection closes":         {false, []string{"1000\n", "10", "1020\n"}, 20, 1},
		"a proxy states the cut length": {true, []string{"1000\n", "10", "1020\n"}, 20, 1},
		"the first page":                {false, []string{"10", "1010\n", "1020\n"}, 10, 1},
		"the first page, by a proxy":    {true, []string{"10", "1010\n", "1020\n"}, 10, 0},
		"no page ends in a newline":     {true, []string{"1000", "1010", "1020"}, 20, 0},
		"OpenMetrics":                   {false, []string{"1000\n# EOF", "10", "1020\n# EOF"}, 20, 1},
		"a real restart":                {false, []string{"1000\n", "10\n", "20\n"}, 20, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var n atomic.Int64
			url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if !c.framed {
					w.Header().Set("Transfer-Encoding", "identity")
				}
				say(w, `api_requests_total{code="429"} %s`, c.values[n.Add(1)-1])
			})
			r := newRig(t)
			r.stopAt = len(c.values)
			got := r.mustRun(Scrape(url, "", r.options(Options{Pipeline: following})))
			failures := slices.DeleteFunc(r.health, func(h pipeline.Health) bool { return h.Err == nil })
			if got.Total.Calls != c.want || len(failures) != c.failures {
				t.Errorf("%d calls, want %d; failures: %v", got.Total.Calls, c.want, failures)
			}
		})
	}
}
