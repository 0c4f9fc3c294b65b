package engine_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

func (r *run) state(now float64) string {
	k := r.key(now)
	text := k.State.String()
	if k.BlockedBy != "" {
		text += " by " + k.BlockedBy
	}
	if !k.ResumeAt.IsZero() {
		text += fmt.Sprint(" until ", k.ResumeAt.Sub(epoch.Time()).Seconds())
	}
	return text
}

func TestRunsOfFailuresSetTheState(t *testing.T) {
	for letters, want := range map[string]string{
		"+dd": "ok", "+ddd": "auth", "+dfd": "auth", "+ddd+": "ok", "+dd+d": "ok", "+dded": "auth",
		"+uu": "ok", "+uuu": "outage", "+uuu+": "ok", "+ddu": "ok", "+uuuddd": "auth", "+eee": "ok",
		"-": "stale", "e-": "ok", "+-": "ok", "+--": "ok", "+---": "stale", "+---+": "ok", "+--+-": "ok", "---+": "ok",
		"+dddr": "blocked", "+ddd---": "auth",
	} {
		if got := fresh().spell(letters).state(float64(len(letters))); got != want {
			t.Errorf("%s: %s, want %s", letters, got, want)
		}
	}
	down := func() *run { return fresh().repeat(3, reply{at: 5, status: 503, wait: 30}) }
	cases[string]{
		"an outage with a wait":        {down().state(34.999), "outage until 35"},
		"that has ended":               {down().state(35), "outage"},
		"a late success ends nothing":  {down().send(ok(4.999)).state(40), "outage"},
		"one of the same time does":    {down().send(ok(5)).state(40), "ok"},
		"silent for 10 minutes":        {down().state(605), "outage"},
		"for longer":                   {down().state(605.001), "stale"},
		"calls of no time never age":   {fresh().send(reply{timeless: true}).state(9000), "ok"},
		"a limit that is near":         {fresh().send(ok(0).says(bucket, 33)).state(0), "near"},
		"until it has drained":         {fresh().send(ok(0).says(bucket, 33)).state(1), "ok"},
		"near comes before no replies": {fresh().send(ok(0).says(quota, 2900)).spell("---").state(3), "near"},
	}.check(t)
}

func TestWhenABlockEnds(t *testing.T) {
	after := func(replies ...reply) *run { return fresh().send(replies...) }
	awaited := reply{status: 429, wait: 1, request: 1}
	spent := func(wait float64) *run {
		return after(reply{status: 429, wait: wait, unsized: &call.Reading{Limit: quota, Reset: 90 * time.Second}})
	}
	full := func(wait float64) *run { return after(refused(0, wait).says(quota, 3000)) }
	timeless := reply{status: 429, timeless: true}.says(bucket, 40)
	cases[string]{
		"with no wait, for 10 s":              {after(refused(0, 0)).state(10), "blocked"},
		"and no longer":                       {after(refused(0, 0)).state(10.001), "ok"},
		"a short wait stays on screen":        {after(refused(0, 1)).state(10), "blocked until 1"},
		"the longest wait":                    {after(refused(0, 900), refused(1, 5)).state(899.999), "blocked until 900"},
		"once it is over":                     {after(refused(0, 60)).state(60), "ok"},
		"waited out, and accepted":            {after(refused(0, 1), ok(1)).state(1), "ok"},
		"accepted during the wait":            {after(refused(0, 2), ok(1)).state(1), "blocked until 2"},
		"accepted, but in flight with it":     {after(refused(0, 1), reply{at: 2, took: 2}).state(2), "blocked until 1"},
		"a retry is still to come":            {after(awaited, ok(2), ok(2)).state(2), "blocked until 1"},
		"three accepted calls end that":       {after(awaited, ok(2), ok(2), ok(2)).state(2), "ok"},
		"nine accepted during the wait":       {after(refused(0, 60)).repeat(9, ok(1)).state(1), "blocked until 60"},
		"ten":                                 {after(refused(0, 60)).repeat(10, ok(1)).state(1), "ok"},
		"a refusal after nine keeps the wait": {after(refused(0, 60)).repeat(9, ok(1)).send(refused(2, 1)).state(2), "blocked until 60"},
		"after ten it has its own":            {after(refused(0, 60)).repeat(10, ok(1)).send(refused(2, 1)).state(2), "blocked until 3"},
		"a spent limit's reset":               {spent(0).state(50), "blocked by quota until 90"},
		"a wait comes before that":            {spent(60).state(50), "blocked by quota until 60"},
		"when the full limit has room":        {after(refused(0, 0).says(bucket, 40)).state(0), "blocked by bucket until 0.5"},
		"a wait comes before that too":        {after(refused(0, 5).says(bucket, 40)).state(0), "blocked by bucket until 5"},
		"a stated window may last":            {full(0).state(600), "blocked by quota"},
		"but no longer":                       {full(0).state(600.001), "stale"},
		"nor past a wait":                     {full(5).state(11), "near"},
		"nor once a call is accepted":         {after(reply{status: 429, request: 1}.says(quota, 3000), ok(1)).state(11), "near"},
		"a log of no times ends on a refusal": {after(timeless).state(9000), "blocked by bucket"},
		"or goes on":                          {after(reply{status: 429, timeless: true}, ok(1)).state(1), "ok"},
	}.check(t)
}

