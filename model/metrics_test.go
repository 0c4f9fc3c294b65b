package model_test

import (
	"testing"
	"time"
	"unique"

	"ratetop/model"
)

var scrapedAt = time.Unix(1_800_000_000, 0)

func riseOf(job string, status model.Status, calls int64) model.Rise {
	profile := &model.Provider{Name: "shop", Limits: []model.Limit{
		{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: model.LeakyBucket},
		{Name: "calls", Capacity: 3000, Window: 10 * time.Minute, Algorithm: model.SlidingWindow},
	}}
	return model.Rise{
		Caller:   unique.Make(model.Caller{Key: "a", Job: job, Kind: model.ByName, Provider: profile}),
		Endpoint: unique.Make(""), Status: status, Class: status.Class(), Calls: calls, Busy: model.Unknown,
	}
}

func scraped(totals bool, rises ...model.Rise) *model.Engine {
	e := model.NewEngine(model.Options{})
	e.AddMetrics(&model.Metrics{Source: "exporter", Time: model.InstantOf(scrapedAt), Totals: totals, Rises: rises})
	return e
}

func TestRisesFillQuotasButNoBucket(t *testing.T) {
	k := scraped(false, riseOf("sync", 429, 5), riseOf("push", 200, 995)).Snapshot(scrapedAt).Keys[0]
	bucket, _ := k.Gauge(model.BucketTrack)
	quota, _ := k.Gauge(model.QuotaTrack)
	if bucket.Basis != model.NoBasis || quota.Basis != model.Estimated || quota.Used != 1000 {
		t.Errorf("bucket %+v, quota %+v", bucket, quota)
	}
	if k.State != model.Blocked || !k.Shared || k.Retried != model.Unknown {
		t.Errorf("%+v", *k)
	}
}

func TestTotalsBelongToNoTime(t *testing.T) {
	k := scraped(true, riseOf("sync", 429, 5), riseOf("sync", 200, 9000)).Snapshot(scrapedAt).Keys[0]
	if quota, _ := k.Gauge(model.QuotaTrack); k.Calls != 9005 || k.State == model.Blocked || quota.Basis != model.NoBasis {
		t.Errorf("%+v", *k)
	}
}

func TestAFailedScrapeIsStaleNotZero(t *testing.T) {
	e := scraped(false, riseOf("sync", 200, 9))
	e.ScrapeFailed("exporter")
	if k := e.Snapshot(scrapedAt).Keys[0]; k.State != model.Stale || k.Calls != 9 {
		t.Errorf("after the failure: %+v", *k)
	}
	e.AddMetrics(&model.Metrics{Source: "exporter", Time: model.InstantOf(scrapedAt) + 1, Rises: []model.Rise{riseOf("sync", 200, 0)}})
	if k := e.Snapshot(scrapedAt).Keys[0]; k.State != model.Healthy || k.Calls != 9 {
		t.Errorf("after the next scrape: %+v", *k)
	}
}
