package metric

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	prom "github.com/prometheus/common/model"

	"ratetop/model/call"
)

var noon = call.InstantOf(time.Unix(1_800_000_000, 0))

func newMeter(mappings ...Mapping) *Meter {
	return New(Options{
		Source: "source", Target: "page", Mappings: mappings,
		Caller: func(w Who) unique.Handle[call.Caller] {
			c := call.Caller{Host: w.Host, Job: cmp.Or(w.Job, w.FallbackJob), JobGuessed: w.Job == ""}
			c.Key = cmp.Or(w.Key, w.Credential, w.User)
			if c.Key != "" {
				c.Kind = call.ByName
			}
			c.Key = cmp.Or(c.Key, w.Client, w.Host, w.FallbackKey)
			return unique.Make(c)
		},
		Endpoint: func(method, path string) unique.Handle[string] {
			return unique.Make(strings.TrimSpace(strings.ToUpper(method) + " " + path))
		},
	})
}

// show spells out all that the metrics say, in a fixed order.
func show(m *call.Metrics) string {
	var rises, gauges []string
	for _, r := range m.Rises {
		c := r.Caller.Value()
		var what string
		switch {
		case r.Calls > 0:
			what = fmt.Sprint(c.Job, " ", r.Endpoint.Value(), " ", r.Status, " ", r.Class, " ", r.Calls)
		case r.Busy > 0:
			what = fmt.Sprint("busy ", r.Busy)
		case r.Waits != nil:
			what = fmt.Sprint("waits ", r.Waits)
		default:
			continue
		}
		rises = append(rises, c.Key+" "+strings.Join(strings.Fields(what), " "))
	}
	for _, g := range m.Gauges {
		text := fmt.Sprintf("%s %s %g/%g", g.Caller.Value().Key, g.Name, g.Used, g.Capacity)
		if g.Reset >= 0 {
			text += fmt.Sprint(" reset ", g.Reset)
		}
		if g.Window > 0 {
			text += fmt.Sprint(" in ", g.Window)
		}
		gauges = append(gauges, text)
	}
	slices.Sort(rises)
	slices.Sort(gauges)
	return strings.Join(append(rises, gauges...), "; ")
}

func read(t testing.TB, m *Meter, page string) string {
	t.Helper()
	out, err := m.ReadPage(strings.NewReader(page), noon)
	if err != nil {
		t.Fatal(err)
	}
	if held := m.Flush(noon); held != nil {
		out.Rises = append(out.Rises, held.Rises...)
	}
	return show(out)
}

func TestEachExporterGivesItsSample(t *testing.T) {
	for _, e := range exporters {
		t.Run(e.name, func(t *testing.T) {
			if got := read(t, newMeter(), e.sample); got != e.want {
				t.Errorf("got  %s\nwant %s", got, e.want)
			}
		})
	}
}

