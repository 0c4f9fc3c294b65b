package sources

import (
	"context"
	"time"

	"ratetop/internal/sim"
	"ratetop/model"
	"ratetop/sources/internal/remote"
)

// openDemo adds the simulated incident, whose lines take the same way as any log's. The session's clock is moved by
// under a minute, so that the demo always opens at the same point of its story.
func (s *Session) openDemo() {
	opened := time.Now()
	start := opened.Add(-sim.DemoPast).Round(time.Minute)
	shift := start.Add(sim.DemoPast).Sub(opened)
	s.now = func() time.Time { return time.Now().Add(shift) }

	run := func(ctx context.Context, sink remote.Sink) error {
		var past []byte
		for line := range sim.Demo(start).Lines() {
			if line.Time.Sub(start) <= sim.DemoPast {
				past = append(past, line.Text...)
				continue
			}
			if past != nil {
				sink.Lines(past)
				sink.CaughtUp()
				past = nil
			}
			if !s.cfg.Follow {
				break
			}
			select {
			case <-time.After(line.Time.Sub(s.now())):
				sink.Lines([]byte(line.Text))
			case <-ctx.Done():
				return nil
			}
		}
		return nil
	}
	s.link(func(remote.Options) (remote.Source, error) {
		return remote.Source{Name: "demo", Kind: model.DemoSource, Run: run}, nil
	})
}
