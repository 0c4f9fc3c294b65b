package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
)

var start = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func options(change func(*Options)) Options {
	o := Options{On: snapshot.Critical, RecoverAfter: 2 * time.Minute, SilentAfter: 15 * time.Minute, Zone: time.UTC}
	if change != nil {
		change(&o)
	}
	return o
}

// A reply is one call, at a second after the start. Those of one request have one number.
type reply struct {
	at, status, wait, request int
	key, job                  string
}

func (r reply) call() call.Call {
	c := call.Call{Time: call.InstantOf(start.Add(time.Duration(r.at) * time.Second)), Status: call.Status(r.status), Wait: call.Unknown, Duration: call.Unknown}
	c.Caller = unique.Make(call.Caller{Key: cmp.Or(r.key, "mall"), Job: cmp.Or(r.job, "sync"), Host: "api.test"})
	c.Endpoint, c.Request = unique.Make("GET /orders"), uint64(r.request+1)
	c.Class = map[int]call.Class{200: call.OK, 429: call.Throttled, 401: call.Unauthorized, 503: call.Unavailable}[r.status]
	if r.wait > 0 {
		c.Wait = time.Duration(r.wait) * time.Second
	}
	return c
}

// block is three refusals, whose requests are sent again after the wait.
func block(at, wait int, key, job string) (replies []reply) {
	for i := range 3 {
		replies = append(replies, reply{at, 429, wait, at*10 + i, key, job}, reply{at + wait + 1, 200, 0, at*10 + i, key, job})
	}
	return replies
}

func every(gap, count int, one func(i, at int) []reply) (replies []reply) {
	for i := range count {
		replies = append(replies, one(i, 10+i*gap)...)
	}
	return replies
}

// play shows a watcher a live engine each second for 14 minutes. Replies before the start are the stored log.
func play(o Options, replies []reply) (events []Event) {
	replies = append(replies, reply{at: -900, status: 200, request: 999_999})
	slices.SortStableFunc(replies, func(a, b reply) int { return a.at - b.at })
	engine, w := model.NewEngine(model.Options{NoLearn: true, KeepKeys: true}), New(o)
	for second := range 14 * 60 {
		for len(replies) > 0 && replies[0].at <= second {
			engine.Add([]call.Call{replies[0].call()})
			replies = replies[1:]
		}
		now := start.Add(time.Duration(second) * time.Second)
		engine.Flush(call.InstantOf(now.Add(-2 * time.Second)))
		s := engine.Snapshot(now)
		s.Mode = snapshot.LiveMode
		events = append(events, w.See(s, now)...)
	}
	return events
}

func TestEachIncidentIsToldOnce(t *testing.T) {
	const one = "incident recovered"
	polite := every(4, 30, func(_, at int) []reply { return block(at, 2, "", "") })
	failing := func(status int) []reply {
		return append(every(1, 9, func(i, at int) []reply { return []reply{{at: at, status: status, request: i}} }), reply{at: 400, status: 200})
	}
	for name, c := range map[string]struct {
		replies []reply
		on      snapshot.Severity
		want    string
	}{
		"a calm log":               {replies: []reply{{at: 5, status: 200}}},
		"refusals waited out":      {replies: polite},
		"the same, on warning":     {replies: polite, on: snapshot.Warning, want: one},
		"a block":                  {replies: block(10, 60, "", ""), want: one},
		"a block, on warning":      {replies: block(10, 60, "", ""), on: snapshot.Warning, want: one},
		"a block among waits":      {replies: append(block(200, 60, "", ""), polite...), want: one},
		"over before the start":    {replies: block(-100, 60, "", "")},
		"going on at the start":    {replies: block(-100, 200, "", ""), want: one},
		"refusals never retried":   {replies: failing(429), want: one},
		"an outage":                {replies: failing(503), want: one},
		"a dead token":             {replies: failing(401), want: one},
		"a key that flaps":         {replies: every(30, 20, func(_, at int) []reply { return block(at, 20, "", "") }), want: one},
		"one that flaps slowly":    {replies: every(180, 5, func(_, at int) []reply { return block(at, 20, "", "") }), want: one + " incident"},
		"30 keys, one by one":      {replies: every(10, 30, func(i, at int) []reply { return block(at, 60, fmt.Sprint("mall", i), "") }), want: one},
		"two keys with two causes": {replies: append(block(10, 60, "a", "sync"), block(40, 60, "b", "push")...), want: "incident incident recovered recovered"},
	} {
		t.Run(name, func(t *testing.T) {
			var kinds []string
			events := play(options(func(o *Options) { o.On = cmp.Or(c.on, o.On) }), slices.Clone(c.replies))
			for _, e := range events {
				kinds = append(kinds, string(e.Kind))
			}
			if got := strings.Join(kinds, " "); got != c.want {
				t.Errorf("got %q, want %q: %v", got, c.want, events)
			}
		})
	}
}

func TestALossFromBeforeTheStartIsNotChargedToALaterBlock(t *testing.T) {
	old := []reply{{at: -60, status: 429, wait: 1, request: 7000}, {at: -30, status: 200, request: 7001}}
	events := play(options(nil), append(old, block(10, 60, "", "")...))
	if len(events) != 2 || !strings.HasSuffix(events[1].Text, "Refused: 3 calls. No request was lost.") {
		t.Errorf("%+v", events)
	}
}

func TestABlockIsToldInTimeAndItsEndWithItsOwnCost(t *testing.T) {
	lost := func(at int) []reply { return []reply{{at: at, status: 429, wait: 60, request: 7000 + at}} }
	events := play(options(nil), slices.Concat(lost(-800), block(10, 60, "", ""), lost(10)))
	if len(events) != 2 {
		t.Fatal(events)
	}
	began, ended := events[0], events[1]
	if began.Time.After(start.Add(20*time.Second)) || !strings.HasPrefix(began.Text, "mall is blocked") || strings.Contains(began.Text, "lost") ||
		!began.ResumeAt.Equal(start.Add(70*time.Second)) {
		t.Errorf("%+v", began)
	}
	if want := "Over on mall, after 60 s. Refused: 4 calls. Lost: 1 request."; ended.Text != want {
		t.Errorf("got %q, want %q", ended.Text, want)
	}
}
