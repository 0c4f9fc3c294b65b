package rule_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/rule"
	"ratetop/model/snapshot"
	"ratetop/sources/sim"
	. "ratetop/sources/simtest"
)

const ms = time.Millisecond

// A story is a scenario in which a rule must fire on the key "k" and name jobs, or must stay silent.
type story struct {
	name    string
	jobs    []sim.Job
	server  sim.Server
	edit    func([]byte) []byte
	options model.Options
	silent  bool
	guilty  []string
}

var (
	post = With(Fast, func(j *sim.Job) { j.Request, j.Items = "POST /orders/%d/shipments", 250 })
	chat = With(Pool, func(j *sim.Job) { j.Request, j.Tries = "POST /messages", 4 }) // every item goes to one URL

	unadvised    = sim.Server{HideWait: true, Faults: Down(429, "k").Faults}
	wholeSeconds = Rewrite(`\.\d{3}Z`, "Z")
)

var stories = map[string][]story{
	"throttled": {
		{name: "a full bucket", jobs: Jobs(Fast)},
		{name: "one long wait", jobs: Jobs(With(Slow, func(j *sim.Job) { j.Workers, j.Latency = 3, 3*time.Second }))},
		{name: "one short wait", jobs: Jobs(With(Fan, func(j *sim.Job) { j.Workers, j.Items = 41, 41 })), silent: true},
	},
	"near-limit": {
		{name: "90% of the bucket", jobs: Jobs(With(Fan, func(j *sim.Job) { j.Workers, j.Items = 36, 36 }))},
		{name: "a quota running out", jobs: Jobs(With(Slow, func(j *sim.Job) { j.Items = 170 }))},
		{name: "60% of the bucket", jobs: Jobs(With(Fan, func(j *sim.Job) { j.Workers, j.Items = 24, 24 })), silent: true},
		{name: "a quota that levels off", jobs: Jobs(With(Slow, func(j *sim.Job) { j.Workers, j.Gap = 1, 1200*ms })), silent: true},
		{name: "an estimate that the server belies", server: sim.Server{HideBucket: true, BucketPerAPI: true}, silent: true, jobs: Jobs(
			With(Calm, func(j *sim.Job) { j.Gap = 500 * ms }), With(Calm, func(j *sim.Job) { j.Gap, j.Request = 500*ms, "GET /a" }),
			With(Calm, func(j *sim.Job) { j.Gap, j.Request = 500*ms, "GET /b" }))},
	},
	"dry-run": {
		{name: "calls that would be refused", jobs: Jobs(Calm), edit: Rewrite(`"status":200`, `"status":200,"limit_req_status":"REJECTED_DRY_RUN"`)},
		{name: "calls that passed", jobs: Jobs(Calm), edit: Rewrite(`"status":200`, `"status":200,"limit_req_status":"PASSED"`), silent: true},
	},
	"shared-key": {
		{name: "two jobs", jobs: Jobs(Calm, Named("b", Calm), On("other", Named("c", Calm))), guilty: []string{"a", "b"}},
		{name: "a quarter of an hour apart", jobs: Jobs(Calm, After(15*time.Minute, Named("b", Calm))), silent: true},
		{name: "some lines name no job", jobs: Jobs(Calm, Named("b", Calm)), edit: Rewrite(`"job":"b",`, ""), silent: true},
	},
	"shared-across-envs": {
		{name: "one key", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Env = "prod" }), With(Calm, func(j *sim.Job) { j.Env = "dev" }))},
		{name: "a key each", silent: true, jobs: Jobs(With(Calm, func(j *sim.Job) { j.Env = "prod" }), With(Calm, func(j *sim.Job) { j.Env, j.Key = "dev", "d" }))},
	},
	"hidden-consumer": {
		{name: "an unlogged job", jobs: Jobs(Calm, Unseen)},
		{name: "errors only", jobs: Jobs(Retrying(sim.GoOn, 0, Fast)), edit: ErrorsOnly, silent: true},
		{name: "a full bucket at the start", jobs: Jobs(With(Fan, func(j *sim.Job) { j.Unlogged, j.Retry = true, sim.GoOn }), After(time.Second, Fast)), silent: true},
		{name: "a bucket per API", server: sim.Server{BucketPerAPI: true}, jobs: Jobs(Fast, With(Calm, func(j *sim.Job) { j.Request = "GET /a" })), silent: true},
		{name: "replies out of order", jobs: Jobs(With(Fan, func(j *sim.Job) { j.Every, j.Runs, j.Latency = time.Minute, 8, time.Second })), silent: true},
		{name: "refusals that overtake slow replies", jobs: Jobs(With(Pool, func(j *sim.Job) { j.Workers, j.Latency, j.Items = 30, 9*time.Second, 400 })), silent: true},
		{name: "whole seconds", jobs: Jobs(Fast, Named("b", Fast)), edit: wholeSeconds, silent: true},
	},
	"early-retry": {
		{name: "a fixed pause", jobs: Jobs(Retrying(sim.Fixed, 200*ms, Fast), Named("b", Calm)), guilty: []string{"a"}},
		{name: "going on", jobs: Jobs(Retrying(sim.GoOn, 0, Fast), Named("b", Calm)), guilty: []string{"a"}},
		{name: "waiting exactly", jobs: Jobs(Retrying(sim.Exact, 0, Fast)), silent: true},
		{name: "workers that each serve their own wait", jobs: Jobs(Pool), silent: true},
		{name: "workers that each cut their wait short", jobs: Jobs(Retrying(sim.Fixed, 200*ms, Pool)), guilty: []string{"a"}},
		{name: "workers that post to one URL", jobs: Jobs(chat), silent: true},
		{name: "one worker that posts to one URL at a fixed pause", guilty: []string{"a"},
			jobs: Jobs(Retrying(sim.Fixed, 200*ms, With(Fast, func(j *sim.Job) { j.Request = "POST /messages" })))},
		{name: "calls in flight", jobs: Jobs(Fan), server: sim.Server{Wait: 5 * time.Second}, silent: true},
		{name: "whole seconds", jobs: Jobs(Retrying(sim.Exact, 0, Fast)), edit: wholeSeconds, silent: true},
	},
	"no-backoff": {
		{name: "a fixed pause", jobs: Jobs(Retrying(sim.Fixed, time.Second, Calm)), server: unadvised, guilty: []string{"a"}},
		{name: "doubling", jobs: Jobs(Retrying(sim.Backoff, 200*ms, Calm)), server: unadvised, silent: true},
		{name: "workers that post to one URL", jobs: Jobs(Retrying(sim.Backoff, 200*ms, chat)), server: sim.Server{HideWait: true}, silent: true},
		{name: "a steady Retry-After", jobs: Jobs(Retrying(sim.Exact, 0, Calm)), server: Down(429, "k"), silent: true},
		{name: "a poller", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Request, j.Retry = "GET /orders/count", sim.GoOn })), server: unadvised, silent: true},
	},
	"no-jitter": {
		{name: "a wave", jobs: Jobs(Fan), server: sim.Server{Wait: 5 * time.Second}, guilty: []string{"a"}},
		{name: "jitter", jobs: Jobs(Retrying(sim.Polite, 0, Fan)), server: sim.Server{Wait: 5 * time.Second}, silent: true},
	},
	"endless-retry": {
		{name: "twelve tries", jobs: Jobs(Retrying(sim.Exact, 0, Calm)), server: Down(429, "k"), guilty: []string{"a"}},
		{name: "workers that post to one URL", jobs: Jobs(chat), server: Down(429, "k"), silent: true},
		{name: "five tries", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Tries, j.Retry = 5, sim.Exact })), server: Down(429, "k"), silent: true},
	},
	"futile-retry": {
		{name: "401", jobs: Jobs(Calm), server: Down(401, "k"), guilty: []string{"a"}},
		{name: "400", jobs: Jobs(Calm), server: Down(400, "k"), guilty: []string{"a"}},
		{name: "one retry each", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Tries = 2 })), server: Down(401, "k"), silent: true},
	},
	"unsafe-write-retry": {
		{name: "a key per try", jobs: Jobs(With(post, func(j *sim.Job) { j.Idempotency = sim.KeyPerTry })), guilty: []string{"a"}},
		{name: "no key after a 502", jobs: Jobs(With(post, func(j *sim.Job) { j.Gap = time.Second })), server: Down(502, "k"), guilty: []string{"a"}},
		{name: "no key after a refusal", jobs: Jobs(post), silent: true},
		{name: "completions after a 502", server: Down(502, "k"), silent: true,
			jobs: Jobs(With(Calm, func(j *sim.Job) { j.Request = "POST /engines/%d/completions" }))},
		{name: "a key per item", jobs: Jobs(With(post, func(j *sim.Job) { j.Idempotency = sim.KeyPerItem })), silent: true},
		{name: "other items to one URL", silent: true,
			jobs: Jobs(With(post, func(j *sim.Job) {
				j.Idempotency, j.Request, j.Workers, j.Gap = sim.KeyPerItem, "POST /orders", 3, 500*ms
			}))},
	},
	"duplicate-request": {
		{name: "a double click", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Request, j.Repeats = "PUT /coupons/%d", 1 })), guilty: []string{"a"}},
		{name: "reads", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Request, j.Repeats = "GET /coupons/%d", 1 })), silent: true},
		{name: "a stream of posts", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Request = "POST /boards/4/articles" })), silent: true},
	},
	"key-swap": {
		{name: "a spare key", server: sim.Server{Mall: "m"}, guilty: []string{"a"},
			jobs: Jobs(With(Fast, func(j *sim.Job) { j.Retry, j.SpareKey, j.Items = sim.Swap, "spare", 400 }))},
		{name: "two keys side by side", server: sim.Server{Mall: "m"}, jobs: Jobs(Fast, On("spare", Fast)), silent: true},
	},
	"burst": {
		{name: "a fan-out", jobs: Jobs(Fan, Named("b", Calm)), guilty: []string{"a"}},
		{name: "a steady overload", jobs: Jobs(Fast), silent: true},
		{name: "a steady overload in whole seconds", jobs: Jobs(With(Fast, func(j *sim.Job) { j.Gap = 10 * ms })), edit: wholeSeconds, silent: true},
		{name: "a small fan-out", jobs: Jobs(With(Fan, func(j *sim.Job) { j.Workers, j.Items = 20, 20 })), silent: true},
	},
	"cron-pileup": {
		{name: "on the hour", jobs: Jobs(Cron, Named("b", Cron), Named("c", Cron), After(20*time.Minute, Named("d", Cron))), guilty: []string{"a", "b", "c"}},
		{name: "off the minute", jobs: Jobs(After(23*time.Second, Cron), After(23*time.Second, Named("b", Cron)), After(23*time.Second, Named("c", Cron))), silent: true},
		{name: "a log that starts on the minute", jobs: Jobs(Fast, Named("b", Fast)), silent: true},
	},
	"batchable": {
		{name: "one by one", jobs: Jobs(Fan), guilty: []string{"a"}},
		{name: "small pages", jobs: Jobs(With(Fast, func(j *sim.Job) { j.Request = "GET /orders?limit=10&offset=%d" })), guilty: []string{"a"}},
		{name: "many tries of one item", server: Down(429, "k"), silent: true,
			jobs: Jobs(After(21*time.Second, Retrying(sim.Fixed, time.Second, With(Fan, func(j *sim.Job) { j.Workers, j.Items = 1, 1 }))))},
		{name: "no pressure", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Request = "GET /products/%d" })), silent: true},
	},
	"wait-exceeds-timeout": {
		{name: "a short timeout", jobs: Jobs(Slow), options: model.Options{JobTimeouts: map[string]time.Duration{"a": 10 * time.Second}}, guilty: []string{"a"}},
		{name: "a long one", jobs: Jobs(Fast), options: model.Options{JobTimeout: 10 * time.Second}, silent: true},
	},
	"missing-retry-after": {
		{name: "none sent", jobs: Jobs(Fast), server: sim.Server{HideWait: true}},
		{name: "no headers logged", jobs: Jobs(Fast), edit: Rewrite(`,"headers":\{.*\}\}`, "}"), silent: true},
	},
	"auth-failure": {
		{name: "an expired token", jobs: Jobs(Calm), server: Down(401, "k")},
		{name: "a lost scope", jobs: Jobs(Calm), server: Down(403, "k")},
		{name: "scattered", jobs: Jobs(Calm), edit: Rewrite(`(offset=\d+[05]","status":)200`, "${1}401"), silent: true},
	},
	"clock-skew": {
		{name: "a minute", jobs: Jobs(Calm), server: sim.Server{Behind: time.Minute}},
		{name: "two seconds", jobs: Jobs(Calm), server: sim.Server{Behind: 2 * time.Second}, silent: true},
	},
	"gateway-denied": {
		{name: "its own denials", jobs: Jobs(Calm), edit: Rewrite(`"status":200`, `"status":"4xx","class":"other","cause":"denied","ratetop":1`)},
		{name: "the server's 404s", jobs: Jobs(Calm), edit: Rewrite(`"status":200`, `"status":404`), silent: true},
	},
	"secret-in-log": {
		{name: "a bearer token", jobs: Jobs(With(Calm, func(j *sim.Job) { j.Token = "abcdef0123456789" }))},
		{name: "a long key name", jobs: Jobs(On("a-long-name-with-digit-1", Calm)), silent: true},
	},
	"outage": {
		{name: "a run", jobs: Jobs(Calm, On("other", Calm)), server: Down(503, "")},
		{name: "scattered", jobs: Jobs(Calm), edit: Rewrite(`(offset=\d+[05]","status":)200`, "${1}503"), silent: true},
	},
	"overload-as-429": {
		{name: "three keys with room", jobs: Jobs(Calm, On("l", Calm), On("m", Calm)), server: Down(429, "")},
		{name: "two keys", jobs: Jobs(Calm, On("l", Calm)), server: Down(429, ""), silent: true},
		{name: "three full keys", jobs: Jobs(Fast, On("l", Fast), On("m", Fast)), silent: true},
	},
}

