package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"

	"ratetop/model/call"
	"ratetop/parse"
)

// A cursor is the merge's place in one log, or in one piece of a log that is out of order.
type cursor struct {
	log     *Log
	next    func() (calls []call.Call, more bool) // its calls are valid until it is called again
	order   int                                   // decides between calls that have one time
	calls   []call.Call                           // read, and not yet passed on
	buffer  []call.Call                           // holds calls when they come from more than one next
	ended   bool                                  // next has no more
	checked bool                                  // it has been compared with the other cursors
}

// peek returns the call that is i places ahead, or nil past the end. It is valid until the cursor's next use.
func (c *cursor) peek(i int) *call.Call {
	for i >= len(c.calls) {
		if c.ended {
			return nil
		}
		c.readOn()
	}
	return &c.calls[i]
}

func (c *cursor) readOn() {
	c.buffer = append(c.buffer[:0], c.calls...)
	calls, more := c.next()
	c.calls, c.ended = calls, !more
	if len(c.buffer) > 0 {
		c.buffer = append(c.buffer, calls...)
		c.calls = c.buffer
	}
}

// ahead returns the next n calls, or as many as there are.
func (c *cursor) ahead(n int) []call.Call {
	c.peek(n - 1)
	return c.calls[:min(n, len(c.calls))]
}

// compareCursors orders cursors that have a call by whose turn comes first.
func compareCursors(a, b *cursor) int {
	if x, y := a.calls[0].Time, b.calls[0].Time; x != y {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a.turn(), b.turn())
}

// turn puts a cursor that may be a copy before all others of its time, while its original still has the calls. Of two
// such cursors the later goes first, so that the earlier counts as the original.
func (c *cursor) turn() int {
	if !c.checked {
		return -1 - c.order
	}
	return c.order
}

// callsBefore counts the calls that come before the next cursor's first, which is at least one.
func (c *cursor) callsBefore(next *cursor) int {
	n, t := 1, next.calls[0].Time
	for n < len(c.calls) && (c.calls[n].Time < t || c.calls[n].Time == t && c.turn() < next.turn()) {
		n++
	}
	return n
}

// A logReader has a log's blocks read and parsed ahead, and assembles them on demand.
type logReader struct {
	*Log
	ctx    context.Context
	pool   *pool
	blocks chan queuedBlock
}

func (r *logReader) readAhead(blockSize int, hashLines bool) {
	defer close(r.blocks)
	queue := func(b *parse.Block, err error) {
		if b != nil {
			send(r.ctx, r.blocks, r.pool.parse(b, hashLines))
		}
		r.err = err
	}
	for r.err == nil && r.ctx.Err() == nil {
		queue(r.Splitter.Next(r.Text, blockSize))
	}
	if errors.Is(r.err, io.EOF) && (!r.Grows || !r.MidLine()) {
		queue(r.Splitter.Rest(), nil)
	}
}

// next returns the calls of the next block, or at the log's end those that were held back.
func (r *logReader) next() (calls []call.Call, more bool) {
	if b, ok := receive(r.ctx, r.blocks); ok && r.pool.wait(b) {
		return r.assemble(b.Block), true
	}
	if r.ctx.Err() != nil {
		return nil, false
	}
	calls = r.indexed(r.row.assembler.FlushPart(r.row.pipeline.Now()))
	return calls, len(calls) > 0
}
