package tally_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/retry"
	"ratetop/model/snapshot"
	"ratetop/model/tally"
)

// logged is a call that has what it takes to see its retry.
func logged(status call.Status, took, wait time.Duration) *call.Call {
	return &call.Call{Time: 1, Request: 1, Status: status, Class: status.Class(), Duration: took, Wait: wait}
}

func plain(status call.Status) *call.Call { return logged(status, call.Unknown, call.Unknown) }

func counterOf(calls ...*call.Call) *tally.Counter {
	counter := new(tally.Counter)
	for _, c := range calls {
		counter.Add(c)
	}
	return counter
}

func throttling(status call.Status) *call.Call {
	c := plain(status)
	c.Class = call.Throttled
	return c
}

func costing(status call.Status, tokens, points float64) *call.Call {
	c := plain(status)
	c.Cost = &call.Cost{Tokens: tokens, Points: points}
	return c
}

func TestCallsAreCountedByStatusAndClass(t *testing.T) {
	c := counterOf(plain(503), throttling(403), plain(403), plain(403), plain(401), throttling(200), plain(200), plain(201), plain(500), plain(0), plain(0))
	s := c.Stats()
	const want = "[{1 200 ok} {1 200 throttled} {1 201 ok} {1 401 unauthorized} {1 403 throttled} {2 403 forbidden} {1 500 other} {1 503 unavailable}]"
	if fmt.Sprint(s.Status) != want || s.Calls != 9 || s.Throttled != 2 || s.NoResponse != 2 {
		t.Errorf("%+v", s)
	}
	if throttled, all := c.Failures(); throttled != 2 || all != 6 {
		t.Errorf("%d throttled of %d failures", throttled, all)
	}
	if s := counterOf(plain(500)).Stats(); len(s.Status) != 1 || s.Waits != nil {
		t.Errorf("one error: %+v", s)
	}
}

func TestOnlyRepliesTakeTimeAndOnlyAcceptedCallsCost(t *testing.T) {
	s := counterOf(logged(200, time.Second, call.Unknown), logged(429, 2*time.Second, call.Unknown), logged(0, time.Minute, call.Unknown),
		costing(200, 1, call.Unknown), costing(200, call.Unknown, 0.5), costing(429, 50, 50)).Stats()
	if s.Busy != 3*time.Second || s.Latency.P99 > 3*time.Second || s.Tokens != 1 || s.Points != 0.5 {
		t.Errorf("%+v", s)
	}
	if unknown, zero := counterOf(plain(200)).Stats().Latency, counterOf(logged(200, 0, call.Unknown)).Stats().Latency; unknown.P50 != call.Unknown || zero.P50 != 0 {
		t.Errorf("no duration gives %v, and one of 0 gives %v", unknown, zero)
	}
}

func TestRetriesAndLossesAreUnknownWhenTheLogMayHideThem(t *testing.T) {
	const unknown = call.Unknown
	pathless := plain(429)
	pathless.Request = 0
	refusals := func(n int) []*call.Call { return slices.Repeat([]*call.Call{plain(429)}, n) }
	for name, c := range map[string]struct {
		calls         []*call.Call
		outcomes      []retry.Outcome
		retried, lost int64
	}{
		"both known":          {refusals(3), []retry.Outcome{retry.Retried, retry.Retried, retry.Lost}, 2, 1},
		"no refusal":          {[]*call.Call{logged(503, 0, time.Second)}, nil, 0, 0},
		"no path":             {[]*call.Call{pathless}, nil, unknown, unknown},
		"some have a path":    {[]*call.Call{plain(429), pathless}, nil, 0, 0},
		"a tenth untraced":    {refusals(10), []retry.Outcome{retry.Untraced}, 0, 0},
		"more than a tenth":   {refusals(9), []retry.Outcome{retry.Untraced, retry.Lost}, unknown, unknown},
		"one may be lost":     {refusals(2), []retry.Outcome{retry.MaybeLost}, 0, unknown},
		"and another one was": {refusals(2), []retry.Outcome{retry.MaybeLost, retry.Lost}, 0, 1},
	} {
		counter := counterOf(c.calls...)
		for _, o := range c.outcomes {
			counter.AddOutcome(o, 1)
		}
		if s := counter.Stats(); s.Retried != c.retried || s.Lost != c.lost {
			t.Errorf("%s: %d retried and %d lost, want %d and %d", name, s.Retried, s.Lost, c.retried, c.lost)
		}
	}
}

