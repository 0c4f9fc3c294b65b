package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testdata = "../../testdata/"

func TestMain(m *testing.M) {
	// Nobody's own configuration is to reach the tests.
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		_ = os.Setenv(name, os.DevNull+"-none")
	}
	os.Exit(m.Run())
}

type result struct {
	code           int
	stdout, stderr string
}

func run(stdin string, args ...string) result {
	var in io.Reader
	if stdin != "" {
		in = strings.NewReader(stdin)
	}
	var stdout, stderr bytes.Buffer
	code := Run(args, in, &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

type stats struct {
	Calls, Throttled int64
	NoResponse       int64 `json:"no_response"`
	Retried, Lost    *int64
	Tokens           float64
	Status           map[string]int64
	RetryAfter       struct {
		Count              int64
		Min, P50, P90, Max float64
	} `json:"retry_after"`
	Latency struct{ P50 float64 } `json:"latency_ms"`
}

type keyReport struct {
	stats
	Key, Host, Provider, State string
	ResumeAt                   string           `json:"resume_at"`
	ThrottledBy                map[string]int64 `json:"throttled_by"`
	Limits                     []limitReport
	Jobs                       []struct {
		stats
		Job   string
		Share map[string]float64
	}
	Endpoints []struct {
		stats
		Endpoint string
	}
}

type finding struct {
	Rule, Severity, Key, Summary, Advice, Detail string
	Jobs                                         []string
	Count                                        int64
}

type jsonReport struct {
	From, To string
	Input    struct{ Lines, Calls, Ignored, Malformed, Late int64 }
	Total    stats
	Keys     []keyReport
	Findings []finding
	Notices  []string
}

func reportOf(t *testing.T, stdin string, args ...string) (r jsonReport) {
	t.Helper()
	out := run(stdin, append([]string{"report", "-o", "json", "--tz", "UTC"}, args...)...)
	if out.code != 0 {
		t.Fatalf("exit %d: %s", out.code, out.stderr)
	}
	if err := json.Unmarshal([]byte(out.stdout), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func truthOf[T any](t *testing.T, dir string) (truth map[string]T) {
	t.Helper()
	if err := json.Unmarshal([]byte(readFile(t, testdata+dir+"/truth.json")), &truth); err != nil {
		t.Fatal(err)
	}
	return truth
}

const pileup = testdata + "incidents/cron-pileup.jsonl"

func TestBadUsageIsOneLineAndExitsWith2(t *testing.T) {
	for want, args := range map[string][]string{
		"no such file":          {"report", "missing.log"},
		"no file matches":       {"report", "missing-*.log"},
		"unknown flag":          {"--nonsense"},
		"--output xml":          {"report", "-o", "xml", pileup},
		"--fail-on info":        {"report", "--fail-on", "info", pileup},
		"--since soon":          {"report", "--since", "soon", pileup},
		"before --since":        {"report", "--since", "1h", "--until", "2h", pileup},
		"unknown time zone":     {"report", "--tz", "Mars/Base", pileup},
		"unknown format":        {"report", "--format", "yaml", pileup},
		"unknown encoding":      {"report", "--encoding", "klingon", pileup},
		"unknown profile":       {"report", "--profile", "acme", pileup},
		"cannot map":            {"report", "--field", "colour=c", pileup},
		"not a positive number": {"report", "--limit", "time=lots", pileup},
		"cannot mute":           {"report", "--mute", "nothing", pileup},
		"--replay fast":         {"--replay", "fast", pileup},
		"JOB=DURATION":          {"whatif", "--pace", "sync", pileup},
		"no job":                {"whatif", "--obey", "nobody", pileup},
		"give a log file":       {"report"},
		"the configuration":     {"report", "--config", "missing.toml", pileup},
	} {
		got := run("", args...)
		if got.code != 2 || got.stdout != "" || !strings.Contains(got.stderr, want) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%v: got %+v, want one line with %q", args, got, want)
		}
	}
}

func TestFailOn(t *testing.T) {
	for _, c := range []struct {
		log, severity string
		code          int
	}{
		{"healthy", "warning", 0}, {"double-submit", "critical", 0}, {"double-submit", "warning", 1}, {"early-retry", "critical", 1},
	} {
		if got := run("", "report", "--fail-on", c.severity, testdata+"incidents/"+c.log+".jsonl.gz"); got.code != c.code || got.stdout == "" {
			t.Errorf("%s at %s: exit %d, want %d and a report", c.log, c.severity, got.code, c.code)
		}
	}
}

func TestNoCallsSaysWhy(t *testing.T) {
	for want, input := range map[string]string{
		"--field status=":    `{"outcome":429}` + "\n",
		"not text":           "\x00\x01\x02binary\x00\n",
		"client-go delayed":  readFile(t, testdata+"reported/20-client-go-self-throttle.log"),
		"the input is empty": "",
	} {
		got := run("", "report", "-o", "json", writeFile(t, "app.log", input))
		if got.code != 0 || !json.Valid([]byte(got.stdout)) || !strings.Contains(got.stderr, want) {
			t.Errorf("got %+v, want a report and %q", got, want)
		}
	}
}

func TestFlagsShapeTheReport(t *testing.T) {
	log := `{"at":"2026-01-01T00:00:00Z","res":{"outcome":429},"took":1500,"url":"https://a.example/x","team":"red","ip":"192.0.2.1","token":"abcdefgh12345678"}` + "\n"
	fields := []string{"--field", "status=res.outcome", "--field", "time=at", "--field", "duration_us=took", "-"}
	r := reportOf(t, log, fields...)
	if r.Total.Throttled != 1 || r.From != "2026-01-01T00:00:00Z" || r.Total.Latency.P50 < 1.48 || r.Total.Latency.P50 > 1.52 {
		t.Errorf("--field: %+v", r)
	}
	for by, want := range map[string]string{"host": "a.example", "ip": "192.0.2.1", "team": "red", "credential": "tok-25f94a2a"} {
		if got := reportOf(t, log, append(fields, "--key-by", by)...).Keys[0].Key; got != want {
			t.Errorf("--key-by %s: %s, want %s", by, got, want)
		}
	}
	if got := reportOf(t, "", "mine="+pileup).Keys[0].Jobs; len(got) != 1 || got[0].Job != "mine" {
		t.Errorf("JOB=: %+v", got)
	}
	if got := reportOf(t, "", "--limit", "mall705:time=900/10m", "--limit", "other:calls=5/1m", pileup).Keys[0].Limits; got[2].Limit != 900 || got[1].Limit != 3000 {
		t.Errorf("--limit: %+v", got)
	}
	nginx := reportOf(t, "", "--profile", "cafe24", testdata+"recorded/nginx-combined.log.gz").Keys[0]
	if nginx.Limits[0].Basis != "estimated" || nginx.Limits[2].Basis != "" || nginx.ThrottledBy["bucket"] < 27 {
		t.Errorf("--profile: %+v", nginx)
	}
	for _, f := range reportOf(t, "", "--mute", "throttled", "--mute", "shared-key:mall7*", "--mute", "cron-pileup:other", pileup).Findings {
		if f.Rule != "cron-pileup" {
			t.Errorf("--mute left %s", f.Rule)
		}
	}
}

func TestAFlagThatChangesNothingSaysSo(t *testing.T) {
	const line = `{"time":"2026-03-01T09:00:00Z","shop":"a","url":"https://a.cafe24api.com/api/v2/admin/x","status":200}`
	for flag, idle := range map[string]bool{
		"--limit=nosuch=900": true, "--limit=b:time=900": true, "--key-by=nosuch": true, "--limit=time=900": false, "--key-by=shop": false,
	} {
		if got := run(line, "report", flag).stderr; strings.Contains(got, "changed nothing") != idle {
			t.Errorf("%s: %q", flag, got)
		}
	}
}

func TestSinceAndUntil(t *testing.T) {
	// The log has pile-ups of 78 successes each at 21:00, 22:00, 23:00 and 00:00 UTC.
	for want, spans := range map[int64][][]string{
		78:  {{"--since", "30m"}, {"--since", "21:55", "--until", "22:30"}, {"--until", "2026-04-03T06:30:00+09:00"}, {"--since", "2026-04-03"}},
		156: {{"--since", "22:59"}, {"--until", "90m"}},
	} {
		for _, span := range spans {
			for stdin, source := range map[string]string{"": pileup, readFile(t, pileup): "-"} {
				if got := reportOf(t, stdin, append(span, source)...).Total.Status["200"]; got != want {
					t.Errorf("%v %s: %d, want %d", span, source, got, want)
				}
			}
		}
	}
}

func TestDemoTellsItsStory(t *testing.T) {
	got := run("", "demo").stdout
	for _, want := range []string{"simulated", "cron-pileup on mall-a", "early-retry on mall-a", "hidden-consumer on mall-a", "shared-key on mall-a",
		"mall-b   TIME", "mall-a   BUCKET", "mall-c   ok", "the bucket (~13, draining ~7 a second)"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, command := range []string{"--help", "demo", "report", "events", "inspect", "whatif", "export", "rules"} {
		if got := run("", command, "--help"); got.code != 0 || !strings.Contains(got.stdout, "Examples:\n  ratetop") {
			t.Errorf("%s: %+v", command, got)
		}
	}
	if got := run("", "completion", "zsh").stdout + run("", "--version").stdout; !strings.Contains(got, "#compdef ratetop") || !strings.Contains(got, "\nratetop ") {
		t.Errorf("no completions or no version: %s", got)
	}
}

func TestAClassOfStatusIsNoAllClear(t *testing.T) {
	page := "# TYPE api_responses_total counter\napi_responses_total{code=\"2xx\"} 5\napi_responses_total{code=\"4xx\"} 7\n"
	if got := strings.Join(strings.Fields(run(page, "report").stdout), " "); !strings.Contains(got, "no way to tell a 429") || !strings.Contains(got, "CALLS REFUSED JOBS RESUME stdin (metrics) ok - - 12 - ") {
		t.Error(got)
	}
}

func TestAPaceThatCannotLastSaysSo(t *testing.T) {
	for paces, brief := range map[string]bool{
		"member-export=400ms": true, "member-export=500ms": false, "member-export=1s shipping-poll=800ms": true, "member-export=1s shipping-poll=1s": false,
	} {
		args := []string{"whatif", "../../testdata/incidents/cron-pileup.jsonl"}
		for pace := range strings.FieldsSeq(paces) {
			args = append(args, "--pace", pace)
		}
		if got := run("", args...).stdout; strings.Contains(got, "sustains one call per 500 ms") != brief {
			t.Errorf("%s:\n%s", paces, got)
		}
	}
}

func TestOneLongRefusalIsToldOnce(t *testing.T) {
	const line = `{"time":"2026-03-01T09:00:0%dZ","url":"https://a.cafe24api.com/api/v2/admin/x","status":%d,"headers":{"x-cafe24-time-usage":"%d"%s}}` + "\n"
	log := fmt.Sprintf(line, 0, 200, 95, "") + fmt.Sprintf(line, 4, 429, 100, `,"x-cafe24-time-remain":"300"`)
	if found := reportOf(t, log).Findings; len(found) != 1 || found[0].Rule != "throttled" {
		t.Errorf("%+v", found)
	}
}
