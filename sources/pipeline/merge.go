package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"ratetop/model/call"
)

const (
	// BlockSize is large enough for the engine to meet each key several times while it is in the cache.
	BlockSize = 256 << 10
	// Blocks are smaller when those of many logs would add up to more than readAhead.
	minBlockSize, readAhead = 8 << 10, 4 << 20
	// Runs of fewer calls than minRun are gathered, up to maxGathered.
	minRun, maxGathered = 64, 256
	// Disorder is how far out of order a log's lines may be and still be found by their time.
	Disorder = time.Minute
)

// An ordering is how a merge deals with a log whose time steps back.
type ordering uint8

const (
	asWritten      ordering = iota // pass its calls on as they come
	stopAtDisorder                 // end with errDisorder, which costs an orderly log nothing
	sortFirst                      // read every log to its end, and put it in order, before any call is passed on
)

var errDisorder = errors.New("a log is not in time order")

// A merge reads logs in parallel, and passes on their calls in time order, leaving out what one copies from another.
type merge struct {
	pipeline *Pipeline
	pool     *pool
	ordering ordering
	until    call.Instant // where to stop; zero for the logs' present ends
	// emit is also called with no calls between blocks, so that progress shows through text that has none.
	emit func([]call.Call)

	ctx      context.Context
	stop     context.CancelCauseFunc
	readers  sync.WaitGroup
	gathered []call.Call // short runs of several logs, since each batch has a cost of its own
}

// Reread passes on the calls that q selects from logs, in time order and once each. It leaves the engine alone, so
// any goroutine may call it, with logs of rows that are not shown.
func (p *Pipeline) Reread(ctx context.Context, logs []*Log, q *call.Query, take func([]call.Call)) error {
	var d duplicates
	in := &intake{sources: len(logs), dropped: func(*call.Call, bool) {}}
	m := &merge{pipeline: p, pool: p.newPool(ctx), emit: func(calls []call.Call) {
		take(selected(d.filter(calls, in), q))
	}}
	defer m.pool.close()
	if !q.To.IsZero() {
		m.until = call.InstantOf(q.To.Add(Disorder))
	}
	if p.disordered.Load() {
		m.ordering = sortFirst
	}
	m.pool.guard(func() {
		if err := m.run(logs); err != nil {
			m.pool.stop(err)
		}
		take(selected(d.flush(in), q))
	})
	return context.Cause(m.pool.ctx)
}

// run returns once nothing reads the logs any more.
func (m *merge) run(logs []*Log) error {
	m.ctx, m.stop = context.WithCancelCause(m.pool.ctx)
	defer m.readers.Wait()
	defer m.stop(nil)
	var store spool
	defer store.close()

	var cursors []*cursor
	for _, l := range logs {
		l.position = l.Splitter.Offset()
		if m.ordering == sortFirst {
			cursors = append(cursors, m.sort(l, &store, len(logs))...)
		} else {
			cursors = append(cursors, &cursor{log: l, next: m.read(l, len(logs))})
		}
	}
	m.interleave(m.queue(cursors))
	for _, l := range logs {
		l.copies = nil
	}
	return context.Cause(m.ctx)
}

// read starts on a log, as one of several that are read at once, and returns the function that gives its calls.
func (m *merge) read(l *Log, atOnce int) func() ([]call.Call, bool) {
	// The logs share the blocks that are read ahead. Few large ones cost less than many small ones, which each wake a reader.
	depth := max(12*m.pipeline.Workers/atOnce, min(3, 64/atOnce), 1)
	size := cmp.Or(m.pipeline.BlockSize, min(max(readAhead/(depth+2)/atOnce, minBlockSize), BlockSize))
	r := &logReader{Log: l, ctx: m.ctx, pool: m.pool, blocks: make(chan queuedBlock, depth)}
	m.readers.Go(func() {
		m.pool.guard(func() { r.readAhead(size, atOnce > 1 || m.ordering == sortFirst) })
	})
	var order orderCheck
	return func() ([]call.Call, bool) {
		m.pause()
		calls, more := r.next()
		if m.ordering == stopAtDisorder && order.inOrder(calls) < len(calls) {
			m.stop(errDisorder)
			return nil, false
		}
		return calls, more
	}
}

// queue returns the cursors that have calls, in their turns. Calls of one time go by which log began first and then by
// its name, so that the order in which logs were given changes nothing.
func (m *merge) queue(cursors []*cursor) []*cursor {
	cursors = slices.DeleteFunc(cursors, m.exhausted)
	for _, c := range cursors {
		// A log that starts inside a line can give a call with no time, which must not decide where the log begins.
		if first := c.ahead(2); len(cursors) > 1 && first[0].Time == 0 && lastTime(first) != 0 {
			slices.Reverse(first)
		}
	}
	slices.SortStableFunc(cursors, func(a, b *cursor) int {
		return cmp.Or(cmp.Compare(a.calls[0].Time, b.calls[0].Time), compareOriginals(a.log, b.log))
	})
	for i, c := range cursors {
		c.order = i
		if !c.calls[0].Traits.Has(call.ProxyRefusal) { // nginx writes a request's error line before its access line
			c.order += len(cursors)
		}
	}
	slices.SortFunc(cursors, compareCursors)
	return cursors
}

func (m *merge) exhausted(c *cursor) bool {
	first := c.peek(0)
	return first == nil || m.until != 0 && first.Time > m.until
}

func (m *merge) interleave(queue []*cursor) {
	for len(queue) > 0 && m.ctx.Err() == nil {
		c := queue[0]
		switch {
		case len(queue) == 1:
			m.pass(c, len(c.calls))
		case !c.checked:
			c.findOriginal(queue[1:])
		default:
			m.pass(c, c.callsBefore(queue[1]))
		}
		if m.exhausted(c) {
			queue = queue[1:]
			continue
		}
		at, _ := slices.BinarySearchFunc(queue[1:], c, compareCursors)
		copy(queue, queue[1:at+1])
		queue[at] = c
	}
	m.emitGathered()
}

// pass emits a cursor's next n calls, but for those that a copy has given.
func (m *merge) pass(c *cursor, n int) {
	calls := c.calls[:n]
	c.calls = c.calls[n:]
	if c.log.copies != nil {
		calls = c.log.copies.filter(c, calls)
		c.log.rename(calls)
	}
	if len(calls) >= minRun {
		m.emitGathered()
		m.emit(calls)
	} else {
		m.gathered = append(m.gathered, calls...)
	}
	if len(m.gathered) >= maxGathered {
		m.emitGathered()
	}
}

// pause is for before a wait for input.
func (m *merge) pause() {
	m.emitGathered()
	m.emit(nil)
}

func (m *merge) emitGathered() {
	if len(m.gathered) > 0 {
		m.emit(m.gathered)
		m.gathered = m.gathered[:0]
	}
}
