package pipeline

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"

	"ratetop/parse"
)

// A pool is the goroutines of one reading: the workers that parse, and those that feed them. A panic in any of them
// ends the reading with an error, so that whoever owns the terminal can restore it.
type pool struct {
	ctx   context.Context
	stop  context.CancelCauseFunc
	all   sync.WaitGroup
	queue chan queuedBlock
	spare *parse.Worker // the worker that wait parses with
}

// A queuedBlock has been given to the workers.
type queuedBlock struct {
	*parse.Block
	hashLines bool
	parsed    chan struct{}
}

func (b queuedBlock) parseWith(w *parse.Worker) {
	w.Parse(b.Block)
	if b.hashLines {
		b.HashLines()
	}
	close(b.parsed)
}

// maxWorkers is as many as one engine can keep up with.
const maxWorkers = 8

func (p *Pipeline) newPool(ctx context.Context) *pool {
	pl := &pool{queue: make(chan queuedBlock, 12*p.Workers), spare: p.Parser.NewWorker()}
	pl.ctx, pl.stop = context.WithCancelCause(ctx)
	for range max(p.Workers-1, 1) {
		pl.spawn(func() {
			worker := p.Parser.NewWorker()
			for b, ok := receive(pl.ctx, pl.queue); ok; b, ok = receive(pl.ctx, pl.queue) {
				b.parseWith(worker)
			}
		})
	}
	return pl
}

func (pl *pool) spawn(task func()) { pl.all.Go(func() { pl.guard(task) }) }

func (pl *pool) guard(task func()) {
	defer func() {
		if r := recover(); r != nil {
			pl.stop(fmt.Errorf("internal error: %v\n%s", r, debug.Stack()))
		}
	}()
	task()
}

func (pl *pool) close() {
	pl.stop(nil)
	pl.all.Wait()
}

// parse hands a block to the workers.
func (pl *pool) parse(b *parse.Block, hashLines bool) queuedBlock {
	queued := queuedBlock{b, hashLines, make(chan struct{})}
	send(pl.ctx, pl.queue, queued)
	return queued
}

// wait reports whether the block was parsed before the reading ended. Meanwhile its one caller is the last of the workers,
// so that it has a core to itself whenever it is the slowest stage.
func (pl *pool) wait(b queuedBlock) bool {
	for {
		select {
		case <-b.parsed:
			return pl.ctx.Err() == nil
		default:
		}
		select {
		case <-b.parsed:
		case next := <-pl.queue:
			next.parseWith(pl.spare)
		case <-pl.ctx.Done():
			return false
		}
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

// receive reports false when the channel is closed or ctx ends.
func receive[T any](ctx context.Context, from <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-from:
	case <-ctx.Done():
	}
	return value, ok
}
