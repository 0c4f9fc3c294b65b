package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	prom "github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"ratetop/model"
	"ratetop/parse"
)

const (
	// sampleDelay is how long after its timestamp a sample may reach the server and still be counted live.
	sampleDelay = time.Minute
	// replanEvery is under sampleDelay, so that a new family's first calls are not missed.
	replanEvery     = 30 * time.Second
	parallelQueries = 4
)

// Prometheus returns a source that asks a server with the Prometheus query API.
func Prometheus(url string, o Options) (Source, error) {
	o = o.withDefaults()
	server, err := newServer(url, o)
	if err != nil {
		return Source{}, err
	}
	// A query page's address is the one at hand in a browser.
	for _, page := range [...]string{"/", "/graph", "/api/v1"} {
		server.url.Path = strings.TrimSuffix(server.url.Path, page)
	}
	run := func(ctx context.Context, sink Sink) error {
		defer server.client.CloseIdleConnections()
		f := &fleet{
			Options: o, sink: sink, api: &promAPI{server: server},
			meter: o.Parser.NewMeter(server.name, server.url.Host, ""),
			step:  max(o.Interval.Truncate(time.Second), time.Second),
			sent:  map[point]prom.SampleValue{},
		}
		return o.readBackEnd(ctx, sink, f.reader)
	}
	return sourceOf(server.name, model.PrometheusSource, run), nil
}

// A fleet reads the counters and gauges of all a server's targets.
type fleet struct {
	Options
	sink  Sink
	api   *promAPI
	meter *parse.Meter
	step  time.Duration

	queries []parse.MetricQuery
	planned time.Time

	// Steps up to cursor are delivered. Those after floor are asked for again, in case samples came late.
	floor, cursor time.Time
	sent          map[point]prom.SampleValue
}

type point struct {
	series prom.Fingerprint
	at     prom.Time
}

func (f *fleet) reader(since, until time.Time) attempt {
	f.cursor = cmp.Or(since, until.Add(-defaultPast)).Truncate(time.Millisecond)
	f.floor = f.cursor
	return func(ctx context.Context) Health {
		var results prom.Matrix
		var err error
		if until.IsZero() {
			results, err = f.poll(ctx)
		} else {
			results, err = f.read(ctx, spansOf(f.cursor, until.Truncate(time.Millisecond), f.step))
		}
		if err == nil {
			for _, m := range f.meter.ReadRange(results) {
				f.sink.Metrics(m)
			}
		}
		h := healthOf(f.meter.Describe(), err)
		if len(h.Families) == 0 && len(f.queries) > 0 {
			h.Notes = []string{"no counter of calls rose in this time"}
		}
		h.Notes = append(f.api.takeWarnings(), h.Notes...)
		return h
	}
}

// poll returns what is new since the last poll that succeeded.
func (f *fleet) poll(ctx context.Context) (prom.Matrix, error) {
	now := f.clock.now()
	settled, top := floorTo(now.Add(-sampleDelay), f.step), floorTo(now, f.step)
	floor, cursor := floorTo(f.floor, f.step), f.cursor
	var past prom.Matrix
	var err error
	if cursor.Before(settled) {
		if past, err = f.read(ctx, spansOf(cursor, settled, f.step)); err != nil {
			return nil, err
		}
		floor, cursor = settled, settled
	}
	if !top.After(cursor) {
		return past, nil
	}
	recent, err := f.read(ctx, []span{{floor, top, f.step}})
	if err != nil {
		return nil, err
	}
	for _, stream := range recent {
		f.keepNews(stream, prom.Time(cursor.UnixMilli()), prom.Time(top.UnixMilli()))
	}
	if f.floor, f.cursor = floor, top; settled.After(floor) {
		f.floor = settled
	}
	maps.DeleteFunc(f.sent, func(p point, _ prom.SampleValue) bool { return !p.at.Time().After(f.floor) })
	return append(past, recent...), nil
}

// keepNews drops what was delivered before. What a delivered step has gained since moves to the latest step.
func (f *fleet) keepNews(stream *prom.SampleStream, delivered, latest prom.Time) {
	name := string(stream.Metric[prom.MetricNameLabel])
	gauge := slices.ContainsFunc(f.queries, func(q parse.MetricQuery) bool { return q.Gauge && q.Name == name })
	id, news := stream.Metric.Fingerprint(), stream.Values[:0]
	for _, v := range stream.Values {
		at := point{id, v.Timestamp}
		gain := v.Value - f.sent[at]
		if !gauge && gain > 0 {
			f.sent[at] = v.Value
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

func (f *fleet) read(ctx context.Context, spans []span) (prom.Matrix, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	if now := f.clock.now(); len(f.queries) == 0 || now.Sub(f.planned) >= replanEvery {
		queries, err := f.api.plan(ctx, f.meter, spans[0].from.Add(-lookback), now)
		if err != nil {
			return nil, err
		}
		f.queries, f.planned = queries, now
	}
	results := make([]prom.Matrix, len(f.queries)*len(spans))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelQueries)
	for i := range results {
		group.Go(func() (err error) {
			results[i], err = f.api.query(ctx, f.queries[i/len(spans)], spans[i%len(spans)])
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(results...), err
}
