package limiter

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"ratetop/model/call"
)

const start = call.Instant(1_800_000_000 * time.Second)

// TestConformance holds every algorithm to what gauges, blame, what-if and learning rely on.
func TestConformance(t *testing.T) {
	for algorithm := range call.Algorithm(len(algorithms)) {
		for name, build := range map[string]func(call.Limit) Limiter{"bounded": New, "exact": NewExact} {
			t.Run(algorithm.String()+"/"+name, func(t *testing.T) {
				for seed := range uint64(20) {
					rng := rand.New(rand.NewPCG(seed, 1))
					limit := call.Limit{Algorithm: algorithm, Capacity: float64(1 + rng.IntN(50)), Window: time.Duration(1+rng.IntN(60)) * time.Second}
					limit.FromFirstCall = seed%2 == 0
					checkUnused(t, build(limit), limit)
					checkGreedyClient(t, build(limit), limit, rng)
					checkAnchor(t, build(limit), limit)
					if name == "exact" {
						limit.Counts = []call.Counts{call.CountsAccepted, call.CountsAccepted, call.CountsAll}[seed%3]
						checkBatchForm(t, limit, rng)
					}
				}
			})
		}
	}
}

func checkUnused(t *testing.T, l Limiter, limit call.Limit) {
	t.Helper()
	if l.Used(start) != 0 || l.RoomAt(start, limit.Capacity) != start {
		t.Fatalf("%+v does not start empty", limit)
	}
	if room := l.RoomAt(start, limit.Capacity+1); room != 0 {
		t.Fatalf("%+v promises room at %v for a call that is larger than it", limit, room)
	}
}

// checkGreedyClient sends each call as soon as it fits.
func checkGreedyClient(t *testing.T, l Limiter, limit call.Limit, rng *rand.Rand) {
	t.Helper()
	now, end, calls := start, start.Add(20*limit.Window), 0.0
	for ; now < end; calls++ {
		now = now.Add(time.Duration(rng.IntN(1000)) * time.Microsecond)
		room := l.RoomAt(now, 1)
		switch {
		case room < now:
			t.Fatalf("%+v: room at %v, before %v", limit, room, now)
		case l.Used(room)+1 > limit.Capacity+1e-6:
			t.Fatalf("%+v: no room at the time promised: %v used", limit, l.Used(room))
		case room.Sub(now) > time.Millisecond && l.Used(room.Add(-time.Millisecond))+1 <= limit.Capacity:
			t.Fatalf("%+v: room came before the time promised", limit)
		}
		now = room
		before := l.Used(now)
		l.Add(now, 1, limit.Window)
		if after := l.Used(now); math.Abs(after-before-1) > 1e-6 || l.Used(now.Add(limit.Window/3)) > after {
			t.Fatalf("%+v: use went from %v to %v, or rose with no call", limit, before, after)
		}
	}
	if most := 21*limit.Capacity + 1; calls > most*1.01 || calls < 9*limit.Capacity {
		t.Fatalf("%+v let %v calls through in 20 windows", limit, calls)
	}
	if used := l.Used(now.Add(2*limit.Window + time.Second)); used != 0 {
		t.Fatalf("%+v still holds %v after two idle windows", limit, used)
	}
}

func checkAnchor(t *testing.T, l Limiter, limit call.Limit) {
	t.Helper()
	l.Add(start, 1, limit.Window)
	r := Reading{Used: limit.Capacity, Capacity: limit.Capacity, At: start, Arrived: start}
	l.Anchor(r)
	later := start.Add(2*limit.Window + time.Second)
	if l.Used(start) != r.Used || l.Aged(r, start) != r.Used || l.RoomAt(start, 1) <= start || l.Used(later) != 0 || l.Aged(r, later) != 0 {
		t.Fatalf("%+v: after a full reading, %v is used and room comes at %v", limit, l.Used(start), l.RoomAt(start, 1))
	}
}

// checkBatchForm plays random calls against a Limiter, and wants the same loads from the batch form: of all calls, and
// of the later ones alone from where it says that they are known.
func checkBatchForm(t *testing.T, limit call.Limit, rng *rand.Rand) {
	t.Helper()
	l, shape := NewExact(limit), ShapeOf(limit)
	var calls []Call
	var want []float64
	now := start.Add(call.Seconds(1000 * rng.Float64()))
	for i := range 600 {
		now = now.Add(time.Millisecond + call.Seconds(rng.ExpFloat64()*0.8*limit.Window.Seconds()/limit.Capacity))
		if i%150 == 149 {
			now = now.Add(call.Seconds(4 * rng.Float64() * limit.Window.Seconds()))
		}
		lasts := call.Seconds(2 * rng.Float64() * limit.Window.Seconds())
		c := Call{At: now.Sub(start).Seconds(), End: now.Add(lasts).Sub(start).Seconds()}
		want = append(want, l.Used(now))
		if l.RoomAt(now, 1) != now {
			c.Outcome = Refused
		}
		if shape.Counting.Includes(c.Outcome) {
			l.Add(now, 1, lasts)
		}
		calls = append(calls, c)
	}
	compare := func(calls []Call, want []float64) {
		t.Helper()
		trace := traceOf(calls)
		for i := trace.Measure(shape, len(calls)); i < len(calls); i++ {
			load := max(trace.Loads[i], 0)
			// A fixed window's refusals change nothing, so it may leave them out.
			same := math.Abs(load-want[i]) < 1e-4 || limit.Algorithm == call.FixedWindow && min(load, want[i]) >= limit.Capacity
			if !same || shape.Step() == 1 && load != math.Round(load) {
				t.Fatalf("%+v: call %d met %v, want %v", shape, i, load, want[i])
			}
		}
	}
	compare(calls, want)
	if shape.Window > 0 && !shape.FromFirstCall {
		shape.InUse = true
		compare(calls[100:], want[100:])
	}
}
