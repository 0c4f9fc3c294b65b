package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"ratetop/model/call"
	"ratetop/model/engine"
)

func TestCallsHaveTheirTurnsInTimeOrder(t *testing.T) {
	flushed := func(until float64, replies ...reply) string {
		r := fresh().arrive(replies...)
		r.Flush(at(until))
		return fmt.Sprint(r.order)
	}
	cases[string]{
		"up to the watermark":             {flushed(2, ok(1), ok(2), ok(2.001)), "[1 2]"},
		"stragglers too":                  {flushed(2, ok(3), ok(2.001), ok(2), ok(1)), "[4 3]"},
		"equal times in order of arrival": {flushed(9, ok(1), ok(2), ok(1), ok(1), ok(1), ok(2)), "[1 3 4 5 2 6]"},
		"no time, at once":                {flushed(0, ok(1), reply{timeless: true}), "[2]"},
	}.check(t)

	r := fresh().repeat(20, ok(0))
	for i := range 8192 {
		r.arrive(ok(float64(i)))
	}
	atTheCap := r.seen
	if r.arrive(ok(9000)); atTheCap != 20 || r.seen != 21 || !slices.IsSorted(r.send().order) {
		t.Errorf("%d turns with a full buffer, and %d in all", atTheCap, r.seen)
	}
}

func TestALateCallStillCounts(t *testing.T) {
	r := fresh().send(ok(60)).send(ok(60), reply{timeless: true}).send(refused(0, 0))
	if s := r.Snapshot(0); s.Late != 1 || s.Total.Throttled != 1 || !s.From.Equal(epoch.Time()) || !s.To.Equal(at(60).Time()) || r.last.InOrder || r.last.Timely {
		t.Errorf("%+v", s)
	}
	if r.send(reply{key: "b"}); !r.last.Timely {
		t.Error("a late call is out of order on a key that has had no later one")
	}
}

func TestCallsBeforeTheSpanOnlyWarmUp(t *testing.T) {
	r := start(engine.Options{Since: at(10), Until: at(20), History: true})
	for _, t := range []float64{9.999, 10, 20, 20.001} {
		r.send(reply{at: t, provider: shop}, reply{key: "early"})
	}
	s := r.Snapshot(0)
	k := s.Keys[0]
	if got := fmt.Sprint(len(s.Keys), k.Calls, k.Limits[1].Used, len(k.Timeline.Points()), r.Latest().Sub(epoch), r.Keys()[0].Counted, r.Keys()[1].Counted); got != "1 2 3 2 20s true false" {
		t.Error(got)
	}
	if k := start(engine.Options{Since: at(10)}).send(reply{job: "early", endpoint: "GET /early"}, ok(10)).key(10); len(k.Endpoints) != 1 || len(k.Jobs) != 1 {
		t.Errorf("a warm-up has a row: %+v, %+v", k.Endpoints, k.Jobs)
	}
	cases[call.Instant]{
		"the input begins with a call's start": {fresh().send(reply{at: 5, took: 2}, ok(9)).last.Began, at(3)},
		"or where it was watched from":         {start(engine.Options{Watched: at(1)}).send(ok(9)).last.Began, at(1)},
	}.check(t)
}

