package pipeline

import (
	"fmt"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
)

const (
	// frame is the shortest time between two snapshots.
	frame = 40 * time.Millisecond
	// minReorder is how long a live call waits for earlier ones from other sources.
	minReorder = 2 * time.Second
	// It waits as long as a file's or a pipe's lines have lagged within lagMemory, with a margin, up to maxReorder.
	maxReorder, lagMemory = 30 * time.Second, 10 * time.Minute
	// Input with a call this recent is live.
	liveWithin = 10 * time.Minute
)

// publishing is the part of a Pipeline that decides when to take a snapshot, and on which clock.
type publishing struct {
	changed    bool          // something has come since the latest snapshot
	tickSoon   bool          // the next tick is at most a frame away
	due        time.Time     // the earliest time for the next snapshot
	overdue    time.Time     // until then, queued lines are read before another snapshot is taken
	aging      time.Time     // when the next snapshot is due even if nothing comes
	live       bool          // snapshots are on the wall clock
	arrivals   []arrival     // those that the watermark has not passed yet
	lag        time.Duration // the longest that a line has come after a later one
	lagSeen    time.Time
	zoneNotice string
}

// An arrival says that by a wall time, calls up to latest had come.
type arrival struct {
	wall   time.Time
	latest call.Instant
}

// Snapshots delivers the state whenever it changes, and as it ages. A slow reader gets only the latest. The channel
// closes when Run returns.
func (p *Pipeline) Snapshots() <-chan *snapshot.Snapshot { return p.snapshots }

// tick moves the watermark on, publishes if there is news, and returns the time to the next tick.
func (p *Pipeline) tick() time.Duration {
	now := p.Now()
	holding := false
	for _, row := range p.rows {
		if row.assembler.Holding() && row.state != snapshot.SourceLoading {
			calls := row.assembler.Idle(now)
			p.checkZone(row, calls)
			p.noteLag(calls)
			p.take(calls)
			holding = true
		}
	}
	if p.running == 0 && !p.loading {
		p.add(p.duplicates.flush(p.intake()))
	} else {
		p.add(p.duplicates.expire(p.intake()))
	}
	holding = holding || p.duplicates.nginx.access.size() > 0 || p.duplicates.nginx.lines[refusal].size() > 0
	if p.changed {
		p.arrivals = append(p.arrivals, arrival{now, p.engine.Latest()})
	}
	// While a back end is still delivering its past, its calls are not late.
	for len(p.arrivals) > 0 && (now.Sub(p.arrivals[0].wall) >= p.reorderFor() || p.running == 0) && !p.catchingUp() {
		p.engine.Flush(p.arrivals[0].latest)
		p.arrivals = p.arrivals[1:]
		p.changed = true
	}
	if (p.changed || !now.Before(p.aging)) && !now.Before(p.due) && (len(p.posts) < cap(p.posts)/2 || !now.Before(p.overdue)) {
		p.publish()
	}
	p.tickSoon = p.changed || holding
	if p.tickSoon {
		return frame
	}
	next := p.aging.Sub(now)
	if len(p.arrivals) > 0 {
		next = min(next, p.arrivals[0].wall.Add(p.reorderFor()).Sub(now))
	}
	return max(next, frame)
}

// ExpectDelay makes live calls wait this long for earlier ones. It is for a source that delivers in batches.
func (p *Pipeline) ExpectDelay(d time.Duration) { p.delay.Store(int64(d)) }

// reorderFor is how far the watermark stays behind the calls that have come.
func (p *Pipeline) reorderFor() time.Duration {
	wait := max(minReorder, time.Duration(p.delay.Load()))
	if p.Now().Sub(p.lagSeen) < lagMemory {
		wait = max(wait, min(p.lag+p.lag/2, maxReorder))
	}
	return wait
}

// noteLag measures how far lines that were just written are behind other sources', as they are when their writer buffers.
// A lag past maxReorder is left out, since waiting would not help.
func (p *Pipeline) noteLag(calls []call.Call) {
	if !p.live || len(calls) == 0 || calls[0].Time == 0 {
		return
	}
	lag, now := p.engine.Latest().Sub(calls[0].Time), p.Now()
	if lag <= maxReorder && (lag > p.lag || now.Sub(p.lagSeen) > lagMemory/2 && lag > minReorder/2) {
		p.lag, p.lagSeen = lag, now
	}
}

// watched says whether anyone reads Snapshots.
func (p *Pipeline) watched() bool { return p.Follow && p.OnCalls == nil }

