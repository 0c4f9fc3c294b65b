package whatif

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
)

func TestWhichLimitsARefusedCallUsesUp(t *testing.T) {
	for name, c := range map[string]struct {
		def               call.Limit
		accepted, refused float64
	}{
		"a window":                      {call.Limit{}, 1, 1},
		"a window of accepted calls":    {call.Limit{Counts: call.CountsAccepted}, 1, 0},
		"a bucket":                      {call.Limit{Algorithm: call.LeakyBucket}, 1, 0},
		"a bucket that counts refusals": {call.Limit{Algorithm: call.LeakyBucket, Counts: call.CountsAll}, 1, 1},
		"a window of call time":         {call.Limit{Unit: call.InSeconds}, 2, 2},
		"a window of tokens":            {call.Limit{Unit: call.InTokens}, 30, 0},
		"a window of points":            {call.Limit{Unit: call.InPoints}, 30, 0},
	} {
		c.def.Capacity, c.def.Window = 100, time.Minute
		source := limit.Unused(c.def)
		s := &server{origin: 1_800_000_000e9, limits: []serverLimit{{Limit: c.def, source: source}}}
		w := work{costs: &costs{of: map[*limit.Limit]float64{source: 30}}}
		if c.def.Unit == call.InSeconds {
			w.latency = 2 * time.Second
		}
		for refused, want := range map[bool]float64{false: c.accepted, true: c.refused} {
			a := newAllowance(s, 0, false, nil)
			a.count(0, w, refused)
			a.countEnded(w.latency)
			if got := a.limiter(0, nil).Used(s.origin.Add(w.latency)); got != want {
				t.Errorf("%s, refused %v: used %v, want %v", name, refused, got, want)
			}
		}
	}
}

func TestATriedLimitIsNoLongerAGuess(t *testing.T) {
	def := call.Limit{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket}
	today := &server{limits: []serverLimit{{Limit: def, source: limit.Unused(def), learned: new(call.Learned)}}}
	tried := today.trying(new(engine.Key), []Change{{Kind: TryLimitChange, Limit: "bucket=80/20s"}})
	if l := tried.limits[0]; len(tried.limits) != 1 || l.Capacity != 80 || l.learned != nil {
		t.Errorf("the tried limits are %+v", tried.limits)
	}
	if l := today.limits[0]; l.Limit != def || l.learned == nil {
		t.Errorf("today's limit became %+v", l)
	}
}

func TestASharedBurstLeavesAFifthOfTheRoom(t *testing.T) {
	bucket := call.Limit{Capacity: 50, Window: 25 * time.Second, Algorithm: call.LeakyBucket}
	window := call.Limit{Capacity: 110, Window: time.Minute}
	for name, c := range map[string]struct {
		limit  serverLimit
		unseen float64
		want   int
	}{
		"a bucket":                       {serverLimit{Limit: bucket, binding: true}, 0, 40},
		"one that may be smaller":        {serverLimit{Limit: bucket, binding: true, learned: &call.Learned{SizeRange: [2]float64{10, 50}}}, 0, 8},
		"what a pace leaves of a window": {serverLimit{Limit: window, binding: true}, 0, 40},
		"beside an unseen consumer":      {serverLimit{Limit: window, binding: true}, 0.75, 4},
		"with no room left":              {serverLimit{Limit: window, binding: true}, 2, 1},
		"a limit that does not bind":     {serverLimit{Limit: bucket}, 0, maxSharedCalls},
	} {
		c.limit.source = limit.Unused(c.limit.Limit)
		s := &replay{
			server: &server{limits: []serverLimit{c.limit}, unseen: c.unseen},
			demand: &demand{jobs: []*job{{requests: make([]request, 1)}}},
		}
		if got := s.safeBurst(time.Second); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestWithin3MillisecondsTheLogDecidesACall(t *testing.T) {
	// The window of one call is full until 10 s.
	refused := func(now time.Duration, was logged, tried bool) bool {
		s := replayOf(call.Limit{Name: "window", Capacity: 1, Window: 10 * sec}).server
		s.origin, s.limits[0].tried = 1_800_000_000e9, tried
		a := newAllowance(s, 0, false, nil)
		a.count(0, work{}, false)
		return a.admit(now, work{}, was).refused
	}
	cases[bool]{
		"accepted 3 ms early":       {refused(9997*ms, loggedAccepted, false), false},
		"4 ms early":                {refused(9996*ms, loggedAccepted, false), true},
		"refused 2 ms late":         {refused(10002*ms, loggedRefused, false), true},
		"3 ms late":                 {refused(10003*ms, loggedRefused, false), false},
		"a call that is not logged": {refused(9999*ms, notLogged, false), true},
		"a limit that is tried":     {refused(9999*ms, loggedAccepted, true), true},
	}.check(t)
}

func TestOnlyAKeysOwnAllowanceOpensAsTheLogFoundIt(t *testing.T) {
	fill := func(def call.Limit, inUse bool) float64 {
		s := replayOf(def).server
		s.origin, s.usual, s.limits[0].used = 1_800_000_000e9, toOrders, 10
		return newAllowance(s, 0, inUse, pools{}).fill(0)
	}
	cases[float64]{
		"the key's":     {fill(twoASecond, true), 0.25},
		"an endpoint's": {fill(scoped(call.PerEndpoint, twoASecond), true), 0.25},
		"a fresh key":   {fill(twoASecond, false), 0},
		"a shared one":  {fill(scoped(call.Shared, twoASecond), true), 0},
	}.check(t)
}
