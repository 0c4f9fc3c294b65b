package whatif

import (
	"fmt"
	"testing"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/rule"
)

func through(z call.Zone) *route {
	return &route{endpoint: toOrders.endpoint, zones: &call.Zones{List: []call.Zone{z}}}
}

func TestWhichLimitsAreOnARoute(t *testing.T) {
	s := replayOf(searchLimit, twoASecond).server
	search, everywhere := &s.limits[0], &s.limits[1]
	tried := new(*search)
	tried.tried = true
	zone, dryRun, other := through(call.Zone{Name: "search"}), through(call.Zone{Name: "search", DryRun: true}), through(call.Zone{Name: "other"})
	cases[bool]{
		"an unseen call":             {unseenWork.route.passes(search), true},
		"a limit on all routes":      {other.passes(everywhere), true},
		"an endpoint that it covers": {toSearch.passes(search), true},
		"another endpoint":           {toOrders.passes(search), false},
		"a zone of the location":     {zone.passes(search), true},
		"a zone of another":          {other.passes(tried), false},
		"a dry run":                  {dryRun.passes(search), false},
		"a dry run that is tried":    {dryRun.passes(tried), true},

		"named by its endpoint":         {toOrders.named("GET /orders", s), true},
		"by the routes of its limit":    {toSearch.named("/search", s), true},
		"not by those of another limit": {toOrders.named("/search", s), false},
		"nor by any other name":         {toSearch.named("/orders", s), false},
	}.check(t)
}

func TestALocationKeepsItsSmallerBurstUnlessABurstIsTried(t *testing.T) {
	smaller := through(call.Zone{Name: "search", Smaller: 7})
	held := func(r *route, def call.Limit, capacity float64, tried bool) float64 {
		l := replayOf(def).server.limits[0]
		l.Capacity, l.tried = capacity, tried
		return r.heldBack(&l)
	}
	cases[float64]{
		"today":                   {held(smaller, searchLimit, 21, false), 7},
		"a size that replies set": {held(smaller, searchLimit, 30, false), 7},
		"another rate is tried":   {held(smaller, searchLimit, 21, true), 7},
		"another burst is":        {held(smaller, searchLimit, 30, true), 0},
		"a limit that is no zone": {held(smaller, twoASecond, 40, false), 0},
		"no configuration":        {held(toSearch, searchLimit, 21, false), 0},
		"an unseen call":          {held(nil, searchLimit, 21, false), 0},
	}.check(t)
}

func TestWhichCallsOfAPlayDrawOnOneAllowance(t *testing.T) {
	from := func(address string, r *route) *route { return &route{endpoint: r.endpoint, address: address} }
	// The first call is key k's on host h.
	same := func(def call.Limit, perAPI bool, first *route, key, host string, second *route) bool {
		s, running := replayOf(def).server, pools{}
		s.bucketPerAPI = perAPI
		one := newAllowance(s, 0, false, running)
		other := one
		if id := (call.KeyID{Name: key, Host: host}); id != s.key {
			other = newAllowance(&server{key: id, limits: s.limits, bucketPerAPI: perAPI}, 0, false, running)
		}
		return one.limiter(0, first) == other.limiter(0, second)
	}
	address, endpoint, all := scoped(call.PerAddress, twoASecond), scoped(call.PerEndpoint, hourly), scoped(call.Shared, twoASecond)
	cases[bool]{
		"a key's endpoints":           {same(twoASecond, false, toOrders, "k", "h", toSearch), true},
		"with a bucket for each":      {same(twoASecond, true, toOrders, "k", "h", toSearch), false},
		"which splits no quota":       {same(hourly, true, toOrders, "k", "h", toSearch), true},
		"nor a shared bucket":         {same(all, true, toOrders, "l", "h", toSearch), true},
		"two keys":                    {same(twoASecond, false, toOrders, "l", "h", toOrders), false},
		"one endpoint":                {same(endpoint, false, toOrders, "k", "h", toOrders), true},
		"two endpoints":               {same(endpoint, false, toOrders, "k", "h", toSearch), false},
		"two keys at one address":     {same(address, false, from("1", toOrders), "l", "h", from("1", toSearch)), true},
		"one key at two addresses":    {same(address, false, from("1", toOrders), "k", "h", from("2", toOrders)), false},
		"two keys with no address":    {same(address, false, toOrders, "l", "h", toOrders), false},
		"all callers, at any address": {same(all, false, from("1", toOrders), "l", "h", from("2", toOrders)), true},
		"those of another host":       {same(all, false, toOrders, "l", "g", toOrders), false},
	}.check(t)
}