func (p *Pipeline) publish() {
	p.changed = false
	if !p.watched() {
		p.aging = p.Now().Add(time.Hour)
		return
	}
	if p.OnSnapshot != nil {
		p.handOver()
		return
	}
	began := p.Now()
	s := p.snapshot()
	select {
	case <-p.snapshots:
	default:
	}
	p.snapshots <- s

	// With very many keys, or with lines waiting, snapshots come less often, so that reading keeps most of the time.
	now := p.Now()
	took := now.Sub(began)
	rest := 2*took - 4*frame
	if p.loading {
		rest = 8 * took
	}
	p.due = now.Add(max(frame, rest))
	p.overdue = now.Add(2 * took)
	switch {
	case p.WallClock: // an exporter, whose scrapes come seconds apart
		p.due = p.due.Add(10 * frame)
		p.aging = now.Add(time.Second)
	case s.Mode != snapshot.LiveMode:
		p.aging = now.Add(time.Minute)
	case slices.ContainsFunc(s.Keys, draining):
		p.aging = now.Add(250 * time.Millisecond)
	default:
		p.aging = now.Truncate(time.Second).Add(time.Second)
	}
}

// handOver gives a snapshot to OnSnapshot. Nobody is looking, so they come seldom, and the more so the more they cost.
func (p *Pipeline) handOver() {
	const (
		shortest, usual, longest = 500 * time.Millisecond, time.Second, 3 * time.Second
		idleRest                 = 300 // times a snapshot's cost, which keeps an idle process under 1% of a core
	)
	if p.loading {
		return
	}
	began := p.Now()
	p.OnSnapshot(p.snapshot())
	now := p.Now()
	took := now.Sub(began)
	p.due = now.Add(max(shortest, 4*took))
	p.overdue = p.due
	p.aging = now.Add(min(max(usual, idleRest*took), longest))
}

func draining(k *snapshot.Key) bool {
	g, ok := k.Gauge(call.BucketTrack)
	return ok && g.Used > 0
}

func (p *Pipeline) snapshot() *snapshot.Snapshot {
	now, latest := p.Now(), p.engine.Latest().Time()
	p.live = p.live || p.Follow && p.span.Until.IsZero() && p.Replay == 0 && (p.WallClock || now.Sub(latest).Abs() < liveWithin)
	at := p.replayed
	// A log's clock that runs a little ahead is followed, so that no call lies in the future.
	if p.live || p.Follow && latest.IsZero() && at.IsZero() {
		at = now
		if latest.After(now) && latest.Sub(now) < liveWithin {
			at = latest
		}
	}
	var sources []snapshot.Source
	complete := len(p.rows) > 0
	for _, row := range p.rows {
		sources = append(sources, row.describe())
		complete = complete && sources[len(sources)-1].Complete && !p.loading
	}
	if complete && p.span.Until.IsZero() && p.Replay == 0 {
		p.flush()
		p.engine.End()
	}
	s := p.engine.Snapshot(at)
	s.Sources = sources
	if p.live || p.Follow && latest.IsZero() && len(s.Keys) == 0 {
		s.Mode = snapshot.LiveMode
	}
	s.Simulated = p.Simulated
	s.Loading = p.Follow && p.catchingUp() && p.replayed.IsZero()
	s.Progress = p.progress()
	if p.folded.Name != "" {
		s.Sources = append(s.Sources, p.folded)
	}
	s.Notices = append(s.Notices, p.copyNotices()...)
	if p.zoneNotice != "" {
		s.Notices = append(s.Notices, p.zoneNotice)
	}
	if !p.replayed.IsZero() {
		s.Notices = append(s.Notices, fmt.Sprintf("playing at %gx", p.Replay))
	}
	p.Recorder.KeepSnapshot(s)
	return s
}

// checkZone notices lines that were just written with a time that is whole hours off: a wrong zone.
func (p *Pipeline) checkZone(row *Row, calls []call.Call) {
	if row.Kind != snapshot.FileSource || len(calls) == 0 || calls[len(calls)-1].Time == 0 {
		return
	}
	off, side := p.Now().Sub(calls[len(calls)-1].Time.Time()), "behind"
	if off < 0 {
		off, side = -off, "ahead of"
	}
	if hours := off.Round(30 * time.Minute); hours >= time.Hour && hours <= 26*time.Hour && (off-hours).Abs() < time.Minute {
		p.zoneNotice = fmt.Sprintf("new lines of %s are %s %s the clock: give their zone with --tz", row.Name, human.Duration(hours), side)
	}
}
