package limit_test

import (
	"cmp"
	"fmt"
	"math"
	"testing"
	"time"
	"unique"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/limit"
	"ratetop/model/snapshot"
)

// Times in these tests are seconds from epoch, which is on the hour.
const epoch call.Instant = 1_800_000_000e9

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1000)) * time.Millisecond }
func at(s float64) call.Instant       { return epoch.Add(seconds(s)) }

func bucket(size, perSecond float64) call.Limit {
	return call.Limit{Name: "bucket", Capacity: size, Window: seconds(size / perSecond), Algorithm: call.LeakyBucket}
}

// sliding and fixed are windows in which refused calls are free.
func sliding(size, window float64) call.Limit {
	return call.Limit{Name: "sliding", Capacity: size, Window: seconds(window), Algorithm: call.SlidingWindow, Counts: call.CountsAccepted}
}

func fixed(size, window float64) call.Limit {
	return call.Limit{Name: "fixed", Capacity: size, Window: seconds(window), Counts: call.CountsAccepted}
}

func inFlight(size float64) call.Limit {
	return call.Limit{Name: "concurrency", Capacity: size, Algorithm: call.Concurrency}
}

// tokens is a bucket of 1,000 that drains 10 a second.
var tokens = named("tokens", in(call.InTokens, bucket(1000, 10)))

func in(unit call.Unit, l call.Limit) call.Limit {
	l.Unit = unit
	return l
}

func named(name string, l call.Limit) call.Limit {
	l.Name = name
	return l
}

func perEndpoint(l call.Limit) call.Limit {
	l.Scope = call.PerEndpoint
	return l
}

// A reply is a call that ends at a time. Unless it says otherwise it is logged, accepted and takes no time.
type reply struct {
	at, took     float64 // took may be Unknown
	status       call.Status
	limits       []call.Reading
	endpoint     string
	job          int
	cost         *call.Cost
	cause        string
	gate         *call.Gate
	key, address string
	zones        *call.Zones
	forwarded    bool // it failed behind the gateway
	unsized      *call.Reading
	traits       call.Traits
	rise         int64 // it is a counter's rise by so many calls
	warmUp       bool  // it is before the span that was asked for
	timeless     bool
}

func ok(at float64) reply      { return reply{at: at} }
func refused(at float64) reply { return reply{at: at, status: 429} }

func (r reply) says(l call.Limit, used float64) reply {
	r.limits = append(r.limits, call.Reading{Limit: l, Used: used, Reset: call.Unknown})
	return r
}

// resets gives the latest reading a reset at a time.
func (r reply) resets(at float64) reply {
	r.limits[len(r.limits)-1].Reset = seconds(at - r.at)
	return r
}

func (r reply) spends(model string, tokens float64) reply {
	r.cost = call.NewCost()
	r.cost.Model, r.cost.Tokens = model, tokens
	return r
}

func (r reply) call() *call.Call {
	status := cmp.Or(r.status, 200)
	c := &call.Call{
		Time: at(r.at), Duration: max(seconds(r.took), call.Unknown), Wait: call.Unknown, Status: status, Class: status.Class(),
		Limits: r.limits, Cost: r.cost, Cause: r.cause, Unsized: r.unsized, Traits: r.traits, Gate: r.gate,
		Caller: unique.Make(call.Caller{Key: cmp.Or(r.key, "k"), Address: r.address, Forwarded: r.forwarded}),
	}
	if r.timeless {
		c.Time, c.Duration = 0, call.Unknown
	}
	return c
}

// A key feeds a set as the engine does.
type key struct {
	limit.Set
	covered       coverage.Key
	jobs          [4]coverage.Job
	accepted      [4]bool
	began, latest call.Instant
	hostCalls     int64
	endpoints     map[string]*call.Endpoint
	read          map[string]bool
	facts         limit.Facts // of the latest call
	unseen        limit.UnseenByLimit
}

func keyWith(profile ...call.Limit) *key { return overridden(nil, profile...) }

func overridden(overrides []call.Override, profile ...call.Limit) *key {
	return keyOf(&limit.Settings{Near: 0.8, Overrides: overrides}, "", profile...)
}

func keyOf(settings *limit.Settings, host string, profile ...call.Limit) *key {
	k := &key{endpoints: map[string]*call.Endpoint{}, read: map[string]bool{}}
	k.Set = limit.NewSet(settings, &k.covered)
	k.SetProfile(call.KeyID{Name: "k", Host: host}, &call.Provider{Limits: profile})
	return k
}

func (k *key) learn(limits ...call.Limit) *key {
	var fits []call.LearnedLimit
	for _, l := range limits {
		fits = append(fits, call.LearnedLimit{Limit: l})
	}
	k.SetLearned(fits)
	return k
}

func (k *key) send(replies ...reply) *key {
	for _, r := range replies {
		c := r.call()
		if k.endpoints[r.endpoint] == nil {
			k.endpoints[r.endpoint] = &call.Endpoint{Name: r.endpoint}
		}
		turn := &call.Ordered{
			Call: c, Endpoint: k.endpoints[r.endpoint], Calls: max(r.rise, 1), At: c.Time, Start: c.Start(),
			Counted: !r.warmUp, InOrder: c.Time != 0 && c.Time >= k.latest,
		}
		if r.rise > 0 {
			turn.Origin = call.FromMetrics
		}
		k.began, k.latest = cmp.Or(k.began, c.Time), max(k.latest, c.Time)
		turn.Timely = turn.InOrder && r.rise == 0
		j := &k.jobs[r.job]
		j.Name = jobName(r.job)
		k.accepted[r.job] = k.accepted[r.job] || c.Class == call.OK
		k.covered.Count(j, turn, k.accepted[r.job])
		k.facts.Reset()
		k.Observe(&limit.Call{
			Ordered: turn, Job: r.job, Model: k.Meet(c), KeyBegan: k.began, KeyAt: k.latest, EndpointRead: k.read[r.endpoint], HostCalls: k.hostCalls,
			Zones: r.zones,
		}, &k.facts)
		k.read[r.endpoint] = k.read[r.endpoint] || len(r.limits) > 0
		if k.facts.Unseen.Limit != nil {
			k.unseen = k.unseen.Add(k.facts.Unseen)
		}
	}
	return k
}

func (k *key) repeat(n int, r reply) *key {
	for range n {
		k.send(r)
	}
	return k
}

func jobName(number int) string { return fmt.Sprint("job", number) }

func (k *key) gauges(now float64) []snapshot.Gauge { return k.Gauges(at(now), jobName) }
func (k *key) gauge(now float64) snapshot.Gauge    { return k.gauges(now)[0] }

// shown writes a gauge's use as the dashboard does: ~ marks an estimate, and - is unknown.
func shown(g snapshot.Gauge) string {
	switch g.Basis {
	case snapshot.Estimated:
		return fmt.Sprintf("~%.4g/%g", g.Used, g.Capacity)
	case snapshot.Reported:
		return fmt.Sprintf("%.4g/%g", g.Used, g.Capacity)
	default:
		return "-"
	}
}

// cases holds what each case gave, and what it should have.
type cases[T comparable] map[string]struct{ got, want T }

func (all cases[T]) check(t *testing.T) {
	t.Helper()
	for name, c := range all {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
