package learn_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

// A stream is calls that come at random, at a mean rate.
type stream struct {
	key, address, endpoint string
	rate                   float64
}

// A zone is a bucket for each allowance of a scope.
type zone struct {
	name        string
	scope       call.Scope
	only        string // the endpoint that it covers, or empty for all
	size, drain float64
}

func (z zone) allowance(s stream) string {
	return z.name + map[call.Scope]string{call.PerKey: s.key, call.PerEndpoint: s.key + s.endpoint, call.PerAddress: s.address}[z.scope]
}

// A gateway refuses a call that any of its zones has no room for, and then counts it in none.
type gateway struct {
	zones   []zone
	named   bool                           // its log names the zone that refused
	refusal call.Status                    // 429 when zero
	fails   func(since time.Duration) bool // the upstream refuses a call that passed; may be nil
	coarse  bool
}

// play returns a minute of calls, and each zone's refusals.
func (g gateway) play(seed uint64, streams []stream) (calls []call.Call, refused map[string]int64) {
	type sent struct {
		stream
		at call.Instant
	}
	r := rand.New(rand.NewPCG(seed, 1))
	var all []sent
	for _, s := range streams {
		for at := r.ExpFloat64() / s.rate; at < 60; at += r.ExpFloat64() / s.rate {
			all = append(all, sent{s, start.Add(call.Seconds(at))})
		}
	}
	slices.SortFunc(all, func(a, b sent) int { return cmp.Compare(a.at, b.at) })
	buckets, refused := map[string]limiter.Limiter{}, map[string]int64{}
	for _, s := range all {
		c := call.Call{
			Time: s.at, Wait: call.Unknown, Status: 200, Endpoint: unique.Make(s.endpoint),
			Caller: unique.Make(call.Caller{Key: s.key, Address: s.address, Job: "sync", Host: "api.example", Kind: call.ByName}),
		}
		var passed []limiter.Limiter
		for _, z := range g.zones {
			if z.only != "" && z.only != s.endpoint {
				continue
			}
			id := z.allowance(s.stream)
			if buckets[id] == nil {
				buckets[id] = limiter.NewExact(call.Limit{Algorithm: call.LeakyBucket, Capacity: z.size, Window: call.Seconds(z.size / z.drain)})
			}
			if buckets[id].RoomAt(s.at, 1) != s.at {
				refused[z.name]++
				c.Status, passed = cmp.Or(g.refusal, 429), nil
				if g.named {
					c.Cause = "limit_req:" + z.name
				}
				break
			}
			passed = append(passed, buckets[id])
		}
		for _, bucket := range passed {
			bucket.Add(s.at, 1, 0)
		}
		if g.fails != nil && g.fails(s.at.Sub(start)) {
			c.Status = cmp.Or(g.refusal, 429)
		}
		if g.coarse {
			c.Time -= c.Time % call.Instant(time.Second)
			c.Duration, c.Traits = call.Unknown, call.CoarseTime
		}
		c.Class = c.Status.Class()
		calls = append(calls, c)
	}
	return calls, refused
}

// keys returns so many streams, each of its own key, and with its own address unless one is given.
func keys(n int, name, address, endpoint string, rate float64) (streams []stream) {
	for i := range n {
		key := fmt.Sprint(name, i)
		streams = append(streams, stream{key, cmp.Or(address, "at-"+key), endpoint, rate})
	}
	return streams
}

var (
	threeZones = []zone{{"perip", call.PerAddress, "", 19, 16}, {"perkey", call.PerKey, "", 9, 7}, {"search", call.Shared, "GET /search", 6, 5}}
	customers  = slices.Concat(
		keys(2, "heavy", "", "GET /orders", 10), keys(2, "light", "", "GET /products", 2),
		keys(5, "office", "office", "GET /products", 4.2), keys(3, "finder", "", "GET /search", 2.5),
	)
)

