package whatif

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestTheLastingRateIsThatOfTheTightestBindingLimit(t *testing.T) {
	rate := func(s *replay, unseen float64) string {
		s.withJob("a", request{work: work{route: toSearch, latency: 4 * sec}}).withJob("b", times(3, acceptedOn(toOrders))...)
		s.server.unseen = unseen
		return fmt.Sprintf("%.3g %.3g %.3g", s.lastingRate(exactly, nil), s.lastingRate(exactly, s.key.Jobs[0]), s.lastingRate(exactly, s.key.Jobs[1]))
	}
	inFlight := call.Limit{Name: "concurrency", Capacity: 1, Algorithm: call.Concurrency}
	cases[string]{ // for both jobs, for a, and for b
		"no rate":                      {rate(replayOf(inFlight), 0), "0 0 0"},
		"beside limits that set none":  {rate(replayOf(twoASecond, hourly, inFlight), 0), "2 2 2"},
		"call time, by the mean call":  {rate(replayOf(callTime, twoASecond), 0), "1 0.25 2"},
		"beside an unseen consumer":    {rate(replayOf(twoASecond), 0.5), "1.5 1.5 1.5"},
		"which leaves a tenth":         {rate(replayOf(twoASecond), 9), "0.2 0.2 0.2"},
		"a limit on one call in four":  {rate(replayOf(searchLimit), 0), "4.2 1.05 0"},
		"whose calls can come in rows": {rate(replayOf(searchLimit).refusing(), 0), "1.05 1.05 0"},
	}.check(t)
}

func TestAPaceIsOfferedForEachRouteWhoseOwnLimitRefused(t *testing.T) {
	routes := func(s *replay, requests ...request) string {
		return fmt.Sprintf("%.9v", s.withJob("a", requests...).refusedRoutes(s.key.Jobs[0]))
	}
	refusedBy := func(def call.Limit) *replay { return replayOf(def).refusing() }
	to := func(name string) request { return refusedOn(&route{endpoint: &call.Endpoint{Name: name}}) }
	each := scoped(call.PerEndpoint, searchLimit)
	each.Routes = nil
	both := []request{refusedOn(toOrders), refusedOn(toSearch), refusedOn(toSearch)}
	cases[string]{
		"a limit's routes, once":    {routes(refusedBy(searchLimit), both...), "[{/search 1}]"},
		"the limit refused nothing": {routes(replayOf(searchLimit), both...), "[]"},
		"refused on other routes":   {routes(refusedBy(searchLimit), refusedOn(toOrders), acceptedOn(toSearch)), "[]"},
		"a job with one route":      {routes(refusedBy(searchLimit), refusedOn(toSearch)), "[]"},
		"a limit on all calls":      {routes(refusedBy(twoASecond), both...), "[]"},
		"one on call time":          {routes(refusedBy(scoped(call.PerEndpoint, callTime)), both...), "[]"},
		"one with no rate":          {routes(refusedBy(call.Limit{Name: "c", Capacity: 2, Algorithm: call.Concurrency, Routes: searchOnly}), both...), "[]"},
		"three endpoints at most":   {routes(refusedBy(each), to("a"), to("b"), to("c"), to("d")), "[{a 1} {b 1} {c 1}]"},
	}.check(t)
}

func TestAPaceFasterThanTheLimitSustainsHasACaveat(t *testing.T) {
	warns := func(def call.Limit, c Change) bool {
		return replayOf(def).withJob("a", acceptedOn(toOrders)).paceCaveat([]Change{c}).Template != ""
	}
	pace := func(d time.Duration) Change { return Change{Kind: PaceChange, Job: "a", Delay: d} }
	shared := func(calls int) Change { return Change{Kind: SharedLimitChange, Count: calls, Delay: 10 * sec} }
	cases[bool]{
		"within rounding":             {warns(twoASecond, pace(499600*time.Microsecond)), false},
		"beyond it":                   {warns(twoASecond, pace(499400*time.Microsecond)), true},
		"a shared limit at that rate": {warns(twoASecond, shared(20)), false},
		"a faster one":                {warns(twoASecond, shared(21)), true},
		"no limit binds":              {warns(hourly, shared(21)), false},
	}.check(t)
}

func TestASearchWithNoRateStartsAtTenCallsASecond(t *testing.T) {
	if got := paceAt(0, 0); got != 100*ms {
		t.Errorf("got %v", got)
	}
}