func TestWhichEventsACallRaises(t *testing.T) {
	events := func(replies ...reply) engine.Event { return fresh().send(replies...).last.Events ^ engine.OnCall }
	first, failed := ok(0), reply{status: 429, wait: 2, request: 1}
	resets := func(at, used float64) reply {
		return reply{at: at, limits: []call.Reading{{Limit: quota, Used: used, Reset: seconds(600 - at)}}}
	}
	cases[engine.Event]{
		"none":                    {events(first, ok(9.999)), 0},
		"a first call":            {events(reply{env: "dev"}), engine.OnAfterPause},
		"a pause of 10 s":         {events(first, ok(10)), engine.OnAfterPause},
		"a slow call is no pause": {events(first, reply{at: 20, took: 11}), 0},
		"a refusal":               {events(first, refused(1, 0)), engine.OnRefusal},
		"an error":                {events(first, reply{status: 404}), engine.OnFailure},
		"an early retry":          {events(failed, reply{at: 1, request: 1}), engine.OnRetry | engine.OnWait},
		"a patient one":           {events(failed, reply{at: 2, request: 1}), engine.OnRetry | engine.OnWaitedOut},
		"a swap":                  {events(failed, reply{key: "b", request: 1}), engine.OnSwap | engine.OnAfterPause},
		"none between addresses":  {events(failed, reply{key: "b", request: 1, byAddress: true}), engine.OnAfterPause},
		"the next key":            {events(reply{request: 1}, reply{key: "b", request: 1}), engine.OnNextKey | engine.OnAfterPause},
		"a near limit":            {events(first, ok(1).says(bucket, 33)), engine.OnPressure},
		"a full one":              {events(first, ok(1).says(bucket, 40)), engine.OnPressure | engine.OnFull},
		"no reply reads nothing":  {events(first, reply{status: noResponse}.says(bucket, 40)), engine.OnFailure},
		"unseen calls":            {events(resets(0, 1), resets(1, 50), ok(5)), engine.OnUnseen},
		"in a bucket":             {events(ok(0).says(bucket, 1), ok(1).says(bucket, 20), ok(5)), engine.OnUnseen},
		"not a new endpoint's":    {events(reply{endpoint: "GET /b"}.says(bucket, 1), first, ok(1).says(bucket, 20), ok(5)), 0},
		"another job":             {events(first, reply{job: "b"}), engine.OnOtherJob | engine.OnAfterPause},
		"another environment":     {events(first, reply{env: "dev"}), engine.OnOtherEnv},
		"a write":                 {events(first, reply{endpoint: "POST /"}), engine.OnWrite},
		"one that failed":         {events(first, reply{endpoint: "POST /", status: 404}), engine.OnFailure},
		"a date":                  {events(first, reply{date: epoch}), engine.OnDate},
		"a secret":                {events(first, reply{traits: call.SecretLogged}), engine.OnSecret},
	}.check(t)

	r := fresh().send(resets(0, 1), resets(1, 50), ok(5)).repeat(7, reply{at: 6, key: "sibling"}).send(reply{at: 6, key: "far", host: "h"}, resets(7, 99), ok(12))
	if got := r.last.Unseen.HostCalls; got != 7 {
		t.Errorf("%d calls by the host's other keys, want 7", got)
	}
	if k := fresh().spell("++re-").Keys()[0]; k.Calls != 4 || k.OKCalls != 2 || k.Job("a") != k.Jobs[0] || k.Job("b") != nil {
		t.Errorf("%+v", k)
	}
}

func TestARunOfFailuresCountsOnceItIsMoreThanChance(t *testing.T) {
	for letters, want := range map[string]engine.Run{
		"+dd": {}, "+dfd": {Denied: 3}, "+dddd": {Denied: 1}, "+dd+d": {}, "+ddrd": {}, "+dded": {}, "+dd-d": {Denied: 3},
		"dddddddd": {}, "ddddddddd": {Denied: 9},
		"+uu": {}, "+uuu": {Unavailable: 3, ProviderUnavailable: 3}, "+uu+u": {},
	} {
		got := fresh().spell(letters).last.Run
		got.Since = 0
		if got != want {
			t.Errorf("%s: %+v, want %+v", letters, got, want)
		}
	}
	denied, down := reply{status: 403, endpoint: "GET /admin"}, reply{status: 503}
	elsewhere, bad := reply{status: 503, key: "b"}, reply{status: 502}
	cases[engine.Run]{
		"on one endpoint":   {fresh().send(denied, ok(0), denied, ok(0), denied).last.Run, engine.Run{Denied: 3}},
		"across endpoints":  {fresh().send(ok(0), denied, reply{status: 401}, denied).last.Run, engine.Run{Denied: 3}},
		"across keys":       {fresh().send(ok(0), down, elsewhere, down).last.Run, engine.Run{ProviderUnavailable: 3, Since: at(0)}},
		"on one key of two": {fresh().send(down, down, reply{key: "b"}, down).last.Run, engine.Run{Unavailable: 3, ProviderUnavailable: 3, Since: at(0)}},
		"five 502s":         {fresh().send(ok(0), bad, bad, bad, bad, bad).last.Run, engine.Run{Since: at(0)}},
		"six server errors": {fresh().send(ok(0), bad, reply{status: 500}, reply{status: 504}, bad, down, bad).last.Run, engine.Run{Unavailable: 6, ProviderUnavailable: 6, Since: at(0)}},
		"a 501 is none":     {fresh().send(ok(0), bad, bad, bad, bad, bad, reply{status: 501}).last.Run, engine.Run{}},
	}.check(t)
}

