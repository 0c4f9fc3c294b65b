package fleettest

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"
)

func prometheus(t *testing.T, data, config string) string {
	return daemon(t, "/-/ready", need(t, "prometheus"),
		"--config.file="+write(t, "prometheus.yml", config), "--storage.tsdb.path="+data, "--web.listen-address")
}

func appendTo(t *testing.T, path, text string) {
	f := must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))
	must(f.WriteString(text))
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestRefusalsComeBackThroughExportAndPrometheus(t *testing.T) {
	t.Parallel()
	promtool := need(t, "promtool")
	var logs, targets []string
	for range 2 {
		log := write(t, "app.log", logLine(time.Now(), "sync", 0, 200, 1))
		logs, targets = append(logs, log), append(targets, strings.TrimPrefix(export(t, log), "http://"))
	}
	server := prometheus(t, t.TempDir(), fmt.Sprintf(
		"scrape_configs: [{job_name: ratetop, scrape_interval: 1s, static_configs: [{targets: [%q, %q]}]}]", targets[0], targets[1]))
	awaitSum := func(query, sum string) { await(t, server+"/api/v1/query?query="+url.QueryEscape(query), `,"`+sum+`"]`) }
	awaitSum("sum(ratetop_calls_total)", "2")
	live := export(t, "--prometheus", server, "--interval", "1s")

	appendTo(t, logs[0], refusals(12, time.Now()))
	awaitSum("sum(ratetop_calls_total)", "14")
	r := reportOf(t, "--prometheus", server, "--since", "5m")
	if r.Total.Throttled != 12 || r.Total.Calls != 14 || r.Total.RetryAfter.Count != 12 || len(r.Keys) != 1 {
		t.Fatalf("%+v", r)
	}
	if k := r.Keys[0]; len(k.Jobs) != 2 || !r.finds("shared-key", "mall-a") || !r.finds("throttled", "mall-a") ||
		len(k.Endpoints) != 1 || k.Endpoints[0].Endpoint != "GET /api/v2/admin/orders/{id}" {
		t.Errorf("one job on each of two hosts: %+v", r)
	}

	// The second batch shows that later polls, which ask for the first one's steps again, do not count it again.
	await(t, live+"/metrics", `status="429"} 12`+"\n")
	appendTo(t, logs[0], refusals(1, time.Now()))
	await(t, live+"/metrics", `status="429"} 13`+"\n")

	page := await(t, "http://"+targets[0]+"/metrics", "ratetop_retry_after_seconds_count")
	output(t, page, promtool, "check", "metrics")
}

// history has a sample every 15 s for the last hour, of which the reports read 10 minutes.
func history(now time.Time, stamp func(time.Time) int64) string {
	var text strings.Builder
	const last = 240
	series := func(name string, value func(i int) int64) {
		for i := range last + 1 {
			if v := value(i); v >= 0 {
				fmt.Fprintf(&text, "%s %d %d\n", name, v, stamp(now.Add(-time.Minute+time.Duration(i-last)*15*time.Second)))
			}
		}
	}
	// ending is steady until its last values. -1 is no sample.
	ending := func(steady int64, values ...int64) func(int) int64 {
		return func(i int) int64 {
			if i > last-len(values) {
				return values[i-(last-len(values))-1]
			}
			return steady
		}
	}
	refused := func(key, instance string) string {
		return fmt.Sprintf(`api_requests_total{code="429",key=%q,job="sync",instance=%q}`, key, instance)
	}
	series(refused("restart", "h1"), ending(100, 110, 4, 9))
	series(refused("born", "h1"), ending(-1, 7, 7))
	series(refused("gap", "h1"), ending(500, -1, -1, -1, 503))
	series(refused("old", "h2"), ending(-1, 9000, 9002))
	series(refused("quiet", "h1"), ending(50))
	series(`api_request_duration_seconds_count{code="429",key="restart",job="sync",instance="h1"}`, ending(100, 110, 4, 9))
	series(`api_ratelimit_limit{key="born",job="sync",instance="h1"}`, ending(60))
	series(`api_ratelimit_remaining{key="born",job="sync",instance="h1"}`, ending(60, 15))
	started := now.Add(-24 * time.Hour).Unix()
	series(`process_start_time_seconds{job="sync",instance="h1"}`, ending(started))
	series(`process_start_time_seconds{job="sync",instance="h2"}`, ending(-1, started, started))
	return text.String()
}

func checkHistory(t *testing.T, server string) {
	r := reportOf(t, "--prometheus", server, "--since", "10m")
	got := map[string]string{}
	for _, k := range r.Keys {
		got[k.Key] = fmt.Sprint(k.Throttled, k.Limits)
	}
	if want := "map[born:7 [{requests reported 60 45}] gap:3 [] old:2 [] restart:19 []]"; fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	// A month of 2-second steps would be refused.
	if r := reportOf(t, "--prometheus", server, "--since", "720h"); !r.finds("throttled", "gap") || r.finds("throttled", "quiet") {
		t.Errorf("a month: %+v", r)
	}
}

func TestHistoryInPrometheus(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	samples := write(t, "history.txt", history(time.Now(), time.Time.Unix)+"# EOF\n")
	output(t, "", need(t, "promtool"), "tsdb", "create-blocks-from", "openmetrics", samples, data)
	checkHistory(t, prometheus(t, data, "{}"))
}

func TestHistoryInVictoriaMetrics(t *testing.T) {
	t.Parallel()
	server := daemon(t, "/health", need(t, "victoria-metrics"), "-storageDataPath="+t.TempDir(), "-httpListenAddr")
	post(t, server+"/api/v1/import/prometheus", history(time.Now(), time.Time.UnixMilli))
	must(get(server + "/internal/force_flush"))
	await(t, server+"/api/v1/query?nocache=1&query=count(process_start_time_seconds[1h])", `,"2"]`)
	checkHistory(t, server)
}
