package sources

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestPostedBatchesGiveTheirTruth(t *testing.T) {
	const dir = "../testdata/otlp/"
	var truths map[string]json.RawMessage
	check(t, json.Unmarshal(must(os.ReadFile(dir+"truth.json")), &truths))
	delete(truths, "about")
	for name, text := range truths {
		var want struct {
			ContentType string `json:"content_type"`
			Service     string
			Spans       int64
			Status      map[string]int
			NoResponse  int                       `json:"no_response"`
			ByHost      map[string]map[string]int `json:"by_host"`
		}
		check(t, json.Unmarshal(text, &want))
		for _, encoding := range []string{"identity", "gzip"} {
			t.Run(name+" "+encoding, func(t *testing.T) {
				body := must(os.ReadFile(dir + name))
				if encoding == "gzip" {
					var packed bytes.Buffer
					w := gzip.NewWriter(&packed)
					must(w.Write(body))
					check(t, w.Close())
					body = packed.Bytes()
				}
				r := follow(t, Config{OTLP: "127.0.0.1:0"})
				address := strings.TrimPrefix(r.last.Sources[0].Name, "otlp://")
				request := must(http.NewRequest(http.MethodPost, "http://"+address+"/v1/traces", bytes.NewReader(body)))
				request.Header = http.Header{"Content-Type": {want.ContentType}, "Content-Encoding": {encoding}}
				request.Close = true
				answer := must(http.DefaultClient.Do(request))
				check(t, answer.Body.Close())
				if answer.StatusCode != http.StatusOK || answer.Header.Get("Content-Type") != want.ContentType {
					t.Fatalf("answered %s in %s", answer.Status, answer.Header.Get("Content-Type"))
				}
				r.await("every span", func(s *snapshot.Snapshot) bool { return s.Sources[0].Lines == want.Spans && s.Total.Calls > 0 })

				calls, _, err := r.Calls(t.Context(), call.Query{})
				check(t, err)
				status, byHost, noResponse := map[string]int{}, map[string]map[string]int{}, 0
				for _, c := range calls {
					who := c.Caller.Value()
					if who.Job != want.Service || c.Status == 429 && c.Wait < 0 {
						t.Errorf("a %v of job %s with wait %v", c.Status, who.Job, c.Wait)
					}
					if c.Class == call.NoResponse {
						noResponse++
						continue
					}
					if byHost[who.Host] == nil {
						byHost[who.Host] = map[string]int{}
					}
					status[c.Status.String()]++
					byHost[who.Host][c.Status.String()]++
				}
				if fmt.Sprint(status, noResponse) != fmt.Sprint(want.Status, want.NoResponse) || want.ByHost != nil && fmt.Sprint(byHost) != fmt.Sprint(want.ByHost) {
					t.Errorf("got %v and %d with no response, want %+v", byHost, noResponse, want)
				}
			})
		}
	}
}