func TestEveryRuleFiresAndStaysSilent(t *testing.T) {
	for _, rule := range rule.List() {
		list := stories[rule.Name]
		if !slices.ContainsFunc(list, func(s story) bool { return s.silent }) || !slices.ContainsFunc(list, func(s story) bool { return !s.silent }) {
			t.Errorf("%s needs a story in which it fires, and a near miss", rule.Name)
		}
		for _, s := range list {
			t.Run(rule.Name+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				for seed := range uint64(8) {
					log := Vary(s.jobs, s.server, seed).Log()
					if s.edit != nil {
						log = s.edit(log)
					}
					found := slices.DeleteFunc(EngineOf(t, log, s.options).Snapshot(time.Time{}).Findings, func(f snapshot.Finding) bool {
						return f.Rule != rule.Name || f.Key.Name == "spare"
					})
					switch {
					case s.silent && len(found) > 0:
						t.Fatalf("seed %d: false alarm: %s", seed, found[0].Summary)
					case s.silent:
					case len(found) != 1:
						t.Fatalf("seed %d: %d findings", seed, len(found))
					case s.guilty != nil && !slices.Equal(slices.Sorted(slices.Values(found[0].Jobs)), s.guilty):
						t.Fatalf("seed %d: names %v", seed, found[0].Jobs)
					case found[0].Advice.Template == "" || len(found[0].Evidence) == 0 || found[0].Count == 0 || found[0].Last.Before(found[0].First):
						t.Fatalf("seed %d: incomplete: %+v", seed, found[0])
					}
				}
			})
		}
	}
}

