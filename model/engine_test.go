package model_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/sources/sim"
	"ratetop/sources/simtest"
)

var epoch = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func newCall(at time.Duration, key, endpoint string, status call.Status) call.Call {
	return call.Call{
		Time: call.InstantOf(epoch.Add(at)), Duration: call.Unknown, Wait: call.Unknown, Status: status, Class: status.Class(),
		Caller: unique.Make(call.Caller{Key: key, Job: "job", Kind: call.ByName}), Endpoint: unique.Make(endpoint),
	}
}

func randomCalls(t *testing.T, seed uint64) []call.Call {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 3))
	s := sim.Scenario{Start: epoch, Seed: seed, Server: sim.Server{HideBucket: seed%2 == 0, ShowUsage: seed%3 == 0, BucketPerAPI: seed%5 == 0}}
	for i := range 5 {
		s.Jobs = append(s.Jobs, sim.Job{
			Name: fmt.Sprint("job", i), Key: fmt.Sprint("k", rng.IntN(3)), Request: fmt.Sprintf("GET /r%c/%%d", 'a'+rng.IntN(3)), Items: 50 + rng.IntN(200),
			Workers: 1 + rng.IntN(6), Gap: time.Duration(rng.IntN(2000)) * ms, Latency: time.Duration(20+rng.IntN(3000)) * ms,
			Retry: sim.Retry(rng.IntN(4)), Pause: 300 * ms, Tries: 8, Start: time.Duration(rng.IntN(60)) * time.Second,
		})
	}
	return callsOf(t, s.Log())
}

func TestInvariantsHoldAtEveryMoment(t *testing.T) {
	for seed := range uint64(12) {
		e := model.NewEngine(model.Options{History: true})
		for batch := range slices.Chunk(randomCalls(t, seed), 37) {
			e.Add(batch)
			e.Settle(e.Latest().Add(-2 * time.Second))
			s := e.Snapshot(e.Latest().Time().Add(time.Duration(seed) * time.Second))
			var calls, throttled int64
			for _, k := range s.Keys {
				calls, throttled = calls+k.Calls, throttled+k.Throttled
				if g, _ := k.Gauge(call.BucketTrack); g.Used < 0 || g.Used > g.Capacity || g.Peak > g.Capacity || math.IsNaN(g.Used) {
					t.Fatalf("seed %d: %+v", seed, g)
				}
				var byJob, byEndpoint, byCause int64
				for _, r := range k.Jobs {
					byJob += r.Calls
				}
				for _, r := range k.Endpoints {
					byEndpoint += r.Calls
				}
				for _, c := range k.ThrottledBy {
					byCause += c.Count
				}
				if byJob != k.Calls || byEndpoint != k.Calls || byCause != k.Throttled || k.Retried > k.Throttled {
					t.Fatalf("seed %d: the parts of %+v do not add up", seed, k)
				}
			}
			if calls != s.Total.Calls || throttled != s.Total.Throttled {
				t.Fatalf("seed %d: keys have %d and %d, the total %+v", seed, calls, throttled, s.Total)
			}
		}
	}
}

var seeds = flag.Uint64("seeds", 16, "how many random logs are fed both live and at once")

func TestTheResultDoesNotDependOnHowCallsCame(t *testing.T) {
	for seed := range *seeds {
		calls := randomCalls(t, seed)
		calls = slices.CompactFunc(calls, func(a, b call.Call) bool { return a.Time == b.Time })
		for i := 0; i < len(calls) && seed%2 == 1; i++ { // jobs with many endpoints keep a running sum
			calls[i].Endpoint = unique.Make(fmt.Sprint(calls[i].Endpoint.Value(), "/part", calls[i].Request%7))
		}
		final := func(e *model.Engine) *snapshot.Snapshot {
			e.Finish()
			return e.Snapshot(time.Time{})
		}
		atOnce, live := model.NewEngine(model.Options{}), model.NewEngine(model.Options{})
		atOnce.Add(calls)
		for batch := range slices.Chunk(calls, 1+int(seed%120)) {
			live.Add(batch)
			live.Settle(live.Latest().Add(-2 * time.Second))
			live.Snapshot(time.Time{})
		}
		if got, want := final(live), final(atOnce); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d:\n got %+v\nwant %+v", seed, got.Findings, want.Findings)
		}
	}
}

