package retry_test

import (
	"cmp"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/retry"
)

// Times in these tests are milliseconds from epoch.
const (
	epoch call.Instant = 1_800_000_000e9
	ms                 = time.Millisecond
)

func at(t time.Duration) call.Instant { return epoch.Add(t * ms) }

const poll, item, prompts = "GET /me", "PUT /products/{id}", "POST /v1/chat/completions"

// A try is a call that ends at a time. Unless it says otherwise it is accepted, takes no time and goes to one URL.
type try struct {
	at, took, wait time.Duration // took may be Unknown; a wait of 0 is none
	status         call.Status
	url            uint64
	idempotency    uint64
	body           uint32
	attempt        uint8
	model          string
	traits         call.Traits
	key, host      string
	endpoint       string
	noPath, warmUp bool
}

func ok(at time.Duration) try            { return try{at: at} }
func refused(at, wait time.Duration) try { return try{at: at, wait: wait, status: 429} }

// ledger holds a row's outcomes.
type ledger struct {
	counts              [retry.Untraced + 1]int64
	errorsOnly, blocked bool
}

func (l *ledger) Count(o retry.Outcome, n int64) { l.counts[o] += n }
func (l *ledger) ShowsAccepted() bool            { return !l.errorsOnly }

func (l *ledger) LongBlock() bool { return l.blocked }

// A stream is one job's calls, fed to a tracker as the engine does.
type stream struct {
	retry.Tracker
	ledger
	facts retry.Facts // of the latest call

	endpoint          string
	unnamed, overflow bool
	calls             int64
	sender            retry.Sender
	jobs              map[call.KeyID]*retry.Job
	rows              map[rowID]*retry.Row
}

type rowID struct {
	job      *retry.Job
	endpoint string
}

func to(endpoint string) *stream {
	return &stream{endpoint: endpoint, jobs: map[call.KeyID]*retry.Job{}, rows: map[rowID]*retry.Row{}}
}

func (s *stream) row(key call.KeyID, endpoint string) *retry.Row {
	if s.jobs[key] == nil {
		s.jobs[key] = &retry.Job{Sender: &s.sender, Key: new(key), KeyNamed: !s.unnamed, Index: int32(len(s.jobs))}
	}
	id := rowID{s.jobs[key], endpoint}
	if s.rows[id] == nil {
		s.rows[id] = &retry.Row{Job: id.job, Ledger: &s.ledger, Overflow: s.overflow}
	}
	return s.rows[id]
}

func (s *stream) send(tries ...try) *stream {
	for _, t := range tries {
		status := cmp.Or(t.status, 200)
		c := &call.Call{
			Time: at(t.at), Duration: max(t.took*ms, call.Unknown), Wait: cmp.Or(t.wait*ms, call.Unknown), Status: status, Class: status.Class(),
			Idempotency: t.idempotency, FirstTry: t.body, Attempt: t.attempt, Traits: t.traits,
		}
		if !t.noPath {
			c.Request = (t.url + 1) * 0xd6e8feb86659fd93 // spread as a hash is
		}
		if t.model != "" {
			c.Cost = &call.Cost{Model: t.model}
		}
		s.calls++
		endpoint := call.NewEndpoint(cmp.Or(t.endpoint, s.endpoint))
		turn := &call.Ordered{Call: c, Endpoint: &endpoint, Number: s.calls, Calls: 1, At: c.Time, Start: c.Start(), Counted: !t.warmUp, InOrder: true, Timely: true}
		s.Follow(turn, s.row(call.KeyID{Name: t.key, Host: t.host}, endpoint.Name), &s.facts)
	}
	return s
}

// every sends n tries like the first, a gap apart.
func (s *stream) every(n int, gap time.Duration, first try) *stream {
	for range n {
		s.send(first)
		first.at += gap
	}
	return s
}

// each sends n tries like the first, each to a URL of its own.
func (s *stream) each(n int, first try) *stream {
	for range n {
		first.url++
		s.send(first)
	}
	return s
}

// none is the tie of a call that repeats nothing.
const none retry.Tie = 0

func (s *stream) tie(tries ...try) retry.Tie { return s.send(tries...).facts.Tie }

// repeated is the number, from 1, of the call that the last one repeats, or 0.
func (s *stream) repeated(tries ...try) int64 {
	if of := s.send(tries...).facts.Of; of != nil {
		return of.Number
	}
	return 0
}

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
