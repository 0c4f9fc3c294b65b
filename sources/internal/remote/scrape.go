package remote

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratetop/model"
	"ratetop/parse"
)

// acceptText keeps dotted names, and asks for no protobuf.
const acceptText = "text/plain;version=1.0.0;escaping=allow-utf-8,text/plain;version=0.0.4;q=0.9,*/*;q=0.1"

// Scrape returns a source that asks a metrics endpoint. It gives the counters' totals, or with Follow or For their
// rise after the first scrape.
func Scrape(url, job string, o Options) (Source, error) {
	o = o.withDefaults()
	server, err := newServer(url, o)
	if err != nil {
		return Source{}, err
	}
	run := func(ctx context.Context, sink Sink) error {
		defer server.client.CloseIdleConnections()
		s := scraper{o, server, o.Parser.NewMeter(server.name, server.url.Host, job), sink}
		if o.Follow {
			return o.follow(ctx, sink, s.scrape)
		}
		return s.report(ctx)
	}
	return sourceOf(server.name, model.ScrapeSource, run), nil
}

type scraper struct {
	Options
	server *server
	meter  *parse.Meter
	sink   Sink
}

func (s *scraper) scrape(ctx context.Context) Health {
	var m *model.Metrics
	err := s.server.ask(ctx, request{accept: acceptText, timeout: scrapeTimeout}, func(page io.Reader) (err error) {
		m, err = s.meter.ReadPage(page, s.clock.now())
		return err
	})
	if err == nil {
		if m.Totals && (s.Follow || s.For > 0) {
			m.Totals = false
			m.Rises = slices.DeleteFunc(m.Rises, func(r model.Rise) bool { return r.Calls > 0 || r.Busy > 0 || r.Waits != nil })
		}
		s.sink.Metrics(m)
	}
	return healthOf(s.meter.Describe(), err)
}

// report needs its first and last scrape. Those between only catch restarts and peaks, and may fail.
func (s *scraper) report(ctx context.Context) error {
	defer s.sink.CaughtUp()
	if err := s.once(ctx, s.sink, s.scrape); err != nil || s.For <= 0 {
		return err
	}
	end := s.clock.now().Add(s.For)
	var refused time.Duration
	for {
		left := end.Sub(s.clock.now())
		pause := max(min(s.Interval, left), refused)
		if s.clock.sleep(ctx, pause) != nil {
			return nil
		}
		if pause >= left {
			return s.once(ctx, s.sink, s.scrape)
		}
		h := s.scrape(ctx)
		if ctx.Err() != nil {
			return nil
		}
		s.sink.Health(h)
		if refused = waitOf(h.Err); refused > left+patience {
			return h.Err
		}
	}
}

// Saved returns a source of saved scrapes. It gives the first page's totals and then each page's rise, so pages of
// one exporter are not counted twice.
func Saved(name, job string, pages []func() (io.ReadCloser, error), o Options) Source {
	run := func(ctx context.Context, sink Sink) error {
		defer sink.CaughtUp()
		target, _, _ := strings.Cut(filepath.Base(name), ".")
		meter := o.Parser.NewMeter(name, target, job)
		for _, open := range pages {
			if ctx.Err() != nil {
				return nil
			}
			m, err := readSaved(meter, open)
			if err == nil {
				m.Totals = true
				sink.Metrics(m)
			}
			if sink.Health(healthOf(meter.Describe(), err)); err != nil {
				return err
			}
		}
		return nil
	}
	return sourceOf(name, model.ScrapeSource, run)
}

func readSaved(meter *parse.Meter, open func() (io.ReadCloser, error)) (*model.Metrics, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	page, err := decompressed(file)
	if err != nil {
		return nil, err
	}
	return meter.ReadPage(page, time.Time{})
}
