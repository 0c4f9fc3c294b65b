package sources

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"ratetop/parse"
)

// A crew runs the goroutines of one task. A panic in any of them ends the task with an error, so that whoever owns
// the terminal can restore it.
type crew struct {
	ctx  context.Context
	stop context.CancelCauseFunc
	all  sync.WaitGroup
	jobs chan *parsing
}

// A parsing is a block that a worker has been given.
type parsing struct {
	block *parse.Block
	done  chan struct{}
}

// maxWorkers is as many as one engine can keep up with.
const maxWorkers = 8

func (s *Session) newCrew(ctx context.Context) *crew {
	c := &crew{jobs: make(chan *parsing, 2*s.workers)}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	for range s.workers {
		c.spawn(func() {
			worker := s.parser.NewWorker()
			for {
				select {
				case p := <-c.jobs:
					worker.Parse(p.block)
					close(p.done)
				case <-c.ctx.Done():
					return
				}
			}
		})
	}
	return c
}

func defaultWorkers() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

func (c *crew) spawn(task func()) { c.all.Go(func() { c.guard(task) }) }

func (c *crew) guard(task func()) {
	defer func() {
		if r := recover(); r != nil {
			c.stop(fmt.Errorf("internal error: %v\n%s", r, debug.Stack()))
		}
	}()
	task()
}

func (c *crew) dismiss() {
	c.stop(nil)
	c.all.Wait()
}

// parse hands a block to the workers.
func (c *crew) parse(b *parse.Block) *parsing {
	p := &parsing{b, make(chan struct{})}
	send(c.ctx, c.jobs, p)
	return p
}

// wait reports whether the block was parsed before the task ended.
func (c *crew) wait(p *parsing) bool {
	select {
	case <-p.done:
		return true
	case <-c.ctx.Done():
		return false
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
