package sources

import (
	"bytes"
	"cmp"
	"time"

	"ratetop/model"
	"ratetop/sources/internal/remote"
)

// A link joins a remote source to the session. The source is made once the span of time is known.
type link struct {
	source *source
	make   func(remote.Options) (remote.Source, error)
}

func (s *Session) link(build func(remote.Options) (remote.Source, error)) {
	l := &link{s.newSource("", "", ""), build}
	if r, err := build(s.remoteOptions()); err == nil {
		l.source.name, l.source.kind = r.Name, r.Kind
	}
	s.remotes, s.sources = append(s.remotes, l), append(s.sources, l.source)
}

func (s *Session) remoteOptions() remote.Options {
	return remote.Options{
		Parser: s.parser, Follow: s.cfg.Follow, Since: s.since, Until: s.until,
		For: s.cfg.For, Interval: cmp.Or(s.cfg.Interval, 2*time.Second), HTTPConfig: s.cfg.HTTPConfig,
	}
}

func (s *Session) startRemote(l *link) error {
	r, err := l.make(s.remoteOptions())
	if err != nil {
		return err
	}
	src := l.source
	lines := stream{source: src, splitter: s.newSplitter(src, s.now())}
	sink := remote.Sink{
		Metrics: func(m *model.Metrics) {
			s.post(func() {
				s.engine.AddMetrics(m)
				s.history.keepMetrics(m)
			})
		},
		Lines: func(text []byte) {
			for r := bytes.NewReader(text); r.Len() > 0; {
				b, _ := lines.splitter.Next(r, blockSize) // reading memory cannot fail
				s.deliver(&lines, b, false)
			}
		},
		Health: func(h remote.Health) {
			s.post(func() {
				if src.err = h.Err; h.Err != nil {
					s.engine.ScrapeFailed(src.name)
				} else {
					src.health, src.updated = h, s.now()
				}
			})
		},
		CaughtUp: func() { s.post(func() { s.caughtUp(src, model.SourceFollowing) }) },
	}
	s.producers, s.behind, src.state = s.producers+1, s.behind+1, model.SourceLoading
	s.crew.spawn(func() {
		err := r.Run(s.crew.ctx, sink)
		if err != nil && !s.cfg.Follow {
			s.crew.stop(err)
		}
		s.post(func() {
			s.producers, src.err = s.producers-1, err
			s.caughtUp(src, model.SourceEnded)
		})
	})
	return nil
}

func (s *Session) caughtUp(src *source, state model.SourceState) {
	if src.state == model.SourceLoading {
		s.behind--
		s.take(src.assembler.Flush(s.now()))
		if s.cfg.Follow && s.behind == 0 && !s.loading {
			s.engine.Settle(model.InstantOf(s.now().Add(-reorderFor)))
		}
	}
	src.state = state
}
