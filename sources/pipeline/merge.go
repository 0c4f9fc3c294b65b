package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/parse"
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

// A cursor is the merge's place in one log.
type cursor struct {
	*Log
	order  int              // among the logs
	blocks chan queuedBlock // read ahead
	calls  []call.Call      // assembled, and not yet passed on
	ended  bool
}

// Reread passes on the calls that q selects from logs, in time order and once each. It leaves the engine alone, so
// any goroutine may call it, with logs of rows that are not shown.
func (p *Pipeline) Reread(ctx context.Context, logs []*Log, q *call.Query, take func([]call.Call)) error {
	var until call.Instant
	if !q.To.IsZero() {
		until = call.InstantOf(q.To.Add(Disorder))
	}
	pl := p.newPool(ctx)
	defer pl.close()
	pl.guard(func() {
		var d duplicates
		p.merge(pl, logs, until, func(calls []call.Call) { take(selected(d.filter(calls, len(logs) > 1, func(string) {}), q)) })
		take(selected(d.flush(), q))
	})
	return context.Cause(pl.ctx)
}

// merge reads logs in parallel, each to its present end or past until if that is not zero, and passes on their calls
// by time and then by log. Between blocks it passes on none, so that progress shows through text that has no calls.
func (p *Pipeline) merge(pl *pool, logs []*Log, until call.Instant, emit func([]call.Call)) {
	// The logs share the blocks that are read ahead. Few large ones cost less than many small ones, which each wake a reader.
	count := max(len(logs), 1)
	depth := max(12*p.Workers/count, min(3, 64/count), 1)
	size := cmp.Or(p.BlockSize, min(max(readAhead/(depth+2)/count, minBlockSize), BlockSize))
	var queue []*cursor
	for i, l := range logs {
		c := &cursor{Log: l, order: i, blocks: make(chan queuedBlock, depth)}
		l.position = l.Splitter.Offset()
		pl.spawn(func() { c.read(pl, size) })
		queue = append(queue, c)
	}
	var gathered []call.Call // short runs of several logs, since each batch has a cost of its own
	emitGathered := func() {
		if len(gathered) > 0 {
			emit(gathered)
			gathered = gathered[:0]
		}
	}
	exhausted := func(c *cursor) bool {
		for len(c.calls) == 0 && !c.ended {
			emitGathered()
			emit(nil)
			c.pull(pl)
		}
		return len(c.calls) == 0 || until != 0 && c.calls[0].Time > until
	}
	queue = slices.DeleteFunc(queue, exhausted)
	slices.SortFunc(queue, compareCursors)
	for len(queue) > 0 && pl.ctx.Err() == nil {
		c := queue[0]
		n := len(c.calls)
		if len(queue) > 1 {
			n = c.callsBefore(queue[1])
		}
		if n >= minRun {
			emitGathered()
			emit(c.calls[:n])
		} else {
			gathered = append(gathered, c.calls[:n]...)
		}
		if len(gathered) >= maxGathered {
			emitGathered()
		}
		c.calls = c.calls[n:]
		if exhausted(c) {
			queue = queue[1:]
			continue
		}
		at, _ := slices.BinarySearchFunc(queue[1:], c, compareCursors)
		copy(queue, queue[1:at+1])
		queue[at] = c
	}
	emitGathered()
}

func compareCursors(a, b *cursor) int {
	if x, y := a.calls[0].Time, b.calls[0].Time; x != y {
		return cmp.Compare(x, y)
	}
	return a.order - b.order
}

// callsBefore counts the calls that come before the next cursor's first, which is at least one.
func (c *cursor) callsBefore(next *cursor) int {
	n, t := 1, next.calls[0].Time
	for n < len(c.calls) && (c.calls[n].Time < t || c.calls[n].Time == t && c.order < next.order) {
		n++
	}
	return n
}

func (c *cursor) read(pl *pool, size int) {
	defer close(c.blocks)
	queue := func(b *parse.Block, err error) {
		if b != nil {
			send(pl.ctx, c.blocks, pl.parse(b))
		}
		c.err = err
	}
	for c.err == nil && pl.ctx.Err() == nil {
		queue(c.Splitter.Next(c.Text, size))
	}
	if errors.Is(c.err, io.EOF) && (!c.Grows || !c.MidLine()) {
		queue(c.Splitter.Rest(), nil)
	}
}

// pull assembles the next block, or at the log's end what was held back.
func (c *cursor) pull(pl *pool) {
	b, ok := receive(pl.ctx, c.blocks)
	c.ended = !ok || !pl.wait(b)
	switch {
	case !c.ended:
		c.calls = c.assemble(b.Block)
	case pl.ctx.Err() == nil:
		c.calls = c.indexed(c.row.assembler.FlushPart(c.row.pipeline.Now()))
		c.ended = len(c.calls) == 0
	}
}
