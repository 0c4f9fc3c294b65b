package ui

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
)

var (
	seoul = time.FixedZone("KST", 9*3600)
	dawn  = time.Date(2026, 4, 3, 6, 0, 0, 0, seoul)

	bucket = call.Limit{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket}
	shop   = &call.Provider{Name: "cafe24", Limits: []call.Limit{
		bucket,
		{Name: "calls", Capacity: 3000, Window: 10 * time.Minute, Algorithm: call.SlidingWindow},
		{Name: "time", Capacity: 600, Window: 10 * time.Minute, Algorithm: call.SlidingWindow, Unit: call.InSeconds},
	}}
)

type lineDetail struct {
	text, url, id string
	headers       []call.Header
}

func (d lineDetail) Text() string           { return d.text }
func (d lineDetail) URL() string            { return d.url }
func (d lineDetail) RequestID() string      { return d.id }
func (d lineDetail) Headers() []call.Header { return d.headers }

// A log is made-up calls. rename is applied to all text that would come from outside.
type log struct {
	calls  []call.Call
	rename func(string) string
}

type request struct {
	key, job, path string
	item           int
	took           time.Duration
}

func (l *log) add(r request, at time.Time, status call.Status, wait time.Duration, readings ...call.Reading) {
	url := fmt.Sprintf("https://%s.example.com%s?offset=%d", r.key, r.path, r.item)
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(url))
	detail := lineDetail{
		url: l.rename(url), id: l.rename(fmt.Sprintf("req-%04d", len(l.calls))),
		text: l.rename(fmt.Sprintf(`{"time":%q,"job":%q,"url":%q,"status":%d}`, at.Format(time.RFC3339Nano), r.job, url, status)),
	}
	if wait >= 0 {
		detail.headers = []call.Header{{Name: "retry-after", Value: l.rename(fmt.Sprint(wait.Seconds()))}}
	}
	l.calls = append(l.calls, call.Call{
		Time: call.InstantOf(at), Duration: r.took, Wait: wait, Status: status, Class: status.Class(), Traits: call.HeadersLogged,
		Caller: unique.Make(call.Caller{
			Key: l.rename(r.key), Host: l.rename(r.key + ".example.com"), Job: l.rename(r.job), Provider: shop, Kind: call.ByName,
		}),
		Endpoint: unique.Make(l.rename("GET " + r.path)), Request: hash.Sum64(), Limits: readings, Source: l.rename("app.log"), Detail: detail,
	})
}

// pileUp has three jobs fetch their pages from one bucket at once. stock-push retries early.
func (l *log) pileUp(rng *rand.Rand, start time.Time, pages int) {
	type worker struct {
		request
		next time.Time
	}
	const took = 120 * time.Millisecond
	workers := []*worker{
		{request{"mall-a", "stock-push", "/api/v2/admin/products", 0, took}, start},
		{request{"mall-a", "order-sync", "/api/v2/admin/orders", 0, took}, start.Add(200 * time.Millisecond)},
		{request{"mall-a", "재고연동", "/api/v2/admin/categories", 0, took}, start.Add(400 * time.Millisecond)},
	}
	level, last := 0.0, start
	for len(workers) > 0 {
		w := slices.MinFunc(workers, func(a, b *worker) int { return a.next.Compare(b.next) })
		level, last = max(level-2*w.next.Sub(last).Seconds(), 0), w.next
		at, pause := w.next.Add(took), time.Duration(150+rng.IntN(100))*time.Millisecond
		if level+1 > bucket.Capacity {
			wait := time.Duration(2+3*rng.IntN(3)) * time.Second
			l.add(w.request, at, 429, wait, call.Reading{Limit: bucket, Used: 40, Reset: call.Unknown})
			if w.job != "stock-push" {
				pause += wait
			}
		} else {
			level++
			l.add(w.request, at, 200, call.Unknown, call.Reading{Limit: bucket, Used: float64(int(level)), Reset: call.Unknown})
			w.item++
		}
		w.next = at.Add(pause)
		workers = slices.DeleteFunc(workers, func(w *worker) bool { return w.item == pages })
	}
}

