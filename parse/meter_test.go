package parse_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
)

func meterOf(t testing.TB, opts parse.Options) *parse.Meter {
	t.Helper()
	p, err := parse.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return p.NewMeter("source", "target", "")
}

func savedScrape(t *testing.T, name string) []byte {
	t.Helper()
	page, err := os.ReadFile(filepath.Join("..", "testdata", "metrics", name))
	if err != nil {
		t.Fatal(err)
	}
	return page
}

func scrapeSnapshot(t *testing.T, meter *parse.Meter, page []byte) *snapshot.Snapshot {
	t.Helper()
	m, err := meter.ReadPage(bytes.NewReader(page), time.Unix(1_800_000_000, 0))
	if err != nil {
		t.Fatal(err)
	}
	e := model.NewEngine(model.Options{})
	e.AddMetrics(m)
	if held := meter.Flush(time.Unix(1_800_000_000, 0)); held != nil {
		e.AddMetrics(held)
	}
	return e.Snapshot(time.Time{})
}

func TestRecordedScrapes(t *testing.T) {
	var pairs []struct {
		Family string
		Pages  [2]string
		Totals [2]map[string]int64
		Rise   map[string]int64
	}
	if err := json.Unmarshal(savedScrape(t, "truth.json"), &pairs); err != nil {
		t.Fatal(err)
	}
	for _, pair := range pairs {
		t.Run(pair.Pages[0], func(t *testing.T) {
			check := func(meter *parse.Meter, page string, want map[string]int64) {
				t.Helper()
				got := map[string]int64{}
				// The busiest key: Caddy counts the scrapes too, under a server of their own.
				var busiest snapshot.Key
				for _, k := range scrapeSnapshot(t, meter, savedScrape(t, page)).Keys {
					if k.Calls > busiest.Calls {
						busiest = *k
					}
				}
				for _, s := range busiest.Status {
					got[s.Status.String()] = s.Count
				}
				if d := meter.Describe(); fmt.Sprint(got) != fmt.Sprint(want) || d.Malformed > 0 ||
					!strings.Contains(fmt.Sprint(d.Notes), "read "+pair.Family+" as calls") {
					t.Errorf("%s: got %v, want %v\n%+v", page, got, want, d)
				}
				if !parse.IsScrape(savedScrape(t, page)[:700]) {
					t.Errorf("%s is not taken for a scrape", page)
				}
			}
			meter := meterOf(t, parse.Options{})
			check(meter, pair.Pages[0], pair.Totals[0])
			check(meter, pair.Pages[1], pair.Rise)
			check(meterOf(t, parse.Options{}), pair.Pages[1], pair.Totals[1])
		})
	}
}

func TestIsScrape(t *testing.T) {
	for head, want := range map[string]bool{
		`api_requests_total{code="429"} 3`:                         true,
		"\ufeff# HELP up Up.\r\n# TYPE up gauge\r\nup 1\r\napi_{a": true,
		"github_rate_remaining 12\n":                               true,

		"":                                    false,
		"GET 200\nPUT 429\n":                  false,
		"get_order 429\nget_order 200\n":      false,
		`{"status":429}` + "\n":               false,
		`{"msg":"a=\"b\""} 429` + "\n":        false,
		`{"msg=":"a"} 429` + "\n":             false,
		"status=429 path=/x\n":                false,
		"time,status\n1,429\n":                false,
		"#Version: 1.0\n#Fields: sc-status\n": false,
		"started\n# TYPE up gauge\nup 1\n":    false,
		`127.0.0.1 - - [25/Dec/2026:10:00:00 +0000] "GET /metrics HTTP/1.1" 200 5` + "\n": false,
	} {
		if got := parse.IsScrape([]byte(head)); got != want {
			t.Errorf("IsScrape(%q) = %v", head, got)
		}
	}
}

func TestLabelsLeakNothing(t *testing.T) {
	const secret = "sk_live_4eC39HqLyjWDarjtT1zdp7dc"
	var page strings.Builder
	for _, label := range strings.Fields("key api_key token user host job env path method resource upstream") {
		for _, value := range []string{secret, "https://u:" + secret + "@h/x?token=" + secret, "a\x1b[2Jb"} {
			fmt.Fprintf(&page, "api_requests_total{code=\"429\",%s=\"%s\"} 3\n", label, value)
			fmt.Fprintf(&page, "api_ratelimit_remaining{%s=\"%s\"} 0\n", label, value)
		}
	}
	meter := meterOf(t, parse.Options{})
	s := scrapeSnapshot(t, meter, []byte(page.String()))
	shown := fmt.Sprintf("%+v %+v %+v", meter.Describe(), s.Endpoints, s.Findings)
	for _, k := range s.Keys {
		shown += fmt.Sprintf("%+v", *k)
	}
	if s.Total.Throttled != 99 || strings.Contains(shown, secret[8:]) || strings.Contains(shown, "\x1b") {
		t.Errorf("%d throttled in %q", s.Total.Throttled, shown)
	}
}

func TestMetricsMeetTheProfile(t *testing.T) {
	s := scrapeSnapshot(t, meterOf(t, parse.Options{KeyBy: "shop_no"}), []byte(`
cafe24_api_requests_total{shop_no="7",job="sync",status="429"} 3
cafe24_api_requests_total{shop_no="7",job="push",status="200"} 9
cafe24_api_call_limit_used{shop_no="7"} 40
cafe24_call_usage_percent{shop_no="7"} 50`))
	if len(s.Keys) != 1 {
		t.Fatalf("%d keys", len(s.Keys))
	}
	k := s.Keys[0]
	bucket, _ := k.Gauge(call.BucketTrack)
	quota, _ := k.Gauge(call.QuotaTrack)
	if k.Name != "7" || !k.Shared || bucket.Used != 40 || bucket.Capacity != 40 || quota.Used != 1500 {
		t.Errorf("%+v", *k)
	}
}

// BenchmarkScrape reads a page of 100,000 series, of which all or one in fifty count calls.
func BenchmarkScrape(b *testing.B) {
	for _, wanted := range []int{2_000, 100_000} {
		var page bytes.Buffer
		for i := range 100_000 {
			if i < wanted {
				fmt.Fprintf(&page, "api_requests_total{code=\"%d\",key=\"mall-%d\",method=\"GET\",path=\"/api/v2/admin/things%c\"} %d\n",
					[...]int{200, 401, 403, 429, 503}[i%5], i/100, 'a'+i/5%20, i+1)
			} else {
				fmt.Fprintf(&page, "node_packets_%d_total{device=\"eth%d\",namespace=\"production\",pod=\"worker-%d\"} %d\n", i/1000, i%10, i, i)
			}
		}
		read := func(b *testing.B, meter *parse.Meter) {
			if _, err := meter.ReadPage(bytes.NewReader(page.Bytes()), time.Time{}); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(fmt.Sprintf("wanted=%d/first", wanted), func(b *testing.B) {
			for b.Loop() {
				read(b, meterOf(b, parse.Options{}))
			}
		})
		b.Run(fmt.Sprintf("wanted=%d/later", wanted), func(b *testing.B) {
			meter := meterOf(b, parse.Options{})
			read(b, meter)
			for b.Loop() {
				read(b, meter)
			}
		})
	}
}
