package rule

import (
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestWhoIsNamedForFillingALimit(t *testing.T) {
	const filled = "a filled it"
	for name, c := range map[string]struct {
		gauge  snapshot.Gauge
		filled int64 // of 10 refusals
		spent  float64
		want   string
	}{
		"over half of the refusals": {filled: 6, want: filled},
		"half":                      {filled: 5},
		"half is unseen":            {gauge: snapshot.Gauge{Unseen: 0.5}, filled: 6, spent: 100, want: filled},
		"more":                      {gauge: snapshot.Gauge{Unseen: 0.51}, want: "51% of it went to calls that are not in these logs"},
		"before the log":            {gauge: snapshot.Gauge{Unseen: 0.9, SpentEarlier: true}, want: "90% of it was spent before these logs began"},
		"less than the unseen part": {gauge: snapshot.Gauge{Unseen: 0.5}, filled: 6, spent: 99},
		"shares are unknown":        {gauge: snapshot.Gauge{Unseen: call.Unknown}, filled: 6},
		"other keys spend it too":   {gauge: snapshot.Gauge{WithOthers: true}, filled: 6},
		"tokens":                    {gauge: snapshot.Gauge{Limit: call.Limit{Unit: call.InTokens}}, filled: 6, spent: 70, want: filled + ", and spends 70% of the tokens"},
		"of which it spent none":    {gauge: snapshot.Gauge{Limit: call.Limit{Unit: call.InTokens}}, filled: 6, want: filled},
	} {
		c.gauge.Name, c.gauge.Spent = "quota", &snapshot.Spent{ByJob: map[string]float64{"a": c.spent}, Total: 100}
		view := &snapshot.Key{Limits: []snapshot.Gauge{c.gauge}, Jobs: []snapshot.Row{{Name: "b"}, {Name: "a"}}}
		_, words := spenderOf(subject{view: view}, snapshot.Cause{Limit: "quota", Count: 10}, []filler{{"b", "other", 9}, {"a", "quota", c.filled}})
		if got := words.String(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestARateUnderOneASecondIsToldByTheMinute(t *testing.T) {
	for rate, want := range map[float64]string{1: "1 calls a second (0.5 to 2)", 0.9: "54 calls a minute (30 to 120)"} {
		if got := throughputWords(&snapshot.Throughput{PerSecond: rate, Range: [2]float64{0.5, 2}}).String(); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
