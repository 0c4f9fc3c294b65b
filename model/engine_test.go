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
			e.Flush(e.Latest().Add(-2 * time.Second))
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
			live.Flush(live.Latest().Add(-2 * time.Second))
			live.Snapshot(time.Time{})
		}
		if got, want := final(live), final(atOnce); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d:\n got %+v\nwant %+v", seed, got.Findings, want.Findings)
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

func TestEachOfCafe24sAPIsHasItsOwnEstimates(t *testing.T) {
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

func TestALimitIsNearPastFourFifthsUnlessToldOtherwise(t *testing.T) {
	for _, c := range []struct {
		used int
		near float64
		want snapshot.State
	}{{80, 0, snapshot.Healthy}, {81, 0, snapshot.NearLimit}, {81, 0.9, snapshot.Healthy}} {
		e := simtest.Run(t, fmt.Sprintf("0s 200 bucket=%d/100", c.used), model.Options{NearLimit: c.near})
		if got := e.Snapshot(time.Time{}).Keys[0].State; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