func TestQuantilesAreWithinOnePercent(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 31, 33, 257, 5000} {
		var calls []call.Call
		var values []time.Duration
		for i := range n {
			c := newCall(time.Duration(i)*time.Second, "k", fmt.Sprint("GET /", i%3), 429)
			c.Duration = time.Duration(math.Exp(rng.Float64()*20)) * time.Duration(rng.IntN(9))
			c.Wait = c.Duration
			calls, values = append(calls, c), append(values, c.Duration)
		}
		slices.Sort(values)
		e := model.NewEngine(model.Options{})
		e.Add(calls)
		k := e.Snapshot(time.Time{}).Keys[0]
		for _, q := range []snapshot.Quantiles{k.Latency, k.Waits.Quantiles} {
			for percent, got := range map[int]time.Duration{50: q.P50, 90: q.P90, 99: q.P99} {
				if want := values[(n*percent+99)/100-1]; (got - want).Abs() > want/100 {
					t.Errorf("n=%d p%d: %v, want %v", n, percent, got, want)
				}
			}
		}
	}
}

func keyAt(t *testing.T, log string, after time.Duration, opts model.Options) *snapshot.Key {
	t.Helper()
	e := engineOf(t, []byte(log), opts)
	return e.Snapshot(e.Latest().Time().Add(after)).Keys[0]
}

func reply(second float64, path string, status int, headers string) string {
	return fmt.Sprintf(`{"time":%.3f,"url":"https://m.cafe24api.com%s","status":%d,"headers":{%s}}`+"\n", 1_790_000_400+second, path, status, headers)
}

func TestABucketDrainsAndTheFullestEndpointCounts(t *testing.T) {
	log := reply(0, "/api/v2/admin/a", 200, `"x-api-call-limit":"30/40"`) + reply(1, "/api/v2/admin/b", 200, `"x-api-call-limit":"1/40"`)
	for after, want := range map[time.Duration]float64{0: 28, 4 * time.Second: 20, time.Minute: 0} {
		if g := keyAt(t, log, after, model.Options{}).Limits[0]; math.Abs(g.Used-want) > 1e-6 || g.Basis != snapshot.Reported || g.Peak != 30 {
			t.Errorf("after %v: %+v, want %v", after, g, want)
		}
	}
}

func TestAKeyThatGetsNoResponseIsNotOK(t *testing.T) {
	for outcomes, want := range map[string]snapshot.State{
		"-": snapshot.Stale, "+--": snapshot.Healthy, "+---": snapshot.Stale, "+---+": snapshot.Healthy, "+--+-": snapshot.Healthy, "---+": snapshot.Healthy,
	} {
		var log string
		for i, outcome := range outcomes {
			line := reply(float64(i), "/a", 200, "")
			if outcome == '-' {
				line = strings.Replace(line, `"status":200`, `"status":0,"error":"ECONNREFUSED"`, 1)
			}
			log += line
		}
		if k := keyAt(t, log, 0, model.Options{}); k.State != want {
			t.Errorf("%s: %v, want %v", outcomes, k.State, want)
		}
	}
}

func TestAQuotaBlocksWithAnEmptyBucket(t *testing.T) {
	log := reply(0, "/api/v2/admin/a", 429, `"x-api-call-limit":"0/40","x-cafe24-call-usage":"50","x-cafe24-time-usage":"101","x-cafe24-time-remain":"90"`)
	k := keyAt(t, log, time.Minute, model.Options{})
	if k.State != snapshot.Blocked || k.BlockedBy != "time" || k.ResumeAt.Sub(k.Last) != 90*time.Second || k.Limits[2].Used != 606 || k.Limits[1].Peak != 1500 {
		t.Errorf("%+v", k)
	}
	for after, want := range map[time.Duration]snapshot.State{4 * time.Minute: snapshot.Healthy, 11 * time.Minute: snapshot.Stale} {
		if k := keyAt(t, log, after, model.Options{}); k.State != want || !k.ResumeAt.IsZero() {
			t.Errorf("after %v: %v, want %v", after, k.State, want)
		}
	}
}