func TestAKeyIsQuietAfterTenMinutesWithNoBlock(t *testing.T) {
	quiet := func(last reply, now float64) bool { return fresh().send(last).Keys()[0].QuietAt(at(now)) }
	cases[bool]{
		"ten minutes":      {quiet(ok(0), 600), false},
		"longer":           {quiet(ok(0), 600.001), true},
		"a wait stands":    {quiet(refused(0, 900), 900), false},
		"it has ended":     {quiet(refused(0, 900), 900.001), true},
		"a key of no time": {quiet(reply{timeless: true}, 900), false},
	}.check(t)
}

func TestAStatusThatALimitRefusesWithIsARefusalWhileItCanBeFull(t *testing.T) {
	by503 := bucket // full for 2.5 s at most
	by503.RefusesWith = 503
	throttled := func(replies ...reply) int64 {
		known := &call.Knowledge{Limits: map[call.KeyID][]call.LearnedLimit{{Name: "k"}: {{Limit: by503}}}}
		return start(engine.Options{Knowledge: known}).send(replies...).Snapshot(0).Total.Throttled
	}
	down := func(at float64) reply { return reply{at: at, status: 503} }
	cases[int64]{
		"a short run":          {throttled(down(0), down(2.5)), 2},
		"a longer one":         {throttled(down(0), down(2), down(2.501), down(3)), 2},
		"a success ends a run": {throttled(down(0), ok(1), down(9)), 2},
		"another status":       {throttled(reply{status: 403}), 0},
		"another key":          {throttled(ok(0), reply{status: 503, key: "b", provider: shop}, reply{status: noResponse, key: "b", provider: shop}), 0},
	}.check(t)
}

func TestWaitingCallsShowAtOnceAndChangeNothing(t *testing.T) {
	waiting := []reply{ok(3).says(quota, 7), refused(2, 30).says(bucket, 40), reply{at: 3, status: noResponse}.says(quota, 99)}
	looked, alone := fresh().send(ok(0).says(bucket, 1), reply{status: 404}), fresh().send(ok(0).says(bucket, 1), reply{status: 404})
	looked.Snapshot(at(2))
	k := looked.arrive(waiting...).key(2)
	got := fmt.Sprint(looked.state(2), ": ", k.Calls, k.Limits[0].Used, k.Limits[0].Peak, k.Limits[1].Used, k.ThrottledBy)
	if want := "blocked by bucket until 32: 4 40 40 7 [{bucket 1}]"; got != want {
		t.Errorf("the preview is %s, want %s", got, want)
	}
	key := looked.Keys()[0]
	if refusedAt, _ := key.LastRefusal(); looked.seen != 2 || refusedAt != 0 || len(key.Limits) != 1 || key.Limits[0].Reading().Used != 1 || key.LatestCause() != "" {
		t.Errorf("after %d turns the key is %+v", looked.seen, key)
	}
	if got, want := looked.send().Snapshot(0), alone.send(waiting...).Snapshot(0); !reflect.DeepEqual(got, want) {
		t.Errorf("after the preview:\n got %+v\nwant %+v", got.Keys[0], want.Keys[0])
	}
	if r := fresh().arrive(ok(0)); r.key(0).State != snapshot.Healthy || r.Keys()[0].Coverage.Accepted {
		t.Error("a preview changes the key's coverage")
	}
}

