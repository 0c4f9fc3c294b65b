package cli

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/sources/sim"
)

var evidenceSeeds = flag.Int("evidence-seeds", 36, "how many simulated incidents lose evidence")

// A loggedCall is a line of a simulated job's log.
type loggedCall struct {
	Time      time.Time         `json:"time"`
	Job       string            `json:"job"`
	Key       string            `json:"key,omitempty"`
	Method    string            `json:"method"`
	URL       string            `json:"url"`
	Status    int               `json:"status"`
	Millis    int64             `json:"duration_ms,omitempty"`
	RequestID string            `json:"request_id"`
	Headers   map[string]string `json:"headers,omitempty"`
}

func (c loggedCall) refused() bool       { return c.Status == 429 }
func (c loggedCall) took() time.Duration { return time.Duration(c.Millis) * time.Millisecond }

// A knownIncident is several jobs on one key, up to a refusal. The first job is the culprit.
type knownIncident struct {
	cause string  // "bucket", "time" or "unstated"
	rate  float64 // of the unstated bucket
	jobs  []string
	calls []loggedCall
	lost  int64 // requests that were never accepted, even after the log ends
}

func simulateIncident(t *testing.T, seed int) knownIncident {
	const ms = time.Millisecond
	rng := rand.New(rand.NewPCG(uint64(seed), 1))
	in := knownIncident{cause: []string{"bucket", "time", "unstated"}[seed%3]}
	s := sim.Scenario{Seed: uint64(seed), Start: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}
	culprit := sim.Job{
		Name: "crawl", Key: "mall-a", Request: "GET /products?offset=%d", Start: 20 * time.Second, Items: 200 + rng.IntN(100),
		Workers: 3 + rng.IntN(3), Gap: 100 * ms, Retry: pick(rng, sim.Polite, sim.Exact, sim.Fixed, sim.GoOn), Pause: 700 * ms,
	}
	switch in.cause {
	case "time":
		s.Server.ShowUsage = rng.IntN(2) == 0
		culprit.Latency = time.Duration(4+rng.IntN(3)) * time.Second
		culprit.Pause = 10 * time.Second
	case "unstated":
		in.rate = pick(rng, 2.0, 3, 5)
		s.Server.Silent = map[string]sim.Silent{"mall-a": {Host: "api.courier.example", Capacity: pick(rng, 10.0, 20, 30), DrainPerSecond: in.rate}}
		culprit.Retry = pick(rng, sim.Backoff, sim.Fixed, sim.GoOn)
	}
	s.Jobs = []sim.Job{culprit}
	for _, name := range []string{"orders", "stock", "reviews"}[:1+rng.IntN(3)] {
		s.Jobs = append(s.Jobs, sim.Job{
			Name: name, Key: "mall-a", Request: "GET /" + name + "?offset=%d", Items: 70, Gap: time.Duration(3000+rng.IntN(3000)) * ms,
			Start: time.Duration(rng.IntN(5000)) * ms, Retry: pick(rng, sim.Polite, sim.Fixed), Pause: 3 * time.Second,
		})
	}
	for _, j := range s.Jobs {
		in.jobs = append(in.jobs, j.Name)
	}
	var refusals []int
	accepted := map[string]bool{}
	for line := range s.Lines() {
		var c loggedCall
		if err := json.Unmarshal([]byte(line.Text), &c); err != nil {
			t.Fatal(err)
		}
		if c.refused() {
			refusals = append(refusals, len(in.calls))
		}
		accepted[c.URL] = !c.refused()
		in.calls = append(in.calls, c)
	}
	in.calls = in.calls[:refusals[len(refusals)*(5+rng.IntN(4))/10]+1]
	for _, c := range in.calls {
		if !accepted[c.URL] {
			in.lost++
		}
	}
	return in
}

// spent adds up what some calls took of the limit to blame.
func (in knownIncident) spent(calls []loggedCall) (sum float64) {
	for _, c := range calls {
		if in.cause == "time" {
			sum += c.took().Seconds()
		} else if !c.refused() {
			sum++
		}
	}
	return sum
}

func (in knownIncident) callsOf(job string) []loggedCall {
	return slices.DeleteFunc(slices.Clone(in.calls), func(c loggedCall) bool { return c.Job != job })
}

// resumeAt is when the server has room again. A bucket has it within a second.
func (in knownIncident) resumeAt() time.Time {
	const quota, window = 600, 10 * time.Minute
	at := in.calls[len(in.calls)-1].Time
	for in.cause == "time" {
		left := func(c loggedCall) bool { return at.Sub(c.Time)+c.took() >= window }
		if in.spent(slices.DeleteFunc(slices.Clone(in.calls), left)) < quota {
			break
		}
		at = at.Add(2 * time.Second)
	}
	return at
}