func TestWhatIsEstimatedAndWhatIsUnknown(t *testing.T) {
	repeated := func(path string, status int) (log string) {
		for i := range 30 {
			log += reply(float64(i), path, status, "")
		}
		return log
	}
	admin := repeated("/api/v2/admin/a", 200)
	if l := keyAt(t, admin, 0, model.Options{}).Limits; l[0].Basis != snapshot.Estimated || l[1].Used != 30 || l[2].Basis != snapshot.NoBasis {
		t.Errorf("with no durations: %+v", l)
	}
	if l := keyAt(t, repeated("/api/v2/admin/a", 429), 0, model.Options{}).Limits; l[0].Basis != snapshot.NoBasis || l[1].Basis != snapshot.NoBasis {
		t.Errorf("errors only: %+v", l)
	}
	if k := keyAt(t, repeated("/api/v2/products", 200), 0, model.Options{}); k.Provider != "cafe24-front" || len(k.Limits) != 0 {
		t.Errorf("Front API: %+v", k)
	}
	collection := strings.ReplaceAll(repeated("/api/shops", 200), "m.cafe24api.com", "dcollection-api.cafe24.com")
	if l := keyAt(t, collection, 0, model.Options{}).Limits; len(l) != 1 || l[0].Capacity != 40 || l[0].Used != 30 {
		t.Errorf("D.Collection: %+v", l)
	}
	aligned := model.Options{Overrides: []call.Override{{Name: "calls", Algorithm: new(call.FixedWindow)}}}
	if sliding, fixed := keyAt(t, admin, 575*time.Second, model.Options{}), keyAt(t, admin, 575*time.Second, aligned); sliding.Limits[1].Used < 24 || fixed.Limits[1].Used != 0 {
		t.Errorf("past the ten-minute mark: sliding %v, aligned %v", sliding.Limits[1].Used, fixed.Limits[1].Used)
	}
}

func TestAHiddenConsumerOfAWindow(t *testing.T) {
	for others, want := range map[int]bool{0: false, 3: true} {
		var log strings.Builder
		for i := range 80 { // across a reset
			fmt.Fprintf(&log, `{"time":%d.5,"url":"https://api.github.com/user","status":200,"headers":{"x-ratelimit-limit":"5000","x-ratelimit-remaining":"%d","x-ratelimit-reset":"%d"}}`+"\n",
				1_790_000_000+3*i, 4000-i%40*(1+others), 1_790_000_120+i/40*3600)
		}
		found := engineOf(t, []byte(log.String()), model.Options{}).Snapshot(time.Time{}).Findings
		if got := slices.ContainsFunc(found, func(f snapshot.Finding) bool {
			return strings.Contains(f.Summary.String(), "not in these logs: ~1 calls a second")
		}); got != want {
			t.Errorf("with %d unseen calls to each: %+v", others, found)
		}
	}
}

func TestSiblingKeysSuggestKeyingByHost(t *testing.T) {
	s := simtest.Vary(simtest.Jobs(simtest.Calm, simtest.With(simtest.Unseen, func(j *sim.Job) { j.Unlogged, j.Key = false, "sibling" })), sim.Server{Mall: "m", OneBucket: true}, 1)
	found := engineOf(t, s.Log(), model.Options{}).Snapshot(time.Time{}).Findings
	if !slices.ContainsFunc(found, func(f snapshot.Finding) bool {
		return f.Key.Name == "k" && strings.Contains(f.Advice.String(), "--key-by host")
	}) {
		t.Errorf("%+v", found)
	}
}

