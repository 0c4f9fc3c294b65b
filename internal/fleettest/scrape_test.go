package fleettest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// endpoint serves its pages in turn, and then the last one.
func endpoint(t *testing.T, pages ...string) string {
	var n atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, pages[min(int(n.Add(1)), len(pages))-1])
	}))
	t.Cleanup(server.Close)
	return server.URL + "/metrics"
}

func TestRecordedPairs(t *testing.T) {
	path := func(name string) string { return filepath.Join("..", "..", "testdata", "metrics", name) }
	var pairs []struct {
		Pages  [2]string
		Totals [2]map[string]int64
		Rise   map[string]int64
	}
	if err := json.Unmarshal(must(os.ReadFile(path("truth.json"))), &pairs); err != nil {
		t.Fatal(err)
	}
	failures := func(all map[string]int64) string {
		some := map[string]int64{}
		for status, n := range all {
			if status[0] >= '4' {
				some[status] = n
			}
		}
		return fmt.Sprint(some)
	}
	for _, pair := range pairs {
		t.Run(pair.Pages[0], func(t *testing.T) {
			first, second := path(pair.Pages[0]), path(pair.Pages[1])
			check := func(want map[string]int64, args ...string) {
				if got := reportOf(t, args...).Total.Status; failures(got) != failures(want) {
					t.Errorf("%v: got %v, want %v", args, got, want)
				}
			}
			pages := []string{string(must(os.ReadFile(first))), string(must(os.ReadFile(second)))}
			check(pair.Totals[0], first)
			check(pair.Totals[1], first, second)
			check(pair.Totals[1], endpoint(t, pages[1]))
			check(pair.Rise, endpoint(t, pages...), "--for", "10ms")
		})
	}
}

func TestRiseOverARestart(t *testing.T) {
	var pages []string
	for _, n := range []int{100, 110, 4, 9} {
		pages = append(pages, fmt.Sprintf("api_requests_total{code=\"429\",key=\"a\"} %d\n", n))
	}
	address := export(t, endpoint(t, pages...), "--interval", "100ms")
	await(t, address+"/metrics", `key="a",status="429"} 19`+"\n")
	if got := reportOf(t, address+"/metrics").Total.Throttled; got != 19 {
		t.Errorf("a rise of %d", got)
	}
}

func TestAlertRules(t *testing.T) {
	out := output(t, "", need(t, "promtool"), "test", "rules", filepath.Join("..", "..", "docs", "alerts_test.yml"))
	if !strings.Contains(string(out), "SUCCESS") {
		t.Errorf("%s", out)
	}
}
