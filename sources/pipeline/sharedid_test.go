package pipeline

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestASharedIDJoinsOnlyWhatCanBeOneCall(t *testing.T) {
	line := func(at, host, more string) string {
		return fmt.Sprintf(`{"time":"2026-03-%sZ","status":200,"request_id":"req-000001","url":"https://%s/v1/orders",%s}`+"\n", at, host, more)
	}
	const now, api, acme = "01T09:00:00", "api.example.com", `"key":"acme","method":"GET"`
	client := line(now, api, acme)
	var daily strings.Builder
	for day := 1; day <= 20; day++ {
		daily.WriteString(line(fmt.Sprintf("%02dT09:00:00", day), api, acme))
	}
	for name, c := range map[string]struct {
		a, b string
		want int64
	}{
		"clocks that differ":  {client, line("01T09:00:20", api, acme), 1},
		"its start and end":   {client, line("01T09:05:00", api, acme+`,"duration_ms":300000`), 1},
		"a day later":         {client, line("02T09:00:00", api, acme), 2},
		"another key":         {client, line(now, api, `"key":"globex"`), 2},
		"another host":        {client, line(now, "api.example.org", acme), 2},
		"another method":      {client, line(now, api, `"key":"acme","method":"POST"`), 2},
		"no key":              {client, line(now, api, `"job":"edge"`), 1},
		"a name and a token":  {client, line(now, api, `"authorization":"Bearer abcdef123456"`), 1},
		"a proxy's JSON":      {client, line(now, "edge.example.org", `"remote_addr":"192.0.2.1"`), 1},
		"through a gateway":   {client, line(now, "gateway:8080", `"key":"consumer-7"`), 1},
		"two internal hosts":  {line(now, "orders", acme), line(now, "stock", acme), 2},
		"one of two workers":  {client + line(now, api, `"key":"globex"`), line(now, api, `"key":"globex"`), 2},
		"a restart every day": {daily.String(), daily.String(), 20},
		"a proxy's access log": {client,
			`[2026-03-01T09:00:00.000Z] "GET /v1/orders HTTP/1.1" 200 - 0 18 4 - "192.0.2.1" "sync/1.4" "req-000001" "edge.example.org" "-"` + "\n", 1},
	} {
		if got := read(t, c.a, c.b).Total.Calls; got != c.want {
			t.Errorf("%s: %d calls, want %d", name, got, c.want)
		}
	}
}

func TestASharedIDIsOneCallOnlyOnTheSamePath(t *testing.T) {
	line := `{"time":"2026-03-01T09:00:00Z","status":429,"request_id":"trace-0001","url":%q}` + "\n"
	for url, want := range map[string]int64{"/v1/charges": 1, "/gateway/v1/charges?a=1": 1, "": 1, "/:v/charges/": 1, "/v1/recharges": 2, "https://b/repos": 2} {
		if got := read(t, fmt.Sprintf(line, "https://a/v1/charges"), fmt.Sprintf(line, url)).Total.Calls; got != want {
			t.Errorf("%q: %d calls, want %d", url, got, want)
		}
	}
}

func TestReplicasThatNumberTheirRequestsAreTwoCalls(t *testing.T) {
	log := func(id string, offset time.Duration, more string) (text []byte) {
		for i := range 200 {
			at := start.Add(time.Duration(i)*time.Second + offset + time.Millisecond).Format(time.RFC3339Nano)
			text = fmt.Appendf(text, `{"time":%q,"request_id":%q,"url":"https://api.example.com/x?n=%d","status":200%s}`+"\n", at, fmt.Sprintf(id, i), i, more)
		}
		return text
	}
	const counted, unique = "req-%06d", "%03d-5c1e7a90"
	for name, c := range map[string]struct {
		a, b []byte
		want int64
	}{
		"replicas in step":      {log(counted, 0, ""), log(counted, 7*time.Millisecond, ""), 400},
		"one starts later":      {log(counted, 0, ""), log(counted, 40*time.Second, ""), 400},
		"other URLs":            {log(counted, 0, ""), bytes.ReplaceAll(log(counted, 0, ""), []byte("n="), []byte("n=7")), 400},
		"two outputs of one":    {log(counted, 0, ""), log(counted, 0, `,"level":"info"`), 200},
		"a program and its SDK": {log(counted, 0, ""), log(counted, 7*time.Millisecond, `,"duration_ms":20`), 200},
		"a program and a proxy": {log(counted, 0, ""), log(counted, 9*time.Second, `,"remote_addr":"192.0.2.1"`), 200},
		"ids that are unique":   {log(unique, 0, ""), log(unique, 9*time.Second, ""), 200},
	} {
		if got := read(t, string(c.a), string(c.b)).Total.Calls; got != c.want {
			t.Errorf("%s: %d calls, want %d", name, got, c.want)
		}
	}
}