func TestALateCallStillCounts(t *testing.T) {
	e := model.NewEngine(model.Options{})
	e.Add([]call.Call{newCall(time.Minute, "k", "GET /", 200)})
	e.Finish()
	e.Add([]call.Call{newCall(0, "k", "GET /", 429)})
	if s := e.Snapshot(time.Time{}); s.Late != 1 || s.Total.Throttled != 1 || !s.From.Equal(epoch) {
		t.Errorf("%+v", s)
	}
}

func TestPastTheCapsTotalsStayExactAndNewTroubleShows(t *testing.T) {
	e := model.NewEngine(model.Options{})
	const n = engine.MaxKeys + 50
	for i := range n {
		e.Add([]call.Call{newCall(time.Duration(i)*ms, fmt.Sprint("k", i), fmt.Sprint("GET /", i%(engine.MaxEndpoints+50)), 200)})
	}
	e.Add([]call.Call{newCall(n*ms, "newly-throttled", "GET /new", 429)})
	e.Finish()
	s := e.Snapshot(time.Time{})
	overflow := slices.IndexFunc(s.Keys, func(k *snapshot.Key) bool { return k.Name == snapshot.Overflow })
	if s.Total.Calls != n+1 || s.Keys[0].Name != "newly-throttled" || s.Keys[overflow].Calls != 50 || s.Endpoints[0].Name != "GET /new" ||
		!slices.ContainsFunc(s.Endpoints, func(r snapshot.Row) bool { return r.Name == snapshot.Overflow }) {
		t.Errorf("%d calls; first key %s, first endpoint %s", s.Total.Calls, s.Keys[0].Name, s.Endpoints[0].Name)
	}
}

func TestTheTimelineStaysBoundedAndKeepsPeaks(t *testing.T) {
	e := model.NewEngine(model.Options{History: true})
	const seconds = 100_000
	for i := range seconds {
		c := newCall(time.Duration(i)*time.Second, "k", "GET /", 200)
		c.Limits = []call.Reading{{Limit: call.Limit{Name: "bucket", Capacity: 40, Window: time.Second, Algorithm: call.LeakyBucket}, Used: 1, Reset: call.Unknown}}
		if i == 1234 {
			c.Status, c.Class, c.Limits[0].Used = 429, call.Throttled, 40
		}
		e.Add([]call.Call{c})
	}
	e.Finish()
	k := e.Snapshot(time.Time{}).Keys[0]
	points := k.Timeline.Points()
	var calls uint32
	for _, p := range points {
		if calls += p.Calls; (p.Peak[call.BucketTrack] == 100) != (p.Refused == 1) {
			t.Errorf("%+v", p)
		}
	}
	if len(points) > engine.MaxPoints || calls != seconds || points[len(points)-60].Seconds != 1 || len(k.Incidents) != 1 {
		t.Errorf("%d points with %d calls, %d incidents", len(points), calls, len(k.Incidents))
	}
}

func TestChainGivesEveryTryOfARequest(t *testing.T) {
	calls := callsOf(t, simtest.Vary(simtest.Jobs(simtest.With(simtest.Calm, func(j *sim.Job) { j.Tries, j.Retry = 4, sim.Exact })), simtest.Down(429, "k"), 1).Log())
	second := calls[slices.IndexFunc(calls, func(c call.Call) bool { return c.Status == 429 })+1]
	tries := engine.Chain(calls, second)
	if len(tries) != 4 || tries[1].Line != second.Line || tries[0].Paused.Round(100*ms) != 5*time.Second || tries[3].Paused != call.Unknown {
		t.Errorf("%+v", tries)
	}
}

func FuzzParseOverride(f *testing.F) {
	f.Add("mall-a:time=900/10m")
	f.Add("bucket=10/s")
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := call.ParseOverride(text); err == nil && (o.Name == "" || !(o.Capacity > 0) || o.Window < 0) {
			t.Errorf("%+v", o)
		}
		if c, err := whatif.ParseChange(whatif.PaceChange, text); err == nil && (c.Job == "" || c.Delay <= 0) {
			t.Errorf("%+v", c)
		}
	})
}