func TestAFitThatComesLateExplainsEarlierRefusals(t *testing.T) {
	r := fresh().send(ok(0), refused(1, 0), refused(2, 0))
	k := r.Keys()[0]
	r.key(2)
	k.SetUnlearned(call.NoFit)
	if r.key(2).Learning.Template == "" {
		t.Error("the reason for no fit is not shown")
	}
	r.Learn(k, []call.LearnedLimit{{Limit: bucket, Learned: call.Learned{Explained: 2}}}, func(limiter.Limiter, call.Limit) {})
	if got := fmt.Sprint(r.key(2).ThrottledBy); got != "[{bucket 2}]" || r.last.Events != engine.OnExplained || r.last.At != at(2) || r.last.Explained.Refusals != 2 {
		t.Errorf("%s; the judge saw %+v", got, r.last)
	}
}

func TestAKeyOfAFinishedLogIsNotStaleForEndingEarly(t *testing.T) {
	r := fresh().spell("+ddd").send(reply{at: 9000, status: 200, key: "late"})
	for _, c := range []struct {
		now  call.Instant
		want snapshot.State
	}{{0, snapshot.Healthy}, {at(9000), snapshot.Stale}, {0, snapshot.Healthy}} {
		if k := r.Snapshot(c.now).Keys[0]; k.Name == "late" || k.State != c.want {
			t.Errorf("at %v, %s is %s, want %s", c.now, k.Name, k.State, c.want)
		}
	}
}

func TestOfTwoLongBlocksTheOneThatRefusesMoreComesFirst(t *testing.T) {
	for wait, want := range map[float64]string{61: "busy", 60: "long"} {
		r := fresh().send(reply{status: 429, wait: 600, key: "long"}).repeat(3, reply{status: 429, wait: wait, key: "busy"})
		if got := r.Snapshot(0).Keys[0].Name; got != want {
			t.Errorf("with a wait of %v s, %s is first, want %s", wait, got, want)
		}
	}
}

func TestABucketIsFullWhileItsRefusalWaitsForItsTurn(t *testing.T) {
	r := start(engine.Options{Overrides: []call.Override{{Name: "bucket", Capacity: 10, Window: time.Second, Algorithm: new(call.LeakyBucket)}}})
	r.repeat(10, ok(0)).send(refused(0, 0)).arrive(refused(5, 0))
	for now, want := range map[float64]float64{5: 10, 5.5: 5} {
		if k := r.Snapshot(at(now)).Keys[0]; k.BlockedBy != "bucket" || k.Limits[0].Used != want {
			t.Errorf("at %v s: blocked by %q with %v in use, want %v", now, k.BlockedBy, k.Limits[0].Used, want)
		}
	}
}

func TestAWaitingRefusalFillsNoBucketThatAnotherLimitMayRelieve(t *testing.T) {
	r := fresh().repeat(40, reply{provider: shop}).send(reply{status: 429, provider: shop}).arrive(reply{at: 5, status: 429, provider: shop})
	if k := r.key(5); k.BlockedBy != "bucket" || k.Limits[0].Used != 30 {
		t.Errorf("blocked by %q with %v in use", k.BlockedBy, k.Limits[0].Used)
	}
}

func TestAWaitingRefusalFillsALearnedBucketBesideOtherLimits(t *testing.T) {
	known := &call.Knowledge{Limits: map[call.KeyID][]call.LearnedLimit{{Name: "k"}: {{Limit: bucket}, {Limit: quota}}}}
	r := start(engine.Options{Knowledge: known}).repeat(40, ok(0)).send(refused(0, 0)).arrive(refused(5, 0))
	if k := r.key(5); k.BlockedBy != "bucket" || len(k.Limits) != 2 || k.Limits[0].Used != 40 {
		t.Errorf("blocked by %q with %+v", k.BlockedBy, k.Limits)
	}
}
