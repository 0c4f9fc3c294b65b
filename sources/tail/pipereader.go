package tail

import (
	"context"
	"io"
	"time"

	"ratetop/model/call"
	"ratetop/sources/pipeline"
)

// A followed pipe's backlog is what comes as fast as cat or zcat give it. It is read as a stored log is, and so put in order.
const (
	// backlogRate is the fewest bytes a second. A program that logs as it works is slower.
	backlogRate = 4 << 20
	// A backlog starts within firstPause, and never falls behind that rate by more than maxPause.
	firstPause, maxPause = 50 * time.Millisecond, 500 * time.Millisecond
	// A faster program's backlog ends once its lines are less than present old, or after maxBacklog.
	present, maxBacklog = 5 * time.Second, 2 * time.Minute
)

// A pipeReader reads a pipe until ctx ends. A read of stdin cannot be stopped, so it is then left behind.
type pipeReader struct {
	ctx      context.Context
	pipeline *pipeline.Pipeline
	from     io.Reader

	buffer  []byte
	unread  []byte     // the part of buffer that Read has not returned yet
	pending chan error // of the read that is under way, or nil
	err     error      // that ended the pipe

	backlog *backlog // while it is not nil, Read returns io.EOF at the backlog's end
}

// A backlog measures how fast a pipe delivers.
type backlog struct {
	credit         time.Duration // how much longer reads may wait
	began, checked time.Time
}

func newBacklog() *backlog { return &backlog{firstPause, time.Now(), time.Now()} }

func (r *pipeReader) Read(p []byte) (int, error) {
	if r.pending == nil && len(r.unread) == 0 && r.err == nil && r.ctx.Err() == nil {
		r.start()
	}
	arrived := r.pending == nil || r.wait()
	switch {
	case r.ctx.Err() != nil:
		return 0, context.Cause(r.ctx)
	case !arrived:
		return 0, io.EOF
	case len(r.unread) == 0:
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pipeReader) start() {
	if r.buffer == nil {
		r.buffer = make([]byte, pipeline.BlockSize)
	}
	done := make(chan error, 1)
	r.pending = done
	r.pipeline.Detach(func() {
		n, err := r.from.Read(r.buffer)
		r.unread = r.buffer[:n]
		done <- err
	})
}

// wait reports whether the pending read returned before the backlog or ctx ended.
func (r *pipeReader) wait() bool {
	var timeout <-chan time.Time
	b, began := r.backlog, time.Now()
	if b != nil {
		if b.credit <= 0 {
			return false
		}
		timeout = time.After(b.credit)
	}
	select {
	case r.err = <-r.pending:
		r.pending = nil
	case <-timeout:
		b.credit = 0
		return false
	case <-r.ctx.Done():
		return false
	}
	if b != nil {
		b.credit = min(b.credit-time.Since(began)+time.Duration(len(r.unread))*time.Second/backlogRate, maxPause)
		if r.reachedPresent() {
			b.credit = 0
		}
	}
	return true
}

// reachedPresent looks at the times of the lines once a second.
func (r *pipeReader) reachedPresent() bool {
	if time.Since(r.backlog.checked) < time.Second {
		return false
	}
	r.backlog.checked = time.Now()
	now := r.pipeline.Now()
	latest := r.pipeline.Parser.NewSkimmer(now).Latest(r.unread)
	return call.InstantOf(now).Sub(latest) < present || time.Since(r.backlog.began) > maxBacklog
}