// The server is a bucket whose reset says when it is whole again, so the reset moves with every call.
func TestSlowRepliesUnderAMovingResetAreNoConsumer(t *testing.T) {
	const batch, drainPerSecond = 9, 2
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var lines []string
		for round := range 12 {
			start := Epoch.Add(time.Duration(round) * 15 * time.Second)
			for used := 1; used <= batch; used++ {
				took := time.Duration(100+10*used+rng.IntN(2)*rng.IntN(900)) * ms
				lines = append(lines, fmt.Sprintf(`{"time":%q,"key":"k","url":"https://api.example.com/orders?page=%d","status":200,"duration_ms":%d,`+
					`"headers":{"x-ratelimit-limit":"60","x-ratelimit-remaining":"%d","x-ratelimit-reset":"%d"}}`+"\n",
					start.Add(took).Format("2006-01-02T15:04:05.000Z"), used, took.Milliseconds(), 60-used, start.Unix()+int64(used/drainPerSecond)+1))
			}
		}
		slices.Sort(lines)
		for _, f := range EngineOf(t, []byte(strings.Join(lines, "")), model.Options{}).Snapshot(time.Time{}).Findings {
			t.Errorf("seed %d: false alarm: %s", seed, f.Summary)
		}
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	page, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rule.List() {
		if row := "| `" + r.Name + "` | " + r.Doc + " |"; !strings.Contains(string(page), row) {
			t.Errorf("docs/rules.md lacks %s", row)
		}
	}
	if rows := strings.Count(string(page), "\n| `"); rows != len(rule.List()) {
		t.Errorf("docs/rules.md has %d rules, the code %d", rows, len(rule.List()))
	}
}