func TestWhenARefusedRequestIsLost(t *testing.T) {
	failed := reply{status: 429, request: 1}
	lost := func(r *run, now float64) string {
		s := r.Snapshot(at(now))
		return fmt.Sprint(s.Total.Lost, s.Pending, s.LostListed)
	}
	ended := start(engine.Options{KeepLost: true}).send(ok(0), failed)
	ended.GiveUp()
	cases[string]{
		"its retry may be in flight": {lost(fresh().send(ok(0), failed), 122), "0 1 0"},
		"2 s later":                  {lost(fresh().send(ok(0), failed), 122.001), "1 0 0"},
		"not while calls wait":       {lost(fresh().send(ok(0), failed).arrive(ok(1)), 900), "0 1 0"},
		"once the program has ended": {lost(ended, 0), "1 0 1"},
		"errors only, at first":      {lost(fresh().send(failed), 0), "-1 0 0"},
		"errors only, later":         {lost(fresh().send(failed), 900), "-1 0 0"},
		"none pending while unknown": {lost(fresh().send(ok(0), failed, reply{status: 429, request: 2, endpoint: "POST /"}), 0), "-1 0 0"},
	}.check(t)
}

func TestChainGivesEveryTryOfARequest(t *testing.T) {
	var calls []call.Call
	for i, r := range []reply{
		{at: 5, status: 429, request: 1}, {status: 429, request: 1}, {at: 1, request: 2}, {request: 1, timeless: true}, {at: 5.5, request: 1, key: "b"}, {at: 9, request: 1},
	} {
		calls = append(calls, r.call())
		calls[i].Line = int64(i)
	}
	chain := func(target int) (text string) {
		for _, try := range engine.Chain(calls, calls[target]) {
			text += fmt.Sprint(try.Line, try.Paused, ", ")
		}
		return text
	}
	cases[string]{"retries and a swap": {chain(0), "1 5s, 0 500ms, 4 -1ns, "}, "no time": {chain(3), "3 -1ns, "}}.check(t)
}

func TestAKeyTakesTheBestKnownOfItsProviders(t *testing.T) {
	front, twin := &call.Provider{Name: "front"}, &call.Provider{Name: "twin", Limits: shop.Limits}
	provider := func(replies ...reply) string { return fresh().send(replies...).last.Key.Provider.Name }
	cases[string]{
		"none":           {provider(ok(0)), "the server"},
		"its host":       {provider(reply{host: "h"}), "h"},
		"any profile":    {provider(ok(0), reply{provider: front}, ok(0)), "front"},
		"more limits":    {provider(reply{provider: front}, reply{provider: shop}, reply{provider: front}), "shop"},
		"as many limits": {provider(reply{provider: shop}, reply{provider: twin}), "shop"},
	}.check(t)
}

func TestCredentialsThatAreOneKeyCountTogether(t *testing.T) {
	known := &call.Knowledge{SameKey: map[call.KeyID]call.KeyID{}}
	r := fresh().send(ok(0), reply{key: "0"})
	for i := range 30 {
		known.SameKey[call.KeyID{Name: fmt.Sprint(i)}] = call.KeyID{Name: "k"}
	}
	r.Rescope(known)
	for i := range 60 {
		r.send(reply{key: fmt.Sprint(i / 2), job: fmt.Sprint("job", i%2), byCredential: true})
	}
	s := r.Snapshot(0)
	if k := s.Keys[1]; k.Calls != 61 || len(k.Credentials) != 20 || k.Credentials[0] != "k" || k.Credentials[19] != "18" || s.Keys[0].Credentials != nil {
		t.Errorf("%d calls by %q", k.Calls, k.Credentials)
	}
	if !r.HasJob("job1") || r.HasJob("job2") {
		t.Error("HasJob is wrong")
	}
}
