package parse

import (
	"strings"
	"testing"
)

func briefs(t *testing.T, log string) string {
	t.Helper()
	calls, _ := read(t, Options{}, strings.NewReader(log), 1<<16)
	var all []string
	for i := range calls {
		all = append(all, brief(&calls[i]))
	}
	return strings.Join(all, "; ")
}

func TestCloudLogsAreReadAsDocumented(t *testing.T) {
	const (
		gateway    = `{"ip":"192.0.2.1","requestTime":"25/Dec/2026:15:00:00 +0000","httpMethod":"GET","status":"429",`
		cloudflare = `{"ClientRequestHost":"h","ClientRequestMethod":"GET","ClientRequestURI":"/x","EdgeResponseStatus":429,`
		google     = `{"httpRequest":{"latency":"8.2s","requestMethod":"GET","requestUrl":"https://h/x","status":429},"timestamp":"2026-12-25T15:00:00.1Z",`
		journal    = `{"__REALTIME_TIMESTAMP":"1798210800500000","SYSLOG_IDENTIFIER":"web","MESSAGE":`
	)
	for _, c := range [][2]string{
		{gateway + `"resourcePath":"/x"}`, "192.0.2.1 app GET /x 429! at 15:00:00"},
		{gateway + `"routeKey":"GET /x","responseLatency":"250"}`, "192.0.2.1 app GET /x 429! at 15:00:00.25 in 250ms"},
		{gateway + `"routeKey":"ANY /x","requestTimeEpoch":1798210800500}`, "192.0.2.1 app GET /x 429! at 15:00:00.5"},
		{`192.0.2.1 - - [25/Dec/2026:15:00:00 +0000] "GET GET /x HTTP/1.1" 429 5 Kx3abcdeIAMEJ5w=`, "192.0.2.1 app GET /x 429! at 15:00:00"},
		{`{"time":"2026-12-25T15:00:00.5Z","url":"/x","status":200,"request_time":0.25}`, "(unknown) app /x 200 at 15:00:00.5 in 250ms"},

		{cloudflare + `"EdgeEndTimestamp":1798210801250000000,"EdgeStartTimestamp":1798210800000000000}`, "h app GET /x 429! at 15:00:01.25"},
		{cloudflare + `"EdgeStartTimestamp":"2026-12-25T15:00:00Z","EdgeEndTimestamp":"2026-12-25T15:00:02Z"}`, "h app GET /x 429! at 15:00:02"},
		{cloudflare + `"EdgeStartTimestamp":1798210800}`, "h app GET /x 429! at 15:00:00"},

		{google + `"resource":{"type":"http_load_balancer"}}`, "h app GET /x 429! at 15:00:08.3 in 8.2s"},
		{google + `"resource":{"type":"internal_http_lb_rule"}}`, "h app GET /x 429! at 15:00:08.3 in 8.2s"},
		{google + `"jsonPayload":{"@type":"type.googleapis.com/google.cloud.loadbalancing.type.LoadBalancerLogEntry"}}`, "h app GET /x 429! at 15:00:08.3 in 8.2s"},
		{google + `"resource":{"type":"k8s_container"}}`, "h app GET /x 429! at 15:00:00.1 in 8.2s"},

		{journal + `[71,69,84,32,47,120,32,27,91,51,51,109,52,50,57,27,91,48,109]}`, "(unknown) web GET /x 429! at 15:00:00.5"},
		{journal + `[429,503]}`, ""},
	} {
		// The second line takes the fast way, if there is one.
		want := strings.TrimPrefix(c[1]+"; "+c[1], "; ")
		if got := briefs(t, c[0]+"\n"+c[0]); got != want {
			t.Errorf("%s\n got %q\nwant %q", c[0], got, want)
		}
	}
}
