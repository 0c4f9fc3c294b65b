package retry_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/retry"
)

func (s *stream) outcomes() string {
	var parts []string
	for o, name := range []string{retry.Retried: "retried", retry.Lost: "lost", retry.MaybeLost: "maybe lost", retry.Untraced: "untraced"} {
		if s.counts[o] != 0 {
			parts = append(parts, fmt.Sprint(s.counts[o], " ", name))
		}
	}
	if s.Pending() != 0 {
		parts = append(parts, fmt.Sprint(s.Pending(), " pending"))
	}
	return strings.Join(parts, ", ")
}

func (s *stream) expired(before time.Duration) *stream {
	s.Expire(at(before))
	return s
}

func TestWhatBecomesOfARefusal(t *testing.T) {
	const never = 1e6
	failed := refused(0, 0)
	errorsOnly := to(poll)
	errorsOnly.errorsOnly = true
	other := func(at time.Duration) try { return try{at: at, url: 1} }
	cases[string]{
		"retried":                       {to(poll).send(failed, ok(9)).expired(never).outcomes(), "1 retried"},
		"only the last try is lost":     {to(poll).every(3, 9, failed).expired(never).outcomes(), "2 retried, 1 lost"},
		"pending for 2 minutes":         {to(poll).send(refused(500, 0)).expired(120_500).outcomes(), "1 pending"},
		"and then lost":                 {to(poll).send(refused(500, 0)).expired(120_501).outcomes(), "1 lost"},
		"a short wait behind a long":    {to(poll).send(refused(0, 9000), try{status: 429, url: 1}).expired(121_000).outcomes(), "1 lost, 1 pending"},
		"calls allow a minute more":     {to(poll).send(failed, other(180_000)).outcomes(), "1 pending"},
		"and then give it up":           {to(poll).send(failed, other(180_001)).outcomes(), "1 lost"},
		"they look every 15 s":          {to(poll).send(failed, other(170_000), other(185_000)).outcomes(), "1 pending"},
		"and no less often":             {to(poll).send(failed, other(170_000), other(185_001)).outcomes(), "1 lost"},
		"a log of errors only":          {errorsOnly.send(failed).expired(never).outcomes(), "1 maybe lost"},
		"other failures are not":        {to(poll).every(2, 9, try{status: 500}).expired(never).outcomes(), ""},
		"nor is a warm-up":              {to(prompts).send(try{status: 429, warmUp: true}).expired(never).outcomes(), ""},
		"nor a call with no path":       {to(poll).send(try{status: 429, noPath: true}).expired(never).outcomes(), ""},
		"a shared URL may hide a retry": {to(prompts).send(failed).expired(never).outcomes(), "1 maybe lost, 1 untraced"},
		"but not after an error":        {to(prompts).send(try{status: 500}).outcomes(), ""},
		"nor with attempt numbers":      {to(prompts).send(try{status: 429, attempt: 1}).outcomes(), "1 pending"},
		"nor with an idempotency key":   {to(prompts).send(try{status: 429, idempotency: 7}).outcomes(), "1 pending"},
		"a retry after its wait":        {to(prompts).send(refused(0, 2000), ok(2000)).outcomes(), "1 retried"},
		"a guess is not counted":        {to(prompts).send(refused(0, 2000), ok(1500), ok(2000)).outcomes(), "1 untraced"},
	}.check(t)
}

func TestLostRequestsAreListedInOrderWhenAskedFor(t *testing.T) {
	for keep, want := range map[bool]string{true: "[9s 1s]", false: "[]"} {
		s := to(poll)
		s.KeepLost = keep
		s.send(refused(0, 9000), try{status: 500, url: 1}, try{status: 429, wait: 1000, url: 2}, try{status: 429, wait: 60_000, url: 3}).expired(150_000)
		s.Release()
		var waits []time.Duration
		lost, _ := s.Lost.ByTime()
		for c := range lost {
			waits = append(waits, c.Wait)
		}
		if fmt.Sprint(waits) != want || s.outcomes() != "2 lost, 1 pending" {
			t.Errorf("with KeepLost %v: %v; %s", keep, waits, s.outcomes())
		}
	}
}

