package cli

import (
	"encoding/json"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type counts struct {
	Calls      int64
	Status     map[string]int64
	Throttled  *int64
	Waits      int64    `json:"retry_after_count"`
	BucketPeak *float64 `json:"bucket_peak"`
	Secrets    []string
}

func TestLogsGiveTheirTrueCounts(t *testing.T) {
	for _, dir := range []string{"recorded", "reported", "written"} {
		for name, want := range truthOf[counts](t, dir) {
			t.Run(dir+"/"+name, func(t *testing.T) {
				path := testdata + dir + "/" + name
				r := reportOf(t, "", path)
				got := r.Total
				if got.Calls != want.Calls || len(want.Status) > 0 && !maps.Equal(got.Status, want.Status) || got.RetryAfter.Count != want.Waits ||
					want.Throttled != nil && got.Throttled != *want.Throttled || r.Input.Malformed != 0 {
					t.Errorf("got %+v and %d malformed, want %+v", got, r.Input.Malformed, want)
				}
				var peak float64
				for _, k := range r.Keys {
					for _, l := range k.Limits {
						if l.Name == "bucket" && l.Basis == "reported" {
							peak = max(peak, l.Peak)
						}
					}
				}
				if want.BucketPeak != nil && peak != *want.BucketPeak {
					t.Errorf("bucket peak %v, want %v", peak, *want.BucketPeak)
				}
				shown := run("", "events", path).stdout + run("", "report", "-o", "markdown", path).stdout
				for _, secret := range append(want.Secrets, "test-token-mall", "FAKE-TOKEN", "FAKEKEY", "fakepass") {
					if strings.Contains(shown, secret) {
						t.Errorf("%s is shown", secret)
					}
				}
			})
		}
	}
}

type incident struct {
	Total       stats
	Key, Secret string
	KeyStats    stats `json:"key_stats"`
	Jobs        map[string]int64
	Endpoints   map[string]stats
	ThrottledBy map[string]int64    `json:"throttled_by"`
	UsedAtEnd   map[string]float64  `json:"used_at_end"`
	Must        map[string][]string `json:"must_find"`
	May         []string            `json:"may_find"`
}

func incidentPath(t *testing.T, name string) string {
	t.Helper()
	paths, _ := filepath.Glob(testdata + "incidents/" + name + ".jsonl*")
	if len(paths) != 1 {
		t.Fatalf("no log for %s", name)
	}
	return paths[0]
}

func TestIncidentsMatchWhatTheServerKnew(t *testing.T) {
	for name, want := range truthOf[incident](t, "incidents") {
		t.Run(name, func(t *testing.T) {
			r := reportOf(t, "", incidentPath(t, name))
			same := func(what string, got, want stats) {
				if got.Calls != want.Calls || got.Throttled != want.Throttled || !maps.Equal(got.Status, want.Status) || got.RetryAfter != want.RetryAfter {
					t.Errorf("%s: got %+v, want %+v", what, got, want)
				}
			}
			same("total", r.Total, want.Total)
			// A log that has the token and no key field is keyed by the token's fingerprint.
			k := r.Keys[slices.IndexFunc(r.Keys, func(k keyReport) bool { return k.Key == want.Key || want.Secret != "" })]
			same("key", k.stats, want.KeyStats)
			jobs := map[string]int64{}
			for _, j := range k.Jobs {
				jobs[j.Job] = j.Calls
			}
			for _, e := range k.Endpoints {
				same(e.Endpoint, e.stats, want.Endpoints[e.Endpoint])
			}
			if !maps.Equal(jobs, want.Jobs) || !maps.Equal(k.ThrottledBy, want.ThrottledBy) {
				t.Errorf("jobs %v by %v, want %v by %v", jobs, k.ThrottledBy, want.Jobs, want.ThrottledBy)
			}
			for _, l := range k.Limits {
				if math.Abs(l.Used-want.UsedAtEnd[l.Name]) > map[string]float64{"bucket": 2, "calls": 20, "time": 5}[l.Name] || l.Basis == "" {
					t.Errorf("%+v, want %v", l, want.UsedAtEnd[l.Name])
				}
			}
			checkFindings(t, r.Findings, k.Key, want)
		})
	}
}

func checkFindings(t *testing.T, found []finding, key string, want incident) {
	t.Helper()
	for rule, jobs := range want.Must {
		i := slices.IndexFunc(found, func(f finding) bool { return f.Rule == rule && (f.Key == key || f.Key == "") })
		if i < 0 || len(jobs) > 0 && !slices.Equal(slices.Sorted(slices.Values(found[i].Jobs)), slices.Sorted(slices.Values(jobs))) {
			t.Errorf("want %s of %v, got %+v", rule, jobs, found)
		}
	}
	for _, f := range found {
		_, must := want.Must[f.Rule]
		allowed := must || slices.Contains(want.May, f.Rule) || f.Rule == "batchable" || f.Rule == "missing-retry-after"
		if !allowed || f.Key != "" && !strings.HasPrefix(f.Key, key) { // key-swap's spare keys are named after the first
			t.Errorf("false alarm: %+v", f)
		}
	}
}

type replyReading struct {
	Class  string
	Wait   *float64 `json:"retry_after_s"`
	Limits []struct {
		Limit, Used float64
		Reset       *float64 `json:"reset_s"`
	}
}

func (r replyReading) summary() (parts []string) {
	for _, l := range r.Limits {
		text, _ := json.Marshal(l)
		parts = append(parts, string(text))
	}
	slices.Sort(parts)
	wait, _ := json.Marshal(r.Wait)
	return append(parts, r.Class, string(wait))
}

func TestRepliesOfEveryProvider(t *testing.T) {
	for line := range strings.Lines(readFile(t, testdata+"vectors.jsonl")) {
		var vector struct {
			Name   string
			Expect replyReading
		}
		var got replyReading
		reply, _, _ := strings.Cut(line, `,"expect":`)
		if err := json.Unmarshal([]byte(line), &vector); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(run(reply+"}", "events", "-").stdout), &got); err != nil {
			t.Fatalf("%s: %v", vector.Name, err)
		}
		if !slices.Equal(got.summary(), vector.Expect.summary()) {
			t.Errorf("%s: got %v, want %v", vector.Name, got.summary(), vector.Expect.summary())
		}
	}
}

