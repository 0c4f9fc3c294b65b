package remote

import (
	"cmp"
	"context"
	"errors"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

// defaultPast is how far back a back end is read without --since.
const defaultPast = time.Hour

// An attempt asks a server once, and says how it went.
type attempt func(context.Context) pipeline.Health

// follow makes attempts until ctx ends. It leaves a slow server as long to rest as it took to answer, and a refusing
// one as long as it asks for.
func (p *poller) follow(ctx context.Context, try attempt) {
	for {
		began := p.clock.now()
		h := try(ctx)
		if ctx.Err() != nil {
			return
		}
		p.row.Health(h)
		p.row.SetState(snapshot.SourceFollowing)
		took := p.clock.now().Sub(began)
		if p.clock.sleep(ctx, max(p.Interval-took, min(took, requestTimeout), waitOf(h.Err))) != nil {
			return
		}
	}
}

// A report waits out this many refusals, if each asks for no more than patience.
const (
	maxRefusals = 3
	patience    = 30 * time.Second
)

// once makes one attempt, or a few when the server says when to come back.
func (p *poller) once(ctx context.Context, try attempt) error {
	for refusals := 0; ; refusals++ {
		h := try(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no failure of the source
		}
		p.row.Health(h)
		wait := waitOf(h.Err)
		if wait == 0 || wait > patience || refusals == maxRefusals {
			return h.Err
		}
		if p.clock.sleep(ctx, wait) != nil {
			return nil //nolint:nilerr // being stopped is no failure of the source
		}
	}
}

// readBackEnd follows a back end, or reads the span that was asked for. read is given the span's start, which may be
// zero, and its end, which is zero while following.
func (p *poller) readBackEnd(ctx context.Context, span pipeline.Span, read func(since, until time.Time) attempt) error {
	since, now := span.Since, p.clock.now()
	if p.Pipeline.Follow && (span.Until.IsZero() || span.Until.After(now)) {
		p.follow(ctx, read(cmp.Or(since, now.Add(-defaultPast)), time.Time{}))
		return nil
	}
	if p.For > 0 {
		since = cmp.Or(since, now)
		if p.clock.sleep(ctx, p.For) != nil {
			return nil //nolint:nilerr // being stopped is no failure of the source
		}
		now = p.clock.now()
	}
	if !span.Until.IsZero() && span.Until.Before(now) {
		now = span.Until
	}
	return p.once(ctx, read(since, now))
}

func waitOf(err error) time.Duration {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.wait
	}
	return 0
}
