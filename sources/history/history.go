// Package history lets a session go back in time. It keeps the latest calls, and an index into the files for the rest.
package history

import (
	"slices"
	"sync"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

const (
	// maxKeptCalls is the size of the ring of recent calls. Older ones are read again from their files.
	maxKeptCalls = 50_000
	// maxKeptRises caps the values that are kept of metrics, which cannot be read again.
	maxKeptRises = 100_000
)

// A History is a pipeline's Recorder. It is safe for concurrent use.
type History struct {
	Pipeline *pipeline.Pipeline // the pipeline that is recorded, which also reads files again
	Keep     bool               // nothing is recorded unless this is set

	mu      sync.Mutex
	ring    []call.Call
	oldest  int          // the place of the oldest call, once the ring is full
	evicted call.Instant // the time of the latest call that was evicted from the ring
	metrics []*call.Metrics
	rises   int // the size of metrics, against maxKeptRises
	indexes []*Index
	latest  *snapshot.Snapshot
}

// KeepSnapshot remembers the present state.
func (h *History) KeepSnapshot(s *snapshot.Snapshot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = s
}

// Forget drops the calls and the indexes.
func (h *History) Forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ring, h.oldest, h.evicted, h.indexes = nil, 0, 0, nil
}

// KeepCalls copies calls into the ring.
func (h *History) KeepCalls(calls []call.Call) {
	if !h.Keep {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := range calls {
		if len(h.ring) < maxKeptCalls {
			h.ring = append(h.ring, calls[i])
			continue
		}
		h.evicted = max(h.evicted, h.ring[h.oldest].Time)
		h.ring[h.oldest] = calls[i]
		h.oldest = (h.oldest + 1) % maxKeptCalls
	}
}

// KeepMetrics adds a scrape, and drops the oldest ones past the cap.
func (h *History) KeepMetrics(m *call.Metrics) {
	if !h.Keep {
		return
	}
	size := func(m *call.Metrics) int { return 1 + len(m.Rises) + len(m.Gauges) }
	h.mu.Lock()
	defer h.mu.Unlock()
	h.metrics = append(h.metrics, m)
	h.rises += size(m)
	for h.rises > maxKeptRises && len(h.metrics) > 1 {
		h.rises -= size(h.metrics[0])
		h.metrics[0] = nil
		h.metrics = h.metrics[1:]
	}
}

// A plan says where the calls of a span are.
type plan struct {
	calls   []call.Call // from the ring
	files   []filePart
	metrics []*call.Metrics
	whole   bool // no call of the span is lost
	present *snapshot.Snapshot
}

func (h *History) plan(q *call.Query) *plan {
	h.mu.Lock()
	defer h.mu.Unlock()
	from := call.InstantOf(q.From)
	p := &plan{metrics: slices.Clone(h.metrics), whole: true, present: h.latest}
	if h.latest != nil {
		q.Knowledge = h.latest.Knowledge
	}
	reread := map[string]bool{}
	if h.evicted != 0 && from <= h.evicted {
		for _, x := range h.indexes {
			switch {
			case x.latest.Add(pipeline.Disorder) < from:
			case x.lost:
				p.whole = false
			default:
				p.files = append(p.files, x.partFrom(from))
				reread[x.source] = true
			}
		}
		for _, src := range h.latest.Sources {
			p.whole = p.whole && (src.Kind == snapshot.FileSource || src.Calls == 0)
		}
	}
	for i := range h.ring {
		if c := &h.ring[(h.oldest+i)%len(h.ring)]; !reread[c.Source] && q.Matches(c) {
			p.calls = append(p.calls, *c)
		}
	}
	return p
}

// cheapFrom returns the earliest time from which the ring has every call, or zero when it has them all.
func (h *History) cheapFrom() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.evicted == 0 {
		return time.Time{}
	}
	return (h.evicted + 1).Time()
}
