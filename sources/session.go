package sources

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/text/encoding"

	"ratetop/internal/human"
	"ratetop/model"
	"ratetop/parse"
)

// A Session reads a set of sources into one engine. Its methods can be called while Run runs.
type Session struct {
	cfg      Config
	parser   *parse.Parser
	encoding encoding.Encoding
	now      func() time.Time

	// Tests vary these.
	workers, blockSize int
	pollOnly           bool

	specs   []spec
	files   []*file
	pipes   []*pipe
	remotes []*link
	spooled []string // temporary copies of pipes

	// The rest belongs to Run's goroutine. Others reach it through posts.
	crew      *crew
	posts     chan func()
	engine    *model.Engine
	since     time.Time
	until     time.Time
	sources   []*source
	gone      model.Source // the sum of those that foldRows has taken away
	twins     twins
	producers int // pipes, remotes and followers that have not ended
	behind    int // those of them that have not yet delivered their past
	display

	history   history
	snapshots chan *model.Snapshot
}

// Open checks the configuration and opens the sources. Run must follow, since it closes them.
func Open(cfg Config) (*Session, error) {
	s := &Session{cfg: cfg, now: time.Now, workers: defaultWorkers(), posts: make(chan func(), 16), snapshots: make(chan *model.Snapshot, 1)}
	var err error
	if s.parser, err = parse.New(cfg.Parse); err != nil {
		return nil, err
	}
	if s.encoding, err = encodingNamed(cfg.Encoding); err != nil {
		return nil, err
	}
	if err := s.open(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *Session) newSource(name string, kind model.SourceKind, job string) *source {
	return &source{name: human.Clean(name), kind: kind, job: job, assembler: s.parser.NewAssembler()}
}

func (s *Session) close() {
	for _, f := range s.files {
		f.close()
	}
	for _, p := range s.pipes {
		p.close()
	}
	for _, path := range s.spooled {
		_ = os.Remove(path) // the system clears its temporary files in the end
	}
}

// Run reads the sources to their end or, with Config.Follow, until ctx ends. It returns the last snapshot.
func (s *Session) Run(ctx context.Context) (*model.Snapshot, error) {
	defer close(s.snapshots)
	s.crew = s.newCrew(ctx)
	defer s.close()
	defer s.crew.dismiss()

	var last *model.Snapshot
	s.crew.guard(func() {
		s.loading = true
		s.engine = model.NewEngine(s.cfg.Model)
		s.publish()
		if err := s.start(); err != nil {
			s.crew.stop(err)
			return
		}
		s.load()
		s.serve()
		s.flush()
		last = s.snapshot()
	})
	if err := context.Cause(s.crew.ctx); err != nil && (!errors.Is(err, context.Cause(ctx)) || !s.cfg.Follow) {
		return nil, err
	}
	return last, nil
}

// start settles the span of time, and starts the sources that run by themselves.
func (s *Session) start() (err error) {
	if s.since, s.until, err = s.findSpan(); err != nil {
		return err
	}
	opts := s.cfg.Model
	opts.Since, opts.Until = s.since, s.until
	s.engine = model.NewEngine(opts)
	s.history.start(s.cfg.Follow && opts.History)
	for _, l := range s.remotes {
		if err := s.startRemote(l); err != nil {
			return err
		}
	}
	if s.cfg.Follow {
		for _, p := range s.pipes {
			s.startPipe(p)
		}
	}
	return nil
}

// post runs a task on the session's goroutine. It blocks while that is behind, so that no input is ever dropped.
func (s *Session) post(task func()) bool { return send(s.crew.ctx, s.posts, task) }

// serve runs posts until the sources or the context end.
func (s *Session) serve() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	// A dashboard stays open on sources that have ended; a stream of events does not.
	for s.producers > 0 || s.cfg.Follow && s.cfg.OnCalls == nil {
		select {
		case task := <-s.posts:
			task()
			if s.changed = true; !s.brisk {
				s.brisk = true
				timer.Reset(max(s.due.Sub(s.now()), 0))
			}
		case <-timer.C:
			timer.Reset(s.tick())
		case <-s.crew.ctx.Done():
			return
		}
	}
}

// deliver passes a block of a followed source through the workers and on to the engine.
func (s *Session) deliver(st *stream, b *parse.Block, fresh bool) {
	if b == nil {
		return
	}
	if fresh {
		b.Arrived = s.now()
	}
	p, src, segment := s.crew.parse(b), st.source, st.segment
	s.post(func() {
		if !s.crew.wait(p) {
			return
		}
		s.history.index(segment, b)
		calls := src.assembler.Assemble(b)
		if src.updated = s.now(); fresh {
			s.checkClock(src, calls)
		}
		segment.cover(calls)
		s.take(calls)
	})
}

// take gives calls to the engine, once each.
func (s *Session) take(calls []model.Call) {
	s.add(s.twins.filter(calls, len(s.sources) > 1, s.countTwin))
}

func (s *Session) countTwin(name string) {
	for _, src := range s.sources {
		if src.name == name {
			src.twins++
			return
		}
	}
}

func (s *Session) add(calls []model.Call) {
	if len(calls) == 0 {
		return
	}
	s.changed = true
	if s.cfg.OnCalls == nil {
		s.engine.Add(calls)
		s.history.keep(calls)
		return
	}
	within, kept := model.Query{From: s.since, To: s.until}, calls[:0]
	for i := range calls {
		if within.Matches(&calls[i]) {
			kept = append(kept, calls[i])
		}
	}
	if err := s.cfg.OnCalls(kept); err != nil {
		s.crew.stop(err)
	}
}

// flush gives the engine everything that is held back anywhere.
func (s *Session) flush() {
	for _, src := range s.sources {
		s.take(src.assembler.Flush(s.now()))
	}
	s.add(s.twins.flush())
	s.engine.Finish()
	s.loading = false
}