func TestEventsGiveTheSameFiguresBack(t *testing.T) {
	paths, _ := filepath.Glob(testdata + "rec*/*.gz")
	reported, _ := filepath.Glob(testdata + "reported/*.log")
	for name := range truthOf[incident](t, "incidents") {
		paths = append(paths, incidentPath(t, name))
	}
	for _, path := range append(paths, reported...) {
		want := reportOf(t, "", path)
		got := reportOf(t, "", writeFile(t, "saved.jsonl", run("", "events", "--tz", "UTC", path).stdout))
		got.Input = want.Input
		for _, r := range []*jsonReport{&got, &want} {
			for i := range r.Findings {
				r.Findings[i].Summary = "" // one of them names the file
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", path, got, want)
		}
	}
}

func TestBothOfNginxsLogsAreOneSetOfCalls(t *testing.T) {
	var r jsonReport
	logs := []string{testdata + "recorded/nginx-limit-req-access.log.gz", testdata + "recorded/nginx-limit-req-error.log.gz"}
	for range 2 {
		slices.Reverse(logs)
		r = reportOf(t, "", append([]string{"--tz", "Asia/Seoul"}, logs...)...)
		if r.Total.Calls != 100 || r.Input.Calls != 100 || r.Total.Throttled != 39+7 {
			t.Errorf("got %+v", r.Total)
		}
	}
	if slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Rule == "outage" }) {
		t.Error("limit_req is taken for an outage")
	}
	r = reportOf(t, "", pileup, writeFile(t, "gateway.log", readFile(t, pileup)))
	if r.Total.Calls != 338 {
		t.Errorf("the same request ids in two sources: %d calls", r.Total.Calls)
	}
}
