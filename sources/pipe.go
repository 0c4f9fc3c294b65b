package sources

import (
	"bufio"
	"errors"
	"io"
	"os"

	"ratetop/model"
	"ratetop/sources/internal/remote"
)

// A pipe is a source that can be read only once, and whose reading can block.
type pipe struct {
	stream
	from   io.Reader
	closer io.Closer // nil for stdin
}

func (s *Session) openPipe(spec spec) error {
	p := &pipe{from: s.cfg.Stdin}
	if p.source = s.newSource("stdin", model.PipeSource, spec.job); spec.target != "-" {
		handle, err := os.Open(spec.target)
		if err != nil {
			return cannotRead(spec.target, err)
		}
		p.source, p.from, p.closer = s.newSource(spec.target, model.PipeSource, spec.job), handle, handle
	}
	if p.from == nil {
		return errors.New("there is no standard input to read")
	}
	s.pipes, s.sources = append(s.pipes, p), append(s.sources, p.source)
	return nil
}

func (p *pipe) close() {
	if p.closer != nil {
		_ = p.closer.Close() // it was only read
	}
}

// sniff waits for the pipe's first bytes and sets up its stream. While following, it makes do with what one read gives.
func (s *Session) sniff(p *pipe) shape {
	in := bufio.NewReaderSize(p.from, 32*sniffSize)
	want := in.Size()
	if s.cfg.Follow {
		_, _ = in.Peek(1) // an error comes again when the stream is read
		want = in.Buffered()
	}
	head, _ := in.Peek(want)
	shape := shapeOf(head, s.encoding)
	p.text, p.splitter = shape.text(decompressed(in, head), s.encoding), s.newSplitter(p.source, s.now())
	return shape
}

// savedScrape is the pipe as a metrics page.
func (p *pipe) savedScrape(o remote.Options) (remote.Source, error) {
	page := func() (io.ReadCloser, error) { return io.NopCloser(p.text), nil }
	return remote.Saved(p.source.name, p.source.job, []func() (io.ReadCloser, error){page}, o), nil
}

// startPipe follows a pipe. Nobody waits for its goroutine: a read of stdin cannot be interrupted.
func (s *Session) startPipe(p *pipe) {
	s.producers++
	p.source.state = model.SourceFollowing
	go s.crew.guard(func() {
		if s.sniff(p).scrape {
			s.post(func() {
				s.producers--
				_ = s.startRemote(&link{p.source, p.savedScrape}) // savedScrape cannot fail
			})
			return
		}
		var err error
		for err == nil && s.crew.ctx.Err() == nil {
			b, readErr := p.splitter.Next(p.text, blockSize)
			s.deliver(&p.stream, b, true)
			err = readErr
		}
		s.deliver(&p.stream, p.splitter.Rest(), true)
		s.post(func() {
			s.producers--
			s.take(p.source.assembler.Flush(s.now()))
			p.source.end(err)
		})
	})
}

// end records that a source has no more to give. An archive that stops short is broken input, not a failure.
func (src *source) end(err error) {
	if src.state = model.SourceEnded; err != nil && !errors.Is(err, io.EOF) {
		src.broken = append(src.broken, model.Problem{Reason: "cannot be read further: " + cause(err).Error()})
	}
}
