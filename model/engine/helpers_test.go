package engine_test

import (
	"cmp"
	"math"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/snapshot"
)

// Times in these tests are seconds from epoch, which is on the hour.
const epoch call.Instant = 1_800_000_000e9

func seconds(s float64) time.Duration { return time.Duration(math.Round(s*1000)) * time.Millisecond }
func at(s float64) call.Instant       { return epoch.Add(seconds(s)) }

var (
	bucket = call.Limit{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket}
	quota  = call.Limit{Name: "quota", Capacity: 3000, Window: 10 * time.Minute}
	shop   = &call.Provider{Name: "shop", Limits: []call.Limit{bucket, quota}}
)

// noResponse is the status of a reply that never came, since 0 stands for 200 here.
const noResponse call.Status = 999

// A reply is a call that ends at a time. Unless it says otherwise it is job "a"'s GET / on key "k", and accepted at once.
type reply struct {
	at, took, wait                float64 // a wait of 0 is none
	status                        call.Status
	key, host, job, env, endpoint string
	provider                      *call.Provider
	limits                        []call.Reading
	unsized                       *call.Reading
	request                       uint64
	traits                        call.Traits
	date                          call.Instant
	zones                         *call.Zones
	gate                          *call.Gate
	address                       string
	forwarded                     bool // it failed behind the gateway
	byCredential                  bool
	byAddress, timeless           bool
}

func ok(at float64) reply            { return reply{at: at} }
func refused(at, wait float64) reply { return reply{at: at, wait: wait, status: 429} }

func (r reply) says(l call.Limit, used float64) reply {
	r.limits = append(r.limits, call.Reading{Limit: l, Used: used, Reset: call.Unknown})
	return r
}

func (r reply) call() call.Call {
	who := call.Caller{Key: cmp.Or(r.key, "k"), Host: r.host, Job: cmp.Or(r.job, "a"), Env: r.env, Provider: r.provider, Kind: call.ByUser}
	who.Zones, who.Address, who.Forwarded = r.zones, r.address, r.forwarded
	if r.byCredential {
		who.Kind = call.ByCredential
	}
	if r.byAddress {
		who.Kind = call.ByAddress
	}
	c := call.NewCall(at(r.at).Time(), who, cmp.Or(r.endpoint, "GET /"), cmp.Or(r.status, 200)%noResponse)
	c.Duration, c.Wait = seconds(r.took), cmp.Or(seconds(r.wait), call.Unknown)
	c.Limits, c.Unsized, c.Request, c.Traits, c.Date = r.limits, r.unsized, r.request, r.traits, r.date
	c.Gate = r.gate
	if r.timeless {
		c.Time, c.Duration = 0, call.Unknown
	}
	return c
}

// A run is an engine with a judge that records what it sees, and finds what it is told to.
type run struct {
	*engine.Engine
	lines     int64
	seen      int
	last      engine.Facts
	order     []int64 // the lines, as they had their turns
	forgotten []string
	findings  map[string][]engine.Finding // by key or provider
}

func start(opts engine.Options) *run {
	r := &run{findings: map[string][]engine.Finding{}}
	opts.NearLimit, opts.Observers, opts.Judge = 0.8, []engine.Observer{r}, r
	r.Engine = engine.New(opts)
	return r
}

func fresh() *run { return start(engine.Options{}) }

func (r *run) See(c *engine.Facts) {
	r.seen++
	r.last, r.order = *c, append(r.order, c.Call.Line)
}

func (r *run) Forget(k *engine.Key) { r.forgotten = append(r.forgotten, k.Name) }

func (r *run) Key(k *engine.Key, view func() *snapshot.Key) []engine.Finding {
	if r.findings[k.Name] == nil {
		return nil
	}
	return r.findings[view().Name]
}

func (r *run) Provider(p *engine.Provider) []engine.Finding { return r.findings[p.Name] }

// arrive leaves the calls waiting for their turn.
func (r *run) arrive(replies ...reply) *run {
	for _, next := range replies {
		c := next.call()
		r.lines++
		c.Line = r.lines
		r.Add([]call.Call{c})
	}
	return r
}

func (r *run) send(replies ...reply) *run {
	r.arrive(replies...).Finish()
	return r
}

func (r *run) repeat(n int, next reply) *run {
	for range n {
		r.send(next)
	}
	return r
}

// spell sends a call a second, from 0, for each letter: accepted, refused, denied, forbidden, unavailable, an error or none.
func (r *run) spell(letters string) *run {
	statuses := map[rune]call.Status{'+': 200, 'r': 429, 'd': 401, 'f': 403, 'u': 503, 'e': 404, '-': noResponse}
	for i, letter := range letters {
		r.send(reply{at: float64(i), status: statuses[letter]})
	}
	return r
}

func (r *run) key(now float64) *snapshot.Key { return r.Snapshot(at(now)).Keys[0] }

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
