package metric

import (
	"cmp"
	"regexp"
	"strings"

	"ratetop/model/call"
)

// An exporter is a program whose names or labels would mislead a guess.
type exporter struct {
	name     string
	prefix   string
	open     bool   // its other families are guessed at; otherwise they are noise
	server   bool   // see meaning.server
	subject  string // when it is not the prefix
	labels   labelNames
	match    []matcher
	receiver []matcher // see meaning.receiver
	known    []known   // best first

	sample string // a page, and what it gives
	want   string
}

type known struct {
	name         *regexp.Regexp // after the prefix
	kind         kind
	outcome      *outcome
	outer, apart bool
	limit        string
}

func is(label, pattern string) []matcher  { return []matcher{{label, whole(pattern), false}} }
func not(label, pattern string) []matcher { return []matcher{{label, whole(pattern), true}} }

const ownOrigin = "ratetop export"

var exporters = []exporter{{
	name: "the scrape handler", prefix: "promhttp_",
	sample: `promhttp_metric_handler_requests_total{code="200"} 3`,
}, {
	name: ownOrigin, prefix: "ratetop_",
	labels: labelNames{
		keySlot: "key", hostSlot: "host", jobSlot: "job_name", pathSlot: "exported_endpoint endpoint", limitSlot: "limit",
	},
	match: not("basis", "estimated"), // estimates are made anew, from the calls of every host
	known: []known{
		{name: whole("calls_total")},
		{name: whole("no_response_total"), outcome: &outcome{0, call.NoResponse, exact}, apart: true},
		{name: whole("endpoint_calls_total"), kind: endpoints},
		{name: whole("endpoint_no_response_total"), kind: endpoints, outcome: &outcome{0, call.NoResponse, exact}},
		{name: whole("call_duration_seconds_total"), kind: duration},
		{name: whole("retry_after_seconds_bucket"), kind: waits},
		{name: whole("limit_used"), kind: used},
		{name: whole("limit_capacity"), kind: capacity},
		{name: whole("limit_window_seconds"), kind: window},
		{name: whole("limit_reset_timestamp_seconds"), kind: reset},
	},
	sample: `ratetop_calls_total{key="a",job_name="sync",status="403",class="throttled"} 3
ratetop_endpoint_calls_total{key="a",endpoint="GET /x",status="403",class="throttled"} 3`,
	want: "a sync GET /x 403 throttled 3",
}, {
	name: "Caddy", prefix: "caddy_", server: true,
	labels: labelNames{hostSlot: "host", placeSlot: "server"},
	// Each handler that a request passes counts it.
	match: not("handler", "metrics|headers|encode|rewrite|vars|map|request_body|tracing|log_append|templates|push"),
	known: []known{
		{name: whole("http_request_duration_seconds_count")},
		{name: whole("http_request_duration_seconds_sum"), kind: duration},
	},
	sample: `caddy_http_request_duration_seconds_count{code="429",handler="headers",method="GET",server="srv0"} 3
caddy_http_request_duration_seconds_count{code="429",handler="reverse_proxy",method="GET",server="srv0"} 3`,
	want: "srv0 page GET 429 throttled 3",
}, {
	name: "Traefik", prefix: "traefik_", server: true,
	labels: labelNames{placeSlot: "exported_service service entrypoint"},
	match:  append(not("service", ".*@internal"), not("entrypoint", "metrics|traefik")...),
	known: []known{
		{name: whole("service_requests_total")},
		{name: whole("router_requests_total"), outer: true}, // the rateLimit middleware answers before the service
		{name: whole("entrypoint_requests_total"), outer: true},
		{name: whole("(service|router|entrypoint)_request_duration_seconds_sum"), kind: duration},
	},
	sample: `traefik_entrypoint_requests_total{code="429",entrypoint="web",method="GET"} 5
traefik_service_requests_total{code="429",method="GET",service="mall@file"} 3`,
	want: "web page GET 429 throttled 5",
}, {
	name: "HAProxy", prefix: "haproxy_", server: true,
	labels: labelNames{placeSlot: "proxy backend frontend"},
	known: []known{
		{name: whole("backend_http_responses_total")},
		{name: whole("frontend_http_responses_total"), outer: true},
		{name: whole("server_http_responses_total")},
		{name: whole("(frontend|backend)_requests_denied_total"), kind: denials},
	},
	sample: `haproxy_frontend_http_responses_total{proxy="api",code="4xx"} 3
haproxy_backend_http_responses_total{proxy="mall",code="4xx"} 3`,
	want: "mall page 4xx other 3",
}, {
	name: "Istio", prefix: "istio_", subject: "envoy",
	labels: labelNames{
		statusSlot: "response_code", grpcSlot: "grpc_response_status", hostSlot: "destination_service", jobSlot: "source_workload",
	},
	receiver: is("reporter", "destination"),
	known: []known{
		{name: whole("requests_total")},
		{name: whole("request_duration_milliseconds_sum"), kind: duration},
	},
	sample: `istio_requests_total{reporter="source",response_code="429",source_workload="cart",destination_service="pay"} 3
istio_requests_total{reporter="destination",response_code="429",source_workload="cart",destination_service="pay"} 2`,
	want: "pay cart 429 throttled 3",
}, {
	name: "Envoy", prefix: "envoy_", server: true,
	labels: labelNames{
		statusSlot: "envoy_response_code response_code",
		placeSlot:  "envoy_cluster_name cluster_name envoy_local_http_ratelimit_prefix envoy_http_conn_manager_prefix",
	},
	known: []known{
		{name: whole("(.+_)?http_local_rate_limit_enforced(_total)?"), outcome: outcomeOf(429), apart: true},
		{name: whole("cluster_upstream_rq_time_sum"), kind: duration},
		{name: whole("cluster_upstream_rq(_total)?")},
		{name: whole("cluster_ratelimit_over_limit(_total)?"), outcome: outcomeOf(429)},
	},
	sample: `envoy_cluster_upstream_rq{envoy_response_code="200",envoy_cluster_name="mall"} 7
envoy_cluster_external_upstream_rq{envoy_response_code="200",envoy_cluster_name="mall"} 7
envoy_cluster_upstream_rq_total{envoy_cluster_name="mall"} 7
envoy_http_local_rate_limit_rate_limited{} 9
envoy_http_local_rate_limit_enforced{} 3`,
	want: "envoy page 429 throttled 3; mall page 200 ok 7",
}, {
	name: "ingress-nginx", prefix: "nginx_ingress_controller_", server: true,
	labels: labelNames{hostSlot: "host", placeSlot: "ingress", pathSlot: "path"},
	known: []known{
		{name: whole("requests(_total)?")},
		{name: whole("request_duration_seconds_count")},
		{name: whole("request_duration_seconds_sum"), kind: duration},
	},
	sample: `nginx_ingress_controller_requests{status="503",host="shop.example",ingress="shop",service="web",method="GET",path="/"} 3
nginx_ingress_controller_response_size_count{status="503",host="shop.example",ingress="shop",method="GET",path="/"} 3`,
	want: "shop.example page GET / 503 unavailable 3",
}, {
	name: "Kong", prefix: "kong_", server: true,
	labels: labelNames{keySlot: "consumer", placeSlot: "exported_service service", pathSlot: "route"},
	known: []known{
		{name: whole("http_requests_total")},
		{name: whole("http_consumer_status")},
		{name: whole("http_status")},
		{name: whole("request_latency_ms_sum"), kind: duration},
	},
	sample: `kong_http_requests_total{service="mall",route="",code="429",source="kong",consumer="acme"} 3`,
	want:   "acme page 429 throttled 3",
}, {
	name: "client-go", prefix: "rest_client_", open: true,
	labels: labelNames{hostSlot: "host"},
	known: []known{
		{name: whole("requests_total")},
		{name: whole("request_duration_seconds_sum"), kind: duration},
	},
	sample: `rest_client_requests_total{code="<error>",host="kube",method="GET"} 1
rest_client_requests_total{code="429",host="kube",method="GET"} 3
rest_client_request_retries_total{code="429",host="kube",verb="GET"} 2`,
	want: "kube page GET 0 no_response 1; kube page GET 429 throttled 3",
}, {
	name: "LiteLLM", prefix: "litellm_",
	labels: labelNames{keySlot: "api_key_alias hashed_api_key", placeSlot: "api_provider", pathSlot: "route", limitSlot: "model_group"},
	known: []known{
		{name: whole("proxy_total_requests(_metric)?(_total)?")},
		{name: whole("deployment_failure_responses(_total)?")},
		{name: whole("remaining_requests(_metric)?"), kind: remaining, limit: "requests"},
		{name: whole("remaining_tokens(_metric)?"), kind: remaining, limit: "tokens"},
	},
	sample: `litellm_proxy_total_requests_metric_total{api_key_alias="bot",status_code="429"} 3
litellm_deployment_failure_responses_total{api_key_alias="bot",exception_status="429"} 4
litellm_remaining_tokens{api_key_alias="bot",model_group="small"} 0`,
	want: "bot page 429 throttled 3; bot tokens:small 100/100",
}, {
	name: "Docker Hub exporter", prefix: "dockerhub_", open: true,
	labels: labelNames{keySlot: "account user username", placeSlot: "source"},
	known: []known{
		{name: whole("limit_max_requests(_total)?"), kind: capacity, limit: "pulls"},
		{name: whole("limit_remaining_requests(_total)?"), kind: remaining, limit: "pulls"},
	},
	sample: `dockerhub_limit_max_requests_total{limit="max_requests_total"} 100
dockerhub_limit_remaining_requests_total{limit="remaining_requests_total"} 24`,
	want: "dockerhub pulls 76/100",
}, {
	name: "Cafe24's headers", prefix: "cafe24_", open: true,
	known: []known{
		{name: whole("(api_)?call_usage(_percent|_ratio)?"), kind: percent, limit: "calls"},
		{name: whole("(api_)?time_usage(_percent|_ratio)?"), kind: percent, limit: "time"},
		{name: whole("(api_)?call_remain(_seconds)?"), kind: reset, limit: "calls"},
		{name: whole("(api_)?time_remain(_seconds)?"), kind: reset, limit: "time"},
	},
	sample: `cafe24_time_usage_percent{mall_id="a"} 85`,
	want:   "a time 85/100",
}}

func (e *exporter) meanings(name string) (meanings []*meaning) {
	for rank, k := range e.known {
		if !k.name.MatchString(name[len(e.prefix):]) {
			continue
		}
		s := wordsOf(name).meaning(k.kind)
		s.origin, s.server, s.rank = e.name, e.server, rank
		s.direction = 0
		s.owner = strings.TrimSuffix(e.prefix, "_")
		s.subject = cmp.Or(e.subject, s.owner)
		s.labels = newLabelTable(e.labels, e.labels != labelNames{})
		s.match, s.receiver = e.match, e.receiver
		s.outcome, s.outer, s.apart, s.limit = k.outcome, k.outer, k.apart, k.limit
		s.genericLimit = k.limit == ""
		switch {
		case strings.HasSuffix(name, "_rq_time_sum"): // Envoy's unit is not in the name
			s.scale = 1e-3
		case strings.HasSuffix(name, "_ratio"):
			s.scale = 100
		}
		meanings = append(meanings, s)
	}
	return meanings
}
