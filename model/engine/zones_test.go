package engine_test

import (
	"testing"
	"time"

	"ratetop/model/call"
)

// throttledBehind counts the refusals among so many calls like first, and then the rest. The zone takes 20 calls, and
// drains one a second.
func throttledBehind(z call.Zone, scope call.Scope, n int, first reply, rest ...reply) int64 {
	def := call.Limit{Name: "zone", Capacity: 20, Window: 20 * time.Second, Algorithm: call.LeakyBucket, Scope: scope}
	gateway, zones := &call.Provider{Name: "gateway", Limits: []call.Limit{def}}, &call.Zones{List: []call.Zone{z}}
	first.provider, first.zones = gateway, zones
	for i := range rest {
		rest[i].provider, rest[i].zones = gateway, zones
	}
	return fresh().repeat(n, first).send(rest...).Snapshot(0).Total.Throttled
}

var zone503 = call.Zone{Name: "zone", Status: 503, Counted: true}

func unavailable(at float64) reply { return reply{at: at, status: 503} }

func TestAZonesStatusIsARefusalWhileTheZoneMayBeFull(t *testing.T) {
	after := func(n int, first, last reply) int64 { return throttledBehind(zone503, call.PerKey, n, first, last) }
	in := func(z call.Zone, n int) int64 {
		z.Name, z.Counted = "zone", true
		return throttledBehind(z, call.PerKey, n, ok(0), reply{status: z.Status})
	}
	cases[int64]{
		"over three quarters with it":     {after(15, ok(0), unavailable(0)), 1},
		"three quarters":                  {after(14, ok(0), unavailable(0)), 0},
		"it has drained":                  {after(15, ok(0), unavailable(1)), 0},
		"whole seconds may hide that":     {after(15, ok(0), reply{at: 1, status: 503, traits: call.CoarseTime}), 1},
		"refused within 5 ms":             {after(20, ok(0), reply{at: 1, took: 0.005, status: 503}), 1},
		"slower":                          {after(20, ok(0), reply{at: 1, took: 0.006, status: 503}), 0},
		"by the upstream":                 {after(20, ok(0), reply{status: 503, forwarded: true}), 0},
		"the gateway let it through":      {after(20, ok(0), reply{status: 503, gate: new(call.Gate)}), 0},
		"another status":                  {after(20, ok(0), reply{status: 502}), 0},
		"other errors fill the zone":      {after(15, reply{status: 404}, unavailable(0)), 1},
		"so do the upstream's 503s":       {after(15, reply{status: 503, forwarded: true}, unavailable(0)), 1},
		"an outage does not":              {after(30, unavailable(0), unavailable(0)), 0},
		"nor do refusals":                 {after(20, refused(0, 0), unavailable(0)), 20},
		"slow calls may be in flight":     {after(1, reply{at: 1, took: 1}, unavailable(5)), 1},
		"but not for longer":              {after(1, reply{at: 1, took: 1}, unavailable(5.001)), 0},
		"a call of 5 ms is not slow":      {after(1, reply{at: 1, took: 0.005}, unavailable(1)), 0},
		"a location with a smaller burst": {in(call.Zone{Status: 503, Smaller: 4}, 12), 1},
		"one that delays":                 {in(call.Zone{Status: 503, Delayed: 4}, 12), 1},
		"with room in both":               {in(call.Zone{Status: 503, Smaller: 2, Delayed: 2}, 11), 0},
		"a zone of one, in use":           {in(call.Zone{Status: 503, Smaller: 19}, 1), 1},
		"and empty":                       {in(call.Zone{Status: 503, Smaller: 19}, 0), 0},
		"a dry run":                       {in(call.Zone{Status: 503, DryRun: true}, 20), 0},
		"the lowest status of a refusal":  {in(call.Zone{Status: 400}, 20), 1},
	}.check(t)
}

func TestWhoseCallsFillAZone(t *testing.T) {
	after := func(scope call.Scope, address string, last reply) int64 {
		last.status = 503
		return throttledBehind(zone503, scope, 20, reply{address: address}, last)
	}
	cases[int64]{
		"the key's, from any address": {after(call.PerKey, "1", reply{address: "2"}), 1},
		"not another key's":           {after(call.PerKey, "1", reply{key: "l", address: "1"}), 0},
		"an address's":                {after(call.PerAddress, "1", reply{key: "l", address: "1"}), 1},
		"not another address's":       {after(call.PerAddress, "1", reply{address: "2"}), 0},
		"with no address, the key's":  {after(call.PerAddress, "", reply{key: "l"}), 0},
		"everybody's":                 {after(call.Shared, "1", reply{key: "l", address: "2"}), 1},
		"on one host":                 {after(call.Shared, "1", reply{host: "other"}), 0},
	}.check(t)
}

func TestAZoneThatCannotBeCountedRefusesForTwoSecondsOnEnd(t *testing.T) {
	after := func(rest ...reply) int64 {
		return throttledBehind(call.Zone{Name: "cookie", Status: 503}, call.PerKey, 1, unavailable(0), rest...)
	}
	cases[int64]{
		"two seconds":          {after(unavailable(1), unavailable(2)), 3},
		"longer":               {after(unavailable(1), unavailable(2.001), unavailable(3)), 2},
		"a success ends a run": {after(ok(1), unavailable(9)), 2},
	}.check(t)
}
