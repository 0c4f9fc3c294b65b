package sources

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A running session, stopped when the test ends.
type running struct {
	*Session
	t    *testing.T
	last *snapshot.Snapshot
}

func follow(t *testing.T, cfg Config) *running {
	t.Helper()
	cfg.Follow, cfg.Parse.Detail, cfg.Model.History = true, true, true
	s := must(Open(cfg))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		_, err := s.Run(ctx)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		check(t, <-ended)
	})
	r := &running{Session: s, t: t}
	r.await("the load", func(s *snapshot.Snapshot) bool { return !s.Loading })
	return r
}

// await returns the first snapshot that satisfies a condition. The deadline only keeps a failure from hanging.
func (r *running) await(what string, holds func(*snapshot.Snapshot) bool) *snapshot.Snapshot {
	r.t.Helper()
	deadline := time.After(time.Minute)
	for r.last == nil || !holds(r.last) {
		select {
		case s, ok := <-r.Snapshots():
			if !ok {
				r.t.Fatalf("the session ended before %s", what)
			}
			r.last = s
		case <-deadline:
			r.t.Fatalf("no %s: %d calls from %+v", what, r.last.Total.Calls, r.last.Sources)
		}
	}
	return r.last
}

func (r *running) awaitCalls(n int) *snapshot.Snapshot {
	r.t.Helper()
	return r.await(fmt.Sprint(n, " calls"), func(s *snapshot.Snapshot) bool { return s.Total.Calls >= int64(n) })
}

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// busyLog is over an hour of two jobs' calls, more than the ring of recent calls holds.
func busyLog(items int) []byte {
	job := sim.Job{Name: "a", Key: "k", Request: "GET /orders?offset=%d", Items: items, Workers: 2, Gap: 900 * time.Millisecond}
	s := sim.Scenario{Start: start, Seed: 1}
	for i := range 6 {
		job.Key, job.Name = fmt.Sprint("k", i%5), fmt.Sprint("job", i)
		s.Jobs = append(s.Jobs, job)
	}
	return s.Log()
}

