package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

const (
	// lineDelay is how long after its timestamp a line may reach the store and still be counted live.
	lineDelay = 5 * time.Minute
	pageLines = 20_000
	// maxRemembered caps the cache of delivered lines, which keeps them from counting again. Past it, lineDelay shrinks.
	maxRemembered = 2_000_000
)

// VictoriaLogs returns a source of the log lines that match a LogsQL query. An empty query matches all.
func VictoriaLogs(url, query string, o Options) (pipeline.Source, error) {
	p, err := newPoller(url, snapshot.VictoriaLogsSource, o, "/", "/select/vmui", "/select/logsql/query")
	if err != nil {
		return nil, err
	}
	query = cmp.Or(strings.TrimSpace(query), "*")
	return &logsSource{poller: p, query: query, limit: pageLines, seconds: map[int64]*second{}, seed: maphash.MakeSeed()}, nil
}

// A logsSource reads a VictoriaLogs server. Its own tail drops lines that are a few seconds late, so this asks how many
// lines each recent second has, and fetches the seconds that have grown.
type logsSource struct {
	poller
	query string
	limit int // the most lines in one page
	seed  maphash.Seed

	floor   time.Time         // all before it is delivered, and no longer watched
	seconds map[int64]*second // from floor on, by Unix time
}

// A second holds the lines delivered from it.
type second struct {
	lines  int64
	copies map[uint64]int32 // by entry.hash
}

func (s *logsSource) Run(ctx context.Context, span pipeline.Span) error {
	return s.finish(s.readBackEnd(ctx, span, s.reader))
}

func (s *logsSource) reader(since, until time.Time) attempt {
	s.floor = cmp.Or(since, time.Unix(0, 0))
	return func(ctx context.Context) pipeline.Health {
		if until.IsZero() {
			return pipeline.Health{Err: s.poll(ctx)}
		}
		return pipeline.Health{Err: s.fetch(ctx, s.floor, until.Add(1), false)}
	}
}

func (s *logsSource) poll(ctx context.Context) error {
	now := s.clock.now()
	watermark := now.Add(-lineDelay).Truncate(time.Second)
	if watermark.Sub(s.floor) > time.Minute { // the past, or an outage
		if err := s.fetch(ctx, s.floor, watermark, false); err != nil {
			return err
		}
	}
	if !now.After(s.floor) {
		return nil
	}
	counts, err := s.ask(ctx, "stats by (_time:1s) count() as "+countField, s.floor, now)
	if err != nil {
		return err
	}
	counts = slices.DeleteFunc(counts, func(e entry) bool {
		known := s.seconds[e.at.Unix()]
		return known != nil && known.lines >= e.count
	})
	for len(counts) > 0 {
		n := 1
		for n < len(counts) && counts[n].at.Sub(counts[n-1].at) <= 10*time.Second {
			n++
		}
		from, to := later(counts[0].at, s.floor), counts[n-1].at.Add(time.Second)
		if err := s.fetch(ctx, from, to, true); err != nil {
			return err
		}
		counts = counts[n:]
	}
	s.evict(watermark)
	return nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// evict stops watching the seconds before t, and more when the cache of delivered lines is full.
func (s *logsSource) evict(t time.Time) {
	s.floor = later(s.floor, t)
	remembered := 0
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(s.seconds))) {
		if remembered > maxRemembered {
			s.floor = later(s.floor, time.Unix(at+1, 0))
		}
		remembered += len(s.seconds[at].copies)
		if at < s.floor.Unix() {
			delete(s.seconds, at)
		}
	}
}

// fetch delivers the new lines of [from, to), a page at a time. Unless they are watched, floor moves past them.
func (s *logsSource) fetch(ctx context.Context, from, to time.Time, watched bool) error {
	// The server sorts all that a query's time holds, so that time is kept to a few pages.
	reach := to.Sub(from)
	for from.Before(to) {
		end := from.Add(min(reach, to.Sub(from)))
		page, err := s.ask(ctx, fmt.Sprintf("sort by (_time) limit %d", s.limit), from, end)
		if errors.Is(err, errTooLarge) && s.limit > 10 {
			s.limit /= 10
			continue
		}
		if err != nil {
			return err
		}
		if len(page) < s.limit {
			reach = 4 * min(reach, 50*365*24*time.Hour)
		} else {
			page, end, err = s.whole(ctx, page)
			if err != nil {
				return err
			}
			reach = max(2*end.Sub(page[0].at), time.Second)
		}
		if !end.After(from) {
			return errors.New("the server ignores the time range; does the query change _time?")
		}
		s.deliver(page, watched)
		from = end
		if !watched {
			s.floor = end
		}
	}
	return nil
}

// whole returns the part of a full page that surely lacks no line, and the time where it ends.
func (s *logsSource) whole(ctx context.Context, page []entry) ([]entry, time.Time, error) {
	last := page[len(page)-1].at
	if n := slices.IndexFunc(page, func(e entry) bool { return e.at.Equal(last) }); n > 0 {
		return page[:n], last, nil
	}
	all, err := s.ask(ctx, "", last, last.Add(1))
	if len(all) < len(page) {
		all = page
	}
	return all, last.Add(1), err
}

// deliver passes on the lines that were not delivered before. Equal lines have one time, so a page has all or none.
func (s *logsSource) deliver(page []entry, watched bool) {
	var lines []byte
	copies := map[uint64]int32{}
	for _, e := range page {
		known := s.seconds[e.at.Unix()]
		if known == nil && watched {
			known = &second{copies: map[uint64]int32{}}
			s.seconds[e.at.Unix()] = known
		}
		if known != nil {
			copies[e.hash]++
			if copies[e.hash] <= known.copies[e.hash] {
				continue
			}
			known.copies[e.hash]++
			known.lines++
		}
		lines = append(append(lines, e.line...), '\n')
	}
	if len(lines) > 0 {
		s.row.Lines(lines)
	}
}

// ask runs the query with one more pipe on [from, to), and returns the result in time order.
func (s *logsSource) ask(ctx context.Context, pipe string, from, to time.Time) ([]entry, error) {
	query := s.query
	if pipe != "" {
		query += "\n| " + pipe // the query may end in a comment
	}
	form := url.Values{"query": {query}, "start": {from.UTC().Format(time.RFC3339Nano)}, "end": {to.UTC().Format(time.RFC3339Nano)}}
	body, err := s.server.fetch(ctx, request{path: "/select/logsql/query", form: form, timeout: requestTimeout})
	if refused, ok := errors.AsType[*refusal](err); ok && !bytes.HasPrefix(refused.body, []byte("<")) {
		refused.reason = s.server.mask(withoutQuery(string(refused.body), query))
	}
	if err != nil {
		return nil, err
	}
	return readEntries(body, s.seed)
}
