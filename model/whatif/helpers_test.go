package whatif

import (
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/engine"
	"ratetop/model/limit"
)

// cases holds what each case gave, and what it should have.
type cases[T comparable] map[string]struct{ got, want T }

func (all cases[T]) check(t *testing.T) {
	t.Helper()
	for name, c := range all {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

var (
	toOrders   = &route{endpoint: &call.Endpoint{Name: "GET /orders"}}
	toSearch   = &route{endpoint: &call.Endpoint{Name: "GET /search"}}
	searchOnly = &call.Routes{Name: "/search", Covers: func(endpoint string) bool { return strings.HasSuffix(endpoint, "/search") }}

	// twoASecond is a limit that a burst can fill, and hourly one that it cannot.
	twoASecond  = call.Limit{Name: "bucket", Capacity: 40, Window: 20 * sec, Algorithm: call.LeakyBucket}
	hourly      = call.Limit{Name: "hour", Capacity: 3600, Window: time.Hour}
	callTime    = call.Limit{Name: "time", Capacity: 60, Window: time.Minute, Unit: call.InSeconds}
	searchLimit = call.Limit{Name: "search", Capacity: 21, Window: 20 * sec, Algorithm: call.LeakyBucket, Routes: searchOnly}
)

func scoped(scope call.Scope, l call.Limit) call.Limit {
	l.Scope = scope
	return l
}

// replayOf returns a key "k" with some limits and no calls.
func replayOf(limits ...call.Limit) *replay {
	k := &engine.Key{KeyID: call.KeyID{Name: "k", Host: "h"}}
	k.Set = limit.NewSet(new(limit.Settings), &k.Coverage)
	k.SetProfile(k.KeyID, &call.Provider{Limits: limits})
	s := &replay{key: k, recording: new(recording), demand: new(demand), server: &server{key: k.KeyID}}
	s.group = &group{members: []*replay{s}}
	for _, l := range k.Limits {
		s.server.limits = append(s.server.limits, serverLimit{Limit: l.Limit, source: l, binding: l.Binding()})
	}
	return s
}

// refusing puts a refusal down to each of the limits.
func (s *replay) refusing() *replay {
	for _, l := range s.key.Limits {
		l.Refusals++
		s.key.Refusals++
	}
	return s
}

// withJob adds a job of one worker, whose requests each took one attempt.
func (s *replay) withJob(name string, requests ...request) *replay {
	number := len(s.key.Jobs)
	s.key.Jobs = append(s.key.Jobs, &engine.Job{Name: name, Number: number})
	j := new(job)
	for _, r := range requests {
		r.workers = 1
		j.requests = append(j.requests, r)
		s.recording.attempts = append(s.recording.attempts, attempt{job: int32(number), route: r.route, end: r.latency})
	}
	s.demand.jobs = append(s.demand.jobs, j)
	return s
}

// logging adds a job of which only the counts of calls are known. They have no durations.
func (s *replay) logging(name string, accepted, refused int64) *replay {
	j := &coverage.Job{Name: name}
	for status, calls := range map[call.Status]int64{200: accepted, 429: refused} {
		if c := call.NewCall(time.Time{}, call.Caller{}, "", status); calls > 0 {
			s.key.Coverage.Count(j, &call.Ordered{Call: &c, Endpoint: toOrders.endpoint, Calls: calls}, accepted > 0)
		}
	}
	return s.withJob(name)
}

func acceptedOn(r *route) request { return request{work: work{route: r}} }
func refusedOn(r *route) request  { return request{work: work{route: r}, refusals: 1} }
