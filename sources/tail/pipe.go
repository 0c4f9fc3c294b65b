package tail

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/otlp"
	"ratetop/sources/pipeline"
)

// A pipe is a source that can be read only once, and whose reading can block.
type pipe struct {
	*Opener
	row    *pipeline.Row
	from   io.Reader
	named  *namedPipe // nil for stdin
	copied *file      // all of it in a temporary file, if its end had to be known first

	log     *pipeline.Log // nil until its first bytes have come
	content content
}

// OpenPipe returns the source for a spec of the kind Pipe.
func (o *Opener) OpenPipe(spec Spec, stdin io.Reader) (pipeline.Source, error) {
	p, name := &pipe{Opener: o, from: stdin}, "stdin"
	if spec.Target != "-" {
		p.named = &namedPipe{path: spec.Target}
		p.from = p.named
		name = spec.Target
	}
	if p.from == nil {
		return nil, errors.New("there is no standard input to read")
	}
	p.row = o.pipeline.NewRow(name, snapshot.PipeSource, spec.Job).Show()
	if o.pipeline.Follow {
		p.row.SetState(snapshot.SourceFollowing)
	}
	return p, nil
}

func (p *pipe) Extent(ctx context.Context) (first, last call.Instant, err error) {
	if p.pipeline.Follow {
		return 0, 0, nil
	}
	tmp, err := os.CreateTemp("", "ratetop-*")
	if err != nil {
		return 0, 0, err
	}
	_, err = io.Copy(tmp, p.interruptible(ctx))
	err = errors.Join(err, tmp.Close())
	if err == nil {
		p.copied, err = p.openFile(tmp.Name(), p.row)
	}
	if err != nil {
		_ = os.Remove(tmp.Name()) // the system clears its temporary files in the end
		return 0, 0, cannotRead(p.row.Name, err)
	}
	first, last = p.copied.extent(ctx)
	return first, last, nil
}

func (p *pipe) Past(ctx context.Context, from time.Time) []*pipeline.Log {
	switch {
	case p.pipeline.Follow:
		return nil
	case p.copied != nil:
		p.log, p.content = p.copied.past(ctx, from), p.copied.content
	default:
		p.sniff(ctx)
		p.log.Piped = true
	}
	if p.content.scrape {
		return nil
	}
	return []*pipeline.Log{p.log}
}

func (p *pipe) Run(ctx context.Context, span pipeline.Span) (err error) {
	if p.pipeline.Follow {
		p.sniff(ctx)
	}
	if p.named != nil && p.named.failure() != nil {
		return p.row.Finish(pipeline.WithoutPath(p.named.failure()))
	}
	if p.content.scrape {
		return (&savedScrapes{p.Opener, p.row, []io.Reader{p.log.Text}}).Run(ctx, span)
	}
	if !p.pipeline.Follow {
		return nil
	}
	for err == nil {
		err = p.log.DeliverNext()
	}
	if ctx.Err() == nil {
		p.log.DeliverRest()
		p.row.End(err)
	}
	return nil
}

func (p *pipe) Close() {
	if p.named != nil {
		p.named.close()
	}
	if p.copied != nil {
		p.copied.close()
		_ = os.Remove(p.copied.path) // the system clears its temporary files in the end
	}
}

// sniff waits for the pipe's first bytes and sets up its log. While following, it makes do with what one read gives.
func (p *pipe) sniff(ctx context.Context) {
	in := bufio.NewReaderSize(p.interruptible(ctx), startSize)
	want := in.Size()
	if p.pipeline.Follow {
		_, _ = in.Peek(1) // an error comes again when the log is read
		want = in.Buffered()
	}
	start, _ := in.Peek(want)
	p.content = contentOf(start, p.encoding)
	p.log = p.row.NewLog(p.lines(p.content, decompressed(in, start), otlp.Live), p.pipeline.Now())
}

// interruptible reads the pipe until ctx ends. A read of stdin cannot be stopped, so it is then left behind.
func (p *pipe) interruptible(ctx context.Context) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		var n int
		done := make(chan error, 1)
		if ctx.Err() == nil {
			p.pipeline.Detach(func() {
				var err error
				n, err = p.from.Read(buffer)
				done <- err
			})
		}
		select {
		case err := <-done:
			return n, err
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		}
	})
}
