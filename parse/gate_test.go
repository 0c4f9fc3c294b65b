package parse

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratetop/model/call"
)

func callsIn(t *testing.T, log string) []call.Call {
	t.Helper()
	calls, _ := read(t, Options{}, strings.NewReader(log+"\n"), 1<<20)
	return calls
}

func TestAGatewaysWordsNameTheLimitAndSurviveSaving(t *testing.T) {
	combined := func(status int, tail string) string {
		return fmt.Sprintf(`192.0.2.1 - acme [01/Mar/2026:09:00:01 +0000] "GET /x HTTP/1.1" %d 5 "-" "sync/1" %s`, status, tail)
	}
	envoy := func(status int, flags string) string {
		return fmt.Sprintf(`[2026-03-01T09:00:01.000Z] "GET /x HTTP/1.1" %d %s 0 18 4 - "192.0.2.1" "sync/1" "id" "api.example" "-"`, status, flags)
	}
	json := func(status int, fields string) string {
		return fmt.Sprintf(`{"time":"2026-03-01T09:00:01Z","remote_addr":"192.0.2.1","key":"acme","path":"/x","status":%d,%s}`, status, fields)
	}
	for _, c := range []struct {
		line  string
		class call.Class
		gate  *call.Gate
	}{
		{combined(503, "0.001"), call.Unavailable, nil},
		{combined(503, "PASSED 0.001"), call.Unavailable, &call.Gate{}},
		{combined(503, `"REJECTED"`), call.Throttled, &call.Gate{RefusedBy: "limit_req"}},
		{combined(503, "PASSED REJECTED"), call.Throttled, &call.Gate{RefusedBy: "limit_conn"}},
		{combined(200, "rl=DELAYED"), call.OK, &call.Gate{DelayedBy: "limit_req"}},
		{combined(200, "limit_req_status=DELAYED_DRY_RUN"), call.OK, &call.Gate{}},
		{combined(200, "limit_conn_status=REJECTED_DRY_RUN"), call.OK, &call.Gate{WouldRefuse: "limit_conn"}},
		{json(503, `"limit_req_status":"DELAYED","limit_conn_status":"REJECTED"`), call.Throttled, &call.Gate{RefusedBy: "limit_conn", DelayedBy: "limit_req"}},
		{json(503, `"response_flags":"UO,URX"`), call.Throttled, &call.Gate{RefusedBy: "envoy:circuit_breaker"}},
		{envoy(429, "RL"), call.Throttled, &call.Gate{RefusedBy: "envoy"}},
		{envoy(503, "RLSE"), call.Unavailable, &call.Gate{}},
		{envoy(200, "-"), call.OK, nil},
	} {
		calls := callsIn(t, c.line)
		var saved bytes.Buffer
		if err := WriteEvents(&saved, calls); err != nil {
			t.Fatal(err)
		}
		for _, got := range []call.Call{calls[0], callsIn(t, saved.String())[0]} {
			who := got.Caller.Value()
			if got.Class != c.class || fmt.Sprint(got.Gate) != fmt.Sprint(c.gate) || (who.Address == "192.0.2.1") == (who.Key == "192.0.2.1") {
				t.Errorf("%s: %s, %+v, %+v", c.line, got.Class, got.Gate, who)
			}
		}
	}
}

func haproxyLine(client int, server string, status int, state, rest string) string {
	return fmt.Sprintf("192.0.2.%d:4000 [01/Mar/2026:09:00:01.000] api api/%s 0/0/0/0/0 %d 9 - - %s 1/1/0/0/0 0/0 %s", client, server, status, state, rest)
}

func TestAnAccessRuleOfHAProxyIsNoRateLimit(t *testing.T) {
	var lines []string
	var want []bool
	for _, c := range []struct {
		client, status int
		state, path    string
		refusal        bool
	}{
		{1, 200, "----", "/a", false}, {2, 200, "----", "/b", false},
		{1, 403, "PR--", "/b", false}, // a path that is closed to this client
		{3, 403, "PR--", "/a", false}, // a banned client
		{1, 400, "PR--", "/a", false},
		{1, 403, "PR--", "/a", true}, {1, 403, "PR--", "/b", true}, {1, 500, "PT--", "/a", true}, {4, 429, "PR--", "/c", true},
		{1, 403, "PR--", "/admin", false},
		{1, 403, "----", "/a", false}, // the server's own
	} {
		server := "<NOSRV>"
		if c.state == "----" {
			server = "s1"
		}
		lines = append(lines, haproxyLine(c.client, server, c.status, c.state, `"GET `+c.path+` HTTP/1.1"`))
		want = append(want, c.refusal)
	}
	var got []bool
	for _, c := range callsIn(t, strings.Join(lines, "\n")) {
		got = append(got, c.Class == call.Throttled)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestACapturedHeaderIsTheKeyAndACredentialIsNotShown(t *testing.T) {
	for captured, want := range map[string]call.KeyKind{
		"acme": call.ByName, "sync/1.4|office-a": call.ByName, "k3Y9x0Qz7Lm2": call.ByCredential, "0f3a9c1e77b2d4a60f3a9c1e77b2d4a6": call.ByCredential,
		"api.example|gzip|120": call.ByAddress, "0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab": call.ByAddress,
	} {
		who := callsIn(t, haproxyLine(1, "s1", 200, "----", "{"+captured+`} "GET /a HTTP/1.1"`))[0].Caller.Value()
		if who.Kind != want || strings.Contains(captured, who.Key) != (want == call.ByName) {
			t.Errorf("%s: %+v", captured, who)
		}
	}
}
