package export

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unique"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"go.uber.org/goleak"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
)

var update = flag.Bool("update", false, "write the golden page")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var noon = time.Unix(1_800_000_000, 0)

// An exporter serves the state of an engine on loopback.
type exporter struct {
	*model.Engine
	t        *testing.T
	url      string
	snapshot atomic.Pointer[snapshot.Snapshot]
}

func start(t *testing.T) *exporter {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	e := &exporter{Engine: model.NewEngine(model.Options{}), t: t, url: "http://" + l.Addr().String()}
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- Serve(ctx, l, e.snapshot.Load) }()
	t.Cleanup(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return e
}

func (e *exporter) publish() *snapshot.Snapshot {
	e.Finish()
	s := e.Snapshot(noon)
	s.Sources = []snapshot.Source{{Name: "app.log", Kind: "file", Lines: 9, Malformed: 1, Last: noon}}
	e.snapshot.Store(s)
	return s
}

// page leaves out the process's own metrics, which differ from run to run.
func (e *exporter) page() string {
	page := e.wholePage()
	return page[strings.Index(page, "# HELP ratetop_"):]
}

// wholePage is what a scraper gets.
func (e *exporter) wholePage() string {
	reply, err := http.Get(e.url)
	if err != nil {
		e.t.Fatal(err)
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		e.t.Fatal(reply.Status, err)
	}
	return string(body)
}

func newCall(key, job, endpoint string, status call.Status) call.Call {
	return call.Call{
		Time: call.InstantOf(noon), Duration: 250 * time.Millisecond, Wait: call.Unknown, Status: status, Class: status.Class(),
		Caller:   unique.Make(call.Caller{Key: key, Host: "api.example", Job: job, Kind: call.ByName}),
		Endpoint: unique.Make(endpoint),
	}
}

func incident() []call.Call {
	refused, disguised := newCall("a", "sync", "GET /orders/{id}", 429), newCall("a", "push", "PUT /stock", 403)
	refused.Wait, disguised.Wait, disguised.Class = 30*time.Second, 4*time.Second, call.Throttled
	refused.Limits = []call.Reading{{
		Limit: call.Limit{Name: "hourly", Capacity: 60, Window: time.Hour, Unit: call.InPoints}, Used: 60, Reset: 30 * time.Second,
	}}
	return []call.Call{
		newCall("a", "sync", "GET /orders/{id}", 200), newCall("a", "sync", "PUT /stock", 200), newCall("a", "push", "PUT /stock", 200),
		newCall("a", "push", "PUT /stock", 403), newCall("a", "push", "PUT /stock", 0), refused, refused, disguised,
	}
}

func TestGoldenPage(t *testing.T) {
	e := start(t)
	e.Add(incident())
	e.publish()
	page := e.page()
	const golden = "../../testdata/metrics/export.golden.prom"
	if *update {
		if err := os.WriteFile(golden, []byte(page), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || page != string(want) {
		t.Errorf("dashboards and alerts depend on these names; -update accepts a change (%v):\n%s", err, page)
	}
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
	manual, err := os.ReadFile("../../docs/metrics.md")
	for line := range strings.Lines(page) {
		if words := strings.Fields(line); words[1] == "TYPE" && !strings.Contains(string(manual), "`"+words[2]+"`") {
			t.Errorf("the manual lacks %s (%v)", words[2], err)
		}
	}
}

func readBack(t *testing.T, meter *parse.Meter, page string) *snapshot.Snapshot {
	m, err := meter.ReadPage(strings.NewReader(page), noon)
	if err != nil {
		t.Fatal(err)
	}
	e := model.NewEngine(model.Options{})
	e.AddMetrics(m)
	return e.Snapshot(noon)
}

func newMeter(t *testing.T) *parse.Meter {
	p, err := parse.New(parse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p.NewMeter("export", "export", "")
}

func TestThePageReadsBack(t *testing.T) {
	e := start(t)
	e.Add(incident())
	sum := func(s *snapshot.Snapshot) string {
		k := s.Keys[0]
		g := k.Limits[0]
		text := fmt.Sprintln(len(s.Keys), k.Name, k.Host, k.Status, k.NoResponse, k.Waits.Histogram, k.Shared, k.State, k.ResumeAt)
		text += fmt.Sprintln(g.Limit, g.Used, g.ResetAt)
		for _, row := range append(k.Jobs[:len(k.Jobs):len(k.Jobs)], k.Endpoints...) {
			text += fmt.Sprintln(row.Name, row.Status)
		}
		return text + s.Total.Busy.String()
	}
	want := sum(e.publish())
	meter := newMeter(t)
	idle := start(t)
	readBack(t, meter, idle.page())
	if got := sum(readBack(t, meter, e.page())); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNoCountersUntilThePastIsRead(t *testing.T) {
	e := start(t)
	e.Add(incident())
	loading := e.Snapshot(noon)
	loading.Loading = true
	for _, s := range []*snapshot.Snapshot{nil, loading} {
		e.snapshot.Store(s)
		if page := e.page(); strings.Contains(page, "calls_total") || !strings.Contains(page, "ratetop_loading 1") {
			t.Error(page)
		}
	}
}

func TestCountersPastTheCapsStayExactAndNeverFall(t *testing.T) {
	e, meter := start(t), newMeter(t)
	var crowd []call.Call
	for i := range 3 * maxKeys {
		for j := range 6 {
			crowd = append(crowd, newCall(fmt.Sprintf("key-%04d", i), fmt.Sprint("job", j), fmt.Sprintf("GET /%c", 'a'+j), 200))
		}
	}
	latecomer := newCall("key-1499", "job5", "GET /f", 429)
	for round, calls := range [][]call.Call{crowd, {latecomer, latecomer}, crowd} {
		e.Add(calls)
		e.publish()
		page := e.wholePage()
		// A counter that fell would be read as a restart, and add to the rise.
		if rise := readBack(t, meter, page).Total.Calls; rise != int64(len(calls)) {
			t.Errorf("round %d: a rise of %d for %d calls", round, rise, len(calls))
		}
		if n := strings.Count(page, "\nratetop_calls_total{class=\"ok\""); n > maxRows+maxKeys {
			t.Errorf("round %d: %d series", round, n)
		}
		if shown := strings.Contains(page, `job_name="job5",key="key-1499",status="429"} 2`); shown != (round > 0) {
			t.Errorf("round %d: the throttled key shows: %v", round, shown)
		}
	}
}
