package pipeline

import (
	"time"

	"ratetop/model/call"
)

// skipIdle is the longest that a replay waits for the next call.
const skipIdle = 2 * time.Second

// play feeds calls at Replay times their own speed.
func (p *Pipeline) play(calls []call.Call) {
	step := time.Duration(float64(frame) * p.Replay)
	for i := range calls {
		t := calls[i].Time.Time()
		if next := t.Add(-step * (skipIdle / frame)); !t.IsZero() && (p.replayed.IsZero() || t.Before(p.span.Since)) {
			p.replayed = t
		} else if next.After(p.replayed) {
			p.replayed = next
		}
		for t.After(p.replayed) && p.pool.ctx.Err() == nil {
			p.engine.Flush(call.InstantOf(p.replayed))
			p.attend()
			time.Sleep(frame)
			p.replayed = p.replayed.Add(step)
		}
		p.take(calls[i : i+1])
	}
}

// A stepped replay takes a snapshot every calmStep of the log's time, and every busyStep for busyFor after a failed call.
const calmStep, busyStep, busyFor = 30 * time.Second, 2 * time.Second, 30 * time.Second

// maxIdleSteps caps the snapshots between two calls, so that a gap of months takes no longer than one of hours.
const maxIdleSteps = 500

// stepping is the state of a replay for OnSnapshot.
type stepping struct {
	next     time.Time // of the next snapshot, on the log's clock
	failedAt time.Time
	due      time.Time // the wall time that the replay has earned
}

// playInSteps feeds calls and takes snapshots by the log's clock, so that the speed and the machine change none of them.
func (p *Pipeline) playInSteps(calls []call.Call) {
	s := &p.steps
	for i := range calls {
		t := calls[i].Time.Time()
		if s.next.IsZero() && !t.IsZero() {
			s.next, s.due = t.Add(-time.Millisecond), time.Now()
		}
		for steps := 0; t.After(s.next) && p.pool.ctx.Err() == nil; steps++ {
			if steps == maxIdleSteps {
				s.next = t.Add(-time.Millisecond)
			}
			p.step()
		}
		if call.Failed(&calls[i]) && !t.IsZero() {
			s.failedAt = t
			if soon := t.Add(busyStep); soon.Before(s.next) {
				s.next = soon
			}
		}
		p.take(calls[i : i+1])
	}
}

func (p *Pipeline) step() {
	s := &p.steps
	if !p.replayed.IsZero() && s.next.After(p.span.Since) {
		s.due = s.due.Add(time.Duration(float64(min(s.next.Sub(p.replayed), calmStep)) / p.Replay))
		select {
		case <-time.After(time.Until(s.due)):
		case <-p.pool.ctx.Done():
		}
	}
	p.replayed = s.next
	p.engine.Flush(call.InstantOf(p.replayed))
	p.OnSnapshot(p.snapshot())
	s.next = p.replayed.Add(calmStep)
	if p.replayed.Sub(s.failedAt) < busyFor {
		s.next = p.replayed.Add(busyStep)
	}
}
