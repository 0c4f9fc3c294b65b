package compare

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// customers gives each key a job sync with those replies, and a job web that is never refused.
func customers(keys map[string]replies) *snapshot.Snapshot {
	s := input(time.Hour, nil)
	s.Keys = nil
	sync, web := job("sync", nil), job("web", nil)
	for name, r := range keys {
		k := &snapshot.Key{KeyID: call.KeyID{Name: name}, Jobs: []snapshot.Row{job("sync", r).Row, job("web", replies{200: 100}).Row}}
		for i, over := range []*snapshot.Job{&sync, &web} {
			for _, sum := range []*snapshot.Stats{&k.Stats, &s.Total, &over.Stats} {
				addStats(sum, &k.Jobs[i].Stats)
			}
		}
		s.Keys = append(s.Keys, k)
	}
	s.Jobs = []snapshot.Job{sync, web}
	return s
}

func TestEachChosenKeyHasItsOwnVerdict(t *testing.T) {
	calm, refused := replies{200: 1000}, replies{200: 700, 429: 300}
	before := customers(map[string]replies{"acme": calm, "globex": refused, "left": calm})
	after := customers(map[string]replies{"acme": refused, "globex": calm, "joined": calm})
	for want, o := range map[string]Options{
		"same of 3300: sync same web same":                             {},
		"worse of 3300: acme worse globex better joined new left gone": {ByKey: true},
		"better of 1100: sync better web same":                         {Keys: []string{"glo*"}},
		"same of 300: web same":                                        {Jobs: []string{"web"}},
		"worse of 1000: acme worse":                                    {ByKey: true, Keys: []string{"acme"}, Jobs: []string{"sync"}},
	} {
		r, err := Of(before, after, o)
		got := fmt.Sprintf("%s of %d:", r.Verdict, r.After.Total.Calls)
		for _, row := range r.Rows() {
			got += " " + row.Name + " " + row.Verdict.String()
		}
		if err != nil || got != want {
			t.Errorf("%+v: %s (%v), want %s", o, got, err, want)
		}
	}
	if _, err := Of(before, after, Options{Keys: []string{"nobody"}}); err == nil {
		t.Error("a key that is in neither log was compared")
	}
}

func TestASumOfRowsClaimsNoQuantiles(t *testing.T) {
	row := func(wait time.Duration, lost int64) *snapshot.Stats {
		return &snapshot.Stats{Calls: 1, Lost: lost, Waits: &snapshot.Waits{Count: 1, Min: wait, Max: wait, Quantiles: snapshot.Quantiles{P50: wait}}}
	}
	sum := row(time.Second, 1)
	addStats(sum, row(time.Minute, call.Unknown))
	if w := sum.Waits; w.Count != 2 || w.Min != time.Second || w.Max != time.Minute || w.P50 >= 0 || sum.Latency.P50 >= 0 || sum.Lost >= 0 {
		t.Errorf("%+v, %+v", sum, w)
	}
}
