package whatif

import (
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
)

// accepted is calls that start at the given milliseconds and take 100 ms.
func accepted(starts ...time.Duration) (attempts []attempt) {
	for _, start := range starts {
		attempts = append(attempts, attempt{start: start * ms, end: (start + 100) * ms, wait: noWait, retryOf: -1})
	}
	return attempts
}

func TestRunsAndWorkers(t *testing.T) {
	waiting := accepted(0, 15100)
	waiting[0].refused, waiting[0].wait = true, 5*sec
	for name, c := range map[string]struct {
		attempts      []attempt
		runs, workers int
	}{
		"idle for 10 s":            {accepted(0, 10100), 1, 1},
		"idle for longer":          {accepted(0, 10101), 2, 1},
		"a wait is not idleness":   {waiting, 1, 1},
		"an overlap by rounding":   {accepted(0, 97), 1, 1},
		"a real overlap":           {accepted(0, 96), 1, 2},
		"the most of several runs": {accepted(0, 1, 2, 200, 60000), 2, 3},
	} {
		if j := newDemand(c.attempts, 1, 0).jobs[0]; j.runs != c.runs || j.workers() != c.workers {
			t.Errorf("%s: %d runs and %d workers", name, j.runs, j.workers())
		}
	}
}

func TestARequestHoldsItsTriesAndWarmUpIsNoRequest(t *testing.T) {
	attempts := accepted(0, 1000, 2000, 3000, 4000)
	attempts[0].background = true
	attempts[1].refused = true
	attempts[2].refused, attempts[2].retryOf = true, 1
	attempts[3].retryOf = 2
	attempts[4].refused, attempts[4].end = true, 4005*ms
	d := newDemand(attempts, 1, 0)
	requests := d.jobs[0].requests
	if len(d.background) != 1 || len(requests) != 2 || requests[0].refusals != 2 || requests[1].refusals != 1 || requests[1].latency != 100*ms {
		t.Errorf("%d to warm up, and %+v", len(d.background), requests)
	}
}

func TestAWorkerThatIsIdleForLongHadRunOutOfWork(t *testing.T) {
	// It rests for 100 ms, and its 6 calls span 1,800 ms. So a rest is at most 3 × 100 + 2 × 300 ms.
	for last, want := range map[time.Duration]request{1800: {think: 900 * ms}, 1802: {think: 100 * ms, ready: 1802 * ms}} {
		if got := newDemand(accepted(0, 200, 400, 600, 800, last), 1, 0).jobs[0].requests[5]; got.think != want.think || got.ready != want.ready {
			t.Errorf("a call at %d ms is ready at %v, after a rest of %v", last, got.ready, got.think)
		}
	}
}

func TestARestShowsBestAfterFiveRequestsThatWereHeldUp(t *testing.T) {
	after := func(tries int, idle time.Duration, refused bool) *chain {
		return &chain{first: &attempt{start: idle}, after: &chain{tries: tries, last: &attempt{refused: refused}}}
	}
	for heldUp, want := range map[int]time.Duration{4: sec, 5: 10 * ms} {
		chains := slices.Concat(times(9, after(1, sec, false)), times(heldUp, after(2, 10*ms, false)), times(30, after(2, 0, true)))
		if got := usualThink(chains); got != want {
			t.Errorf("with %d: got %v, want %v", heldUp, got, want)
		}
	}
	if got := median([]int{4, 1, 3, 2}); got != 2 {
		t.Errorf("the lower middle of 1 to 4 is not %d", got)
	}
}

func TestGuessedRetriesEndAtTheJobsTries(t *testing.T) {
	for guessed, want := range map[bool]int{false: 1, true: 3} {
		attempts := accepted(0, 1, 2, 3, 4, 5, 6)
		for i := range attempts {
			attempts[i].retryOf, attempts[i].guessed = int32(i-1), guessed
		}
		if chains, _ := chainsOf(attempts, []int{3}); len(chains[0]) != want {
			t.Errorf("guessed: %v gives %d requests, want %d", guessed, len(chains[0]), want)
		}
	}
}

