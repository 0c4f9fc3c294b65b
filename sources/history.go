package sources

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ratetop/model"
	"ratetop/parse"
)

const (
	// maxKeptCalls is the ring of recent calls. Older ones are read again from their files.
	maxKeptCalls = 50_000
	// maxKeptRises is the same for metrics, which cannot be read again.
	maxKeptRises = 100_000
	// A file's index has a mark every markEvery bytes at first, and is thinned when it reaches maxMarks.
	markEvery, maxMarks = 1 << 20, 1024
	maxSegments         = 2 * maxFiles
)

// history is what lets a session go back in time.
type history struct {
	mu        sync.Mutex
	on        bool
	ring      []model.Call
	next      int
	forgotten model.Instant // the latest call that has left the ring
	metrics   []*model.Metrics
	rises     int
	segments  []*segment
	latest    *model.Snapshot
}

// A segment is a file that can be read again, with a sparse index from time to place.
type segment struct {
	path   string
	info   os.FileInfo
	source *source
	latest atomic.Int64 // the time of its latest call

	marks   []mark
	spacing int64
	end     int64
	lost    bool
}

// A mark is the start of a block, and the latest time of all that comes before it.
type mark struct {
	offset, line int64
	after        model.Instant
}

func (h *history) start(on bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.on = on
}

func (h *history) describe(s *model.Snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = s
}

func (h *history) keep(calls []model.Call) {
	if !h.on {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range calls {
		if len(h.ring) < maxKeptCalls {
			h.ring = append(h.ring, calls[i])
			continue
		}
		h.forgotten = max(h.forgotten, h.ring[h.next].Time)
		h.ring[h.next], h.next = calls[i], (h.next+1)%maxKeptCalls
	}
}

func (h *history) keepMetrics(m *model.Metrics) {
	if !h.on {
		return
	}
	size := func(m *model.Metrics) int { return 1 + len(m.Rises) + len(m.Gauges) }
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.metrics, h.rises = append(h.metrics, m), h.rises+size(m); h.rises > maxKeptRises && len(h.metrics) > 1; {
		h.rises -= size(h.metrics[0])
		h.metrics[0], h.metrics = nil, h.metrics[1:]
	}
}

// index notes a parsed block's place.
func (h *history) index(s *segment, b *parse.Block) {
	if !h.on || s == nil {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(s.marks) == 0 {
		s.spacing, h.segments = markEvery, append(h.segments[max(len(h.segments)+1-maxSegments, 0):], s)
	}
	if len(s.marks) == 0 || b.Offset-s.marks[len(s.marks)-1].offset >= s.spacing {
		s.marks = append(s.marks, mark{b.Offset, b.Line, model.Instant(s.latest.Load())})
	}
	if len(s.marks) == maxMarks {
		for i := range maxMarks / 2 {
			s.marks[i] = s.marks[2*i]
		}
		s.marks, s.spacing = s.marks[:maxMarks/2], 2*s.spacing
	}
	s.end = b.Offset + int64(b.Len())
	first, last := b.Span()
	s.latest.Store(max(s.latest.Load(), int64(min(first, last)))) // one absurd time is not to spoil the index
}

// cover notes the calls that came of the segment's latest block.
func (s *segment) cover(calls []model.Call) {
	if s != nil && len(calls) > 0 {
		s.latest.Store(max(s.latest.Load(), int64(calls[len(calls)-1].Time)))
	}
}

func (h *history) lose(s *segment) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.lost = true
}

// disorder is how far out of order a file's lines may be and still be found by its index.
const disorder = time.Minute

// A revisit is the plan for reading a span again.
type revisit struct {
	calls   []model.Call // from the ring
	files   []place
	metrics []*model.Metrics
	whole   bool
	base    *model.Snapshot
}

type place struct {
	*segment
	from mark
	end  int64
}

func (h *history) plan(q *model.Query) (r revisit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	from := model.InstantOf(q.From)
	r.metrics, r.whole, r.base = slices.Clone(h.metrics), true, h.latest
	reread := map[string]bool{}
	if h.forgotten != 0 && from <= h.forgotten {
		for _, s := range h.segments {
			if model.Instant(s.latest.Load()).Add(disorder) < from {
				continue
			}
			if r.whole = r.whole && !s.lost; !s.lost {
				i := slices.IndexFunc(s.marks, func(m mark) bool { return m.after.Add(disorder) >= from })
				if i < 0 {
					i = len(s.marks)
				}
				r.files, reread[s.source.name] = append(r.files, place{s, s.marks[max(i-1, 0)], s.end}), true
			}
		}
		for _, src := range h.latest.Sources {
			r.whole = r.whole && (src.Kind == model.FileSource || src.Calls == 0)
		}
	}
	for i := range h.ring {
		if c := &h.ring[(h.next+i)%len(h.ring)]; !reread[c.Source] && q.Matches(c) {
			r.calls = append(r.calls, *c)
		}
	}
	return r
}

// cheapFrom returns the earliest time from which the ring has every call, or zero when it has them all.
func (h *history) cheapFrom() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.forgotten == 0 {
		return time.Time{}
	}
	return (h.forgotten + 1).Time()
}
