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
	copied *file      // a temporary file with all of its text, if its end had to be known first

	reader  *pipeReader
	in      *bufio.Reader // buffers reader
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
	_, err = io.Copy(tmp, p.open(ctx))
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
		return p.backlog(ctx)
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

// backlog returns a followed pipe's log if it starts with many lines at once, and those have times to be put in order by.
// Fewer lines fit in the engine's reorder buffer.
func (p *pipe) backlog(ctx context.Context) []*pipeline.Log {
	in := p.open(ctx)
	if p.pipeline.OnCalls != nil {
		return nil
	}
	p.reader.backlog = newBacklog()
	start, err := in.Peek(startSize)
	if err != nil {
		return nil
	}
	c := contentOf(start, p.encoding)
	if c.scrape || c.batches || c.grows() && !timeOfDay.Match(start[:sniffSize]) {
		return nil
	}
	if !c.grows() { // an archive or a document cannot be read on after a pause
		p.reader.backlog = nil
	}
	p.sniff(ctx)
	p.log.Piped, p.log.Grows = true, c.grows()
	p.log.MidLine = func() bool { return p.reader.err == nil }
	return []*pipeline.Log{p.log}
}

func (p *pipe) Run(ctx context.Context, span pipeline.Span) (err error) {
	if p.pipeline.Follow {
		p.reader.backlog = nil
	}
	if p.log == nil {
		p.sniff(ctx)
	}
	if p.named != nil && p.named.failure() != nil {
		return p.row.Finish(pipeline.WithoutPath(p.named.failure()))
	}
	if p.content.scrape {
		return (&savedScrapes{p.Opener, p.row, []io.Reader{p.log.Text}}).Run(ctx, span)
	}
	if !p.pipeline.Follow || p.log.Piped && !p.log.Grows {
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
	in := p.open(ctx)
	want := in.Size()
	if p.pipeline.Follow {
		_, _ = in.Peek(1) // an error comes again when the log is read
		want = in.Buffered()
	}
	start, _ := in.Peek(want)
	p.content = contentOf(start, p.encoding)
	p.log = p.content.newLog(p.row, p.lines(p.content, decompressed(in, start), otlp.Live), p.pipeline.Now())
}

func (p *pipe) open(ctx context.Context) *bufio.Reader {
	if p.in == nil {
		p.reader = &pipeReader{ctx: ctx, pipeline: p.pipeline, from: p.from}
		p.in = bufio.NewReaderSize(p.reader, startSize)
	}
	return p.in
}
