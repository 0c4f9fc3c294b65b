package sources

import (
	"time"

	"ratetop/model"
)

// skipIdle is the longest that a replay waits for the next call.
const skipIdle = 2 * time.Second

// play feeds calls at Config.Replay times their own speed.
func (s *Session) play(calls []model.Call) {
	step := time.Duration(float64(frame) * s.cfg.Replay)
	for i := range calls {
		t := calls[i].Time.Time()
		if next := t.Add(-step * (skipIdle / frame)); !t.IsZero() && (s.replayed.IsZero() || t.Before(s.since)) {
			s.replayed = t
		} else if next.After(s.replayed) {
			s.replayed = next
		}
		for t.After(s.replayed) && s.crew.ctx.Err() == nil {
			s.engine.Settle(model.InstantOf(s.replayed))
			s.attend()
			time.Sleep(frame)
			s.replayed = s.replayed.Add(step)
		}
		s.take(calls[i : i+1])
	}
}
