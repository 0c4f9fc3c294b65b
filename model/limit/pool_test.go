package limit_test

import (
	"fmt"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limit"
)

func scoped(scope call.Scope, l call.Limit) call.Limit {
	l.Scope = scope
	return l
}

func TestCallsShareAnAllowanceAsItsScopeSays(t *testing.T) {
	// One key makes three calls from address 1 to /a, and then the same key or another makes one.
	after := func(scope call.Scope, host string, next reply) string {
		settings, l := new(limit.Settings), scoped(scope, bucket(10, 1))
		k := keyOf(settings, "h", l).repeat(3, reply{address: "1", endpoint: "GET /a"})
		if next.key != "" {
			k = keyOf(settings, host, l)
		}
		return shown(k.send(next).gauge(0))
	}
	cases[string]{
		"by key":                     {after(call.PerKey, "h", reply{key: "other", address: "1"}), "~1/10"},
		"the same endpoint":          {after(call.PerEndpoint, "h", reply{endpoint: "GET /a"}), "~4/10"},
		"another endpoint":           {after(call.PerEndpoint, "h", reply{endpoint: "GET /b"}), "~1/10"},
		"another key's endpoint":     {after(call.PerEndpoint, "h", reply{key: "other", endpoint: "GET /a"}), "~1/10"},
		"another key at the address": {after(call.PerAddress, "h", reply{key: "other", address: "1"}), "~4/10"},
		"the key at another address": {after(call.PerAddress, "h", reply{address: "2"}), "~1/10"},
		"the address as the key":     {after(call.PerAddress, "h", reply{key: "1"}), "~4/10"},
		"all callers":                {after(call.Shared, "h", reply{key: "other", address: "2"}), "~4/10"},
		"those of another host":      {after(call.Shared, "g", reply{key: "other"}), "~1/10"},
	}.check(t)
}

func TestALimitOnSomeRoutesCountsAndRefusesOnlyThose(t *testing.T) {
	search := bucket(5, 1)
	search.Routes = &call.Routes{Covers: func(endpoint string) bool { return strings.HasSuffix(endpoint, "/search") }}
	full := func() *key {
		return keyWith(search).repeat(5, reply{endpoint: "GET /search"}).repeat(9, reply{endpoint: "GET /orders"})
	}
	cases[string]{
		"its use":        {shown(full().gauge(1)), "~4/5"},
		"on its route":   {full().send(reply{status: 429, endpoint: "GET /search"}).facts.Cause, "bucket"},
		"on another one": {full().send(reply{status: 429, endpoint: "GET /orders"}).facts.Cause, ""},
	}.check(t)
}

func TestEachLimitIsSummedUpWithWhatAGatewayDidByIt(t *testing.T) {
	k := keyWith(named("perkey", bucket(3, 1)), named("route", perEndpoint(bucket(50, 1)))).repeat(3, ok(0)).send(
		refused(0), reply{at: 0.999, endpoint: "GET /b"}, reply{at: 1, status: 429, cause: "limit_conn:addr"},
		reply{at: 9, gate: &call.Gate{DelayedBy: "limit_req:perkey", WouldRefuse: "limit_req:trial"}},
		reply{at: 9, gate: &call.Gate{DelayedBy: "limit_req:perkey"}},
		reply{at: 9, gate: &call.Gate{DelayedBy: "limit_req:perkey"}, warmUp: true},
	)
	var got []string
	for l := range k.Summaries {
		got = append(got, fmt.Sprint(l.Name, " ", l.Capacity, l.PeakDemand, l.Effect))
	}
	if want := "[perkey 3 5 {1 0 2} route 50 4 {0 0 0} limit_conn:addr 0 0 {1 0 0} limit_req:trial 0 0 {0 1 0}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoJobIsNamedForALimitThatOtherKeysSpendOrInAServersLog(t *testing.T) {
	filler := func(others int, own reply) string {
		settings, l := new(limit.Settings), scoped(call.Shared, bucket(10, 1))
		keyOf(settings, "h", l).repeat(others, ok(0))
		g := keyOf(settings, "h", l).repeat(8, own).gauge(0)
		return fmt.Sprint(g.Filler, " ", g.WithOthers)
	}
	cases[string]{
		"alone":            {filler(0, ok(0)), "job0 false"},
		"with another key": {filler(1, ok(0)), " true"},
		"an access log":    {filler(0, reply{traits: call.AccessLog}), " false"},
	}.check(t)
}

func TestPeakDemandLeavesOutWarmUpAndLateCalls(t *testing.T) {
	peak := func(third reply) (calls float64) {
		for l := range keyWith(perEndpoint(bucket(10, 1))).send(ok(1), ok(1.5), third).Summaries {
			calls = l.PeakDemand
		}
		return calls
	}
	cases[float64]{
		"the same second": {peak(refused(1.999)), 3},
		"the next":        {peak(ok(2)), 2},
		"a late call":     {peak(ok(1.2)), 2},
		"warm-up":         {peak(reply{at: 1.6, warmUp: true}), 2},
	}.check(t)
}

func TestAGatewaysLogNamesAtMost32LimitsOfAKey(t *testing.T) {
	k, listed := keyWith(), 0
	for i := range 40 {
		k.send(reply{gate: &call.Gate{DelayedBy: fmt.Sprint("limit_req:", i)}})
	}
	for range k.Summaries {
		listed++
	}
	if listed != 32 {
		t.Errorf("%d are listed", listed)
	}
}
