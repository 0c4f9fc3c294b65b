package pipeline

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// findSpan places --since and --until. A duration counts back from now, or from the end of logs that are finished.
func (p *Pipeline) findSpan() (err error) {
	var first, last call.Instant
	endsNow := func(s Source) bool {
		_, stored := s.(Stored)
		return !stored
	}
	if p.RelativeSpan && !slices.ContainsFunc(p.sources, endsNow) {
		for _, s := range p.sources {
			from, to, err := s.(Stored).Extent(p.pool.ctx)
			if err != nil {
				return err
			}
			first, last = Widen(first, last, from, to)
		}
	}
	end := p.Now()
	if last != 0 && end.Sub(last.Time()).Abs() > liveWithin {
		end = last.Time()
	}
	p.span, err = p.PlaceSpan(first.Time(), end)
	return err
}

// Widen returns the extent that covers two others. An extent of zeros is empty.
func Widen(first, last, from, to call.Instant) (call.Instant, call.Instant) {
	if to == 0 {
		return first, last
	}
	return min(cmp.Or(first, from), from), max(last, to)
}

// load starts every source: at once if it has no stored logs, or else when all those have been read in time order.
func (p *Pipeline) load() {
	var stored []Stored
	for _, s := range p.sources {
		if st, ok := s.(Stored); ok {
			stored = append(stored, st)
		} else {
			p.start(s)
		}
	}
	from := p.span.Since
	if !from.IsZero() {
		from = from.Add(-WarmUp)
	}
	var waiting []Stored
	for _, s := range stored {
		if logs := s.Past(p.pool.ctx, from); len(logs) > 0 {
			p.past = append(p.past, logs...)
			waiting = append(waiting, s)
		} else {
			p.start(s)
		}
	}
	err := p.mergePast(p.firstOrdering())
	if errors.Is(err, errDisorder) {
		p.startOver(waiting, from)
		err = p.mergePast(sortFirst)
	}
	if err != nil {
		p.pool.stop(err)
	}
	p.loading = false
	if p.pool.ctx.Err() != nil {
		return
	}
	for _, l := range p.past {
		l.row.noteReadError(l.err)
		l.row.state = snapshot.SourceEnded
		if l.Grows {
			l.row.state = snapshot.SourceFollowing
		}
	}
	p.past = nil
	p.replayed = time.Time{}
	p.changed = true
	p.add(p.duplicates.endOfPast(p.intake()))
	p.releasePast()
	for _, s := range waiting {
		p.start(s)
	}
}

func (p *Pipeline) mergePast(o ordering) error {
	m := merge{pipeline: p, pool: p.pool, ordering: o, emit: p.takePast}
	return m.run(p.past)
}

// maxSortedForFilter is the most bytes that are sorted before OnCalls gets a call. A filter must start to print soon.
const maxSortedForFilter = 64 << 20

func (p *Pipeline) pastSize() (size int64) {
	for _, l := range p.past {
		size += l.Size
	}
	return size
}

// firstOrdering takes the stored logs to be in order, as nearly all are, unless a wrong start could not be taken back.
func (p *Pipeline) firstOrdering() ordering {
	piped := slices.ContainsFunc(p.past, func(l *Log) bool { return l.Piped })
	switch {
	case p.OnCalls != nil && (piped || p.pastSize() > maxSortedForFilter):
		return asWritten
	case piped, p.OnCalls != nil, p.Replay > 0, p.running > 0:
		return sortFirst
	}
	return stopAtDisorder
}

// startOver drops all that the stored logs have given, and opens them again.
func (p *Pipeline) startOver(stored []Stored, from time.Time) {
	for _, l := range p.past {
		l.row.forget()
	}
	p.engine, p.duplicates, p.past = p.newEngine(), duplicates{}, nil
	p.Recorder.Forget()
	for _, s := range stored {
		p.past = append(p.past, s.Past(p.pool.ctx, from)...)
	}
}

func (p *Pipeline) takePast(calls []call.Call) {
	switch {
	case p.Replay > 0 && p.OnSnapshot != nil:
		p.playInSteps(calls)
	case p.Replay > 0 && p.Follow:
		p.play(calls)
	case len(calls) == 0:
		p.attend()
	default:
		p.take(calls)
	}
}

// attend keeps the screen and the other sources going during a long load.
func (p *Pipeline) attend() {
	for range len(p.posts) {
		(<-p.posts)()
	}
	if !p.Now().Before(p.due) {
		p.publish()
	}
}

// catchingUp says whether some source has not delivered its past yet.
func (p *Pipeline) catchingUp() bool {
	return p.loading || slices.ContainsFunc(p.rows, func(r *Row) bool { return r.state == snapshot.SourceLoading })
}

// releasePast moves the watermark up to the present, once every source has delivered its past.
func (p *Pipeline) releasePast() {
	if p.Follow && !p.catchingUp() {
		p.engine.Flush(call.InstantOf(p.Now().Add(-p.reorderFor())))
	}
}

// progress is the share of the stored logs that has been read.
func (p *Pipeline) progress() float64 {
	done, size := int64(0), p.pastSize()
	for _, l := range p.past {
		done += l.position
	}
	if !p.loading || size == 0 || done > size { // compressed text outgrows its file
		return call.Unknown
	}
	return float64(done) / float64(size)
}