// A loss takes something away from one job's log.
type loss struct {
	name  string
	apply func(*rand.Rand, []loggedCall) []loggedCall
}

func fieldLoss(name string, change func(*loggedCall)) loss {
	return loss{name, func(_ *rand.Rand, calls []loggedCall) []loggedCall {
		for i := range calls {
			change(&calls[i])
		}
		return calls
	}}
}

var losses = []loss{
	fieldLoss("no durations", func(c *loggedCall) { c.Millis = 0 }),
	fieldLoss("no headers", func(c *loggedCall) { c.Headers = nil }),
	fieldLoss("no key", func(c *loggedCall) { c.Key = "" }),
	fieldLoss("whole seconds", func(c *loggedCall) { c.Time = c.Time.Truncate(time.Second) }),
	{"errors only", func(_ *rand.Rand, calls []loggedCall) []loggedCall {
		return slices.DeleteFunc(calls, func(c loggedCall) bool { return !c.refused() })
	}},
	{"sampled", func(rng *rand.Rand, calls []loggedCall) []loggedCall {
		return slices.DeleteFunc(calls, func(c loggedCall) bool { return !c.refused() && rng.IntN(10) > 0 })
	}},
	{"second half", func(_ *rand.Rand, calls []loggedCall) []loggedCall { return calls[len(calls)/2:] }},
	{"no log", func(*rand.Rand, []loggedCall) []loggedCall { return nil }},
}

// A delivery turns one job's log into files.
type delivery struct {
	name  string
	files func([]loggedCall) []string
}

var deliveries = []delivery{
	{"once", func(calls []loggedCall) []string { return []string{asLog(calls, false)} }},
	{"a copy", func(calls []loggedCall) []string { return []string{asLog(calls, false), asLog(calls, false)} }},
	{"overlapping", func(calls []loggedCall) []string {
		return []string{asLog(calls[:len(calls)*2/3], false), asLog(calls[len(calls)/3:], false)}
	}},
	{"exceptions", func(calls []loggedCall) []string { return []string{asLog(calls, true)} }},
	{"out of order", func(calls []loggedCall) []string {
		return []string{asLog(slices.Concat(calls[len(calls)/2:], calls[:len(calls)/2]), false)}
	}},
}

// asLog writes calls as JSON lines. With dumps, the exception that each refusal raised follows it.
func asLog(calls []loggedCall, dumps bool) string {
	var log bytes.Buffer
	for _, c := range calls {
		_ = json.NewEncoder(&log).Encode(c)
		if dumps && c.refused() {
			fmt.Fprintf(&log, `{"time":%q,"level":"error","job":%q,"msg":"requests.exceptions.HTTPError: 429 Client Error: Too Many Requests for url: %s"}`+"\n",
				c.Time.Format(time.RFC3339Nano), c.Job, c.URL)
		}
	}
	return log.String()
}

// logs is what the user has of an incident.
type logs struct {
	dir, story string
	kept       []loggedCall
}