func logFile(t *testing.T, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestTheResultDoesNotDependOnWorkersBlocksOrReadingLive(t *testing.T) {
	log := busyLog(2000)
	var halves [2][]byte
	for line := range strings.Lines(string(log)) {
		half := strings.Count(line, `"key":"k0"`)
		halves[half] = append(halves[half], line...)
	}
	paths := []string{logFile(t, "a.log", halves[0]), logFile(t, "b.log", halves[1])}
	read := func(workers, blockSize int) *snapshot.Snapshot {
		s := must(Open(Config{Sources: paths}))
		s.pipeline.Workers, s.pipeline.BlockSize = workers, blockSize
		snapshot := must(s.Run(t.Context()))
		snapshot.Sources = nil
		return snapshot
	}
	want := read(1, 1<<20)
	if want.Total.Throttled == 0 || want.Late != 0 {
		t.Fatalf("%+v", want)
	}
	for workers, size := range map[int]int{8: 700, 3: 50_000} {
		if got := read(workers, size); !reflect.DeepEqual(got, want) {
			t.Errorf("%d workers, blocks of %d: %+v", workers, size, got.Findings)
		}
	}

	in, out := io.Pipe()
	live := follow(t, Config{Sources: []string{"-"}, Stdin: in})
	for rest := log; len(rest) > 0; rest = rest[min(len(rest), 9973):] {
		must(out.Write(rest[:min(len(rest), 9973)]))
	}
	check(t, out.Close())
	live.await("the same figures", func(got *snapshot.Snapshot) bool {
		for i, f := range got.Findings {
			if i >= len(want.Findings) || f.Summary.String() != want.Findings[i].Summary.String() {
				return false
			}
		}
		return len(got.Findings) == len(want.Findings) && reflect.DeepEqual(got.Total, want.Total) && reflect.DeepEqual(got.Keys[0].Limits, want.Keys[0].Limits)
	})
}

func TestGoingBackInTime(t *testing.T) {
	log := busyLog(12_000)
	path := logFile(t, "app.log", log)
	then := start.Add(25 * time.Minute)
	spanned := func(source string) *snapshot.Snapshot {
		cfg := Config{Sources: []string{source}, Stdin: strings.NewReader(string(log)), Since: Moment{at: then.Add(-call.Lookback)}, Until: Moment{at: then}}
		return must(must(Open(cfg)).Run(t.Context()))
	}
	want, bisected := spanned("-"), spanned(path)
	if !reflect.DeepEqual(bisected.Total, want.Total) || bisected.Sources[0].Lines >= want.Sources[0].Lines ||
		bisected.Findings[0].Evidence[0].Line != want.Findings[0].Evidence[0].Line {
		t.Errorf("--since in a file: %+v from %+v, want %+v", bisected.Total, bisected.Sources, want.Total)
	}

	r := follow(t, Config{Sources: []string{path}})
	check(t, os.Rename(path, path+".1"))
	past := must(r.At(t.Context(), then))
	if past.Mode != snapshot.PastMode || !reflect.DeepEqual(past.Total, want.Total) || len(past.Notices) > 0 {
		t.Errorf("%+v %v, want %+v", past.Total, past.Notices, want.Total)
	}
	key := call.KeyID{Name: "k0", Host: "k0.cafe24api.com"}
	calls, whole, err := r.Calls(t.Context(), call.Query{To: then, Key: &key, Failed: true})
	if err != nil || !whole || int64(len(calls)) != want.Total.Throttled {
		t.Fatalf("%d calls, whole %v, %v", len(calls), whole, err)
	}
	if line := strings.Split(string(log), "\n")[calls[0].Line-1]; calls[0].Detail.Text() != line {
		t.Errorf("%s, want %s", calls[0].Detail.Text(), line)
	}
	if w := must(r.WhatIf(t.Context(), key, then.Add(-call.Lookback), then, nil)); w.Observed != want.Total.Throttled || len(w.Candidates) == 0 {
		t.Errorf("%+v", w)
	}

	piped := follow(t, Config{Sources: []string{"-"}, Stdin: strings.NewReader(string(log))})
	piped.awaitCalls(int(r.last.Total.Calls))
	if past := must(piped.At(t.Context(), then)); len(past.Notices) == 0 {
		t.Error("a pipe's lost past is not marked")
	}
}

func finished(t *testing.T, cfg Config) *snapshot.Snapshot {
	t.Helper()
	return must(must(Open(cfg)).Run(t.Context()))
}

func TestSinceLosesNothingOfLogsJoinedEndToEnd(t *testing.T) {
	log, since := busyLog(2000), must(ParseMoment("3m", time.UTC))
	one := finished(t, Config{Sources: []string{logFile(t, "a.log", log)}, Since: since}).Total.Calls
	replicas := slices.Concat(log, bytes.ReplaceAll(log, []byte("job"), []byte("Job")), bytes.ReplaceAll(log, []byte("job"), []byte("JOB")))
	three := finished(t, Config{Sources: []string{logFile(t, "a.log", replicas)}, Since: since}).Total.Calls
	if one == 0 || three != 3*one {
		t.Errorf("%d calls of one log, and %d of three", one, three)
	}
}

func TestSinceCountsBackFromTheLatestCallWhereverItIs(t *testing.T) {
	log, since := busyLog(2000), must(ParseMoment("3m", time.UTC))
	early := log[:bytes.LastIndexByte(log[:len(log)/2], '\n')+1]
	want := finished(t, Config{Sources: []string{logFile(t, "a.log", log)}, Since: since}).Total.Calls
	if got := finished(t, Config{Sources: []string{logFile(t, "a.log", slices.Concat(log, early))}, Since: since}).Total.Calls; got != want {
		t.Errorf("%d calls, want %d", got, want)
	}
}

func TestSavedPagesAreSuccessiveOrSayOtherwise(t *testing.T) {
	for names, want := range map[string]int64{
		"web.1.prom web.2.prom web.10.prom": 30, "before.prom after.prom": 20, "m-20261225.txt m-20261226.txt": 20, "web-1.prom web-2.prom": 10 + 20,
		"10.0.0.1.prom 10.0.0.2.prom": 10 + 20, "api.eu.prom api.us.prom": 10 + 20, "20261225-a.prom 20261225-b.prom": 10 + 20,
		"10.0.0.1.1.prom 10.0.0.1.2.prom": 20, "m-2026-12-25T10-00.prom m-2026-12-25T10-05.prom": 20,
	} {
		dir := t.TempDir()
		for i, name := range strings.Fields(names) {
			page := fmt.Appendf(nil, "# TYPE api_requests_total counter\napi_requests_total{code=\"429\"} %d\n", 10*i+10)
			check(t, os.WriteFile(filepath.Join(dir, name), page, 0o600))
		}
		got := finished(t, Config{Sources: []string{dir}})
		if last := got.Sources[len(got.Sources)-1]; got.Total.Calls != want || len(last.Warnings) != len(got.Sources)-1 {
			t.Errorf("%s: %d calls from %+v", names, got.Total.Calls, got.Sources)
		}
	}
}

func TestPagesAddedUpWithinAnyJobSaySo(t *testing.T) {
	page := []byte("# TYPE api_requests_total counter\napi_requests_total{code=\"429\"} 1\n")
	var given []string
	for _, job := range []string{"a", "b", "b"} {
		given = append(given, job+"="+logFile(t, "web.prom", page))
	}
	if got := finished(t, Config{Sources: given}).Sources; len(got[0].Warnings)+len(got[1].Warnings) != 0 || len(got[2].Warnings) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAPipedPageIsReadHoweverItIsAskedFor(t *testing.T) {
	page := func() io.Reader {
		return strings.NewReader("# TYPE api_requests_total counter\napi_requests_total{code=\"429\"} 7\n")
	}
	for name, got := range map[string]*snapshot.Snapshot{
		"report":   finished(t, Config{Sources: []string{"-"}, Stdin: page()}),
		"--since":  finished(t, Config{Sources: []string{"-"}, Stdin: page(), Since: must(ParseMoment("5m", time.UTC))}),
		"followed": follow(t, Config{Sources: []string{"-"}, Stdin: page()}).awaitCalls(7),
	} {
		if got.Total.Throttled != 7 {
			t.Errorf("%s: %+v from %+v", name, got.Total, got.Sources)
		}
	}
}

func TestAMistypedURLIsNotQuoted(t *testing.T) {
	for _, source := range []string{"bob:hunter2@host/e", "htp://bob:hunter2@host/e", "host:9090/e?token=hunter2"} {
		if _, err := Open(Config{Sources: []string{source}}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestAnInterruptedPipeLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	r, w := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		must(w.Write([]byte("GET /x 429\n")))
		stop()
	}()
	_, err := must(Open(Config{Sources: []string{"-"}, Stdin: r, Since: must(ParseMoment("5m", time.UTC))})).Run(ctx)
	check(t, w.Close())
	if left := must(os.ReadDir(dir)); err == nil || len(left) > 0 {
		t.Errorf("error %v, and %v left", err, left)
	}
}

func TestReplayPlaysOnTheLogsClock(t *testing.T) {
	r := follow(t, Config{Sources: []string{logFile(t, "app.log", busyLog(100))}, Replay: 50})
	early := r.awaitCalls(1)
	if end := r.awaitCalls(600); early.Total.Calls >= 600 || !end.Now.After(early.Now) || end.Mode != snapshot.ReplayMode {
		t.Errorf("%d calls at %v, then %v", early.Total.Calls, early.Now, end.Now)
	}
}

func TestLinesInTheWrongZoneAreNoticed(t *testing.T) {
	path := logFile(t, "app.log", nil)
	r := follow(t, Config{Sources: []string{path}})
	check(t, os.WriteFile(path, fmt.Appendf(nil, "time=%s url=/x status=200\n", time.Now().Add(9*time.Hour).Format(time.RFC3339)), 0o600))
	if s := r.awaitCalls(1); len(s.Notices) != 1 || !strings.Contains(s.Notices[0], "9h00m ahead") {
		t.Errorf("%q", s.Notices)
	}
}

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("in a reader") }

func TestAPanicEndsTheSessionWithAnError(t *testing.T) {
	s := must(Open(Config{Sources: []string{"-"}, Follow: true, Stdin: panickingReader{}}))
	if _, err := s.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "in a reader") {
		t.Error(err)
	}
}

func FuzzMoment(f *testing.F) {
	f.Add("15m")
	f.Add("2026-12-25 14:05")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := ParseMoment(text, time.UTC); err == nil && (m.before(start).IsZero() || m.relative() && m.before(start).After(start)) {
			t.Errorf("%v", m.before(start))
		}
	})
}

func TestASavedPageThatIsCutShortIsLeftOut(t *testing.T) {
	var paths []string
	dir := t.TempDir()
	for i, value := range []string{"1000\n", "10", "1020\n"} {
		paths = append(paths, filepath.Join(dir, fmt.Sprint("web.", i, ".prom")))
		check(t, os.WriteFile(paths[i], []byte("# TYPE api_requests_total counter\napi_requests_total{code=\"429\"} "+value), 0o600))
	}
	s := must(must(Open(Config{Sources: paths})).Run(t.Context()))
	if s.Total.Calls != 1020 || len(s.Sources[0].Warnings) != 1 {
		t.Errorf("%d calls: %+v", s.Total.Calls, s.Sources)
	}
}
