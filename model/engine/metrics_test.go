package engine_test

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/snapshot"
)

func rise(status call.Status, calls int64) call.Rise {
	c := reply{status: status, provider: shop}.call()
	return call.Rise{Caller: c.Caller, Endpoint: c.Endpoint, Status: c.Status, Class: c.Class, Calls: calls, Busy: call.Unknown}
}

func (r *run) scrape(t float64, rises ...call.Rise) *run {
	r.AddMetrics(&call.Metrics{Source: "exporter", Time: at(t), Rises: rises})
	return r
}

func TestRisesFillQuotasButNoBucket(t *testing.T) {
	s := fresh().scrape(0, rise(429, 5), rise(200, 995)).Snapshot(0)
	k := s.Keys[0]
	if k.Limits[0].Basis != snapshot.NoBasis || k.Limits[1].Basis != snapshot.Estimated || k.Limits[1].Used != 1000 || k.Retried != call.Unknown || s.Rate != 100 {
		t.Errorf("%v a second; %+v", s.Rate, *k)
	}
}

func TestTotalsBelongToNoTime(t *testing.T) {
	r := fresh()
	r.AddMetrics(&call.Metrics{Time: epoch, Totals: true, Rises: []call.Rise{rise(429, 5), rise(200, 9000)}})
	s := r.Snapshot(0)
	if k := s.Keys[0]; k.Calls != 9005 || k.State == snapshot.Blocked || k.Limits[1].Basis != snapshot.NoBasis || s.Rate != 0 {
		t.Errorf("%+v", *k)
	}
}

func TestWhatAScrapeSaysOfTheState(t *testing.T) {
	failed := func(source string) *run {
		r := fresh().scrape(0, rise(200, 9))
		r.key(0)
		r.ScrapeFailed(source)
		return r
	}
	gauged := fresh()
	gauged.AddMetrics(&call.Metrics{Time: epoch, Gauges: []call.GaugeReading{{Caller: rise(200, 0).Caller, Reading: call.Reading{Limit: bucket, Used: 35, Reset: call.Unknown}}}})
	onlyTime := rise(429, 0)
	onlyTime.Busy = time.Second
	cases[string]{
		"accepted calls end no block":  {fresh().scrape(0, rise(429, 1), rise(200, 99)).state(0), "blocked"},
		"those of the next scrape do":  {fresh().scrape(0, rise(429, 1)).scrape(1, rise(200, 1)).state(1), "ok"},
		"denials":                      {fresh().scrape(0, rise(401, 3), rise(200, 0)).state(0), "auth"},
		"beside a success are no run":  {fresh().scrape(0, rise(401, 3), rise(200, 1)).state(0), "ok"},
		"timeouts say nothing":         {fresh().scrape(0, rise(noResponse, 3)).state(0), "ok"},
		"nor does time without calls":  {fresh().scrape(0, onlyTime).state(0), "ok"},
		"a gauge":                      {gauged.state(0), "near"},
		"a failed scrape is stale":     {failed("exporter").state(0), "stale"},
		"not that of another source":   {failed("other").state(0), "ok"},
		"until the next names the key": {failed("exporter").scrape(1, rise(200, 0)).state(1), "ok"},
	}.check(t)
	if gauged.last.Is(engine.OnCall) || gauged.Keys()[0].Previous.Job != nil {
		t.Error("a gauge is taken for a call")
	}
	if r := fresh().scrape(5, onlyTime, rise(200, 0)); r.seen != 1 || r.last.Start != at(5) || r.last.Timely {
		t.Errorf("%d turns, the last %+v", r.seen, r.last)
	}
}

func TestWhichRisesAreCounted(t *testing.T) {
	total := func(r *run) string {
		s := r.Snapshot(0)
		return fmt.Sprint(s.Total.Calls, len(s.Keys), len(s.Jobs))
	}
	span := func() *run { return start(engine.Options{Since: at(10), Until: at(20)}) }
	waits := rise(429, 0)
	waits.Waits = []call.WaitBin{{UpTo: time.Second, Count: 2}}
	cases[string]{
		"logs before metrics": {total(fresh().scrape(0, rise(200, 9)).send(ok(0))), "1 2 2"},
		"before the span":     {total(span().scrape(9, rise(200, 9))), "0 0 0"},
		"within it":           {total(span().scrape(10, rise(200, 1)).scrape(20, rise(200, 2)).scrape(21, rise(200, 4))), "3 1 1"},
		"a key with no calls": {total(fresh().scrape(0, rise(200, 0))), "0 1 0"},
		"waits alone":         {fmt.Sprint(fresh().scrape(0, waits).key(0).Waits.Count), "2"},
	}.check(t)
}
