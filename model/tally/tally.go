// Package tally counts calls into the Stats of a job, an endpoint or a key.
package tally

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/retry"
	"ratetop/model/sketch"
	"ratetop/model/snapshot"
)

// A Counter gathers Stats. The zero value is empty.
type Counter struct {
	ok      int64 // plain 200s, which most calls are
	latency sketch.Latency
	busy    time.Duration
	timed   int64       // calls with a duration
	more    *moreCounts // nil until there is anything but those
}

type moreCounts struct {
	statuses       []snapshot.StatusCount
	refusals       *refusals     // nil until a call is refused or given a wait
	tokens, points float64       // of accepted calls
	failedBusy     time.Duration // the part of busy that was not of accepted calls
	failedTimed    int64
}

// noMoreCounts is never written to.
var noMoreCounts moreCounts

func (c *Counter) others() *moreCounts { return cmp.Or(c.more, &noMoreCounts) }

func (c *Counter) othersToChange() *moreCounts {
	if c.more == nil {
		c.more = new(moreCounts)
	}
	return c.more
}

func (c *Counter) refused() *refusals {
	more := c.othersToChange()
	if more.refusals == nil {
		more.refusals = new(refusals)
	}
	return more.refusals
}

// Add counts a logged call.
func (c *Counter) Add(logged *call.Call) {
	if logged.Duration >= 0 && logged.Class != call.NoResponse {
		c.latency.List(sketch.BinOf(logged.Duration))
		c.addBusy(logged.Class, logged.Duration, 1)
	}
	c.addStatus(logged.Status, logged.Class, 1)
	if cost := logged.Cost; cost != nil && logged.Class == call.OK {
		c.addCosts(max(cost.Tokens, 0), max(cost.Points, 0))
	}
	if logged.Wait >= 0 {
		c.refused().waits.Add(logged.Wait, 1)
	}
	if logged.Class == call.Throttled {
		r := c.refused()
		r.traceable = r.traceable || retry.Traceable(logged)
		if logged.Wait >= 0 {
			r.waited++
		}
	}
}

// AddRise counts the rise of a series.
func (c *Counter) AddRise(rise *call.Rise) {
	if rise.Calls > 0 {
		c.addStatus(rise.Status, rise.Class, rise.Calls)
	}
	if rise.Busy >= 0 {
		c.addBusy(rise.Class, rise.Busy, rise.Calls)
	}
	if rise.Class == call.Throttled && rise.Calls > 0 {
		c.refused()
	}
	for _, bin := range rise.Waits {
		r := c.refused()
		r.waits.Add(bin.UpTo, bin.Count)
		r.waited += bin.Count
		r.binned = true
	}
}

// AddOutcome counts what became of refusals.
func (c *Counter) AddOutcome(o retry.Outcome, n int64) { c.refused().outcomes[o] += n }

func (c *Counter) addBusy(class call.Class, d time.Duration, calls int64) {
	c.busy += d
	c.timed += calls
	if class != call.OK {
		more := c.othersToChange()
		more.failedBusy += d
		more.failedTimed += calls
	}
}

func (c *Counter) addCosts(tokens, points float64) {
	if tokens > 0 || points > 0 {
		more := c.othersToChange()
		more.tokens += tokens
		more.points += points
	}
}

func (c *Counter) addStatus(status call.Status, class call.Class, n int64) {
	if status == 200 && class == call.OK {
		c.ok += n
		return
	}
	more := c.othersToChange()
	for i := range more.statuses {
		if s := &more.statuses[i]; s.Status == status && s.Class == class {
			s.Count += n
			return
		}
	}
	more.statuses = append(more.statuses, snapshot.StatusCount{Count: n, Status: status, Class: class})
}

// Called says whether it has counted a call. A metric's waits and durations come without any.
func (c *Counter) Called() bool { return c.ok > 0 || len(c.others().statuses) > 0 }

// Empty says that it has neither calls nor waits.
func (c *Counter) Empty() bool { return !c.Called() && c.others().refusals == nil }

// Failures counts the throttled calls, and those together with the denied and the unavailable.
func (c *Counter) Failures() (throttled, all int64) {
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

// Merge adds all of another counter.
func (c *Counter) Merge(other *Counter) {
	more := other.others()
	for _, s := range more.statuses {
		c.addStatus(s.Status, s.Class, s.Count)
	}
	c.ok += other.ok
	c.addBusy(call.OK, other.busy-more.failedBusy, other.timed-more.failedTimed)
	if more.failedBusy > 0 || more.failedTimed > 0 {
		c.addBusy(call.OtherClass, more.failedBusy, more.failedTimed)
	}
	c.addCosts(more.tokens, more.points)
	c.latency.Merge(&other.latency)
	if more.refusals != nil {
		c.refused().merge(more.refusals)
	}
}

// Stats returns what it has counted.
func (c *Counter) Stats() snapshot.Stats {
	more := c.others()
	s := snapshot.Stats{Calls: c.ok, Busy: c.busy, Tokens: more.tokens, Points: more.points}
	if accepted := c.timed - more.failedTimed; accepted > 0 {
		s.MeanCall = (c.busy - more.failedBusy) / time.Duration(accepted)
	}
	s.Status = make([]snapshot.StatusCount, 0, len(more.statuses)+1)
	if c.ok > 0 {
		s.Status = append(s.Status, snapshot.StatusCount{Count: c.ok, Status: 200, Class: call.OK})
	}
	for _, n := range more.statuses {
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
	s.Latency = snapshot.Quantiles{P50: call.Unknown, P90: call.Unknown, P99: call.Unknown}
	if q, ok := c.latency.Quantiles(); ok {
		s.Latency = snapshot.Quantiles{P50: q[0], P90: q[1], P99: q[2]}
	}
	s.Throttled = s.Count(call.Throttled)
	if more.refusals != nil {
		more.refusals.fillIn(&s)
	}
	return s
}