func TestEachLimitIsLearnedInItsScope(t *testing.T) {
	for name, c := range map[string]struct {
		gateway
		streams []stream
	}{
		"each route": {gateway{zones: []zone{{"z", call.PerEndpoint, "", 8, 3}}}, slices.Concat(
			keys(2, "k", "", "GET /a", 5), keys(2, "k", "", "GET /b", 4), keys(2, "k", "", "GET /c", 1))},
		"one route": {gateway{zones: []zone{{"z", call.PerEndpoint, "GET /a", 8, 3}}}, slices.Concat(
			keys(2, "k", "", "GET /a", 5), keys(2, "k", "", "GET /b", 6))},
		"each address": {gateway{zones: []zone{{"z", call.PerAddress, "", 12, 6}}}, slices.Concat(
			keys(4, "a", "one", "GET /a", 2), keys(3, "b", "two", "GET /a", 3), keys(2, "c", "", "GET /a", 2))},
		"all keys":          {gateway{zones: []zone{{"z", call.Shared, "", 20, 10}}}, keys(5, "k", "", "GET /a", 3)},
		"many slow keys":    {gateway{zones: []zone{{"z", call.Shared, "", 20, 10}}}, keys(150, "k", "", "GET /a", 0.1)},
		"three at once":     {gateway{zones: threeZones}, customers},
		"three named zones": {gateway{zones: threeZones, named: true}, customers},
	} {
		for seed := range uint64(2) {
			calls, refused := c.play(seed, c.streams)
			got := engineOf(calls).Snapshot(time.Time{}).Limits
			if len(got) != len(c.zones) {
				t.Errorf("%s, seed %d: got %d limits", name, seed, len(got))
			}
			for _, z := range c.zones {
				if !slices.ContainsFunc(got, func(l snapshot.Limit) bool {
					return l.Scope == z.scope && (l.Routes != nil) == (z.only != "") && (!c.named || l.Name == "limit_req:"+z.name) &&
						math.Abs(call.Rate(l.Limit)-z.drain) <= 0.05*z.drain && math.Abs(float64(l.Throttled-refused[z.name])) <= 0.05*float64(refused[z.name])
				}) {
					t.Errorf("%s, seed %d: want %+v with %d refusals, got %s", name, seed, z, refused[z.name], brief(got))
				}
			}
		}
	}
}

func brief(limits []snapshot.Limit) (text string) {
	for _, l := range limits {
		text += fmt.Sprintf("\n\t%s by %s on %v: %g at %.2f/s, %d refusals", l.Name, l.Scope, l.Routes, l.Capacity, call.Rate(l.Limit), l.Throttled)
	}
	return text
}

func TestNoLimitOfAHostIsInvented(t *testing.T) {
	streams := slices.Concat(keys(3, "a", "one", "GET /a", 3), keys(3, "a", "one", "GET /b", 2), keys(2, "b", "", "GET /a", 2))
	for seed := range uint64(2) {
		r := rand.New(rand.NewPCG(seed, 2))
		between := func(since time.Duration, from, to float64) bool {
			return since.Seconds() > from && since.Seconds() < to
		}
		for name, g := range map[string]gateway{
			"at random":   {fails: func(time.Duration) bool { return r.Float64() < 0.1 }},
			"an overload": {fails: func(since time.Duration) bool { return between(since, 20, 40) && r.Float64() < 0.6 }},
			"three outages": {fails: func(since time.Duration) bool {
				return between(since, 7, 12) || between(since, 22, 31) || between(since, 50, 53)
			}},
			"a key's limit": {zones: []zone{{"z", call.PerKey, "", 8, 3}}},
		} {
			calls, _ := g.play(seed, streams)
			if s := engineOf(calls).Snapshot(time.Time{}); len(s.Knowledge.HostLimits) > 0 {
				t.Errorf("%s, seed %d: got %s", name, seed, brief(s.Limits))
			}
		}
	}
}

// followed gives an engine the calls as a followed log would, with a pause after so many.
func followed(calls []call.Call, atOnce int) *model.Engine {
	e := model.NewEngine(model.Options{})
	for batch := range slices.Chunk(calls, atOnce) {
		e.Add(batch)
		e.Flush(batch[len(batch)-1].Time)
	}
	return e
}

func TestALimitIsToldFromAnOutageHoweverTheCallsCome(t *testing.T) {
	g := gateway{
		zones: []zone{{"z", call.PerKey, "", 9, 4}}, refusal: 503, coarse: true,
		fails: func(since time.Duration) bool { return since > 35*time.Second && since < 45*time.Second },
	}
	streams := slices.Concat(keys(1, "heavy", "", "GET /a", 7), keys(1, "busy", "", "GET /a", 4.5), keys(2, "light", "", "GET /a", 1))
	for _, seed := range []uint64{0, 3, 11, 14} {
		calls, refused := g.play(seed, streams)
		whole := engineOf(calls).Snapshot(time.Time{})
		if got := float64(whole.Total.Throttled); math.Abs(got-float64(refused["z"])) > 0.2*got {
			t.Errorf("seed %d: got %g refusals of %d", seed, got, refused["z"])
		}
		if !slices.ContainsFunc(whole.Findings, func(f snapshot.Finding) bool { return f.Rule == "outage" }) {
			t.Errorf("seed %d: no outage", seed)
		}
		for _, atOnce := range []int{7, 100} {
			if live := followed(calls, atOnce).Snapshot(time.Time{}); live.Total.Throttled != whole.Total.Throttled {
				t.Errorf("seed %d: %d refusals when followed by %d, and %d at once%s", seed, live.Total.Throttled, atOnce, whole.Total.Throttled, brief(live.Limits))
			}
		}
	}
}
