package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

// A Server has Cafe24's three limits for each key.
type Server struct {
	BucketPerAPI bool
	HideBucket   bool          // sends no X-Api-Call-Limit
	ShowUsage    bool          // sends the two usage percentages
	HideWait     bool          // sends no Retry-After
	Wait         time.Duration // for a full bucket; 2 to 8 s when zero
	Behind       time.Duration // sends a Date, from a clock this far behind
	Mall         string        // the host of every key, when they are all one mall's
	OneBucket    bool          // all keys share their limits
	Faults       []Fault
	Silent       map[string]Silent // by key: those of other APIs
}

// A Silent API has one bucket, and sends no header about it.
type Silent struct {
	Host                     string
	Capacity, DrainPerSecond float64
}

// A Fault makes calls fail whatever their limits say.
type Fault struct {
	From, To time.Duration
	Key      string // empty for all
	Status   int
}

const (
	capacity, drainPerSecond = 40, 2
	callQuota, timeQuota     = 3000, 600 * time.Second
	window                   = 10 * time.Minute
)

type server struct {
	Server
	rng     *rand.Rand
	buckets map[string]*bucket
	quotas  map[string]*quota
}

type bucket struct {
	level float64
	at    time.Duration
}

type quota struct {
	calls []spent
	busy  time.Duration
}

type spent struct{ at, took time.Duration }

type reply struct {
	status     int
	took, wait time.Duration
	level      float64
	calls      int
	busy       time.Duration
}

func newServer(s Server, rng *rand.Rand) *server {
	return &server{s, rng, map[string]*bucket{}, map[string]*quota{}}
}

func (s *server) answer(now time.Duration, key, request string, latency time.Duration) reply {
	r := reply{status: http.StatusOK, took: latency}
	for _, f := range s.Faults {
		if now >= f.From && now < f.To && (f.Key == "" || f.Key == key) {
			r.status = f.Status
		}
	}
	if api, ok := s.Silent[key]; ok {
		return s.answerSilently(now, key, api, r)
	}
	if s.OneBucket {
		key = ""
	}
	q, name := s.quotas[key], key
	if q == nil {
		q = new(quota)
		s.quotas[key] = q
	}
	for len(q.calls) > 0 && now-q.calls[0].at >= window {
		q.busy, q.calls = q.busy-q.calls[0].took, q.calls[1:]
	}
	if s.BucketPerAPI {
		name += request
	}
	b := s.drained(name, now, drainPerSecond)

	switch {
	case r.status == http.StatusTooManyRequests, r.status == http.StatusServiceUnavailable:
		r.wait = 5 * time.Second
	case r.status != http.StatusOK:
	case len(q.calls) >= callQuota || q.busy >= timeQuota:
		r.status, r.wait = http.StatusTooManyRequests, (q.calls[0].at+window-now).Truncate(time.Second)+time.Second
	case b.level > capacity-1:
		if r.status, r.wait = http.StatusTooManyRequests, s.Wait; s.Wait == 0 {
			r.wait = []time.Duration{2, 2, 3, 5, 8}[s.rng.IntN(5)] * time.Second
		}
	default:
		b.level++
	}
	if r.status != http.StatusOK {
		r.took = time.Duration(12+s.rng.IntN(18)) * time.Millisecond
	}
	if s.HideWait {
		r.wait = 0
	}
	q.calls, q.busy = append(q.calls, spent{now, r.took}), q.busy+r.took
	r.level, r.calls, r.busy = b.level, len(q.calls), q.busy
	return r
}

func (s *server) drained(name string, now time.Duration, perSecond float64) *bucket {
	b := s.buckets[name]
	if b == nil {
		b = new(bucket)
		s.buckets[name] = b
	}
	b.level, b.at = max(b.level-perSecond*(now-b.at).Seconds(), 0), now
	return b
}

func (s *server) answerSilently(now time.Duration, key string, api Silent, r reply) reply {
	if b := s.drained(key, now, api.DrainPerSecond); b.level > api.Capacity-1 {
		r.status, r.took = http.StatusTooManyRequests, 15*time.Millisecond
	} else {
		b.level++
	}
	return r
}

// headers writes a reply's headers as the members of a JSON object.
func (s *server) headers(r reply, at time.Time) string {
	var list []string
	if !s.HideBucket && (r.status < 400 || r.status == http.StatusTooManyRequests) {
		list = append(list, fmt.Sprintf(`"x-api-call-limit":"%.0f/%d"`, math.Ceil(r.level), capacity))
	}
	if s.ShowUsage {
		list = append(list, fmt.Sprintf(`"x-cafe24-call-usage":"%.2f","x-cafe24-time-usage":"%.2f"`,
			100*float64(r.calls)/callQuota, 100*r.busy.Seconds()/timeQuota.Seconds()))
	}
	if s.Behind != 0 {
		list = append(list, fmt.Sprintf(`"date":%q`, at.Add(-s.Behind).UTC().Format(http.TimeFormat)))
	}
	if r.wait > 0 {
		list = append(list, fmt.Sprintf(`"retry-after":"%.0f"`, r.wait.Seconds()))
	}
	return strings.Join(list, ",")
}
