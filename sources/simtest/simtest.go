// Package simtest makes the input for tests of the model: logs of simulated jobs, and scripts of exact calls.
package simtest

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/parse"
	"ratetop/sources/sim"
)

const ms = time.Millisecond

// Jobs that the tests vary. Each is named "a" and uses the key "k".
var (
	Fast   = sim.Job{Name: "a", Key: "k", Request: "GET /orders?offset=%d", Items: 150, Gap: 60 * ms} // overruns the bucket
	Calm   = With(Fast, func(j *sim.Job) { j.Gap, j.Items = 1500*ms, 60 })
	Slow   = With(Fast, func(j *sim.Job) { j.Latency, j.Workers, j.Items = 2*time.Second, 2, 400 })
	Fan    = With(Fast, func(j *sim.Job) { j.Request, j.Workers, j.Items, j.Retry = "GET /products/%d", 90, 90, sim.Exact })
	Pool   = With(Fast, func(j *sim.Job) { j.Workers, j.Items, j.Tries = 8, 200, 3 })
	Cron   = With(Fast, func(j *sim.Job) { j.Gap, j.Items, j.Every, j.Runs = 200*ms, 30, time.Hour, 2 })
	Unseen = With(Fast, func(j *sim.Job) { j.Unlogged, j.Gap, j.Items, j.Retry = true, 350*ms, 250, sim.GoOn })
)

// With returns a changed copy of a job.
func With(j sim.Job, change func(*sim.Job)) sim.Job {
	change(&j)
	return j
}

// Named gives a job another name.
func Named(name string, j sim.Job) sim.Job {
	j.Name = name
	return j
}

// On gives a job another key.
func On(key string, j sim.Job) sim.Job {
	j.Key = key
	return j
}

// After starts a job later.
func After(start time.Duration, j sim.Job) sim.Job {
	j.Start = start
	return j
}

// Retrying gives a job another way to retry.
func Retrying(habit sim.Retry, pause time.Duration, j sim.Job) sim.Job {
	j.Retry, j.Pause = habit, pause
	return j
}

// Jobs lists jobs.
func Jobs(list ...sim.Job) []sim.Job { return list }

// Down is a server that gives a key one status from 20 s to 80 s. An empty key stands for all.
func Down(status int, key string) sim.Server {
	return sim.Server{Faults: []sim.Fault{{From: 20 * time.Second, To: 80 * time.Second, Key: key, Status: status}}}
}

// Vary returns a scenario whose day and whose jobs' rates depend on the seed.
func Vary(jobs []sim.Job, server sim.Server, seed uint64) sim.Scenario {
	rng := rand.New(rand.NewPCG(seed, 0))
	start := time.Unix(1_780_000_020+60*rng.Int64N(100_000), 0).UTC()
	scenario := sim.Scenario{Jobs: slices.Clone(jobs), Server: server, Seed: seed, Start: start}
	for i := range scenario.Jobs {
		scenario.Jobs[i].Gap = time.Duration(float64(jobs[i].Gap) * (0.85 + 0.3*rng.Float64()))
	}
	return scenario
}

// Rewrite returns an edit that replaces each match in a log.
func Rewrite(pattern, replacement string) func([]byte) []byte {
	compiled := regexp.MustCompile(pattern)
	return func(log []byte) []byte { return compiled.ReplaceAll(log, []byte(replacement)) }
}

// ErrorsOnly takes the successes out of a log.
var ErrorsOnly = Rewrite(`(?m)^.*"status":200.*\n`, "")

// Limits reads limits as --limit takes them, parted by spaces.
func Limits(t testing.TB, text string) (limits []call.Override) {
	t.Helper()
	for word := range strings.FieldsSeq(text) {
		limit, err := call.ParseOverride(word)
		if err != nil {
			t.Fatal(err)
		}
		limits = append(limits, limit)
	}
	return limits
}

// CallsOf parses a log.
func CallsOf(t testing.TB, log []byte) (calls []call.Call) {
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

// EngineOf returns an engine that has seen all of a log.
func EngineOf(t testing.TB, log []byte, opts model.Options) *model.Engine {
	t.Helper()
	return finished(CallsOf(t, log), opts)
}

func finished(calls []call.Call, opts model.Options) *model.Engine {
	e := model.NewEngine(opts)
	e.Add(calls)
	e.Finish()
	return e
}