func TestPiecesOfGuessedRequestsAreCountedOnce(t *testing.T) {
	for _, c := range []struct {
		guessed     bool
		tries, want int
	}{{true, 4, 4}, {true, 11, 2}, {true, 12, 7}, {false, 4, 7}} {
		chains := append(times(6, &chain{tries: 2, guessed: c.guessed, last: &attempt{refused: true}}), &chain{tries: 1, last: new(attempt)})
		if got := len(withoutFragments(chains, c.tries)); got != c.want {
			t.Errorf("%+v: %d requests", c, got)
		}
	}
}

func TestTheRhythmIsOfTheLotsThatTheJobKeptUpWith(t *testing.T) {
	lots := []lot{{0, 4, 1999 * ms, 3 * sec}, {4, 10, 0, 5 * sec}, {10, 99, 2 * sec, 3 * sec}, {99, 100, 0, 0}}
	if size, period := rhythm(lots); size != 5 || period != 4*sec {
		t.Errorf("%v every %v", size, period)
	}
}

func TestALongLotHidesSeveralOfTheRhythm(t *testing.T) {
	for name, c := range map[string]struct {
		size        int
		took, every time.Duration
		parts       int
	}{
		"twice the size":         {20, 3 * sec, 3 * sec, 2},
		"under twice":            {19, 9 * sec, 0, 1},
		"within one period":      {20, 2999 * ms, 0, 1},
		"rounded down":           {24, 9 * sec, 3 * sec, 2},
		"rounded up":             {25, 9 * sec, 3 * sec, 3},
		"two thirds of the time": {40, 6 * sec, 2 * sec, 4},
		"through sooner":         {40, 5999 * ms, 0, 1},
	} {
		if parts, every := (lot{to: c.size, took: c.took}).hidden(10, 3*sec); parts != c.parts || every != c.every {
			t.Errorf("%s: %d parts every %v", name, parts, every)
		}
	}
}

func TestWorkKeepsItsRhythmWhileTheJobIsBehind(t *testing.T) {
	for second, want := range map[time.Duration][]time.Duration{
		150: {0, 150, 1000, 1000, 2000, 2000}, // lots of two, a second apart
		151: {0, 151, 1000, 1500, 2000, 2500}, // single requests, 500 ms apart on average
	} {
		var chains []*chain
		for _, a := range accepted(0, second, 1000, 2000, 3000, 4000) {
			chains = append(chains, &chain{first: &a})
		}
		got := readyTimes(chains, []bool{true, true, true, false, false, false}, 100*ms)
		if !slices.EqualFunc(got, want, func(a, b time.Duration) bool { return a == b*ms }) {
			t.Errorf("got %v, want %d ms", got, want)
		}
	}
}

func TestTheCallsOfAWholeSecondAreSpreadOverItsMiddle(t *testing.T) {
	attempts := accepted(0, 0, 1000)
	spread(pointersTo(attempts), 500*ms)
	if want := accepted(375, 625, 1500); !slices.Equal(attempts, want) {
		t.Errorf("got %+v", attempts)
	}
}

func TestAScaleRepeatsOrLeavesOutEvenly(t *testing.T) {
	for scale, want := range map[float64][]int32{0: {0, 1, 2, 3}, 0.5: {0, 2}, 1.5: {0, 0, 1, 2, 2, 3}, 0.1: nil} {
		var runs []int32
		for _, r := range scaled([]request{{run: 0}, {run: 1}, {run: 2}, {run: 3}}, scale) {
			runs = append(runs, r.run)
		}
		if !slices.Equal(runs, want) {
			t.Errorf("%v gives %v", scale, runs)
		}
	}
}

func TestARepeatWithinThreeTimesALongWaitIsARetry(t *testing.T) {
	for _, c := range []struct {
		wait, after time.Duration
		request     uint64
		retryOf     int32
	}{{61 * sec, 183*sec - 1, 1, 0}, {61 * sec, 183 * sec, 1, -1}, {60 * sec, 100 * sec, 1, -1}, {61 * sec, 100 * sec, 0, -1}} {
		rec := &recording{longWaits: map[jobRequest]int32{}}
		facts := &engine.Facts{Key: new(engine.Key), Job: new(engine.Job), Events: engine.OnRefusal}
		facts.Call, facts.Endpoint = &call.Call{Wait: c.wait, Request: c.request}, toOrders.endpoint
		rec.addAttempt(facts, toOrders)
		facts.Start, facts.Events = call.Instant(c.after), 0
		rec.addAttempt(facts, toOrders)
		if got := rec.attempts[1].retryOf; got != c.retryOf {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
