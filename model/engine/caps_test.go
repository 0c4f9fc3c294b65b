package engine_test

import (
	"slices"
	"strconv"
	"testing"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/snapshot"
)

func TestPastACapTotalsStayExactAndNewTroubleShows(t *testing.T) {
	for name, c := range map[string]struct {
		most int
		call func(name string, status call.Status) reply
		rows func(*snapshot.Key) []snapshot.Row
	}{
		"jobs": {200, func(name string, status call.Status) reply { return reply{job: name, status: status, request: 1} },
			func(k *snapshot.Key) []snapshot.Row { return k.Jobs }},
		"endpoints": {10_000, func(name string, status call.Status) reply { return reply{endpoint: name, status: status, request: 1} },
			func(k *snapshot.Key) []snapshot.Row { return k.Endpoints }},
	} {
		r := fresh()
		for i := range c.most + 5 {
			r.send(c.call(strconv.Itoa(i), 200))
		}
		// Refusals get a tenth more rows, of which the overflow row is one.
		for i := range c.most/10 + 2 {
			r.send(c.call(strconv.Itoa(c.most+i), 429))
		}
		k := r.key(0)
		rows := c.rows(k)
		if got := rows[0]; len(rows) != c.most+c.most/10 || got.Name != snapshot.Overflow || got.Calls != 8 || got.Throttled != 3 || got.Retried != 0 {
			t.Errorf("%s: %d rows, the first %+v", name, len(rows), got)
		}
		if k.Calls != r.lines {
			t.Errorf("%s: %d of %d calls", name, k.Calls, r.lines)
		}
	}
}

// One engine serves all of this, since filling it takes most of the package's time.
func TestAtTheCapOnKeysStaleOnesAreEvicted(t *testing.T) {
	r := start(engine.Options{Brief: true})
	r.send(reply{key: "blocked", status: 429, wait: 9000}, reply{key: "refused", status: 429}, reply{key: "awaited", status: 503, wait: 9000, request: 1})
	for i := range 150_000 + 2 {
		r.send(reply{at: float64(i) / 1000, key: strconv.Itoa(i)})
	}
	r.send(reply{at: 150, key: "newly-refused", status: 429, endpoint: "GET /new"})
	keys := r.Keys()
	if len(keys) != 150_002 || keys[150_000].Name != snapshot.Overflow || keys[150_001].Name != "newly-refused" || r.seen != 150_001 {
		t.Fatalf("%d keys after %d turns", len(keys), r.seen)
	}

	// It looks every 256 calls, and once a minute.
	evictedBy := func(now float64) int { return len(r.repeat(257, reply{at: now, key: "0"}).forgotten) }
	if early, soon, later := evictedBy(600), evictedBy(659.999), evictedBy(660); early != 0 || soon != 0 || later != 30_000 {
		t.Fatalf("%d, %d and %d keys are evicted", early, soon, later)
	}
	if r.forgotten[0] != "1" || r.forgotten[29_999] != "30000" {
		t.Errorf("evicted: from %s to %s", r.forgotten[0], r.forgotten[29_999])
	}
	if k := r.send(reply{at: 660, key: "1"}).last.Key; k.Name != "1" || k.Calls != 1 || k.Number >= 150_000 {
		t.Errorf("a key that comes back is %+v", k)
	}
	if evictedBy(7000) != 30_000 {
		t.Error("keys are evicted below the cap")
	}

	s := r.Snapshot(0)
	if s.Total.Calls != r.lines || s.KeyCount() != 120_003 || !slices.ContainsFunc(s.Endpoints, func(e snapshot.Row) bool { return e.Name == "GET /new" }) {
		t.Errorf("%d of %d calls, on %d keys", s.Total.Calls, r.lines, s.KeyCount())
	}
	var overflow int64
	for k := range s.AllKeys() {
		if k.Name == snapshot.Overflow {
			overflow = k.Calls
			break
		}
	}
	if overflow != 30_005 {
		t.Errorf("the overflow key has %d calls", overflow)
	}
}