func TestAJobAwaitsARetryUntilItsLastFailureCloses(t *testing.T) {
	s := to(poll).each(2, refused(0, 0))
	for _, job := range s.jobs {
		s.send(try{url: 1})
		afterOne := job.AwaitsRetry()
		s.send(try{url: 2})
		if !afterOne || job.AwaitsRetry() {
			t.Errorf("after one retry %v, after both %v", afterOne, job.AwaitsRetry())
		}
	}
}

func TestAtTheCapOnOpenFailuresANewRetryIsStillSeen(t *testing.T) {
	s := to(poll).each(100_000, refused(0, 0))
	if got := s.outcomes(); got != "100000 pending" {
		t.Errorf("at the cap: %s", got)
	}
	if got := s.send(refused(2000, 0), ok(4000)).outcomes(); got != "1 retried, 1 maybe lost, 99999 pending" {
		t.Errorf("past it: %s", got)
	}
}

func TestALongWaitOutlastsThousandsOfRetries(t *testing.T) {
	s := to(poll).send(try{status: 429, wait: 3_000_000, url: 1})
	for i := range time.Duration(2000) {
		s.send(refused(i*1000, 4_000_000), try{at: i*1000 + 9, attempt: 2})
	}
	if got := s.expired(4_501_000).outcomes(); got != "2000 retried, 1 lost" {
		t.Error(got)
	}
}

func TestARequestThatALaterRunSendsIsNotLost(t *testing.T) {
	const nextRun = 3_600_000
	for name, c := range map[string]struct {
		endpoint string
		later    try
		lost     int64
	}{
		"the same item":           {item, try{at: nextRun, url: 1}, 1},
		"before it was given up":  {item, try{at: 125_000, url: 1}, 1},
		"another item":            {item, try{at: nextRun, url: 9}, 2},
		"on another key":          {item, try{at: nextRun, url: 1, key: "other"}, 2},
		"only to fail":            {item, try{at: nextRun, url: 1, status: 500}, 2},
		"the same prompt":         {prompts, try{at: nextRun, url: 1, body: 7}, 1},
		"another one to that URL": {prompts, try{at: nextRun, url: 1, body: 8}, 2},
	} {
		s := to(c.endpoint)
		s.KeepLost = true
		first := try{status: 429, url: 1}
		if c.endpoint == prompts {
			first.body = 7
		}
		s.send(first, try{at: 10, status: 429, url: 2, body: first.body}, c.later).Expire(at(2 * nextRun))
		_, listed := s.Lost.ByTime()
		if s.counts[retry.Lost] != c.lost || int64(listed) != c.lost || s.counts[retry.Retried] != 0 {
			t.Errorf("%s: %v, and %d listed; want %d lost", name, s.counts, listed, c.lost)
		}
	}
}

func TestAJobThatMayStillBeWaitingHasLostNothing(t *testing.T) {
	for name, c := range map[string]struct {
		tries   []try
		blocked bool
		until   time.Duration
		lost    int64
	}{
		"silent in a long block":      {[]try{refused(0, 0)}, true, 200_000, 0},
		"after the block":             {[]try{refused(0, 0)}, false, 200_000, 1},
		"told of no wait":             {[]try{{status: 429, traits: call.HeadersLogged}}, true, 200_000, 1},
		"another worker is refused":   {[]try{refused(0, 0), {at: 59_999, status: 429, url: 1}}, true, 130_000, 0},
		"it went on":                  {[]try{refused(0, 0), {at: 60_000, status: 429, url: 1}}, true, 130_000, 1},
		"half as long as a long wait": {[]try{refused(0, 600_000)}, false, 900_000, 0},
		"longer":                      {[]try{refused(0, 600_000)}, false, 900_001, 1},
	} {
		s := to(item).send(c.tries...)
		s.blocked = c.blocked
		if s.Expire(at(c.until)); s.counts[retry.Lost] != c.lost {
			t.Errorf("%s: %v", name, s.counts)
		}
	}
}
