package limiter

import (
	"testing"
	"time"

	"ratetop/model/call"
)

func at(seconds float64) call.Instant { return start.Add(call.Seconds(seconds)) }

// tenIn returns a limiter of 10 calls, which has had a call at each of some times.
func tenIn(window time.Duration, a call.Algorithm, calls ...float64) Limiter {
	l := NewExact(call.Limit{Algorithm: a, Capacity: 10, Window: window})
	for _, seconds := range calls {
		l.Add(at(seconds), 1, time.Minute)
	}
	return l
}

func TestUseAfterAReading(t *testing.T) {
	const window = 20 * time.Second
	for name, c := range map[string]struct {
		limiter     Limiter
		reset       call.Instant
		asked, want float64 // after a reading of 6 at second 10
	}{
		"a bucket drains":                             {tenIn(window, call.LeakyBucket), 0, 14, 4},
		"an earlier time gives nothing back":          {tenIn(window, call.LeakyBucket), 0, 5, 6},
		"a fixed window holds until its reset":        {tenIn(window, call.FixedWindow), at(15), 14.9, 6},
		"and forgets at it":                           {tenIn(window, call.FixedWindow), at(15), 15, 0},
		"with no reset it holds for a window":         {tenIn(window, call.FixedWindow), 0, 30, 6},
		"and no longer":                               {tenIn(window, call.FixedWindow), 0, 30.1, 0},
		"with no window it holds for ten minutes":     {tenIn(0, call.FixedWindow), 0, 610, 6},
		"and no more":                                 {tenIn(0, call.FixedWindow), 0, 611, 0},
		"a sliding window with no calls holds":        {tenIn(window, call.SlidingWindow), 0, 25, 6},
		"use that its calls do not explain fades":     {tenIn(window, call.SlidingWindow, 0, 9), 0, 25, 2},
		"but not before a stated reset":               {tenIn(window, call.SlidingWindow, 0, 9), at(26), 25, 6},
		"more calls than the reading says are scaled": {tenIn(window, call.SlidingWindow, 0, 0, 0, 0, 9, 9, 9, 9), 0, 25, 3},
		"a weighted window fades in the next":         {tenIn(window, call.WeightedWindow, 1, 2), 0, 25, 4.5},
		"its two windows are scaled alike":            {tenIn(window, call.WeightedWindow, -5, -5, 1), 0, 20, 3},
		"unlogged calls are in flight at the reading": {tenIn(0, call.Concurrency, 0), 0, 10, 6},
		"and not after it":                            {tenIn(0, call.Concurrency, 0), 0, 11, 1},
	} {
		c.limiter.Anchor(Reading{Used: 6, Capacity: 10, At: at(10), Arrived: at(10), ResetAt: c.reset})
		if got := c.limiter.Used(at(c.asked)); !near(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAReadingWithNoTimeNeverAges(t *testing.T) {
	for a := range call.Algorithm(len(algorithms)) {
		if got := tenIn(time.Second, a).Aged(Reading{Used: 6, At: NoTime, Arrived: NoTime}, start); got != 6 {
			t.Errorf("%v: got %v", a, got)
		}
	}
}

func TestOnlyAFixedWindowResets(t *testing.T) {
	for a := range call.Algorithm(len(algorithms)) {
		var want call.Instant
		if a == call.FixedWindow {
			want = at(40)
		}
		if got := tenIn(20*time.Second, a, 5).ResetAt(at(25)); got != want {
			t.Errorf("%v: got %v, want %v", a, got, want)
		}
	}
	l := New(call.Limit{Algorithm: call.FixedWindow, Capacity: 10, Window: 20 * time.Second, FromFirstCall: true})
	l.Add(at(5), 1, 0)
	if open, over := l.ResetAt(at(24)), l.ResetAt(at(25)); open != at(25) || over != 0 {
		t.Errorf("from a first call: got %v while open and %v after", open, over)
	}
}

func TestWhetherATrendFillsTheLimit(t *testing.T) {
	const window = 20 * time.Second
	for name, c := range map[string]struct {
		limiter      Limiter
		rise, fullAt float64 // from second 6 to 10
		want         bool
	}{
		"a bucket that rises by two":             {tenIn(window, call.LeakyBucket), 2, 99, true},
		"a bucket that rises by rounding":        {tenIn(window, call.LeakyBucket), 1.9, 11, false},
		"a fixed window before its reset":        {tenIn(window, call.FixedWindow, 1), 1, 20, true},
		"a fixed window after it":                {tenIn(window, call.FixedWindow, 1), 9, 21, false},
		"a sliding window with calls above rate": {tenIn(window, call.SlidingWindow, 6, 7, 8), 0, 99, true},
		"a sliding window at its rate":           {tenIn(window, call.SlidingWindow, 5, 7, 8), 2, 11, false},
		"a sliding window with readings above":   {tenIn(window, call.SlidingWindow, 8), 3, 99, true},
		"a sliding window with nothing to go by": {tenIn(window, call.SlidingWindow), 9, 11, false},
		"a weighted window above its rate":       {tenIn(window, call.WeightedWindow), 2.1, 99, true},
		"a weighted window at its rate":          {tenIn(window, call.WeightedWindow), 2, 11, false},
		"calls in flight":                        {tenIn(0, call.Concurrency), 9, 11, false},
	} {
		if got := c.limiter.Fills(Trend{From: at(6), To: at(10), Rise: c.rise, FullAt: at(c.fullAt)}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestABoundedWindowForgetsACallNearlyOnTime(t *testing.T) {
	l := Sum(600 * time.Second)
	for i := range 6000 {
		l.Add(at(float64(i)/10), 1, 0)
	}
	for i := range 5000 {
		if got, want := l.Used(at(600.05+float64(i)/10)), float64(5999-i); got < want-10 || got > want+10 {
			t.Fatalf("%v calls are left, want %v within a second's", got, want)
		}
	}
	if slots := len(l.(*sliding).closed); slots > 300 {
		t.Errorf("it keeps %d slots", slots)
	}
}

func TestCallsInFlightAreCapped(t *testing.T) {
	for name, c := range map[string]struct {
		lasts time.Duration
		want  int
	}{"ended": {time.Millisecond, 8*2 + 8 + 1}, "in flight": {time.Hour, 1024}} {
		l := New(call.Limit{Algorithm: call.Concurrency, Capacity: 2})
		for i := range 2000 {
			l.Add(at(float64(i)), 1, c.lasts)
		}
		if kept := len(l.(*concurrency).flights); kept != c.want {
			t.Errorf("%s: it keeps %d calls, want %d", name, kept, c.want)
		}
	}
}
