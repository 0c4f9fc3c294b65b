package phrase

import (
	"fmt"
	"testing"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestSharesAreOfTheLimitThatRefused(t *testing.T) {
	for unseen, want := range map[float64]string{0: "sync 100%;", 0.9: "sync 10%;(unseen) 90%;", call.Unknown: "sync -;"} {
		stats := snapshot.Stats{Calls: 10, Throttled: 2}
		k := &snapshot.Key{Stats: stats, Jobs: []snapshot.Row{{Name: "sync", Stats: stats}}, Limits: []snapshot.Gauge{
			{Limit: call.Limit{Name: "other", Capacity: 10}, Peak: 9},
			{Limit: call.Limit{Name: "calls", Capacity: 100}, Refusals: 2, Unseen: unseen},
		}}
		got := ""
		for _, row := range Spenders(k) {
			got += fmt.Sprintf("%s %s;", Lang{}.Spender(&row), Percent(SpentBy(k, &row)))
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLowerBoundsAreMarked(t *testing.T) {
	counted := snapshot.Gauge{Limit: call.Limit{Capacity: 40}, Used: 10, Peak: 20, Basis: snapshot.Estimated, AtLeast: true}
	learned := snapshot.Gauge{Limit: call.Limit{Capacity: 6}, Used: 3, Basis: snapshot.Estimated, Learned: &call.Learned{AtLeast: true}}
	if got := fmt.Sprintln(Use(counted), Peak(counted), Fill(counted), Use(learned), Capacity(&learned)); got != "≥10/40 ≥20/40 ≥25% ~3/≥6 ≥6\n" {
		t.Error(got)
	}
}

func TestBadGatewaysAreFailures(t *testing.T) {
	s := &snapshot.Stats{Status: []snapshot.StatusCount{{Count: 3, Status: 502, Class: call.OtherClass}, {Count: 1, Status: 404, Class: call.OtherClass}}}
	if Failures(s) != 3 || OfClass(s, call.Unavailable) != 3 {
		t.Error(Failures(s), OfClass(s, call.Unavailable))
	}
}