// morning has three pile-ups on mall-a, hours apart, of which the second is the worst. At its end mall-b is out of
// call time, mall-d's token has expired and mall-c is well.
func morning(rename func(string) string) *fakeFeed {
	l, rng := log{rename: rename}, rand.New(rand.NewPCG(1, 2))
	for i, pages := range []int{24, 32, 26} {
		l.pileUp(rng, dawn.Add(time.Duration(i)*3*time.Hour), pages)
	}
	end := l.calls[len(l.calls)-1].Time.Time().In(seoul)
	before := func(seconds int) time.Time { return end.Add(-time.Duration(seconds) * time.Second) }
	for i := range 204 {
		r := request{"mall-b", "catalog-crawl", "/api/v2/admin/products", i, 2970 * time.Millisecond}
		if i < 202 {
			l.add(r, before(420-2*i), 200, call.Unknown)
		} else {
			l.add(r, before(420-2*i), 429, 2*time.Minute)
		}
	}
	for i := range 60 {
		l.add(request{"mall-c", "storefront", "/api/v2/products/{id}", i, 80 * time.Millisecond}, before(300-5*i), 200, call.Unknown)
	}
	for i := range 10 {
		l.add(request{"mall-d", "member-export", "/api/v2/admin/customers", i, 40 * time.Millisecond}, before(60-6*i), 401, call.Unknown)
	}
	slices.SortStableFunc(l.calls, func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) })
	for i := range l.calls {
		l.calls[i].Line = int64(i + 1)
	}
	return &fakeFeed{log: l, end: end}
}

func same(s string) string { return s }

// fakeFeed answers from a log in memory.
type fakeFeed struct {
	log
	end      time.Time
	err      error
	replayed []replay
}

func (f *fakeFeed) snapshot(opts model.Options, mode snapshot.Mode, now time.Time) *snapshot.Snapshot {
	opts.History = true
	e := model.NewEngine(opts)
	e.Add(f.calls)
	e.Finish()
	s, n := e.Snapshot(now), int64(len(f.calls))
	s.Mode = mode
	s.Sources = []snapshot.Source{{
		Name: f.rename("app.log"), Kind: "file", State: snapshot.SourceFollowing, Updated: f.end, Last: f.end,
		Lines: n + 13, Calls: n, Ignored: 12, Malformed: 1,
		Formats:  []snapshot.Tally{{Name: f.rename("json"), Count: n}},
		Fields:   []snapshot.Tally{{Name: "time", Count: n}, {Name: "job", Count: n / 2}, {Name: "request id"}, {Name: "success", Count: n - 50}},
		Problems: []snapshot.Problem{{Line: 77, Reason: f.rename("the JSON is cut short")}},
		Notes:    []string{f.rename("times without a zone are read as KST")},
	}}
	return s
}

func (f *fakeFeed) present() *snapshot.Snapshot {
	return f.snapshot(model.Options{}, snapshot.LiveMode, f.end)
}

// Snapshots is closed: tests hand snapshots to the dashboard themselves.
func (f *fakeFeed) Snapshots() <-chan *snapshot.Snapshot {
	c := make(chan *snapshot.Snapshot)
	close(c)
	return c
}

func (f *fakeFeed) At(_ context.Context, t time.Time) (*snapshot.Snapshot, error) {
	return f.snapshot(model.Options{Since: t.Add(-10 * time.Minute), Until: t}, snapshot.PastMode, t), f.err
}

func (f *fakeFeed) Calls(_ context.Context, q call.Query) ([]call.Call, bool, error) {
	if f.err != nil {
		return nil, false, f.err
	}
	return slices.DeleteFunc(slices.Clone(f.calls), func(c call.Call) bool { return !q.Matches(&c) }), true, nil
}

func (f *fakeFeed) WhatIf(ctx context.Context, key call.KeyID, from, to time.Time, changes []whatif.Change) (whatif.WhatIf, error) {
	f.replayed = append(f.replayed, replay{key, from, to})
	if f.err != nil {
		return whatif.WhatIf{}, f.err
	}
	e := model.NewEngine(model.Options{Demand: true, Since: from, Until: to})
	e.Add(f.calls)
	e.Finish()
	if whatif.TriesLimit(changes) {
		return e.WhatIf(ctx, "", changes)
	}
	return e.WhatIf(ctx, key.Name, changes)
}

func (f *fakeFeed) whatIf() whatif.WhatIf {
	job := f.rename("stock-push")
	candidates := []whatif.Outcome{
		{Changes: []whatif.Change{{Kind: whatif.PaceChange, Job: job, Delay: 1600 * time.Millisecond}}, Before: 20, AddedDelay: 34 * time.Second},
		{Changes: []whatif.Change{{Kind: whatif.ObeyChange, Job: job}, {Kind: whatif.ShiftChange, Job: job, Delay: time.Second}}, Before: 20, Throttled: 9},
	}
	return whatif.WhatIf{
		Keys: []string{f.rename("mall-a")}, Observed: 21, Replayed: 20, Predicted: candidates[0], Candidates: candidates,
		Caveats: []message.Text{message.New("%s", message.Name(f.rename("Calls that are not in the log are not replayed.")))},
	}
}
