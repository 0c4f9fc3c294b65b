package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
)

// zonesOf reports on a recording of nginx, and sums up each limit by its name.
func zonesOf(t *testing.T, folder string, args ...string) (zones map[string]string, out result) {
	t.Helper()
	dir := testdata + "gateway/" + folder
	out = run("", append([]string{"report", "-o", "json", "--nginx-conf", dir + "/nginx.conf", dir + "/access.log"}, args...)...)
	var report struct {
		Total  struct{ Calls, Throttled int }
		Limits []struct {
			Name, Scope        string
			Limit              float64
			Throttled, Delayed int
			WouldRefuse        int `json:"would_refuse"`
		}
	}
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil {
		t.Fatal(err, out.stderr)
	}
	zones = map[string]string{"total": fmt.Sprintf("%d of %d", report.Total.Throttled, report.Total.Calls)}
	for _, l := range report.Limits {
		zones[l.Name] = fmt.Sprintf("%s %g: %d refused, %d delayed, %d in a dry run", l.Scope, l.Limit, l.Throttled, l.Delayed, l.WouldRefuse)
	}
	return zones, out
}

// The counts in these tests are those of nginx's own error log.
func TestEachRefusalGetsItsZoneWithoutTheErrorLog(t *testing.T) {
	got, _ := zonesOf(t, "zones")
	want := map[string]string{
		"total":  "96 of 500",
		"perip":  "address 16: 27 refused, 0 delayed, 0 in a dry run",
		"perkey": "key 9: 30 refused, 0 delayed, 0 in a dry run",
		"search": "all 7: 39 refused, 0 delayed, 0 in a dry run",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestZonesAreToldFromAnOutageAndAMapIsNotGuessed(t *testing.T) {
	got, out := zonesOf(t, "mixed")
	want := map[string]string{
		"total": "144 of 475", // 43 are the map's, and 44 more 503s are an outage
		"fast":  "key 6: 72 refused, 0 delayed, 0 in a dry run",
		"slow":  "address 6: 29 refused, 44 delayed, 0 in a dry run",
		"trial": "all 4: 0 refused, 0 delayed, 29 in a dry run",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !strings.Contains(out.stderr, "nginx.conf:7: the zone mapped counts by $tier, which a map sets") {
		t.Errorf("stderr: %s", out.stderr)
	}
	if strings.Contains(out.stdout, "Zx81kQ02mmP9") || !strings.Contains(out.stdout, `"acme"`) {
		t.Error("want the credential as a fingerprint, and acme by name")
	}
}

func TestAMissingIncludeExitsWith2(t *testing.T) {
	conf := writeFile(t, "nginx.conf", "http {\n include zones.conf;\n}")
	if out := run("", "report", "--nginx-conf", conf, pileup); out.code != 2 || !strings.Contains(out.stderr, conf+":2: include:") {
		t.Errorf("exit %d: %s", out.code, out.stderr)
	}
}