var pageCases = []struct{ name, page, want string }{
	{"a counter beats its histogram", `
shop_requests_total{code="429",key="a",job="sync",method="get",path="/x"} 4
shop_request_duration_seconds_count{code="429",key="a",job="sync"} 3
shop_request_duration_seconds_sum{code="429",key="a",job="sync"} 1.5
shop_response_bytes_total{code="429",key="a"} 900
shop_requests_created{code="429",key="a"} 1.8e9`,
		"a busy 1.5s; a sync GET /x 429 throttled 4"},
	{"exact statuses beat classes", `
http_requests_total{status="4xx"} 4
http_request_duration_seconds_count{status="429"} 4`,
		"page page 429 throttled 4"},
	{"other names for the same counts", `
app_requests_total{code="200"} 30
app_requests_total{code="429"} 4
app_handler_latency_seconds_count{code="200"} 30
app_handler_latency_seconds_count{code="429"} 4
app_rate_limited_total 4`,
		"app page 200 ok 30; app page 429 throttled 4"},
	{"two APIs with equal counts", `
stripe_requests_total{code="429"} 4
slack_requests_total{code="429"} 4`,
		"slack page 429 throttled 4; stripe page 429 throttled 4"},
	{"failures in a family of their own", `
app_requests_total{code="200"} 30
app_request_errors_total{code="429"} 4`,
		"app page 200 ok 30; app page 429 throttled 4"},
	{"calls received beside calls made", `
api_requests_total{code="200"} 6
api_requests_total{code="503"} 4
client_api_requests_total{code="200"} 6
client_api_requests_total{code="429"} 4`,
		"page (api_requests_total) page 200 ok 6; page (api_requests_total) page 503 unavailable 4; page page 200 ok 6; page page 429 throttled 4"},
	{"both directions of one tenant", `
http_server_requests_seconds_count{status="200",tenant="a"} 5
http_server_requests_seconds_sum{status="200",tenant="a"} 9
http_client_requests_seconds_count{status="429",tenant="a"} 3
http_client_requests_seconds_sum{status="429",tenant="a"} 1`,
		"a (inbound) busy 9s; a (inbound) page 200 ok 5; a busy 1s; a page 429 throttled 3"},
	{"refusals without a status", `sync_throttled_total{tenant="a"} 4`, "a page 429 throttled 4"},
	{"a sidecar's inbound calls are not its outbound ones", `
istio_requests_total{reporter="source",source_workload="cart",destination_service="stock",response_code="200"} 8
istio_requests_total{reporter="destination",source_workload="web",destination_service="cart",response_code="429"} 6
istio_requests_total{reporter="destination",source_workload="cart",destination_service="stock",response_code="200"} 7`,
		"cart web 429 throttled 6; stock cart 200 ok 8"},
	{"gRPC's status within HTTP's", `
istio_requests_total{source_workload="a",destination_service="b",response_code="200",grpc_response_status="0"} 9
istio_requests_total{source_workload="a",destination_service="b",response_code="200",grpc_response_status="8"} 4
istio_requests_total{source_workload="a",destination_service="b",response_code="200",grpc_response_status="4"} 1
istio_requests_total{source_workload="a",destination_service="b",response_code="429",grpc_response_status="14"} 2`,
		"b a 0 other 1; b a 200 ok 9; b a 429 throttled 2; b a 429 throttled 4"},
	{"OpenTelemetry's gRPC status by number", `
rpc_client_duration_milliseconds_count{rpc_grpc_status_code="0",rpc_method="Quote"} 6
rpc_client_duration_milliseconds_count{rpc_grpc_status_code="8",rpc_method="Quote"} 2
rpc_client_duration_milliseconds_count{rpc_grpc_status_code="5",rpc_method="Quote"} 1`,
		"page page Quote 2xx ok 6; page page Quote 404 other 1; page page Quote 429 throttled 2"},
	{"and by name", `rpc_client_call_duration_seconds_count{rpc_response_status_code="RESOURCE_EXHAUSTED"} 2`, "page page 429 throttled 2"},
	{"gRPC calls that all succeed", `rpc_client_call_duration_seconds_count{rpc_response_status_code="OK"} 2`, "page page 2xx ok 2"},
	{"keys with no alias", `
litellm_proxy_total_requests_metric_total{api_key_alias="None",hashed_api_key="6ab9",route="None",status_code="429"} 2
litellm_proxy_total_requests_metric_total{api_key_alias="None",hashed_api_key="015f",route="None",status_code="200"} 5`,
		"015f page 200 ok 5; 6ab9 page 429 throttled 2"},
	{"prom-client", `http_request_duration_seconds_count{method="GET",route="/orders/:id",status_code="429"} 2
http_request_duration_seconds_count{method="GET",route="/metrics",status_code="200"} 9`,
		"page page GET /orders/:id 429 throttled 2"},
	{"Micrometer", `
http_server_requests_seconds_count{method="GET",outcome="SUCCESS",status="200",uri="/a",} 5.0
http_server_requests_seconds_max{method="GET",status="200",uri="/a",} 0.2
http_server_requests_active_seconds_count{method="GET",status="200",uri="/a",} 1.0
http_client_requests_seconds_count{clientName="api.example",outcome="CLIENT_ERROR",status="429",uri="/b",} 3.0
http_client_requests_seconds_count{clientName="api.example",outcome="UNKNOWN",status="IO_ERROR",uri="/b",} 1.0`,
		"api.example page /b 0 no_response 1; api.example page /b 429 throttled 3; page page GET /a 200 ok 5"},
	{"OpenTelemetry's dotted names", `
{"http.client.request.duration_seconds_count","http.response.status_code"="429","server.address"="api.example"} 3
http_client_request_body_size_bytes_count{http_response_status_code="429",server_address="api.example"} 3`,
		"api.example page 429 throttled 3"},
	{"gRPC", `grpc_client_handled_total{grpc_code="OK"} 5
grpc_client_handled_total{grpc_code="ResourceExhausted"} 2`,
		"page page 2xx ok 5; page page 429 throttled 2"},
	{"things that are not calls", `
jobs_total{status="success"} 5
db_errors_total{code="1045"} 2
container_cpu_cfs_throttled_periods_total 7
worker_throttled_ms_total 45000
kafka_throttled_time_total 9
x_ratelimit_cache_hits_total 8
# TYPE rate_limit_total_hits counter
rate_limit_total_hits 5000
# TYPE last_responses gauge
last_responses{code="429"} 1
rpc_seconds{code="200",quantile="0.5"} 3
minio_bucket_usage_total_bytes 5
minio_bucket_quota_total_bytes 10`, ""},
	{"Retry-After", `
api_retry_after_seconds_bucket{key="a",le="1"} 2
api_retry_after_seconds_bucket{key="a",le="+Inf"} 6
api_retry_after_seconds_bucket{key="a",le="30"} 5
api_retry_after_seconds_count{key="a"} 6`,
		"a waits [{1s 2} {30s 3} {31s 1}]"},
	{"GitHub exporter", "github_rate_limit 5000\ngithub_rate_remaining 12\ngithub_rate_reset 1.80000009e9",
		"github requests 4988/5000 reset 1m30s"},
	{"GitHub exporter with accounts", `
github_rate_limit_total{account="ci"} 5000
github_rate_limit_remaining{account="ci"} 1000
github_rate_limit_used{account="ci"} 4000
github_rate_limit_time_left_seconds{account="ci"} 60`,
		"ci requests 4000/5000 reset 1m0s"},
	{"a limit for each resource", `
x_ratelimit_limit{key="a",resource="core"} 100
x_ratelimit_limit{key="a",resource="search"} 30
x_ratelimit_remaining{key="a",resource="core"} 90
x_ratelimit_remaining{key="a",resource="search"} 0`,
		"a core 10/100; a search 30/30"},
	{"one capacity for all keys", `
shop_bucket_size 40
shop_bucket_used{mall_id="a",endpoint="/x"} 38
shop_bucket_used{mall_id="a",endpoint="/y"} 3
shop_bucket_used{mall_id="b"} 1`,
		"a bucket 38/40; b bucket 1/40"},
	{"parts told by a label", `api_rate_limit{type="limit"} 60
api_rate_limit{type="remaining"} 15`, "page requests 45/60"},
	{"a quota as a ratio", `api_quota_usage_ratio{key="a"} 0.5`, "a calls 50/100"},
	{"gauges that do not say rate", `
acme_limit{tenant="a"} 100
acme_remaining{tenant="a"} 40
acme_reset_seconds{tenant="a"} 9
shop_api_limit 10
shop_api_used 3
cert_days_remaining 0
pool_connections_limit 10
pool_connections_used 10`, "a requests 60/100 reset 9s; shop requests 3/10"},
	{"an API with an awkward name", `
storage_api_requests_total{code="429"} 4
storage_api_request_duration_seconds_sum 2
storage_api_retried_requests_total{code="429"} 3`, "storage busy 2s; storage page 429 throttled 4"},
	{"remaining alone is unknown", `api_ratelimit_remaining{key="a"} 7`, ""},
	{"a gauge joins the only key", `
api_requests_total{key="a",code="200"} 1
api_ratelimit_limit 10
api_ratelimit_remaining 4`, "a page 200 ok 1; a requests 6/10"},
	{"OpenMetrics", "\ufeff# TYPE a_requests counter\r\n" +
		`a_requests_total{code="429",path="/a}\"b"} 3.0 1.7e9 # {trace_id="x"} 1` + "\r\n# EOF",
		`a page /a}"b 429 throttled 3`},
}

