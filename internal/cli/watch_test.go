package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestWatchPostsAnIncidentInOrderToAReceiverThatFirstRefuses(t *testing.T) {
	var tries int
	var posted []string
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if tries++; tries == 1 {
			w.Header().Set("Retry-After", "0.01")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		var body struct{ Text string }
		_ = json.NewDecoder(r.Body).Decode(&body) // a wrong body shows below
		posted = append(posted, body.Text)
	}))
	t.Setenv("RATETOP_NOTIFY", receiver.URL+"/s3cret")
	r := run("", "watch", "--replay", "1000000x", "-o", "json", testdata+"incidents/call-quota.jsonl.gz")
	receiver.Close()

	var kinds []string
	for line := range strings.Lines(r.stdout) {
		var e struct {
			Event string
			Keys  []string
		}
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		kinds = append(kinds, e.Event+" "+strings.Join(e.Keys, ","))
	}
	if got := strings.Join(kinds, "; "); r.code != 0 || got != "quota mall291; incident mall291; recovered mall291" || strings.Contains(r.stderr, "s3cret") {
		t.Fatalf("%+v", r)
	}
	if len(posted) != 3 || !strings.Contains(posted[0], "run out") || !strings.HasPrefix(posted[1], "mall291 is blocked") {
		t.Errorf("posted %q", posted)
	}
}

func TestWatchRefusesBadFlagsWithoutShowingAURL(t *testing.T) {
	for _, flags := range [][]string{
		{"--notify", "s3cret"}, {"--notify", "ftp://127.0.0.1/s3cret"}, {"--notify", "http://127.0.0.1:port/s3cret"}, {"--notify", ""},
		{"http://127.0.0.1:1/hooks/s3cret00000000000000000000"}, {"--on", "info"}, {"-o", "html"}, {"--recover-after", "0s"},
	} {
		r := run("", append([]string{"watch", "--replay", "1000000x", testdata + "incidents/healthy.jsonl.gz"}, flags...)...)
		if r.code != exitTrouble || r.stderr == "" || strings.Contains(r.stderr, "s3cret") {
			t.Errorf("%q: %+v", flags, r)
		}
	}
}
