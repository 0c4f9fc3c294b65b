package sources

import (
	"fmt"
	"slices"
	"time"

	"ratetop/internal/human"
	"ratetop/model"
)

const (
	// frame is the shortest time between two snapshots.
	frame = 40 * time.Millisecond
	// reorderFor is how long a live call waits for earlier ones from other sources.
	reorderFor = 2 * time.Second
	// Input with a call this recent is live.
	liveWithin = 10 * time.Minute
)

// display is the part of a Session that decides when to publish, and on which clock.
type display struct {
	changed bool      // since the latest snapshot
	brisk   bool      // the next tick is at most a frame away
	due     time.Time // the earliest time for the next snapshot
	overdue time.Time // until then, lines that wait come first
	aging   time.Time // when time alone will call for one
	live    bool
	marks   []arrival // not yet settled

	loading    bool
	done, size int64
	replayed   time.Time // the clock of --replay
	offClock   string
}

// An arrival says that by a wall time, calls up to latest had come.
type arrival struct {
	wall   time.Time
	latest model.Instant
}

// Snapshots delivers the state whenever it changes, and as it ages. A slow reader gets only the latest. The channel
// closes when Run returns.
func (s *Session) Snapshots() <-chan *model.Snapshot { return s.snapshots }

// tick lets go of what has waited long enough, publishes if there is news, and returns the time to the next tick.
func (s *Session) tick() time.Duration {
	if s.brisk = false; !s.cfg.Follow {
		s.brisk = true // a report is never in a hurry, and must not depend on when lines came
		return time.Hour
	}
	now, holding := s.now(), s.twins.holding()
	for _, src := range s.sources {
		if src.assembler.Holding() && src.state != model.SourceLoading {
			calls := src.assembler.Idle(now)
			s.checkClock(src, calls)
			s.take(calls)
			holding = true
		}
	}
	s.add(s.twins.idle())
	if s.changed {
		s.marks = append(s.marks, arrival{now, s.engine.Latest()})
	}
	// While a back end is still delivering its past, its calls are not late.
	for len(s.marks) > 0 && s.behind == 0 && (now.Sub(s.marks[0].wall) >= reorderFor || s.producers == 0) {
		s.engine.Settle(s.marks[0].latest)
		s.marks, s.changed = s.marks[1:], true
	}
	if (s.changed || !now.Before(s.aging)) && !now.Before(s.due) && (len(s.posts) < cap(s.posts)/2 || !now.Before(s.overdue)) {
		s.publish()
	}
	if s.brisk = s.changed || holding; s.brisk {
		return frame
	}
	next := s.aging.Sub(now)
	if len(s.marks) > 0 {
		next = min(next, s.marks[0].wall.Add(reorderFor).Sub(now))
	}
	return max(next, frame)
}

func (s *Session) publish() {
	if !s.cfg.Follow || s.cfg.OnCalls != nil {
		s.changed, s.aging = false, s.now().Add(time.Hour)
		return
	}
	began := s.now()
	snapshot := s.snapshot()
	select {
	case <-s.snapshots:
	default:
	}
	s.snapshots <- snapshot

	// With very many keys, or with lines waiting, snapshots come less often, so that reading keeps most of the time.
	now := s.now()
	took := now.Sub(began)
	rest := 2*took - 4*frame
	if s.loading {
		rest = 8 * took
	}
	s.changed, s.due, s.overdue = false, now.Add(max(frame, rest)), now.Add(2*took)
	switch {
	case s.cfg.WallClock: // nobody is watching: scrapes come seconds apart
		s.due, s.aging = s.due.Add(10*frame), now.Add(time.Second)
	case snapshot.Mode != model.LiveMode:
		s.aging = now.Add(time.Minute)
	case slices.ContainsFunc(snapshot.Keys, draining):
		s.aging = now.Add(250 * time.Millisecond)
	default:
		s.aging = now.Truncate(time.Second).Add(time.Second)
	}
}

func draining(k *model.Key) bool {
	g, ok := k.Gauge(model.BucketTrack)
	return ok && g.Used > 0
}

func (s *Session) snapshot() *model.Snapshot {
	now, latest := s.now(), s.engine.Latest().Time()
	s.live = s.live || s.cfg.Follow && s.until.IsZero() && s.cfg.Replay == 0 && (s.cfg.WallClock || now.Sub(latest).Abs() < liveWithin)
	at := s.replayed
	// A log's clock that runs a little ahead is followed, so that no call lies in the future.
	if s.live || s.cfg.Follow && latest.IsZero() && at.IsZero() {
		if at = now; latest.After(now) && latest.Sub(now) < liveWithin {
			at = latest
		}
	}
	snapshot := s.engine.Snapshot(at)
	if s.live || s.cfg.Follow && latest.IsZero() && len(snapshot.Keys) == 0 {
		snapshot.Mode = model.LiveMode
	}
	snapshot.Simulated = s.cfg.Demo
	snapshot.Loading, snapshot.Progress = s.cfg.Follow && (s.loading || s.behind > 0) && s.replayed.IsZero(), model.Unknown
	if s.loading && s.done <= s.size && s.size > 0 { // compressed text outgrows its file
		snapshot.Progress = float64(s.done) / float64(s.size)
	}
	for _, src := range s.sources {
		snapshot.Sources = append(snapshot.Sources, src.describe())
	}
	if s.gone.Name != "" {
		snapshot.Sources = append(snapshot.Sources, s.gone)
	}
	if s.offClock != "" {
		snapshot.Notices = append(snapshot.Notices, s.offClock)
	}
	if !s.replayed.IsZero() {
		snapshot.Notices = append(snapshot.Notices, fmt.Sprintf("playing at %gx", s.cfg.Replay))
	}
	s.history.describe(snapshot)
	return snapshot
}

// checkClock notices lines that were just written with a time that is whole hours off: a wrong zone.
func (s *Session) checkClock(src *source, calls []model.Call) {
	if src.kind != model.FileSource || len(calls) == 0 || calls[len(calls)-1].Time == 0 {
		return
	}
	off, side := s.now().Sub(calls[len(calls)-1].Time.Time()), "behind"
	if off < 0 {
		off, side = -off, "ahead of"
	}
	if hours := off.Round(30 * time.Minute); hours >= time.Hour && hours <= 26*time.Hour && (off-hours).Abs() < time.Minute {
		s.offClock = fmt.Sprintf("new lines of %s are %s %s the clock: give their zone with --tz", src.name, human.Duration(hours), side)
	}
}