func TestPagesAreReadAsMeant(t *testing.T) {
	for _, c := range pageCases {
		t.Run(c.name, func(t *testing.T) {
			m := newMeter()
			if got := read(t, m, c.page); got != c.want {
				t.Errorf("got  %s\nwant %s\n%s", got, c.want, strings.Join(m.Describe().Notes, "\n"))
			}
			if d := m.Describe(); d.Malformed != 0 {
				t.Errorf("malformed: %v", d.Problems)
			}
		})
	}
}

func TestSuccessivePages(t *testing.T) {
	const ok, refused = `api_requests_total{code="200"} `, "\n" + `api_requests_total{code="429"} `
	const started = "\nprocess_start_time_seconds "
	for name, steps := range map[string][][2]string{
		"a new series counts from 0": {{ok + "5", "page page 200 ok 5"}, {ok + "5" + refused + "7", "page page 429 throttled 7"}},
		"a fall is a restart":        {{ok + "100", "page page 200 ok 100"}, {ok + "4", "page page 200 ok 4"}},
		"so is a new start time": {
			{ok + "5" + started + "1000", "page page 200 ok 5"}, {ok + "8" + started + "2000", "page page 200 ok 8"},
		},
		"a restart forgets absent series": {
			{ok + "9" + refused + "5", "page page 200 ok 9; page page 429 throttled 5"},
			{ok + "0", ""}, {ok + "0" + refused + "7", "page page 429 throttled 7"},
		},
		"a gap is no restart": {{ok + "5", "page page 200 ok 5"}, {"", ""}, {ok + "NaN", ""}, {ok + "6", "page page 200 ok 1"}},
		"labels change places": {
			{`api_calls_total{code="200",key="a"} 5`, "a page 200 ok 5"}, {`api_calls_total{key="a",code="200"} 6`, "a page 200 ok 1"},
		},
		"the first call that a server makes": {
			{`http_server_requests_total{code="200"} 5`, "page page 200 ok 5"},
			{`http_server_requests_total{code="200"} 6` + "\n" + `http_client_requests_total{code="429"} 2`,
				"page (outbound) page 429 throttled 2; page page 200 ok 1"},
		},
		"two pages in one": {{ok + "5\n" + ok + "8", "page page 200 ok 8"}},
		"remaining moves": {
			{"api_ratelimit_remaining 80", ""}, {"api_ratelimit_remaining 20", "page requests 75/100"},
			{"api_ratelimit_remaining 80", "page requests 0/100"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMeter()
			for i, step := range steps {
				if got := read(t, m, step[0]); got != step[1] {
					t.Errorf("page %d: got %q, want %q", i+1, got, step[1])
				}
			}
		})
	}
}

