package model

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/internal/sketch"
)

// Stats counts a set of calls.
type Stats struct {
	Calls      int64
	Throttled  int64
	Retried    int64 // of the throttled; Unknown when the log cannot show retries
	NoResponse int64 // not among Calls
	Status     []StatusCount
	Busy       time.Duration // summed durations
	Latency    Quantiles     // Unknown without durations
	Waits      *Waits        // nil when no call was throttled or given a wait
}

// Count returns the number of calls of a class.
func (s *Stats) Count(class Class) (n int64) {
	for _, c := range s.Status {
		if c.Class == class {
			n += c.Count
		}
	}
	return n
}

// A StatusCount counts one status of one class. A status can appear twice: some 403s are throttles.
type StatusCount struct {
	Count  int64
	Status Status
	Class  Class
}

// Quantiles are by nearest rank, and within 1%.
type Quantiles struct{ P50, P90, P99 time.Duration }

// Waits is a Retry-After distribution. It covers every wait, a 503's too.
type Waits struct {
	Count    int64
	Missing  int64 // throttled calls with no wait
	Min, Max time.Duration
	Quantiles
	Histogram []WaitBin // not cumulative; empty when Count is 0
	Binned    bool      // from a metric's histogram: every figure is the upper bound of a bin
}

// A WaitBin counts the waits above the previous bin and up to UpTo, which is Unknown for the last, open bin.
type WaitBin struct {
	UpTo  time.Duration
	Count int64
}

var waitBins = [...]time.Duration{time.Second, 5 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute}

// counter gathers Stats.
type counter struct {
	ok       int64         // plain 200s, which most calls are
	statuses []StatusCount // the others
	latency  sketch.Latency
	busy     time.Duration
	refusals *refusalCounter // most rows never need one
}

type refusalCounter struct {
	waits     sketch.Waits
	waited    int64 // throttled calls with a wait
	retried   int64
	traceable bool // some refusal had what it takes to see its retry
	binned    bool
}

func (c *counter) addStatus(status Status, class Class, n int64) {
	if status == 200 && class == OK {
		c.ok += n
		return
	}
	for i := range c.statuses {
		if s := &c.statuses[i]; s.Status == status && s.Class == class {
			s.Count += n
			return
		}
	}
	c.statuses = append(c.statuses, StatusCount{n, status, class})
}

func (c *counter) called() bool { return c.ok > 0 || len(c.statuses) > 0 }

func (c *counter) empty() bool { return !c.called() && c.refusals == nil }

func (c *counter) refused() *refusalCounter {
	if c.refusals == nil {
		c.refusals = new(refusalCounter)
	}
	return c.refusals
}

func (c *counter) add(call *Call) {
	c.addStatus(call.Status, call.Class, 1)
	if call.Duration >= 0 && call.Class != NoResponse {
		c.busy += call.Duration
		c.latency.Add(call.Duration)
	}
	if call.Wait >= 0 {
		c.refused().waits.Add(call.Wait, 1)
	}
	if call.Class == Throttled {
		r := c.refused()
		r.traceable = r.traceable || call.traceable()
		if call.Wait >= 0 {
			r.waited++
		}
	}
}

func (c *counter) merge(other *counter) {
	for _, s := range other.statuses {
		c.addStatus(s.Status, s.Class, s.Count)
	}
	c.ok, c.busy = c.ok+other.ok, c.busy+other.busy
	c.latency.Merge(&other.latency)
	if from := other.refusals; from != nil {
		r := c.refused()
		r.waits.Merge(&from.waits)
		r.waited, r.retried = r.waited+from.waited, r.retried+from.retried
		r.traceable, r.binned = r.traceable || from.traceable, r.binned || from.binned
	}
}

func (c *counter) stats() Stats {
	s := Stats{Busy: c.busy, Latency: Quantiles{Unknown, Unknown, Unknown}}
	s.Status = make([]StatusCount, 0, len(c.statuses)+1)
	if s.Calls = c.ok; c.ok > 0 {
		s.Status = append(s.Status, StatusCount{c.ok, 200, OK})
	}
	for _, n := range c.statuses {
		if n.Class == NoResponse {
			s.NoResponse += n.Count
			continue
		}
		s.Calls += n.Count
		s.Status = append(s.Status, n)
	}
	slices.SortFunc(s.Status, func(a, b StatusCount) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Class, b.Class))
	})
	if q, ok := c.latency.Quantiles(); ok {
		s.Latency = Quantiles{q[0], q[1], q[2]}
	}
	s.Throttled = s.Count(Throttled)
	if r := c.refusals; r != nil {
		s.Retried, s.Waits = r.retried, r.distribution(s.Throttled)
		if s.Throttled > 0 && !r.traceable {
			s.Retried = Unknown
		}
	}
	return s
}

func (r *refusalCounter) distribution(throttled int64) *Waits {
	w := &Waits{Count: r.waits.Count, Missing: max(throttled-r.waited, 0), Binned: r.binned}
	if w.Count == 0 {
		return w
	}
	q := r.waits.Quantiles()
	w.Min, w.Max, w.Quantiles = r.waits.Min, r.waits.Max, Quantiles{q[0], q[1], q[2]}
	w.Histogram = make([]WaitBin, 0, len(waitBins)+1)
	var below int64
	for _, bound := range waitBins {
		n := r.waits.UpTo(bound)
		w.Histogram = append(w.Histogram, WaitBin{bound, n - below})
		below = n
	}
	w.Histogram = append(w.Histogram, WaitBin{Unknown, w.Count - below})
	return w
}

func sortRows(rows []Row) {
	slices.SortFunc(rows, func(a, b Row) int {
		if c := cmp.Or(cmp.Compare(b.Throttled, a.Throttled), cmp.Compare(b.Calls, a.Calls)); c != 0 {
			return c
		}
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Origin, b.Origin))
	})
}
