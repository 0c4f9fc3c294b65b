package sources

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"ratetop/model"
	"ratetop/parse"
)

// A feed is a stream that is read to its present end, ahead of the merge.
type feed struct {
	*stream
	assembler *parse.Assembler
	endsWhole func() bool // whether a last line with no newline is complete
	detached  bool        // reading it can block for ever, so nobody waits for its goroutine
	until     model.Instant

	blocks chan *parsing
	err    error // set before blocks closes
	calls  []model.Call
	ended  bool
	turn   int
}

// Blocks are large enough for the engine to meet each key several times while it is in the cache, and smaller when many files would make them add up.
const (
	blockSize, minBlockSize = 256 << 10, 8 << 10
	readAhead               = 8 << 20
)

// merge reads feeds in parallel, and passes on their calls by time and then by source. took sees each block before it
// is assembled. It stops early when emit reports false.
func (s *Session) merge(c *crew, feeds []*feed, took func(*feed, *parse.Block), emit func([]model.Call) bool) {
	depth := max(1, min(4*s.workers, 64/max(len(feeds), 1)))
	size := cmp.Or(s.blockSize, min(max(readAhead/(depth+2)/max(len(feeds), 1), minBlockSize), blockSize))
	for i, f := range feeds {
		f.blocks, f.turn = make(chan *parsing, depth), i
		if read := func() { f.read(c, size) }; f.detached {
			go c.guard(read)
		} else {
			c.spawn(read)
		}
	}
	// An empty emit between blocks lets the caller show progress through text that has no calls.
	fill := func(f *feed) bool {
		for len(f.calls) == 0 && !f.ended && emit(nil) {
			s.pull(c, f, took)
		}
		return len(f.calls) > 0 && (f.until == 0 || f.calls[0].Time <= f.until)
	}
	queue := slices.DeleteFunc(slices.Clone(feeds), func(f *feed) bool { return !fill(f) })
	slices.SortFunc(queue, compareFeeds)
	for len(queue) > 0 {
		f, n := queue[0], len(queue[0].calls)
		if len(queue) > 1 {
			next := queue[1].calls[0].Time
			for n = 1; n < len(f.calls) && (f.calls[n].Time < next || f.calls[n].Time == next && f.turn < queue[1].turn); {
				n++
			}
		}
		if !emit(f.calls[:n]) {
			return
		}
		if f.calls = f.calls[n:]; !fill(f) {
			queue = queue[1:]
			continue
		}
		at, _ := slices.BinarySearchFunc(queue[1:], f, compareFeeds)
		copy(queue, queue[1:at+1])
		queue[at] = f
	}
}

func compareFeeds(a, b *feed) int {
	return cmp.Or(cmp.Compare(a.calls[0].Time, b.calls[0].Time), cmp.Compare(a.turn, b.turn))
}

func (f *feed) read(c *crew, size int) {
	defer close(f.blocks)
	for c.ctx.Err() == nil {
		b, err := f.splitter.Next(f.text, size)
		if b != nil {
			send(c.ctx, f.blocks, c.parse(b))
		}
		if err == nil {
			continue
		}
		if !errors.Is(err, io.EOF) {
			f.err = err
		} else if f.endsWhole == nil || f.endsWhole() {
			if b := f.splitter.Rest(); b != nil {
				send(c.ctx, f.blocks, c.parse(b))
			}
		}
		return
	}
}

// pull assembles the feed's next block.
func (s *Session) pull(c *crew, f *feed, took func(*feed, *parse.Block)) {
	select {
	case p, ok := <-f.blocks:
		if !ok {
			f.calls, f.ended = f.assembler.Flush(s.now()), true
		} else if f.ended = !c.wait(p); !f.ended {
			took(f, p.block)
			f.calls = f.assembler.Assemble(p.block)
		}
		f.segment.cover(f.calls)
	case <-c.ctx.Done():
		f.ended = true
	}
}