func TestBadLinesAreSkipped(t *testing.T) {
	m := newMeter()
	got := read(t, m, `api_requests_total{code="200"} 1
api_requests_total{code="401",key=sk_live_secret} 2
api_requests_total{code="403"
api_requests_total{code="404"} -3
api_requests_total{code="500",code="500"} 1
api_requests_total{code="429"} 5`)
	if want := "page page 200 ok 1; page page 429 throttled 5"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	d := m.Describe()
	if d.Malformed != 4 || d.Problems[0].Line != 2 || strings.Contains(fmt.Sprint(d), "secret") {
		t.Errorf("health: %+v", d)
	}
}

func TestAPageThatFailsIsNoBaseline(t *testing.T) {
	m := newMeter()
	if _, err := m.ReadPage(strings.NewReader("<html>\n<p>Log in</p>"), noon); err == nil {
		t.Error("HTML was read as metrics")
	}
	if out, err := m.ReadPage(strings.NewReader(`a_requests_total{code="200"} 9`), noon); err != nil || !out.Totals {
		t.Errorf("the first good page gave %+v, %v", out, err)
	}
}

func TestMappings(t *testing.T) {
	m := newMeter(
		Mapping{Name: "sync_attempts", Match: map[string]string{"verdict": "denied|slow"}, Status: 429, KeyLabel: "acct"},
		Mapping{Name: "sync_attempts", StatusLabel: "rc", KeyLabel: "acct", JobLabel: "task", EndpointLabel: "op"},
		Mapping{Name: "sync_headroom", Kind: "remaining", Limit: "calls", Capacity: 100, Window: "10m", KeyLabel: "acct"},
		Mapping{Name: "sync_pause_ms", Kind: "waits", KeyLabel: "acct"},
		Mapping{Name: "admin_*", Kind: "ignore"},
	)
	got := read(t, m, `
sync_attempts_total{acct="a",rc="200",task="push",op="/x"} 5
sync_attempts_total{acct="a",verdict="denied"} 2
sync_headroom{acct="a"} 30
sync_pause_ms_bucket{acct="a",le="2000"} 2
admin_requests_total{code="200"} 9`)
	if want := "a page 429 throttled 2; a push /x 200 ok 5; a waits [{2s 2}]; a calls 70/100 in 10m0s"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestValidate(t *testing.T) {
	for want, m := range map[string]Mapping{
		"needs a name":       {},
		"glob":               {Name: "a["},
		"none of calls":      {Name: "a", Kind: "counter"},
		"not an HTTP status": {Name: "a", Status: 42},
		"not both":           {Name: "a", Status: 429, StatusLabel: "rc"},
		"only the kind":      {Name: "a", Kind: "used", Status: 429},
		"only a gauge":       {Name: "a", Capacity: 5},
		"not a positive":     {Name: "a", Kind: "used", Capacity: -1},
		"not a duration":     {Name: "a", Kind: "used", Window: "soon"},
		"match.key":          {Name: "a", Match: map[string]string{"key": "("}},
	} {
		if err := m.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", m, err, want)
		}
	}
}