func TestAWaitOnABinsBoundIsInThatBin(t *testing.T) {
	c := counterOf(plain(429), logged(429, 0, 0), logged(503, 0, time.Hour))
	for _, bound := range []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute} {
		c.Add(logged(429, 0, bound))
		c.Add(logged(429, 0, bound+time.Second))
	}
	w := c.Stats().Waits
	if fmt.Sprint(w.Histogram) != "[{1s 2} {5s 2} {30s 2} {1m0s 2} {5m0s 2} {-1ns 2}]" || w.Count != 12 || w.Missing != 1 || w.Min != 0 || w.Max != time.Hour || w.Binned {
		t.Errorf("%+v", w)
	}
	if w := counterOf(plain(429)).Stats().Waits; w.Missing != 1 || w.Histogram != nil {
		t.Errorf("no waits: %+v", w)
	}
}

func TestRisesHaveCallsOrOnlyWaits(t *testing.T) {
	var c tally.Counter
	c.AddRise(&call.Rise{Status: 429, Class: call.Throttled, Busy: time.Second})
	if !c.Empty() {
		t.Errorf("a rise of no calls: %+v", c.Stats())
	}
	c.AddRise(&call.Rise{Busy: call.Unknown, Waits: []call.WaitBin{{UpTo: time.Second, Count: 3}}})
	if c.Empty() || c.Called() || c.Stats().Waits.Missing != 0 {
		t.Errorf("only waits: %+v", c.Stats().Waits)
	}
	refusals := &call.Rise{Status: 429, Class: call.Throttled, Calls: 5}
	c.AddRise(refusals)
	if s := c.Stats(); !c.Called() || s.Throttled != 5 || s.Busy != time.Second || s.Waits.Missing != 2 || !s.Waits.Binned {
		t.Errorf("%+v, %+v", s, s.Waits)
	}

	var accepted, refused tally.Counter
	accepted.AddRise(&call.Rise{Status: 200, Calls: 1})
	refusals.Calls = 1
	refused.AddRise(refusals)
	if accepted.Empty() || accepted.Stats().Waits != nil || refused.Stats().Retried != call.Unknown {
		t.Errorf("accepted %+v, refused %+v", accepted.Stats(), refused.Stats())
	}
}

func TestMergingIsTheSameAsCountingTogether(t *testing.T) {
	changes := []func(*tally.Counter){
		func(c *tally.Counter) { c.Add(logged(200, time.Second, call.Unknown)) },
		func(c *tally.Counter) { c.Add(costing(200, 5, 2)) },
		func(c *tally.Counter) { c.Add(logged(429, time.Minute, time.Second)) },
		func(c *tally.Counter) { c.AddOutcome(retry.Retried, 1) },
		func(c *tally.Counter) {
			c.AddRise(&call.Rise{Status: 429, Class: call.Throttled, Calls: 4, Waits: []call.WaitBin{{UpTo: time.Minute, Count: 2}}})
		},
		func(c *tally.Counter) { c.AddOutcome(retry.Lost, 1) },
	}
	var together, merged tally.Counter
	for _, change := range changes {
		var part tally.Counter
		change(&part)
		change(&together)
		merged.Merge(&part)
		if got, want := merged.Stats(), together.Stats(); !reflect.DeepEqual(got, want) {
			t.Fatalf("\n got %+v\nwant %+v", got, want)
		}
	}
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 31, 33, 257, 5000} {
		var parts [3]tally.Counter
		var values []time.Duration
		for i := range n {
			d := time.Duration(math.Exp(rng.Float64()*20)) * time.Duration(rng.IntN(9))
			parts[i%3].Add(logged(429, d, d))
			values = append(values, d)
		}
		slices.Sort(values)
		parts[0].Merge(&parts[1])
		parts[0].Merge(&parts[2])
		s := parts[0].Stats()
		for _, q := range []snapshot.Quantiles{s.Latency, s.Waits.Quantiles} {
			for percent, got := range map[int]time.Duration{50: q.P50, 90: q.P90, 99: q.P99} {
				if want := values[(n*percent+99)/100-1]; (got - want).Abs() > want/100 {
					t.Errorf("n=%d p%d: %v, want %v", n, percent, got, want)
				}
			}
		}
	}
}