// write gives each job a loss or none and a delivery; one team in three logs alike. A nil rng leaves the logs complete.
func (in knownIncident) write(t *testing.T, rng *rand.Rand) logs {
	l := logs{dir: t.TempDir(), story: in.cause}
	alike := rng != nil && rng.IntN(3) == 0
	var lose loss
	for i, job := range in.jobs {
		calls, deliver := in.callsOf(job), deliveries[0]
		if rng != nil {
			if i == 0 || !alike {
				lose = pick(rng, losses...)
			}
			deliver = pick(rng, deliveries...)
			if i == 0 || alike || rng.IntN(2) == 0 {
				calls = lose.apply(rng, calls)
				job += " " + lose.name
			}
		}
		l.story += fmt.Sprintf("; %s, %s", job, deliver.name)
		l.kept = append(l.kept, calls...)
		for n, text := range deliver.files(calls) {
			if err := os.WriteFile(filepath.Join(l.dir, fmt.Sprintf("%s-%d.log", in.jobs[i], n)), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	return l
}

type evidenceKey struct {
	keyReport
	Unseen map[string]float64
}

// A trial holds the answers about some logs against the truth.
type trial struct {
	knownIncident
	logs
	t     *testing.T
	given map[string]int
}

// judge notes that a question was answered, and fails if the answer is false.
func (r trial) judge(question string, right bool, answer ...any) {
	r.given[question]++
	if !right {
		r.t.Errorf("%s: %v (%s)", question, answer, r.story)
	}
}

func (r trial) run() {
	refusals := slices.DeleteFunc(slices.Clone(r.kept), func(c loggedCall) bool { return !c.refused() })
	if len(refusals) == 0 {
		return
	}
	report := decoded[struct {
		Total    stats
		Keys     []evidenceKey
		Findings []finding
	}](r.t, "report", "-o", "json", r.dir)
	r.judge("how many", report.Total.Throttled == int64(len(refusals)), report.Total.Throttled, len(refusals))
	r.judge("which key", len(report.Keys) == 1, len(report.Keys))
	if lost := report.Total.Lost; lost != nil {
		r.judge("lost", *lost <= r.lost, *lost, r.lost)
	}
	if len(r.kept) == len(r.calls) {
		r.judge("no hidden consumer", findingNamed(jsonReport{Findings: report.Findings}, "hidden-consumer").Rule == "")
	}
	key := report.Keys[0]
	r.judgeResume(key)
	r.judgeLimit(key)
	r.judgeSuggestion()
}

func (r trial) judgeResume(key evidenceKey) {
	said, err := time.Parse(time.RFC3339, key.ResumeAt)
	end := r.calls[len(r.calls)-1]
	if err != nil || !slices.ContainsFunc(r.kept, func(c loggedCall) bool { return c.RequestID == end.RequestID }) {
		return
	}
	// The server's own word is a true answer too, even when it has no room by then.
	if wait, err := time.ParseDuration(end.Headers["retry-after"] + "s"); err == nil && said.Sub(end.Time.Add(wait)).Abs() <= 2*time.Second {
		r.judge("when", true)
		return
	}
	truth := r.resumeAt()
	r.judge("when", said.Sub(truth).Abs() <= max(15*time.Second, truth.Sub(end.Time)/5), said.Sub(end.Time), truth.Sub(end.Time))
}

func (r trial) judgeLimit(key evidenceKey) {
	blamed := slices.MaxFunc(slices.Sorted(maps.Keys(key.ThrottledBy)), func(a, b string) int { return int(key.ThrottledBy[a] - key.ThrottledBy[b]) })
	i := slices.IndexFunc(key.Limits, func(l limitReport) bool { return l.Name == blamed })
	if i < 0 {
		return
	}
	limit := key.Limits[i]
	switch {
	case limit.Learned != nil && limit.Learned.Confidence == "low":
	case r.cause == "unstated":
		r.judge("which limit", math.Abs(limit.Limit/limit.Window/r.rate-1) <= 0.25, limit.Limit/limit.Window, r.rate)
	default:
		r.judge("which limit", blamed == r.cause, blamed)
	}

	// A spender that is said to have about half or more must not have far less.
	const named, slack = 0.45, 0.3
	whole := r.spent(r.calls)
	for _, job := range key.Jobs {
		if share := job.Share[blamed]; share >= named {
			truth := r.spent(r.callsOf(job.Job)) / whole
			r.judge("who", truth >= share-slack, job.Job, share, truth)
		}
	}
	if share := key.Unseen[blamed]; share >= named {
		isKept := func(c loggedCall) bool {
			return slices.ContainsFunc(r.kept, func(kept loggedCall) bool { return kept.RequestID == c.RequestID })
		}
		truth := r.spent(slices.DeleteFunc(slices.Clone(r.calls), isKept)) / whole
		r.judge("who", truth >= share-slack, "unseen", share, truth)
	}
}

// judgeSuggestion wants the first suggestion to touch the culprit, or all jobs at once.
func (r trial) judgeSuggestion() {
	answer := decoded[struct{ Candidates []struct{ Flags string } }](r.t, "whatif", "-o", "json", r.dir)
	if len(answer.Candidates) > 0 {
		flags := answer.Candidates[0].Flags
		r.judge("what to do", strings.Contains(flags, r.jobs[0]) || strings.Contains(flags, "--shared-limit"), flags)
	}
}

func TestLessEvidenceNeverGivesAnotherAnswer(t *testing.T) {
	for seed := range *evidenceSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			in := simulateIncident(t, seed)
			trial{in, in.write(t, rand.New(rand.NewPCG(uint64(seed), 2))), t, map[string]int{}}.run()
		})
	}
}

func TestCompleteLogsGetMostAnswers(t *testing.T) {
	given, seeds := map[string]int{}, *evidenceSeeds/3
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			in := simulateIncident(t, seed)
			trial{in, in.write(t, nil), t, given}.run()
		})
	}
	for _, question := range []string{"how many", "which key", "lost", "no hidden consumer", "when", "which limit", "who", "what to do"} {
		if 3*given[question] < 2*seeds {
			t.Errorf("%q is answered for %d of %d incidents", question, given[question], seeds)
		}
	}
	t.Log(given)
}
