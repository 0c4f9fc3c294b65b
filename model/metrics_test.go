package model_test

import (
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

var scrapedAt = time.Unix(1_800_000_000, 0)

func riseOf(job string, status call.Status, calls int64) call.Rise {
	profile := &call.Provider{Name: "shop", Limits: []call.Limit{
		{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket},
		{Name: "calls", Capacity: 3000, Window: 10 * time.Minute, Algorithm: call.SlidingWindow},
	}}
	return call.Rise{
		Caller:   unique.Make(call.Caller{Key: "a", Job: job, Kind: call.ByName, Provider: profile}),
		Endpoint: unique.Make(""), Status: status, Class: status.Class(), Calls: calls, Busy: call.Unknown,
	}
}

func scraped(totals bool, rises ...call.Rise) *model.Engine {
	e := model.NewEngine(model.Options{})
	e.AddMetrics(&call.Metrics{Source: "exporter", Time: call.InstantOf(scrapedAt), Totals: totals, Rises: rises})
	return e
}

func TestRisesFillQuotasButNoBucket(t *testing.T) {
	k := scraped(false, riseOf("sync", 429, 5), riseOf("push", 200, 995)).Snapshot(scrapedAt).Keys[0]
	bucket, _ := k.Gauge(call.BucketTrack)
	quota, _ := k.Gauge(call.QuotaTrack)
	if bucket.Basis != snapshot.NoBasis || quota.Basis != snapshot.Estimated || quota.Used != 1000 {
		t.Errorf("bucket %+v, quota %+v", bucket, quota)
	}
	if k.State != snapshot.Blocked || !k.Shared || k.Retried != call.Unknown {
		t.Errorf("%+v", *k)
	}
}

func TestTotalsBelongToNoTime(t *testing.T) {
	k := scraped(true, riseOf("sync", 429, 5), riseOf("sync", 200, 9000)).Snapshot(scrapedAt).Keys[0]
	if quota, _ := k.Gauge(call.QuotaTrack); k.Calls != 9005 || k.State == snapshot.Blocked || quota.Basis != snapshot.NoBasis {
		t.Errorf("%+v", *k)
	}
}

func TestAFailedScrapeIsStaleNotZero(t *testing.T) {
	e := scraped(false, riseOf("sync", 200, 9))
	e.ScrapeFailed("exporter")
	if k := e.Snapshot(scrapedAt).Keys[0]; k.State != snapshot.Stale || k.Calls != 9 {
		t.Errorf("after the failure: %+v", *k)
	}
	e.AddMetrics(&call.Metrics{Source: "exporter", Time: call.InstantOf(scrapedAt) + 1, Rises: []call.Rise{riseOf("sync", 200, 0)}})
	if k := e.Snapshot(scrapedAt).Keys[0]; k.State != snapshot.Healthy || k.Calls != 9 {
		t.Errorf("after the next scrape: %+v", *k)
	}
}
