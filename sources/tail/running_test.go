package tail

import (
	"context"
	"fmt"
	"testing"
	"time"

	"go.uber.org/goleak"

	"ratetop/model"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources/history"
	"ratetop/sources/pipeline"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var start = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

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

// A running pipeline that follows files, stopped when the test ends.
type running struct {
	*history.History
	pipeline *pipeline.Pipeline
	files    *Files
	t        *testing.T
	last     *snapshot.Snapshot
}

func follow(t *testing.T, sources []string, tune ...func(*Files)) *running {
	t.Helper()
	h := &history.History{Keep: true}
	p := pipeline.New(pipeline.Options{
		Parser: must(parse.New(parse.Options{})), Model: model.Options{History: true}, Recorder: h, Follow: true,
		PlaceSpan: func(_, _ time.Time) (pipeline.Span, error) { return pipeline.Span{}, nil },
	})
	h.Pipeline = p
	files := &Files{Opener: must(NewOpener(p, h, "")), wake: make(chan chan struct{})}
	p.Add(files)
	for _, text := range sources {
		if spec := must(files.ParseSpec(text)); spec.Kind == Pipe {
			p.Add(must(files.OpenPipe(spec, nil)))
		} else {
			check(t, files.Add(spec))
		}
	}
	files.SkipArchives()
	for _, f := range tune {
		f(files)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() {
		_, err := p.Run(ctx)
		ended <- err
	}()
	t.Cleanup(func() {
		stop()
		check(t, <-ended)
	})
	r := &running{History: h, pipeline: p, files: files, t: t}
	r.await("the load", func(s *snapshot.Snapshot) bool { return !s.Loading })
	return r
}

// await returns the first snapshot that satisfies a condition. The deadline only keeps a failure from hanging.
func (r *running) await(what string, holds func(*snapshot.Snapshot) bool) *snapshot.Snapshot {
	r.t.Helper()
	deadline := time.After(time.Minute)
	for r.last == nil || !holds(r.last) {
		select {
		case s, ok := <-r.pipeline.Snapshots():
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

// look returns once the follower has looked for new files and read every one to its end.
func (r *running) look() {
	looked := make(chan struct{})
	r.files.wake <- looked
	<-looked
}

func (r *running) awaitCalls(n int) *snapshot.Snapshot {
	r.t.Helper()
	return r.await(fmt.Sprint(n, " calls"), func(s *snapshot.Snapshot) bool { return s.Total.Calls >= int64(n) })
}
