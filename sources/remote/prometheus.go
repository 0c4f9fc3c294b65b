package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	prom "github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/parse/metric"
	"ratetop/sources/pipeline"
)

const (
	// sampleDelay is how long after its timestamp a sample may reach the server and still be counted live.
	sampleDelay = time.Minute
	// replanEvery is under sampleDelay, so that a new family's first calls are not missed.
	replanEvery     = 30 * time.Second
	parallelQueries = 4
)

// Prometheus returns a source that asks a server with the Prometheus query API.
func Prometheus(url string, o Options) (pipeline.Source, error) {
	p, err := newPoller(url, snapshot.PrometheusSource, o, "/", "/query", "/graph", "/api/v1")
	if err != nil {
		return nil, err
	}
	return &promSource{
		poller: p, api: &promAPI{server: p.server},
		meter: o.Pipeline.Parser.NewMeter(p.server.name, p.server.url.Host, ""),
		step:  max(p.Interval.Truncate(time.Second), time.Second),
		sent:  map[point]prom.SampleValue{},
	}, nil
}

// A promSource reads the counters and gauges of all a server's targets.
type promSource struct {
	poller
	api   *promAPI
	meter *parse.Meter
	step  time.Duration

	queries []metric.Query
	planned time.Time

	// Steps up to cursor are delivered. Those after floor are asked for again, in case samples came late.
	floor, cursor time.Time
	sent          map[point]prom.SampleValue
}

type point struct {
	series prom.Fingerprint
	at     prom.Time
}

func (s *promSource) Run(ctx context.Context, span pipeline.Span) error {
	return s.finish(s.readBackEnd(ctx, span, s.reader))
}

func (s *promSource) reader(since, until time.Time) attempt {
	s.cursor = cmp.Or(since, until.Add(-defaultPast)).Truncate(time.Millisecond)
	s.floor = s.cursor
	return func(ctx context.Context) pipeline.Health {
		var results prom.Matrix
		var err error
		if until.IsZero() {
			results, err = s.poll(ctx)
		} else {
			results, err = s.read(ctx, spansOf(s.cursor, until.Truncate(time.Millisecond), s.step))
		}
		if err == nil {
			for _, m := range s.meter.ReadRange(results) {
				s.row.Metrics(m)
			}
		}
		page := s.meter.Describe()
		if len(page.Formats) == 0 && len(s.queries) > 0 {
			page.Notes = []string{"no counter of calls rose in this time"}
		}
		page.Notes = append(s.api.takeWarnings(), page.Notes...)
		return pipeline.Health{Page: page, Err: err}
	}
}

// poll returns what is new since the last poll that succeeded.
func (s *promSource) poll(ctx context.Context) (prom.Matrix, error) {
	now := s.clock.now()
	watermark, top := floorTo(now.Add(-sampleDelay), s.step), floorTo(now, s.step)
	floor, cursor := floorTo(s.floor, s.step), s.cursor
	var past prom.Matrix
	var err error
	if cursor.Before(watermark) {
		past, err = s.read(ctx, spansOf(cursor, watermark, s.step))
		if err != nil {
			return nil, err
		}
		floor, cursor = watermark, watermark
	}
	if !top.After(cursor) {
		return past, nil
	}
	recent, err := s.read(ctx, []span{{floor, top, s.step}})
	if err != nil {
		return nil, err
	}
	for _, stream := range recent {
		s.keepNews(stream, prom.Time(cursor.UnixMilli()), prom.Time(top.UnixMilli()))
	}
	s.floor = later(floor, watermark)
	s.cursor = top
	maps.DeleteFunc(s.sent, func(p point, _ prom.SampleValue) bool { return !p.at.Time().After(s.floor) })
	return append(past, recent...), nil
}

// keepNews drops what was delivered before. What a delivered step has gained since moves to the latest step.
func (s *promSource) keepNews(stream *prom.SampleStream, delivered, latest prom.Time) {
	name := string(stream.Metric[prom.MetricNameLabel])
	gauge := slices.ContainsFunc(s.queries, func(q metric.Query) bool { return q.Gauge && q.Name == name })
	id, news := stream.Metric.Fingerprint(), stream.Values[:0]
	for _, v := range stream.Values {
		at := point{id, v.Timestamp}
		gain := v.Value - s.sent[at]
		if !gauge && gain > 0 {
			s.sent[at] = v.Value
		}
		switch {
		case v.Timestamp > delivered:
			news = append(news, v)
		case !gauge && gain > 0:
			news = append(news, prom.SamplePair{Timestamp: latest, Value: gain})
		}
	}
	stream.Values = news
}

func (s *promSource) read(ctx context.Context, spans []span) (prom.Matrix, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	if now := s.clock.now(); len(s.queries) == 0 || now.Sub(s.planned) >= replanEvery {
		queries, err := s.api.plan(ctx, s.meter, spans[0].from.Add(-lookback), now)
		if err != nil {
			return nil, err
		}
		s.queries, s.planned = queries, now
	}
	results := make([]prom.Matrix, len(s.queries)*len(spans))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelQueries)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = s.api.query(ctx, s.queries[i/len(spans)], spans[i%len(spans)])
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(results...), err
}
