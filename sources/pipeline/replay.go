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
