package pipeline

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
)

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

type noRecorder struct{}

func (noRecorder) KeepCalls([]call.Call)           {}
func (noRecorder) KeepMetrics(*call.Metrics)       {}
func (noRecorder) KeepSnapshot(*snapshot.Snapshot) {}
func (noRecorder) Forget()                         {}

func newPipeline(t *testing.T, follow bool) *Pipeline {
	parser, err := parse.New(parse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return New(Options{Parser: parser, Recorder: noRecorder{}, Follow: follow, PlaceSpan: func(_, _ time.Time) (Span, error) { return Span{}, nil }})
}

// texts is a Stored source of logs in memory.
type texts struct {
	rows     []*Row
	logs     []string
	readings int
}

func (*texts) Run(context.Context, Span) error                            { return nil }
func (*texts) Extent(context.Context) (first, last call.Instant, _ error) { return 0, 0, nil }
func (*texts) Close()                                                     {}

func (s *texts) Past(context.Context, time.Time) (logs []*Log) {
	s.readings++
	for i, text := range s.logs {
		logs = append(logs, s.rows[i].NewLog(strings.NewReader(text), start.AddDate(0, 1, 0)))
	}
	return logs
}

func (s *texts) read(t *testing.T) *snapshot.Snapshot {
	t.Helper()
	p := newPipeline(t, false)
	for i := range s.logs {
		s.rows = append(s.rows, p.NewRow(fmt.Sprintf("%c.log", 'a'+i), snapshot.FileSource, "").Show())
	}
	p.Add(s)
	last, err := p.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return last
}

func read(t *testing.T, logs ...string) *snapshot.Snapshot {
	t.Helper()
	return (&texts{logs: logs}).read(t)
}

func lineAt(at time.Time, n int) string {
	return fmt.Sprintf(`{"time":%q,"url":"/x?n=%d","status":200}`+"\n", at.Format("2006-01-02T15:04:05.000Z07:00"), n)
}

// lines returns the lines from one number up to another, a step apart.
func lines(from, to int, step time.Duration) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		text.WriteString(lineAt(start.Add(time.Duration(n)*step), n))
	}
	return text.String()
}

func TestALogIsReadTwiceOnlyIfItIsOutOfOrder(t *testing.T) {
	for name, c := range map[string]struct {
		log      string
		readings int
	}{
		"in order":                  {lines(0, 200, time.Second), 1},
		"a few seconds out":         {lines(0, 100, time.Second) + lines(108, 109, time.Second) + lines(100, 108, time.Second), 1},
		"pieces":                    {lines(100, 200, time.Second) + lines(0, 100, time.Second), 2},
		"pieces of a very busy log": {lines(100, 9000, time.Millisecond) + lines(0, 100, time.Millisecond), 2},
	} {
		source := &texts{logs: []string{c.log}}
		got := source.read(t)
		if want := int64(strings.Count(c.log, "\n")); source.readings != c.readings || got.Late != 0 || got.Total.Calls != want || got.Sources[0].Lines != want {
			t.Errorf("%s: read %d times, %d late of %d", name, source.readings, got.Late, got.Total.Calls)
		}
	}
}

func TestALineThatALogRepeatsCountsAsOftenBesideItsCopy(t *testing.T) {
	log := lines(0, 10, time.Second) + strings.Repeat(lineAt(start.Add(time.Minute), 0)+lineAt(start.Add(time.Minute), 1), 3)
	if want, got := read(t, log).Total.Calls, read(t, log, log, log); got.Total.Calls != want || len(got.Notices) != 2 {
		t.Errorf("%d calls, want %d; %q", got.Total.Calls, want, got.Notices)
	}
}

func TestARefusalInBothOfNginxsLogsCountsOnce(t *testing.T) {
	got := read(t, `192.0.2.1 - - [01/Mar/2026:09:00:01 +0000] "GET /x HTTP/1.1" 503 5 "-" "sync/1"`+"\n",
		start.Local().Format("2006/01/02 15:04:05")+` [error] 7#7: *1 limiting requests, excess: 1.5 by zone "api", client: 192.0.2.1, server: _, request: "GET /x HTTP/1.1", host: "a"`+"\n")
	if got.Total.Calls != 1 || got.Total.Throttled != 1 {
		t.Errorf("%+v", got.Total)
	}
}

func TestASpoolGivesBackWhatWentToItsFileOrCouldNot(t *testing.T) {
	for _, dir := range []string{t.TempDir(), "/no/such/directory"} {
		t.Setenv("TMPDIR", dir)
		s := spool{inMemory: spoolInMemory}
		var packs []spooled
		for status := range call.Status(3) {
			packs = append(packs, s.put(parse.NewPack([]call.Call{call.NewCall(start.Add(time.Duration(status)), call.Caller{}, "GET /x", 200+status)})))
		}
		for i, stored := range packs {
			pack, err := s.get(stored)
			if err != nil || pack.Unpack(nil)[0].Time != call.InstantOf(start)+call.Instant(i) || s.failed == (stored.length > 0) {
				t.Errorf("%s, pack %d: %v", dir, i, err)
			}
		}
		s.close()
	}
}

type runFunc func(context.Context) error

func (f runFunc) Run(ctx context.Context, _ Span) error { return f(ctx) }

func TestCallsStopBeingLateOnceAWritersBufferHasBeenSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPipeline(t, true)
		ctx, stop := context.WithCancel(t.Context())
		p.Add(runFunc(func(context.Context) error {
			defer stop()
			var buffers [2]strings.Builder
			var logs [2]*Log
			for i := range logs {
				row := p.NewRow(fmt.Sprint(i), snapshot.FileSource, "").Show()
				row.SetState(snapshot.SourceFollowing)
				logs[i] = row.NewLog(nil, time.Now())
			}
			for n := 1; n <= 60; n++ {
				time.Sleep(time.Second)
				for i, every := range []int{1, 6} {
					buffers[i].WriteString(lineAt(time.Now().UTC(), 2*n+i))
					if n%every == 0 {
						logs[i].Text = strings.NewReader(buffers[i].String())
						_ = logs[i].DeliverNext() // reading memory cannot fail
						buffers[i].Reset()
					}
				}
			}
			time.Sleep(time.Minute)
			return nil
		}))
		if got, err := p.Run(ctx); err != nil || got.Total.Calls != 120 || got.Late > 5 {
			t.Errorf("%d late of %d, want only some of the first buffer's; %v", got.Late, got.Total.Calls, err)
		}
	})
}
