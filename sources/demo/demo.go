// Package demo is the source of the simulated incident, whose lines take the same way as any log's.
package demo

import (
	"context"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
	"ratetop/sources/sim"
)

type demo struct {
	pipeline *pipeline.Pipeline
	row      *pipeline.Row
	start    time.Time
}

// Open moves the session's clock by under a minute, so that the demo always opens at the same point of its story.
func Open(p *pipeline.Pipeline) pipeline.Source {
	now := p.Now()
	start := now.Add(-sim.DemoPast).Round(time.Minute)
	p.ShiftClock(start.Add(sim.DemoPast).Sub(now))
	return &demo{p, p.NewRow("demo", snapshot.DemoSource, "").Show(), start}
}

func (d *demo) Run(ctx context.Context, _ pipeline.Span) error {
	defer d.row.End(nil)
	var past []byte
	for line := range sim.Demo(d.start).Lines() {
		if line.Time.Sub(d.start) <= sim.DemoPast {
			past = append(past, line.Text...)
			continue
		}
		if past != nil {
			d.row.Lines(past)
			d.row.SetState(snapshot.SourceFollowing)
			past = nil
		}
		if !d.pipeline.Follow {
			break
		}
		select {
		case <-time.After(line.Time.Sub(d.pipeline.Now())):
			d.row.Lines([]byte(line.Text))
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}
