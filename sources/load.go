package sources

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"

	"ratetop/model"
	"ratetop/parse"
)

// warmUp is how long before a span its calls are read, so that 10-minute quotas are right from its start.
const warmUp = 10 * time.Minute

// load reads what the files hold now, in time order, and then hands them to the follower.
func (s *Session) load() {
	var feeds []*feed
	var files []*file
	for _, f := range s.files {
		if f.passed() {
			continue
		}
		s.size += f.info.Size()
		if !s.since.IsZero() {
			s.skipTo(f, model.InstantOf(s.since.Add(-warmUp)))
			s.done += f.offset
		}
		feeds = append(feeds, &feed{stream: &f.stream, assembler: f.source.assembler, endsWhole: func() bool { return s.endsWhole(f) }})
		files = append(files, f)
	}
	for _, p := range s.pipes {
		switch {
		case s.cfg.Follow, p.from == nil:
		case s.sniff(p).scrape:
			_ = s.startRemote(&link{p.source, p.savedScrape}) // savedScrape cannot fail
		default:
			feeds = append(feeds, &feed{stream: &p.stream, assembler: p.source.assembler, detached: true})
		}
	}

	s.merge(s.crew, feeds, func(f *feed, b *parse.Block) {
		s.done, f.source.updated = s.done+int64(b.Len()), s.now()
		s.history.index(f.segment, b)
	}, func(calls []model.Call) bool {
		if s.cfg.Replay > 0 && s.cfg.Follow {
			s.play(calls)
		} else if s.take(calls); len(calls) == 0 {
			s.attend()
		}
		return s.crew.ctx.Err() == nil
	})
	if s.crew.ctx.Err() != nil {
		return
	}
	for _, f := range feeds {
		if errors.Is(f.err, errRewritten) { // the follower takes it from here
			f.err = nil
		}
		f.source.end(f.err)
	}
	s.loading, s.replayed, s.changed = false, time.Time{}, true
	s.add(s.twins.flush())
	if s.cfg.Follow {
		if s.behind == 0 {
			s.engine.Settle(model.InstantOf(s.now().Add(-reorderFor)))
		}
		s.startFollowing(files)
	}
}

// attend keeps the screen and the other sources going during a long load.
func (s *Session) attend() {
	for range len(s.posts) {
		(<-s.posts)()
	}
	if s.cfg.Follow && !s.now().Before(s.due) {
		s.publish()
	}
}

// endsWhole says whether a file's last line is complete although no newline follows it. A writer may be half-way
// through it, and a buffered one can stay so for minutes.
func (s *Session) endsWhole(f *file) bool {
	if !s.cfg.Follow || !f.shape.grows() {
		return true
	}
	if line := f.splitter.Pending(); bytes.HasPrefix(line, []byte("{")) {
		return json.Valid(line)
	}
	return s.now().Sub(f.info.ModTime()) > lateWriter
}
