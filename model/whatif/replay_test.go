package whatif

import (
	"math"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
)

func TestAReplayIsDoubtfulPast30PercentAnd5Calls(t *testing.T) {
	for c, want := range map[[2]int64]bool{
		{100, 130}: false, {100, 131}: true, {100, 70}: false, {100, 69}: true, {3, 8}: false, {3, 9}: true,
	} {
		if s := (replay{observed: c[0], baseline: forecast{nearest: c[1]}}); s.doubtful() != want {
			t.Errorf("%d observed and %d replayed: want %v", c[0], c[1], want)
		}
	}
}

func TestAChangeThatOnlySometimesWorksLeavesARefusal(t *testing.T) {
	for mean, want := range map[float64]int64{0: 0, 0.01: 1, 1.49: 1, 1.5: 2} {
		if got := wholeCalls(mean); got != want {
			t.Errorf("%v gives %d", mean, got)
		}
	}
}

func TestASuggestedRateHasAMargin(t *testing.T) {
	for _, c := range []struct {
		capacity float64
		learned  *call.Learned
		want     float64
	}{
		{3, nil, 3 / 1.05}, {2.9, nil, 2.9 / 1.12}, {3, new(call.Learned), 3 / 1.05},
		{3, &call.Learned{RateRange: [2]float64{0.5, 4}}, 0.5}, {3, &call.Learned{RateRange: [2]float64{2.9, 4}}, 3 / 1.05},
	} {
		if got := safely(serverLimit{Limit: call.Limit{Capacity: c.capacity, Window: sec}, learned: c.learned}); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAPaceIsRoundedUpByAtMostATwentieth(t *testing.T) {
	for pace, want := range map[time.Duration]time.Duration{
		500 * ms: 500 * ms, 521 * ms: 530 * ms, 1991 * ms: 2 * sec, 1901 * ms: 1910 * ms, 2001 * ms: 2100 * ms, 48 * time.Hour: 24 * time.Hour,
	} {
		if got := paceAt(1/pace.Seconds(), 0); got != want {
			t.Errorf("%v gives %v, want %v", pace, got, want)
		}
	}
}

func TestAChartDoublesItsStepAndKeepsPeaksAndSums(t *testing.T) {
	c := &chart{step: shortestSlot}
	if i := c.slotAt(51199 * ms); i != 511 || c.step != 100*ms {
		t.Fatalf("slot %d of %v", i, c.step)
	}
	c.slots[2], c.slots[3] = Slot{0.9, 1}, Slot{0.2, 2}
	if i := c.slotAt(51200 * ms); i != 256 || c.step != 200*ms || c.slots[1] != (Slot{0.9, 3}) || c.slotAt(-sec) != 0 {
		t.Errorf("slot %d of %v, the second %v", i, c.step, c.slots[1])
	}
}

func TestAnUnseenConsumerIsPlayedForTwoWindowsOrAnHour(t *testing.T) {
	for window, want := range map[time.Duration]time.Duration{20 * sec: 40 * sec, 31 * time.Minute: time.Hour} {
		s := server{limits: []serverLimit{{Limit: call.Limit{Window: window}, binding: true}, {Limit: call.Limit{Window: time.Hour}}}}
		if got := s.memory(); got != want {
			t.Errorf("%v gives %v", window, got)
		}
	}
}

func TestThePacesThatAreTriedRiseInSmallStepsTo20Times(t *testing.T) {
	if slowdowns[0] != 1 || slowdowns[len(slowdowns)-1] != 20 {
		t.Errorf("they run over %v", slowdowns)
	}
	for i, next := range slowdowns[1:] {
		if step := next / slowdowns[i]; step <= 1 || step > 1.5 {
			t.Errorf("%v follows %v", next, slowdowns[i])
		}
	}
}

func TestALongLogIsPlayedFewerTimes(t *testing.T) {
	for calls, want := range map[int]int{0: 15, 1999: 10, 2000: 9, 50_000: 1} {
		k := new(engine.Key)
		r := Recorder{keys: map[*engine.Key]*recording{k: {attempts: make([]attempt, calls)}}, recorded: calls}
		if got := r.turnsFor([]*engine.Key{k}); got != want {
			t.Errorf("%d calls are played %d times, want %d", calls, got, want)
		}
		r.Forget(k)
		if r.recorded != 0 || len(r.keys) != 0 {
			t.Errorf("%d calls of an evicted key are kept", r.recorded)
		}
	}
}
