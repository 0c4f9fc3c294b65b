package ui

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/ui/phrase"
	"ratetop/ui/report"
)

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func printed(t testing.TB, f report.Format, r report.Report) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.Write(w, f, r) })
}

// outputs is everything that can be printed about a feed, by file name.
func outputs(t *testing.T, feed *fakeFeed) map[string]string {
	whatIf := feed.whatIf()
	r := report.Report{Snapshot: feed.present(), WhatIf: &whatIf, Zone: seoul}
	return map[string]string{
		"report.txt":  printed(t, report.Text, r),
		"report.json": printed(t, report.JSON, r),
		"report.md":   printed(t, report.Markdown, r),
		"report.html": printed(t, report.HTML, r),
		"whatif.txt":  written(t, func(w io.Writer) error { return report.WhatIf(w, report.Text, &whatIf, phrase.Lang{}) }),
		"whatif.json": written(t, func(w io.Writer) error { return report.WhatIf(w, report.JSON, &whatIf, phrase.Lang{}) }),
		"inspect.txt": written(t, func(w io.Writer) error { return report.Inspection(w, r.Snapshot) }),
	}
}

func TestGoldenReports(t *testing.T) {
	for name, got := range outputs(t, morning(same)) {
		golden(t, "reports/"+name, got)
	}
}

func TestLogTextStaysText(t *testing.T) {
	all := outputs(t, morning(hostile))
	for name, got := range all {
		if !printable(strings.ReplaceAll(got, "\n", "")) {
			t.Errorf("%s has control characters", name)
		}
		if strings.HasSuffix(name, ".json") && !json.Valid([]byte(got)) {
			t.Errorf("%s is not JSON", name)
		}
	}
	contains(t, all["report.html"], "&lt;script&gt;")
	lacks(t, all["report.html"], "<script", "src=", "href=", "ZgotmplZ")

	prose := regexp.MustCompile("(?s)```text\n.*?\n```\n").ReplaceAllString(all["report.md"], "")
	contains(t, prose, "&lt;script&gt;", `\|`)
	lacks(t, prose, "<script", "[x]", "http://", ";|", "|`")
}

func TestMarkdownCannotBeBrokenOutOf(t *testing.T) {
	feed := morning(func(s string) string { return "- " + s + " ```" })
	got := printed(t, report.Markdown, report.Report{Zone: seoul, Snapshot: feed.present()})
	contains(t, got, "````text\n", `- \- `)
	lacks(t, got, "\n```text", "\n- - ")
}

// markdownSaver keeps the Markdown that it is given.
type markdownSaver struct{ strings.Builder }

func (s *markdownSaver) Save(_ string, _, markdown []byte) (string, error) {
	_, err := s.Write(markdown)
	return "elsewhere", err
}

func TestTheDashboardSavesRawLinesOnlyWhenAsked(t *testing.T) {
	for _, raw := range []bool{false, true} {
		feed, saver := morning(same), new(markdownSaver)
		d := drive(t, feed, Options{RawLines: raw, Saver: saver}, 80, 24)
		d.send(feed.present())
		d.keys("s").shows("Saved elsewhere.html")
		if got := saver.String(); strings.Contains(got, `"status":429`) != raw || strings.Contains(got, "status 429") == raw {
			t.Errorf("with RawLines %v: %s", raw, got)
		}
	}
}

func TestEvidenceShowsLimitReadings(t *testing.T) {
	c := call.NewCall(time.Time{}, call.Caller{Key: "a", Job: "sync"}, "GET /x", 429)
	c.Limits = []call.Reading{{Limit: bucket, Used: 39}}
	s := &snapshot.Snapshot{Findings: []snapshot.Finding{{Evidence: []call.Call{c}}}}
	contains(t, printed(t, report.Markdown, report.Report{Zone: seoul, Snapshot: s}), ": sync on a, GET /x, status 429, bucket 39/40\n")
}

func TestJSONLeavesOutWhatIsUnknown(t *testing.T) {
	unknown := snapshot.Quantiles{P50: call.Unknown, P90: call.Unknown, P99: call.Unknown}
	stats := snapshot.Stats{Calls: 9, Throttled: 3, Retried: call.Unknown, Latency: unknown, Status: []snapshot.StatusCount{
		{Count: 1, Class: call.Throttled},
		{Count: 2, Status: 4, Class: call.OtherClass},
		{Count: 2, Status: 403, Class: call.Throttled},
		{Count: 4, Status: 403, Class: call.Forbidden},
	}}
	got := printed(t, report.JSON, report.Report{Zone: seoul, Snapshot: &snapshot.Snapshot{
		Total: stats, Endpoints: []snapshot.Row{{Stats: stats}},
		Keys: []*snapshot.Key{{
			KeyID: call.KeyID{Name: "k"}, Stats: stats, Endpoints: []snapshot.Row{{Stats: stats}},
			Limits: []snapshot.Gauge{{Limit: call.Limit{Name: "odd", Capacity: math.NaN()}}, {Limit: bucket, Peak: call.Unknown}},
		}},
		Findings: []snapshot.Finding{{Rule: "outage", Provider: "cafe24", Keys: []string{"k"}}},
	}})
	if !json.Valid([]byte(got)) {
		t.Fatal(got)
	}
	contains(t, got, `"status":{"4xx":2,"403":6}`, `"retry_after":{"count":0}`, `"endpoints":[]`,
		`"active":false,"provider":"cafe24","keys":["k"],"jobs":[]`, `"evidence":[]`)
	lacks(t, got, "null", `"retried"`, `"latency_ms"`, `"used"`, `"peak"`, `"basis"`, `"from"`, `"first"`, `"resume_at"`, `"endpoint"`)
}

func TestWhatIfOfAThinLogPredictsNothing(t *testing.T) {
	thin := whatif.WhatIf{Caveats: []message.Text{message.New("The log has only errors.")}}
	lacks(t, written(t, func(w io.Writer) error { return report.WhatIf(w, report.JSON, &thin, phrase.Lang{}) }), "predicted", "replayed", "null")
	contains(t, written(t, func(w io.Writer) error { return report.WhatIf(w, report.Text, &thin, phrase.Lang{}) }), "Nothing was replayed", "only errors")
}

func TestReportOfNothing(t *testing.T) {
	for f, want := range map[report.Format]string{report.Text: "No call", report.JSON: `"keys":[]`, report.Markdown: "No call", report.HTML: "No call"} {
		contains(t, printed(t, f, report.Report{Snapshot: new(snapshot.Snapshot), Zone: time.UTC}), want)
	}
}

func TestTextReportStaysShort(t *testing.T) {
	got := printed(t, report.Text, report.Report{Zone: seoul, Snapshot: crowd(500, 20).present()})
	contains(t, got, "and 485 more")
	if n := strings.Count(got, "\n"); n > 130 {
		t.Errorf("%d lines", n)
	}
}

func TestReportErrors(t *testing.T) {
	r := report.Report{Zone: seoul, Snapshot: morning(same).present()}
	_, closed := io.Pipe()
	_ = closed.Close()
	for _, f := range []report.Format{report.Text, report.JSON, report.Markdown, report.HTML} {
		if err := report.Write(closed, f, r); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s to a closed pipe: %v", f, err)
		}
	}
	if report.Write(io.Discard, "pdf", r) == nil {
		t.Error("an unknown format was accepted")
	}
}

func BenchmarkJSON(b *testing.B) {
	r := report.Report{Zone: seoul, Snapshot: crowd(200, 40).present()}
	for b.Loop() {
		if err := report.Write(io.Discard, report.JSON, r); err != nil {
			b.Fatal(err)
		}
	}
}
