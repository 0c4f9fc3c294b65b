package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/sketch"
	"ratetop/model/snapshot"
)

var waitBins = [...]time.Duration{time.Second, 5 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute}

// counter gathers Stats.
type counter struct {
	ok      int64 // plain 200s, which most calls are
	latency sketch.Latency
	busy    time.Duration
	more    *moreCounts // most rows never need any
}

type moreCounts struct {
	statuses []snapshot.StatusCount
	refusals *refusalCounter
	costs
}

// noMoreCounts is never written to.
var noMoreCounts moreCounts

// others returns the further counts to be read, and keeps returns them to be written to.
func (c *counter) others() *moreCounts { return cmp.Or(c.more, &noMoreCounts) }

func (c *counter) keeps() *moreCounts {
	if c.more == nil {
		c.more = new(moreCounts)
	}
	return c.more
}

// costs sums those of accepted calls.
type costs struct{ tokens, points float64 }

func (c *counter) addCosts(more costs) {
	o := c.keeps()
	o.tokens += more.tokens
	o.points += more.points
}

// refusalCounter gathers the waits and retries.
type refusalCounter struct {
	waits     sketch.Waits
	waited    int64 // throttled calls with a wait
	retried   int64
	lost      int64
	maybeLost bool  // some refusal was never seen again, in a log that might not show it
	untraced  int64 // refused writes of which the log does not show whether they were retried
	traceable bool  // some refusal had what it takes to see its retry
	binned    bool  // the waits are from a histogram
}

func (c *counter) addStatus(status call.Status, class call.Class, n int64) {
	if status == 200 && class == call.OK {
		c.ok += n
		return
	}
	o := c.keeps()
	for i := range o.statuses {
		if s := &o.statuses[i]; s.Status == status && s.Class == class {
			s.Count += n
			return
		}
	}
	o.statuses = append(o.statuses, snapshot.StatusCount{Count: n, Status: status, Class: class})
}

func (c *counter) called() bool { return c.ok > 0 || len(c.others().statuses) > 0 }

// failures counts the throttled calls, and those with the 401s, 403s and 503s.
func (c *counter) failures() (throttled, all int64) {
	for _, s := range c.others().statuses {
		switch s.Class {
		case call.Throttled:
			throttled += s.Count
			all += s.Count
		case call.Unauthorized, call.Forbidden, call.Unavailable:
			all += s.Count
		case call.OK, call.OtherClass, call.NoResponse:
		}
	}
	return throttled, all
}

func (c *counter) empty() bool { return !c.called() && c.others().refusals == nil }

func (c *counter) refused() *refusalCounter {
	o := c.keeps()
	if o.refusals == nil {
		o.refusals = new(refusalCounter)
	}
	return o.refusals
}

func (c *counter) addOutcome(logged *call.Call) {
	c.addStatus(logged.Status, logged.Class, 1)
	if cost := logged.Cost; cost != nil && logged.Class == call.OK {
		c.addCosts(costs{max(cost.Tokens, 0), max(cost.Points, 0)})
	}
	if logged.Wait >= 0 {
		c.refused().waits.Add(logged.Wait, 1)
	}
	if logged.Class == call.Throttled {
		r := c.refused()
		r.traceable = r.traceable || traceable(logged)
		if logged.Wait >= 0 {
			r.waited++
		}
	}
}

// A counterSum adds up counters, and keeps its memory from one use to the next.
type counterSum struct {
	counter
	spare     refusalCounter
	spareMore moreCounts
}

func (s *counterSum) reset() {
	s.latency.Reset()
	s.spareMore = moreCounts{statuses: s.spareMore.statuses[:0]}
	s.counter = counter{more: &s.spareMore, latency: s.latency}
}

func (s *counterSum) add(c *counter) {
	if c.others().refusals != nil && s.more.refusals == nil {
		s.spare.waits.Reset()
		s.spare = refusalCounter{waits: s.spare.waits}
		s.more.refusals = &s.spare
	}
	s.merge(c)
}

func (c *counter) merge(other *counter) {
	for _, s := range other.others().statuses {
		c.addStatus(s.Status, s.Class, s.Count)
	}
	c.ok += other.ok
	if more := other.others().costs; more != (costs{}) {
		c.addCosts(more)
	}
	c.busy += other.busy
	c.latency.Merge(&other.latency)
	if from := other.others().refusals; from != nil {
		r := c.refused()
		r.waits.Merge(&from.waits)
		r.waited += from.waited
		r.retried += from.retried
		r.lost += from.lost
		r.maybeLost = r.maybeLost || from.maybeLost
		r.untraced += from.untraced
		r.traceable = r.traceable || from.traceable
		r.binned = r.binned || from.binned
	}
}

func (c *counter) stats(m *viewMemory) snapshot.Stats {
	s := snapshot.Stats{Calls: c.ok, Busy: c.busy, Latency: snapshot.Quantiles{P50: call.Unknown, P90: call.Unknown, P99: call.Unknown}}
	s.Status = m.statuses.take(len(c.others().statuses) + 1)
	if c.ok > 0 {
		s.Status = append(s.Status, snapshot.StatusCount{Count: c.ok, Status: 200, Class: call.OK})
	}
	for _, n := range c.others().statuses {
		if n.Class == call.NoResponse {
			s.NoResponse += n.Count
			continue
		}
		s.Calls += n.Count
		s.Status = append(s.Status, n)
	}
	slices.SortFunc(s.Status, func(a, b snapshot.StatusCount) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), cmp.Compare(a.Class, b.Class))
	})
	if q, ok := c.latency.Quantiles(); ok {
		s.Latency = snapshot.Quantiles{P50: q[0], P90: q[1], P99: q[2]}
	}
	s.Tokens, s.Points = c.others().tokens, c.others().points
	s.Throttled = s.Count(call.Throttled)
	if r := c.others().refusals; r != nil {
		s.Retried, s.Waits = r.retried, r.distribution(s.Throttled, m)
		if s.Throttled > 0 && !r.traceable || 10*r.untraced > s.Throttled {
			s.Retried = call.Unknown
		}
		s.Lost = r.lost
		if s.Retried < 0 || r.maybeLost && r.lost == 0 {
			s.Lost = call.Unknown
		}
	}
	return s
}

func (r *refusalCounter) distribution(throttled int64, m *viewMemory) *snapshot.Waits {
	w := m.waits.hold(snapshot.Waits{Count: r.waits.Count, Missing: max(throttled-r.waited, 0), Binned: r.binned})
	if w.Count == 0 {
		return w
	}
	q := r.waits.Quantiles()
	w.Min, w.Max, w.Quantiles = r.waits.Min, r.waits.Max, snapshot.Quantiles{P50: q[0], P90: q[1], P99: q[2]}
	w.Histogram = m.bins.take(len(waitBins) + 1)
	var below int64
	for _, bound := range waitBins {
		n := r.waits.UpTo(bound)
		w.Histogram = append(w.Histogram, call.WaitBin{UpTo: bound, Count: n - below})
		below = n
	}
	w.Histogram = append(w.Histogram, call.WaitBin{UpTo: call.Unknown, Count: w.Count - below})
	return w
}

func (c *counter) addRise(r *call.Rise) {
	if r.Calls > 0 {
		c.addStatus(r.Status, r.Class, r.Calls)
	}
	c.busy += max(r.Busy, 0)
	if r.Class == call.Throttled && r.Calls > 0 {
		c.refused()
	}
	for _, bin := range r.Waits {
		refusals := c.refused()
		refusals.waits.Add(bin.UpTo, bin.Count)
		refusals.waited += bin.Count
		refusals.binned = true
	}
}
