package sources

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/parse"
	"ratetop/sources/demo"
	"ratetop/sources/history"
	"ratetop/sources/otlp"
	"ratetop/sources/pipeline"
	"ratetop/sources/remote"
	"ratetop/sources/tail"
)

// A Session reads a set of sources into one engine. Its methods can be called while Run runs.
type Session struct {
	pipeline *pipeline.Pipeline
	history  *history.History
	files    *tail.Files
	cfg      Config
	reread   *pipeline.Pipeline // the second reading, if there was one
}

// Open checks the configuration and opens the sources. Run must follow, since it closes them.
func Open(cfg Config) (*Session, error) {
	parser, err := parse.New(cfg.Parse)
	if err != nil {
		return nil, err
	}
	cfg.Model.KeepKeys = cfg.Parse.KeyBy != ""
	h := &history.History{Keep: cfg.Follow && cfg.Model.History}
	p := pipeline.New(pipeline.Options{
		Parser: parser, Model: cfg.Model, Recorder: h, OnCalls: cfg.OnCalls, OnSnapshot: cfg.OnSnapshot,
		Follow: cfg.Follow, WallClock: cfg.WallClock, Replay: cfg.Replay, Simulated: cfg.Demo,
		PlaceSpan: cfg.span, RelativeSpan: cfg.Since.relative() || cfg.Until.relative(),
	})
	h.Pipeline = p
	opener, err := tail.NewOpener(p, h, cfg.Encoding)
	if err != nil {
		return nil, err
	}
	opener.Output = cfg.Output
	s := &Session{p, h, &tail.Files{Opener: opener}, cfg, nil}
	if err := s.addSources(&cfg); err != nil {
		p.Close()
		return nil, err
	}
	return s, nil
}

// addSources opens every input that the configuration names, in the order of their rows under Sources.
func (s *Session) addSources(cfg *Config) error {
	add := func(source pipeline.Source, err error) error {
		if err == nil {
			s.pipeline.Add(source)
		}
		return err
	}
	asking := remote.Options{Pipeline: s.pipeline, For: cfg.For, Interval: cfg.Interval, HTTPConfig: cfg.HTTPConfig}
	s.pipeline.Add(s.files)
	for _, text := range cfg.Sources {
		spec, err := s.files.ParseSpec(text)
		switch {
		case err != nil:
		case spec.Kind == tail.URL:
			err = add(remote.Scrape(spec.Target, spec.Job, asking))
		case spec.Kind == tail.Pipe:
			err = add(s.files.OpenPipe(spec, cfg.Stdin))
		default:
			err = s.files.Add(spec)
		}
		if err != nil {
			return err
		}
	}
	s.files.SkipArchives()
	for _, pages := range s.files.SavedScrapes() {
		s.pipeline.Add(pages)
	}
	for _, url := range cfg.Prometheus {
		if err := add(remote.Prometheus(url, asking)); err != nil {
			return err
		}
	}
	if cfg.VictoriaLogs != "" {
		if err := add(remote.VictoriaLogs(cfg.VictoriaLogs, cfg.Query, asking)); err != nil {
			return err
		}
	}
	if cfg.OTLP != "" {
		if err := add(otlp.Listen(otlp.Options{Pipeline: s.pipeline, Address: cfg.OTLP, Token: cfg.OTLPToken, For: cfg.For})); err != nil {
			return err
		}
	}
	if cfg.Demo {
		s.pipeline.Add(demo.Open(s.pipeline))
	}
	return nil
}

// Run reads the sources to their end or, with Config.Follow, until ctx ends. It returns the last snapshot.
//
// Long files that are not followed are read twice when they teach something late, so that it applies from their start.
func (s *Session) Run(ctx context.Context) (*snapshot.Snapshot, error) {
	first, err := s.pipeline.Run(ctx)
	live := func(src snapshot.Source) bool { return src.Kind != snapshot.FileSource }
	if err != nil || s.cfg.Follow || s.cfg.OnSnapshot != nil || slices.ContainsFunc(first.Sources, live) {
		return first, err
	}
	known, needed := s.pipeline.Engine().SecondReading()
	if !needed {
		return first, nil
	}
	cfg := s.cfg
	cfg.Model.Knowledge = known
	again, err := Open(cfg)
	if err != nil {
		return first, nil //nolint:nilerr // a file has gone meanwhile, and what was read of it stands
	}
	s.pipeline.Release()
	s.reread = again.pipeline
	return s.reread.Run(ctx)
}

// Snapshots delivers the state whenever it changes, and as it ages. A slow reader gets only the latest. The channel
// closes when Run returns.
func (s *Session) Snapshots() <-chan *snapshot.Snapshot { return s.pipeline.Snapshots() }

// Engine returns the engine, for use once Run has returned.
func (s *Session) Engine() *model.Engine { return cmp.Or(s.reread, s.pipeline).Engine() }

// At returns the state at an earlier moment, by reading the time before it through a fresh engine.
func (s *Session) At(ctx context.Context, t time.Time) (*snapshot.Snapshot, error) {
	return s.history.At(ctx, t)
}

// Calls returns the latest calls that q selects, oldest first. whole is false when some of the span is no longer
// retained. With no q.From, it looks as far back as is cheap, and at least 10 minutes from q.To.
func (s *Session) Calls(ctx context.Context, q call.Query) (calls []call.Call, whole bool, err error) {
	return s.history.Calls(ctx, q)
}

// WhatIf replays a key's demand from one time to another. With no changes, it ranks candidates.
func (s *Session) WhatIf(ctx context.Context, key call.KeyID, from, to time.Time, changes []whatif.Change) (whatif.WhatIf, error) {
	return s.history.WhatIf(ctx, key, from, to, changes)
}
