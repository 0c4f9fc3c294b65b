package remote

import (
	"context"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources/pipeline"
)

// acceptText keeps dotted names, and asks for no protobuf.
const acceptText = "text/plain;version=1.0.0;escaping=allow-utf-8,text/plain;version=0.0.4;q=0.9,*/*;q=0.1"

// Scrape returns a source that asks a metrics endpoint. It gives the counters' totals, or with Follow or For their
// rise after the first scrape.
func Scrape(url, job string, o Options) (pipeline.Source, error) {
	p, err := newPoller(url, snapshot.ScrapeSource, o)
	if err != nil {
		return nil, err
	}
	return &scraper{poller: p, meter: o.Pipeline.Parser.NewMeter(p.server.name, p.server.url.Host, job), timeout: scrapeTimeout}, nil
}

type scraper struct {
	poller
	meter   *parse.Meter
	timeout time.Duration
	ended   bool // some page has ended with a newline, so one that does not is cut short
}

func (s *scraper) Run(ctx context.Context, _ pipeline.Span) error {
	var err error
	if s.Pipeline.Follow {
		s.follow(ctx, s.scrape)
	} else {
		err = s.report(ctx)
	}
	if held := s.meter.Flush(s.clock.now()); held != nil {
		s.row.Metrics(held)
	}
	return s.finish(err)
}

func (s *scraper) scrape(ctx context.Context) pipeline.Health {
	var m *call.Metrics
	endedBefore := s.ended
	err := s.server.ask(ctx, request{accept: acceptText, timeout: s.timeout}, func(body replyBody) (err error) {
		page := &pipeline.Page{From: body, MustEnd: s.ended || !body.framed}
		m, err = s.meter.ReadPage(page, s.clock.now())
		s.ended = s.ended || err == nil && page.Ended()
		return err
	})
	if err == nil {
		// The pages before the first that ends were cut short, and are nothing to count from.
		if first := m.Totals || s.ended != endedBefore; first && (s.Pipeline.Follow || s.For > 0) {
			m.Totals = false
			s.meter.Flush(s.clock.now()) // drops what the meter has gathered from those pages
			m.Rises = slices.DeleteFunc(m.Rises, func(r call.Rise) bool { return r.Calls > 0 || r.Busy > 0 || r.Waits != nil })
		}
		s.row.Metrics(m)
	}
	return pipeline.Health{Page: s.meter.Describe(), Err: err}
}

// report needs its first and last scrape. Those between only catch restarts and peaks, and may fail.
func (s *scraper) report(ctx context.Context) error {
	if err := s.once(ctx, s.scrape); err != nil || s.For <= 0 {
		return err
	}
	end := s.clock.now().Add(s.For)
	var refused time.Duration
	for {
		left := end.Sub(s.clock.now())
		pause := max(min(s.Interval, left), refused)
		if s.clock.sleep(ctx, pause) != nil {
			return nil //nolint:nilerr // being stopped is no failure of the source
		}
		if pause >= left {
			return s.once(ctx, s.scrape)
		}
		h := s.scrape(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being stopped is no failure of the source
		}
		s.row.Health(h)
		refused = waitOf(h.Err)
		if refused > left+patience {
			return h.Err
		}
	}
}
