package model_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/rule"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources/sim"
)

const ms = time.Millisecond

func callsOf(t testing.TB, log []byte) (calls []call.Call) {
	t.Helper()
	p, err := parse.New(parse.Options{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	splitter, worker, assembler := p.NewSplitter(parse.Source{Name: "app.log", File: "app.log"}), p.NewWorker(), p.NewAssembler()
	for r := bytes.NewReader(log); r.Len() > 0; {
		if b, _ := splitter.Next(r, 1<<20); b != nil {
			worker.Parse(b)
			calls = append(calls, assembler.Assemble(b)...)
		}
	}
	return append(calls, assembler.Flush(time.Now())...)
}

func engineOf(t testing.TB, log []byte, opts model.Options) *model.Engine {
	t.Helper()
	e := model.NewEngine(opts)
	e.Add(callsOf(t, log))
	e.Finish()
	return e
}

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

// fast overruns the bucket; with makes variations of a job.
var (
	fast = sim.Job{Name: "a", Key: "k", Request: "GET /orders?offset=%d", Items: 150, Gap: 60 * ms}
	calm = with(fast, func(j *sim.Job) { j.Gap, j.Items = 1500*ms, 60 })
	slow = with(fast, func(j *sim.Job) { j.Latency, j.Workers, j.Items = 2*time.Second, 2, 400 })
	fan  = with(fast, func(j *sim.Job) { j.Request, j.Workers, j.Items, j.Retry = "GET /products/%d", 90, 90, sim.Exact })
	post = with(fast, func(j *sim.Job) { j.Request, j.Items = "POST /orders/%d/shipments", 250 })
	pool = with(fast, func(j *sim.Job) { j.Workers, j.Items, j.Tries = 8, 200, 3 })
	chat = with(pool, func(j *sim.Job) { j.Request, j.Tries = "POST /messages", 4 }) // every item goes to one URL
	cron = with(fast, func(j *sim.Job) { j.Gap, j.Items, j.Every, j.Runs = 200*ms, 30, time.Hour, 2 })

	down = func(status int, key string) sim.Server {
		return sim.Server{Faults: []sim.Fault{{From: 20 * time.Second, To: 80 * time.Second, Key: key, Status: status}}}
	}
	unadvised = sim.Server{HideWait: true, Faults: down(429, "k").Faults}
)

func with(j sim.Job, change func(*sim.Job)) sim.Job {
	change(&j)
	return j
}

func named(name string, j sim.Job) sim.Job {
	j.Name = name
	return j
}

func on(key string, j sim.Job) sim.Job {
	j.Key = key
	return j
}

func after(start time.Duration, j sim.Job) sim.Job {
	j.Start = start
	return j
}

func retrying(habit sim.Retry, pause time.Duration, j sim.Job) sim.Job {
	j.Retry, j.Pause = habit, pause
	return j
}

func jobs(list ...sim.Job) []sim.Job { return list }

func rewrite(pattern, replacement string) func([]byte) []byte {
	return func(log []byte) []byte { return regexp.MustCompile(pattern).ReplaceAll(log, []byte(replacement)) }
}

var (
	wholeSeconds = rewrite(`\.\d{3}Z`, "Z")
	errorsOnly   = rewrite(`.*"status":200.*\n`, "")
	unseen       = with(fast, func(j *sim.Job) { j.Unlogged, j.Gap, j.Items, j.Retry = true, 350*ms, 250, sim.GoOn })
)

var stories = map[string][]story{
	"throttled": {
		{name: "a full bucket", jobs: jobs(fast)},
		{name: "one long wait", jobs: jobs(with(slow, func(j *sim.Job) { j.Workers, j.Latency = 3, 3*time.Second }))},
		{name: "one short wait", jobs: jobs(with(fan, func(j *sim.Job) { j.Workers, j.Items = 41, 41 })), silent: true},
	},
	"near-limit": {
		{name: "90% of the bucket", jobs: jobs(with(fan, func(j *sim.Job) { j.Workers, j.Items = 36, 36 }))},
		{name: "a quota running out", jobs: jobs(with(slow, func(j *sim.Job) { j.Items = 170 }))},
		{name: "60% of the bucket", jobs: jobs(with(fan, func(j *sim.Job) { j.Workers, j.Items = 24, 24 })), silent: true},
		{name: "a quota that levels off", jobs: jobs(with(slow, func(j *sim.Job) { j.Workers, j.Gap = 1, 1200*ms })), silent: true},
		{name: "an estimate that the server belies", server: sim.Server{HideBucket: true, BucketPerAPI: true}, silent: true, jobs: jobs(
			with(calm, func(j *sim.Job) { j.Gap = 500 * ms }), with(calm, func(j *sim.Job) { j.Gap, j.Request = 500*ms, "GET /a" }),
			with(calm, func(j *sim.Job) { j.Gap, j.Request = 500*ms, "GET /b" }))},
	},
	"shared-key": {
		{name: "two jobs", jobs: jobs(calm, named("b", calm), on("other", named("c", calm))), guilty: []string{"a", "b"}},
		{name: "a quarter of an hour apart", jobs: jobs(calm, after(15*time.Minute, named("b", calm))), silent: true},
		{name: "some lines name no job", jobs: jobs(calm, named("b", calm)), edit: rewrite(`"job":"b",`, ""), silent: true},
	},
	"shared-across-envs": {
		{name: "one key", jobs: jobs(with(calm, func(j *sim.Job) { j.Env = "prod" }), with(calm, func(j *sim.Job) { j.Env = "dev" }))},
		{name: "a key each", silent: true, jobs: jobs(with(calm, func(j *sim.Job) { j.Env = "prod" }), with(calm, func(j *sim.Job) { j.Env, j.Key = "dev", "d" }))},
	},
	"hidden-consumer": {
		{name: "an unlogged job", jobs: jobs(calm, unseen)},
		{name: "errors only", jobs: jobs(retrying(sim.GoOn, 0, fast)), edit: errorsOnly, silent: true},
		{name: "a full bucket at the start", jobs: jobs(with(fan, func(j *sim.Job) { j.Unlogged, j.Retry = true, sim.GoOn }), after(time.Second, fast)), silent: true},
		{name: "a bucket per API", server: sim.Server{BucketPerAPI: true}, jobs: jobs(fast, with(calm, func(j *sim.Job) { j.Request = "GET /a" })), silent: true},
		{name: "replies out of order", jobs: jobs(with(fan, func(j *sim.Job) { j.Every, j.Runs, j.Latency = time.Minute, 8, time.Second })), silent: true},
		{name: "refusals that overtake slow replies", jobs: jobs(with(pool, func(j *sim.Job) { j.Workers, j.Latency, j.Items = 30, 9*time.Second, 400 })), silent: true},
		{name: "whole seconds", jobs: jobs(fast, named("b", fast)), edit: wholeSeconds, silent: true},
	},
	"early-retry": {
		{name: "a fixed pause", jobs: jobs(retrying(sim.Fixed, 200*ms, fast), named("b", calm)), guilty: []string{"a"}},
		{name: "going on", jobs: jobs(retrying(sim.GoOn, 0, fast), named("b", calm)), guilty: []string{"a"}},
		{name: "waiting exactly", jobs: jobs(retrying(sim.Exact, 0, fast)), silent: true},
		{name: "workers that each serve their own wait", jobs: jobs(pool), silent: true},
		{name: "workers that each cut their wait short", jobs: jobs(retrying(sim.Fixed, 200*ms, pool)), guilty: []string{"a"}},
		{name: "workers that post to one URL", jobs: jobs(chat), silent: true},
		{name: "one worker that posts to one URL at a fixed pause", guilty: []string{"a"},
			jobs: jobs(retrying(sim.Fixed, 200*ms, with(fast, func(j *sim.Job) { j.Request = "POST /messages" })))},
		{name: "calls in flight", jobs: jobs(fan), server: sim.Server{Wait: 5 * time.Second}, silent: true},
		{name: "whole seconds", jobs: jobs(retrying(sim.Exact, 0, fast)), edit: wholeSeconds, silent: true},
	},
	"no-backoff": {
		{name: "a fixed pause", jobs: jobs(retrying(sim.Fixed, time.Second, calm)), server: unadvised, guilty: []string{"a"}},
		{name: "doubling", jobs: jobs(retrying(sim.Backoff, 200*ms, calm)), server: unadvised, silent: true},
		{name: "workers that post to one URL", jobs: jobs(retrying(sim.Backoff, 200*ms, chat)), server: sim.Server{HideWait: true}, silent: true},
		{name: "a steady Retry-After", jobs: jobs(retrying(sim.Exact, 0, calm)), server: down(429, "k"), silent: true},
		{name: "a poller", jobs: jobs(with(calm, func(j *sim.Job) { j.Request, j.Retry = "GET /orders/count", sim.GoOn })), server: unadvised, silent: true},
	},
	"no-jitter": {
		{name: "a wave", jobs: jobs(fan), server: sim.Server{Wait: 5 * time.Second}, guilty: []string{"a"}},
		{name: "jitter", jobs: jobs(retrying(sim.Polite, 0, fan)), server: sim.Server{Wait: 5 * time.Second}, silent: true},
	},
	"endless-retry": {
		{name: "twelve tries", jobs: jobs(retrying(sim.Exact, 0, calm)), server: down(429, "k"), guilty: []string{"a"}},
		{name: "workers that post to one URL", jobs: jobs(chat), server: down(429, "k"), silent: true},
		{name: "five tries", jobs: jobs(with(calm, func(j *sim.Job) { j.Tries, j.Retry = 5, sim.Exact })), server: down(429, "k"), silent: true},
	},
	"futile-retry": {
		{name: "401", jobs: jobs(calm), server: down(401, "k"), guilty: []string{"a"}},
		{name: "400", jobs: jobs(calm), server: down(400, "k"), guilty: []string{"a"}},
		{name: "one retry each", jobs: jobs(with(calm, func(j *sim.Job) { j.Tries = 2 })), server: down(401, "k"), silent: true},
	},
	"unsafe-write-retry": {
		{name: "a key per try", jobs: jobs(with(post, func(j *sim.Job) { j.Idempotency = sim.KeyPerTry })), guilty: []string{"a"}},
		{name: "no key after a 502", jobs: jobs(with(post, func(j *sim.Job) { j.Gap = time.Second })), server: down(502, "k"), guilty: []string{"a"}},
		{name: "no key after a refusal", jobs: jobs(post), silent: true},
		{name: "completions after a 502", server: down(502, "k"), silent: true,
			jobs: jobs(with(calm, func(j *sim.Job) { j.Request = "POST /engines/%d/completions" }))},
		{name: "a key per item", jobs: jobs(with(post, func(j *sim.Job) { j.Idempotency = sim.KeyPerItem })), silent: true},
		{name: "other items to one URL", silent: true,
			jobs: jobs(with(post, func(j *sim.Job) {
				j.Idempotency, j.Request, j.Workers, j.Gap = sim.KeyPerItem, "POST /orders", 3, 500*ms
			}))},
	},
	"duplicate-request": {
		{name: "a double click", jobs: jobs(with(calm, func(j *sim.Job) { j.Request, j.Repeats = "PUT /coupons/%d", 1 })), guilty: []string{"a"}},
		{name: "reads", jobs: jobs(with(calm, func(j *sim.Job) { j.Request, j.Repeats = "GET /coupons/%d", 1 })), silent: true},
		{name: "a stream of posts", jobs: jobs(with(calm, func(j *sim.Job) { j.Request = "POST /boards/4/articles" })), silent: true},
	},
	"key-swap": {
		{name: "a spare key", server: sim.Server{Mall: "m"}, guilty: []string{"a"},
			jobs: jobs(with(fast, func(j *sim.Job) { j.Retry, j.SpareKey, j.Items = sim.Swap, "spare", 400 }))},
		{name: "two keys side by side", server: sim.Server{Mall: "m"}, jobs: jobs(fast, on("spare", fast)), silent: true},
	},
	"burst": {
		{name: "a fan-out", jobs: jobs(fan, named("b", calm)), guilty: []string{"a"}},
		{name: "a steady overload", jobs: jobs(fast), silent: true},
		{name: "a steady overload in whole seconds", jobs: jobs(with(fast, func(j *sim.Job) { j.Gap = 10 * ms })), edit: wholeSeconds, silent: true},
		{name: "a small fan-out", jobs: jobs(with(fan, func(j *sim.Job) { j.Workers, j.Items = 20, 20 })), silent: true},
	},
	"cron-pileup": {
		{name: "on the hour", jobs: jobs(cron, named("b", cron), named("c", cron), after(20*time.Minute, named("d", cron))), guilty: []string{"a", "b", "c"}},
		{name: "off the minute", jobs: jobs(after(23*time.Second, cron), after(23*time.Second, named("b", cron)), after(23*time.Second, named("c", cron))), silent: true},
		{name: "a log that starts on the minute", jobs: jobs(fast, named("b", fast)), silent: true},
	},
	"batchable": {
		{name: "one by one", jobs: jobs(fan), guilty: []string{"a"}},
		{name: "small pages", jobs: jobs(with(fast, func(j *sim.Job) { j.Request = "GET /orders?limit=10&offset=%d" })), guilty: []string{"a"}},
		{name: "many tries of one item", server: down(429, "k"), silent: true,
			jobs: jobs(after(21*time.Second, retrying(sim.Fixed, time.Second, with(fan, func(j *sim.Job) { j.Workers, j.Items = 1, 1 }))))},
		{name: "no pressure", jobs: jobs(with(calm, func(j *sim.Job) { j.Request = "GET /products/%d" })), silent: true},
	},
	"wait-exceeds-timeout": {
		{name: "a short timeout", jobs: jobs(slow), options: model.Options{JobTimeouts: map[string]time.Duration{"a": 10 * time.Second}}, guilty: []string{"a"}},
		{name: "a long one", jobs: jobs(fast), options: model.Options{JobTimeout: 10 * time.Second}, silent: true},
	},
	"missing-retry-after": {
		{name: "none sent", jobs: jobs(fast), server: sim.Server{HideWait: true}},
		{name: "no headers logged", jobs: jobs(fast), edit: rewrite(`,"headers":\{.*\}\}`, "}"), silent: true},
	},
	"auth-failure": {
		{name: "an expired token", jobs: jobs(calm), server: down(401, "k")},
		{name: "a lost scope", jobs: jobs(calm), server: down(403, "k")},
		{name: "scattered", jobs: jobs(calm), edit: rewrite(`(offset=\d+[05]","status":)200`, "${1}401"), silent: true},
	},
	"clock-skew": {
		{name: "a minute", jobs: jobs(calm), server: sim.Server{Behind: time.Minute}},
		{name: "two seconds", jobs: jobs(calm), server: sim.Server{Behind: 2 * time.Second}, silent: true},
	},
	"secret-in-log": {
		{name: "a bearer token", jobs: jobs(with(calm, func(j *sim.Job) { j.Token = "abcdef0123456789" }))},
		{name: "a long key name", jobs: jobs(on("a-long-name-with-digit-1", calm)), silent: true},
	},
	"outage": {
		{name: "a run", jobs: jobs(calm, on("other", calm)), server: down(503, "")},
		{name: "scattered", jobs: jobs(calm), edit: rewrite(`(offset=\d+[05]","status":)200`, "${1}503"), silent: true},
	},
	"overload-as-429": {
		{name: "three keys with room", jobs: jobs(calm, on("l", calm), on("m", calm)), server: down(429, "")},
		{name: "two keys", jobs: jobs(calm, on("l", calm)), server: down(429, ""), silent: true},
		{name: "three full keys", jobs: jobs(fast, on("l", fast), on("m", fast)), silent: true},
	},
}

// vary gives the jobs other rates and the scenario another day.
func vary(s story, seed uint64) sim.Scenario {
	rng := rand.New(rand.NewPCG(seed, 0))
	scenario := sim.Scenario{Jobs: slices.Clone(s.jobs), Server: s.server, Seed: seed, Start: time.Unix(1_780_000_020+60*rng.Int64N(100_000), 0).UTC()}
	for i := range scenario.Jobs {
		scenario.Jobs[i].Gap = time.Duration(float64(s.jobs[i].Gap) * (0.85 + 0.3*rng.Float64()))
	}
	return scenario
}

func TestEveryRuleFiresAndStaysSilent(t *testing.T) {
	for _, rule := range rule.List() {
		list := stories[rule.Name]
		if !slices.ContainsFunc(list, func(s story) bool { return s.silent }) || !slices.ContainsFunc(list, func(s story) bool { return !s.silent }) {
			t.Errorf("%s needs a story in which it fires, and a near miss", rule.Name)
		}
		for _, s := range list {
			t.Run(rule.Name+"/"+s.name, func(t *testing.T) {
				for seed := range uint64(8) {
					log := vary(s, seed).Log()
					if s.edit != nil {
						log = s.edit(log)
					}
					found := slices.DeleteFunc(engineOf(t, log, s.options).Snapshot(time.Time{}).Findings, func(f snapshot.Finding) bool {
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
					case found[0].Advice == "" || len(found[0].Evidence) == 0 || found[0].Count == 0 || found[0].Last.Before(found[0].First):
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
			start := epoch.Add(time.Duration(round) * 15 * time.Second)
			for used := 1; used <= batch; used++ {
				took := time.Duration(100+10*used+rng.IntN(2)*rng.IntN(900)) * ms
				lines = append(lines, fmt.Sprintf(`{"time":%q,"key":"k","url":"https://api.example.com/orders?page=%d","status":200,"duration_ms":%d,`+
					`"headers":{"x-ratelimit-limit":"60","x-ratelimit-remaining":"%d","x-ratelimit-reset":"%d"}}`+"\n",
					start.Add(took).Format("2006-01-02T15:04:05.000Z"), used, took.Milliseconds(), 60-used, start.Unix()+int64(used/drainPerSecond)+1))
			}
		}
		slices.Sort(lines)
		for _, f := range engineOf(t, []byte(strings.Join(lines, "")), model.Options{}).Snapshot(time.Time{}).Findings {
			t.Errorf("seed %d: false alarm: %s", seed, f.Summary)
		}
	}
}

func TestTheManualListsEveryRule(t *testing.T) {
	page, err := os.ReadFile("../docs/rules.md")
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
