package learn

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
)

// keyNumbered returns a key with some stated limits.
func keyNumbered(number int, limits ...call.Limit) *engine.Key {
	k := &engine.Key{KeyID: call.KeyID{Name: fmt.Sprint(number)}, Number: number, Provider: new(engine.Provider)}
	k.Set = limit.NewSet(new(limit.Settings), &k.Coverage)
	k.SetProfile(k.KeyID, &call.Provider{Limits: limits})
	return k
}

func failed(k *engine.Key, at time.Duration, status call.Status) *engine.Facts {
	logged := call.NewCall(time.Unix(1_800_000_000, 0).Add(at), call.Caller{}, "", status)
	c := &engine.Facts{Key: k, Job: new(engine.Job), Events: engine.OnFailure}
	c.Call, c.At, c.Endpoint = &logged, logged.Time, new(call.Endpoint)
	if status == 429 {
		c.Events = engine.OnRefusal
	}
	return c
}

func TestOnly503sWithin16CallsOfEachOtherHintAtALimit(t *testing.T) {
	for apart, want := range map[int64]int64{16: 1, 17: 0} {
		l, k := NewLearner(nil), keyNumbered(0)
		for _, k.Calls = range []int64{100, 100 + apart} {
			l.See(failed(k, 0, 503))
		}
		if got := l.keys[k.KeyID].replies[status503]; got != want {
			t.Errorf("%d apart: %d count", apart, got)
		}
	}
}

func TestRefusalsWithRoomComeTogetherWithinTenSecondsOnAnotherKey(t *testing.T) {
	for _, c := range []struct {
		key      int
		after    time.Duration
		hasRoom  bool
		together int64
	}{{1, 10 * time.Second, true, 1}, {1, 10*time.Second + 1, true, 0}, {1, -time.Minute, true, 0}, {0, 0, true, 0}, {1, 0, false, 0}} {
		l, keys := NewLearner(nil), []*engine.Key{keyNumbered(0), keyNumbered(1)}
		first, second := failed(keys[0], 0, 429), failed(keys[c.key], c.after, 429)
		first.HasRoom, second.HasRoom = true, c.hasRoom
		l.See(first)
		l.See(second)
		if got := l.keys[second.Key.KeyID].together; got != c.together {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestAnOverloadBeatsADoubtfulLimitPastAThirdOfTheRefusals(t *testing.T) {
	for _, c := range []struct {
		together   int64
		sure, want bool
	}{{10, false, false}, {11, false, true}, {30, true, false}} {
		s := keyState{together: c.together, replies: [replies]int64{refusedOpenly: 30}}
		if got := s.overloaded([]call.LearnedLimit{bucket(5, 1, call.Learned{SureRate: c.sure})}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestEarlierCallsLackedALimitUnlessTheyHadOneOfItsPlan(t *testing.T) {
	one := func(rate float64, known call.Learned) []call.LearnedLimit {
		return []call.LearnedLimit{bucket(100, rate, known)}
	}
	sure, borrowed := call.Learned{SureRate: true}, call.Learned{Borrowed: true}
	for name, c := range map[string]struct {
		had, found []call.LearnedLimit
		want       bool
	}{
		"a first limit":      {nil, one(10, call.Learned{}), true},
		"that is borrowed":   {nil, one(10, borrowed), false},
		"under 15% off":      {one(10, borrowed), one(11.49, sure), false},
		"over":               {one(10, borrowed), one(11.51, sure), true},
		"but not for sure":   {one(10, borrowed), one(20, call.Learned{}), false},
		"a refit of its own": {one(10, sure), one(20, sure), false},
	} {
		if got := lacked(c.had, c.found); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAFitTakesAHeadersNameWithinOneCallOfItsSize(t *testing.T) {
	fits := func(sizes ...float64) (found []call.LearnedLimit) {
		for _, size := range sizes {
			found = append(found, call.LearnedLimit{Limit: call.Limit{Name: "fit", Capacity: size}})
		}
		return found
	}
	header := limit.Unused(call.Limit{Name: "header", Capacity: 40})
	stating := keyNumbered(0, call.Limit{Name: "fit", Capacity: 40, Window: time.Second})
	for name, c := range map[string]struct {
		got  []call.LearnedLimit
		want string
	}{
		"within one":           {named(fits(41, 39), keyNumbered(0), header, 0), "header fit "},
		"further":              {named(fits(38.9, 41.1), keyNumbered(0), header, 0), "fit fit-2 "},
		"a stated limit stays": {named(fits(9), stating, nil, 0), ""},
	} {
		got := ""
		for _, l := range c.got {
			got += l.Name + " "
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if statesOtherSize(stating, fits(41)) || !statesOtherSize(stating, fits(38.9)) {
		t.Error("a sibling's size is not another from more than one call off")
	}
}

func TestAHostIsFruitlessAfterEightFailedFitsInARow(t *testing.T) {
	noFits := func(n int) []call.Unlearned { return slices.Repeat([]call.Unlearned{call.NoFit}, n) }
	for name, c := range map[string]struct {
		fits []call.Unlearned
		want bool
	}{
		"eight":                   {noFits(8), true},
		"seven, and too few":      {append(noFits(7), call.TooFewRefusals), false},
		"a limit ends the run":    {append(noFits(8), call.NoReason), false},
		"too few refusals do not": {append(noFits(8), call.TooFewRefusals), true},
	} {
		var host siblings
		for _, why := range c.fits {
			host.noteFit(why)
		}
		if host.fruitless() != c.want || host.fits != 0 {
			t.Errorf("%s: %+v", name, host)
		}
	}
}

func TestAKeyWaitsForItsTurnWhileTheBudgetIsSpent(t *testing.T) {
	for left, waits := range map[int]bool{0: true, 1: false} {
		l, k := NewLearner(nil), keyNumbered(0)
		l.See(failed(k, 0, 429))
		l.budget.left = left
		l.Learn(true, false)
		if s := l.keys[k.KeyID]; (s.why == call.NoTimeToFit) != waits || s.waiting != waits {
			t.Errorf("with %d left: reason %d, waiting: %v", left, s.why, s.waiting)
		}
	}
}

func TestQuietKeysAreSoughtOnceAMinute(t *testing.T) {
	for since, want := range map[time.Duration]bool{time.Minute - 1: false, time.Minute: true} {
		l := NewLearner(nil)
		l.keys[call.KeyID{}] = new(keyState)
		if room := l.evictQuiet(call.Instant(since)); room != want || (len(l.keys) == 0) != want {
			t.Errorf("after %v: %d keys", since, len(l.keys))
		}
	}
}

func TestAHostsEvidenceEndsSoonAfterItsLastRefusal(t *testing.T) {
	l, k, far := NewLearner(nil), keyNumbered(0), keyNumbered(1)
	far.Host = "far"
	feed(&l.history, k, passed, 100)
	feed(&l.history, k, refusedOpenly, 1)
	l.history.at(100).zone = unnamedZone
	feed(&l.history, far, passed, 5)
	feed(&l.history, k, passed, 50)
	for most, want := range map[int]string{80: "80 false 69", 800: "151 true 100"} {
		calls := l.history.ofHost("", most)
		refusal := slices.IndexFunc(calls.entries, func(e *entry) bool { return e.zone != noZone })
		if got := fmt.Sprint(len(calls.entries), calls.fromStart, refusal); got != want {
			t.Errorf("at most %d: got %s, want %s", most, got, want)
		}
	}
}
