package phrase

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

var (
	bucket = call.Limit{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket}
	quota  = call.Limit{Name: "calls", Capacity: 3000, Window: 10 * time.Minute, Algorithm: call.SlidingWindow}
)

func reported(l call.Limit, used float64) snapshot.Gauge {
	return snapshot.Gauge{Limit: l, Used: used, Basis: snapshot.Reported}
}

func TestUseMarksWhatIsEstimatedOrUnknown(t *testing.T) {
	for want, g := range map[string]snapshot.Gauge{
		"39/40":     reported(bucket, 38.1),
		"38/3000":   reported(quota, 38.1),
		"~202/3000": {Limit: quota, Used: 202, Basis: snapshot.Estimated},
		"-/40":      {Limit: bucket},
	} {
		if got := Use(g); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHeadlineNamesWhatIsWrongWithAKey(t *testing.T) {
	now := time.Unix(1_000_000, 0)
	limits := func(inBucket, inQuota float64) []snapshot.Gauge {
		return []snapshot.Gauge{reported(bucket, inBucket), reported(quota, inQuota)}
	}
	filling := limits(30, 1500)
	filling[1].FullIn = 30 * time.Second
	for want, k := range map[string]snapshot.Key{
		"refused by the bucket; resume in 3s":                 {State: snapshot.Blocked, BlockedBy: "bucket", Limits: limits(40, 0), ResumeAt: now.Add(3 * time.Second)},
		"the calls quota is used up; the bucket has room":     {State: snapshot.Blocked, BlockedBy: "calls", Limits: limits(31, 3000)},
		"the calls quota is used up":                          {State: snapshot.Blocked, BlockedBy: "calls", Limits: limits(32, 3000)},
		"refused by a limit that the input does not show":     {State: snapshot.Blocked, BlockedBy: "unknown"},
		"refused by the search limit":                         {State: snapshot.Blocked, BlockedBy: "search"},
		"the bucket is at 90%":                                {State: snapshot.NearLimit, Limits: limits(36, 1500)},
		"the calls quota is at 50%; full in 30s at this rate": {State: snapshot.NearLimit, Limits: filling},
		"the latest requests got no response":                 {State: snapshot.Stale, Last: now.Add(-10 * time.Minute), Stats: snapshot.Stats{Calls: 1, NoResponse: 1}},
		"nothing heard for 10m01s":                            {State: snapshot.Stale, Last: now.Add(-601 * time.Second), Stats: snapshot.Stats{Calls: 1, NoResponse: 1}},
		"ok now; 2 calls refused earlier":                     {State: snapshot.Healthy, Stats: snapshot.Stats{Throttled: 2}},
		"no call refused":                                     {State: snapshot.Healthy},
	} {
		if got := (Lang{}).Headline(&k, now); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
