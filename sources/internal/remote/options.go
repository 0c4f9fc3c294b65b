package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"ratetop/model"
	"ratetop/parse"
)

// Options say what to ask a remote source for.
type Options struct {
	Parser        *parse.Parser
	Follow        bool
	Since, Until  time.Time     // for the back ends, which keep a past
	For, Interval time.Duration // how long to watch without Follow; how often to ask
	HTTPConfig    string        // the path of a file as for promtool's --http.config.file

	clock clock
}

const (
	defaultInterval = 2 * time.Second
	// defaultPast is how far back a back end is read without Since.
	defaultPast = time.Hour
)

// clock is all that a source knows about time.
type clock struct {
	now   func() time.Time
	sleep func(context.Context, time.Duration) error
}

func (o Options) withDefaults() Options {
	o.Interval = cmp.Or(max(o.Interval, 0), defaultInterval)
	if o.clock.now == nil {
		o.clock = clock{time.Now, sleep}
	}
	return o
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err()
}

// An attempt asks a server once, and says how it went.
type attempt func(context.Context) Health

// follow makes attempts until ctx ends. It leaves a slow server as long to rest as it took to answer, and a refusing
// one as long as it asks for.
func (o Options) follow(ctx context.Context, sink Sink, try attempt) error {
	caughtUp := sync.OnceFunc(sink.CaughtUp)
	defer caughtUp()
	for {
		began := o.clock.now()
		h := try(ctx)
		if ctx.Err() != nil {
			return nil
		}
		sink.Health(h)
		caughtUp()
		took := o.clock.now().Sub(began)
		if o.clock.sleep(ctx, max(o.Interval-took, min(took, requestTimeout), waitOf(h.Err))) != nil {
			return nil
		}
	}
}

// A report waits out this many refusals, if each asks for no more than patience.
const (
	maxRefusals = 3
	patience    = 30 * time.Second
)

// once makes one attempt, or a few when the server says when to come back.
func (o Options) once(ctx context.Context, sink Sink, try attempt) error {
	for refusals := 0; ; refusals++ {
		h := try(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no failure of the source
		}
		sink.Health(h)
		wait := waitOf(h.Err)
		if wait == 0 || wait > patience || refusals == maxRefusals {
			return h.Err
		}
		if o.clock.sleep(ctx, wait) != nil {
			return nil //nolint:nilerr // nor here
		}
	}
}

// readBackEnd follows a back end, or reads the span that was asked for. read is given the span's start, which may be
// zero, and its end, which is zero while following.
func (o Options) readBackEnd(ctx context.Context, sink Sink, read func(since, until time.Time) attempt) error {
	since, now := o.Since, o.clock.now()
	if o.Follow && (o.Until.IsZero() || o.Until.After(now)) {
		return o.follow(ctx, sink, read(cmp.Or(since, now.Add(-defaultPast)), time.Time{}))
	}
	defer sink.CaughtUp()
	if o.For > 0 {
		if since = cmp.Or(since, now); o.clock.sleep(ctx, o.For) != nil {
			return nil
		}
		now = o.clock.now()
	}
	if !o.Until.IsZero() && o.Until.Before(now) {
		now = o.Until
	}
	return o.once(ctx, sink, read(since, now))
}

// sourceOf returns a source whose error says which source it is.
func sourceOf(name string, kind model.SourceKind, run func(context.Context, Sink) error) Source {
	return Source{Name: name, Kind: kind, Run: func(ctx context.Context, sink Sink) error {
		if err := run(ctx, sink); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	}}
}

func waitOf(err error) time.Duration {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.wait
	}
	return 0
}

func healthOf(s model.Source, err error) Health {
	return Health{Err: err, Lines: s.Lines, Malformed: s.Malformed, Families: s.Formats, Problems: s.Problems, Notes: s.Notes}
}
