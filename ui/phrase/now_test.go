package phrase

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestTheNowLineSaysWhatIsKnownAndWhatIsNot(t *testing.T) {
	now, seoul := time.Date(2026, 11, 10, 11, 26, 59, 0, time.UTC), time.FixedZone("KST", 9*3600)
	const blocked, refused = "moonshop is blocked by call time until 20:34:35 (7m36s). ", " order-sync has had 23 calls refused."
	for want, change := range map[string]func(*snapshot.Key, *snapshot.Gauge){
		blocked + "Stop report, which spends 98% of it." + refused: func(*snapshot.Key, *snapshot.Gauge) {},
		blocked + "Stop report, which spends 98% of it. order-sync has lost 9 requests: ratetop events --lost lists them.": func(k *snapshot.Key, _ *snapshot.Gauge) {
			k.Jobs[1].Lost = 9
		},
		blocked + "Callers that are not in these logs spend 99% of it. report has had 40 calls refused.": func(_ *snapshot.Key, g *snapshot.Gauge) {
			g.Filler, g.Unseen = "", 0.99
		},
		blocked + "94% of it was spent before these logs began. report has had 40 calls refused.": func(_ *snapshot.Key, g *snapshot.Gauge) {
			g.Filler, g.Unseen, g.SpentEarlier = "", 0.94, true
		},
		"moonshop is blocked by call time; until when is unknown. The logs do not show who spends it. report has had 40 calls refused.": func(k *snapshot.Key, g *snapshot.Gauge) {
			k.ResumeAt, g.Filler, g.Unseen = time.Time{}, "", call.Unknown
		},
		"moonshop is blocked by the bucket on and off. Slow down report, which spends 98% of it." + refused: func(k *snapshot.Key, g *snapshot.Gauge) {
			k.ResumeAt, k.BlockedBy, g.Limit = now, "bucket", call.Limit{Name: "bucket", Algorithm: call.LeakyBucket}
		},
		"moonshop is blocked by a limit that the logs do not show; until when is unknown. No durations are logged for report, so call time cannot be counted. " +
			"Log each call's duration. report has had 40 calls refused.": func(k *snapshot.Key, _ *snapshot.Gauge) {
			k.ResumeAt, k.BlockedBy = time.Time{}, ""
			k.Gaps = []snapshot.Gap{{Job: "order-sync", Missing: snapshot.NoHeaders}, {Job: "report", Missing: snapshot.NoDurations}}
		},
		"moonshop was blocked moments ago; the bucket has room again. Slow down report, which spends 98% of it." + refused: func(k *snapshot.Key, g *snapshot.Gauge) {
			k.ResumeAt, k.BlockedBy, g.Basis = now, "bucket", snapshot.Reported
			g.Limit = call.Limit{Name: "bucket", Capacity: 40, Algorithm: call.LeakyBucket}
		},
		"moonshop is not blocked now; 63 calls refused earlier.": func(k *snapshot.Key, _ *snapshot.Gauge) { k.State = snapshot.Healthy },
	} {
		k := &snapshot.Key{
			KeyID: call.KeyID{Name: "moonshop"}, BlockedBy: "time", ResumeAt: now.Add(456 * time.Second), Stats: snapshot.Stats{Throttled: 63},
			Limits: []snapshot.Gauge{{Limit: call.Limit{Name: "time", Unit: call.InSeconds}, Filler: "report", FillerShare: 0.98}},
			Jobs:   []snapshot.Row{{Name: "report", Stats: snapshot.Stats{Throttled: 40}}, {Name: "order-sync", Stats: snapshot.Stats{Throttled: 23}}},
		}
		change(k, &k.Limits[0])
		if got := (Lang{}).NowLine(k, now, seoul).String(); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}