func TestPlan(t *testing.T) {
	queries, err := newMeter().Plan([]string{"code", "instance", "job", "key", "pod"}, func(having []string) ([]string, error) {
		withStatus := []string{"api_requests_total", "job:api_requests:total", "prometheus_http_requests_total"}
		if len(having) > 0 {
			return withStatus, nil
		}
		return append(withStatus, "api_ratelimit_remaining", "db_request_seconds_sum", "node_forks_total", "up"), nil
	})
	got := fmt.Sprint(queries, err)
	if want := "[{api_ratelimit_remaining true false [code instance job key] } {api_requests_total false false [code instance job key] }] <nil>"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPlanFindsNativeHistograms(t *testing.T) {
	queries, err := newMeter().Plan([]string{"rpc_grpc_status_code"}, func(having []string) ([]string, error) {
		withStatus := []string{"rpc_client_duration_seconds", "shop_request_seconds", "shop_request_seconds_count"}
		if len(having) > 0 {
			return withStatus, nil
		}
		return append(withStatus, "process_start_time_seconds", "db_query_duration_seconds"), nil
	})
	var got []string
	for _, q := range queries {
		got = append(got, q.Name+"<"+q.Native)
	}
	slices.Sort(got)
	want := []string{
		"rpc_client_duration_seconds_count<rpc_client_duration_seconds", "rpc_client_duration_seconds_sum<rpc_client_duration_seconds",
		"shop_request_seconds_count<",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestInstancesThatShareAKeyAreJobs(t *testing.T) {
	stream := func(name, key, instance prom.LabelValue) *prom.SampleStream {
		return &prom.SampleStream{
			Metric: prom.Metric{"__name__": name, "code": "200", "key": key, "consumer": key, "job": "sync", "instance": instance},
			Values: []prom.SamplePair{{Timestamp: 1000, Value: 2}},
		}
	}
	steps := newMeter().ReadRange(prom.Matrix{
		stream("api_requests_total", "a", "h1"), stream("api_requests_total", "a", "h2"), stream("api_requests_total", "b", "h1"),
		stream("kong_http_requests_total", "c", "h1"), stream("kong_http_requests_total", "c", "h2"),
	})
	want := "a sync@h1 200 ok 2; a sync@h2 200 ok 2; b sync 200 ok 2; c sync 200 ok 2; c sync 200 ok 2"
	if len(steps) != 1 || show(steps[0]) != want {
		t.Errorf("got  %s\nwant %s", show(steps[0]), want)
	}
}

func TestSeriesPastTheCapAreDroppedUntilOthersGo(t *testing.T) {
	m := newMeter()
	for i := range uint64(maxSeries) {
		m.series[i] = new(series)
	}
	const page = `api_requests_total{code="429"} 3`
	if got := read(t, m, page); got != "" || !strings.Contains(fmt.Sprint(m.Describe().Notes), "1 series are not counted") {
		t.Errorf("at the cap: %q, %v", got, m.Describe().Notes)
	}
	if got := read(t, m, page); got != "page page 429 throttled 3" || len(m.series) != 1 {
		t.Errorf("after it: %q, %d series", got, len(m.series))
	}
}

func FuzzPage(f *testing.F) {
	for _, e := range exporters {
		f.Add(e.sample)
	}
	for _, c := range pageCases {
		f.Add(c.page)
	}
	f.Fuzz(func(t *testing.T, page string) {
		IsPage([]byte(page))
		m := newMeter()
		for round := range 2 {
			out, err := m.ReadPage(strings.NewReader(page), noon)
			if err != nil {
				return
			}
			for _, r := range out.Rises {
				if r.Calls < 0 || round == 1 && (r.Calls > 0 || r.Busy > 0 || r.Waits != nil) {
					t.Fatalf("round %d: %+v", round, r)
				}
			}
			for _, g := range out.Gauges {
				if !(g.Capacity > 0 && g.Used >= 0) {
					t.Fatalf("gauge %+v", g)
				}
			}
		}
	})
}

func FuzzTheShortcutAgreesWithExpfmt(f *testing.F) {
	for _, series := range []string{`a{b="c",d="",}`, `a{}`, `a{b="c"d="e"}`, `a{b="\""}`, `a{b="c",b="d"}`, `a{b="한}"}`} {
		f.Add(series)
	}
	f.Fuzz(func(t *testing.T, series string) {
		var short, full labelParser
		if short.split(series) && (!full.decode(series) || !slices.Equal(short.labels, full.labels)) {
			t.Errorf("split %q, decoded %q", short.labels, full.labels)
		}
	})
}

func TestADipDoesNotRestartAMissingSeries(t *testing.T) {
	const a, b = `api_requests_total{key="a",code="429"} 500` + "\n", `api_requests_total{key="b",code="200"} `
	for value, want := range map[string]string{"99": "", "3": "a page 429 throttled 500"} {
		m := newMeter()
		read(t, m, a+b+"100")
		read(t, m, b+value)
		if got := read(t, m, a+b+value); got != want {
			t.Errorf("after %s: %q", value, got)
		}
	}
}