func TestKeysArePlayedTogetherIfAnAllowanceLinksThem(t *testing.T) {
	// Keys are named by number. Each calls /orders from the addresses whose letters it is given, and /search from "s".
	sets := func(def call.Limit, changes []Change, addresses ...string) string {
		r := Recorder{keys: map[*engine.Key]*recording{}}
		var keys []*engine.Key
		for i, letters := range addresses {
			s := replayOf(def)
			s.key.Name = fmt.Sprint(i)
			for _, letter := range letters {
				on := &route{endpoint: toOrders.endpoint, address: string(letter)}
				if letter == 's' {
					on.endpoint = toSearch.endpoint
				}
				s.withJob("a", acceptedOn(on))
			}
			keys, r.keys[s.key] = append(keys, s.key), s.recording
		}
		var names []string
		for _, set := range r.linked(keys, changes) {
			joined := ""
			for _, k := range set {
				joined += k.Name
			}
			names = append(names, joined)
		}
		return fmt.Sprint(names)
	}
	address := scoped(call.PerAddress, twoASecond)
	cases[string]{
		"limits of their own":   {sets(twoASecond, nil, "a", "a"), "[0 1]"},
		"one address":           {sets(address, nil, "a", "b", "a"), "[02 1]"},
		"through a third key":   {sets(address, nil, "a", "c", "b", "ba"), "[023 1]"},
		"a shared limit":        {sets(scoped(call.Shared, twoASecond), nil, "a", "b"), "[01]"},
		"only on its routes":    {sets(scoped(call.Shared, searchLimit), nil, "as", "a", "s"), "[02 1]"},
		"a limit that is tried": {sets(twoASecond, []Change{{Kind: TryLimitChange, Limit: "ip=5/1s,per-address"}}, "a", "b", "a"), "[02 1]"},
	}.check(t)
}

func TestAPaceNeedsACallOfItsOwnJobOnItsRoute(t *testing.T) {
	s := replayOf(searchLimit).withJob("a", acceptedOn(toOrders)).withJob("b", acceptedOn(toSearch))
	r := Recorder{keys: map[*engine.Key]*recording{s.key: s.recording}}
	cases[bool]{
		"its endpoint":     {r.hasRoute(Change{Job: "a", Route: "GET /orders"}), true},
		"a limit's routes": {r.hasRoute(Change{Job: "b", Route: "/search"}), true},
		"another job's":    {r.hasRoute(Change{Job: "a", Route: "GET /search"}), false},
		"a job of no key":  {r.hasRoute(Change{Job: "c", Route: "GET /orders"}), false},
	}.check(t)
}

func TestARouteStartsAtTheFirstAtSignThatFollowsAJob(t *testing.T) {
	e := engine.New(engine.Options{Judge: rule.New(rule.Options{})})
	for _, name := range []string{"a", "a@b", "c@d"} {
		e.Add([]call.Call{call.NewCall(call.Instant(1e18).Time(), call.Caller{Key: "k", Job: name}, "GET /", 200)})
	}
	e.Finish()
	parts := func(kind ChangeKind, typed string) [2]string {
		c := Change{Kind: kind, Job: typed}.withRoute(e)
		return [2]string{c.Job, c.Route}
	}
	cases[[2]string]{
		"a route":           {parts(PaceChange, "a@/"), [2]string{"a", "/"}},
		"a job with an @":   {parts(PaceChange, "a@b"), [2]string{"a@b", ""}},
		"both":              {parts(PaceChange, "c@d@/x"), [2]string{"c@d", "/x"}},
		"no route after it": {parts(PaceChange, "a@"), [2]string{"a@", ""}},
		"only for a pace":   {parts(ShiftChange, "a@/"), [2]string{"a@/", ""}},
	}.check(t)
}
