package learn_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/limiter"
)

const start = call.Instant(1_790_000_000 * time.Second)

// A client sends 8 calls a second at random against a bucket that is empty at first.
type client struct {
	key         string
	from        time.Duration
	calls       int
	size, drain float64
	refusal     call.Status // 429 when zero
}

func (c client) play() (calls []call.Call) {
	r := rand.New(rand.NewPCG(uint64(len(c.key)), uint64(c.from)))
	bucket := limiter.NewExact(call.Limit{Algorithm: call.LeakyBucket, Capacity: c.size, Window: call.Seconds(c.size / c.drain)})
	at := start.Add(c.from)
	for range c.calls {
		at = at.Add(call.Seconds(r.ExpFloat64() / 8))
		status := cmp.Or(c.refusal, 429)
		if bucket.RoomAt(at, 1) == at {
			bucket.Add(at, 1, 0)
			status = 200
		}
		calls = append(calls, call.Call{
			Time: at, Wait: call.Unknown, Status: status, Class: status.Class(), Endpoint: unique.Make("GET /orders"),
			Caller: unique.Make(call.Caller{Key: c.key, Job: "sync", Host: "api.example", Kind: call.ByName}),
		})
	}
	return calls
}

func engineOf(logs ...[]call.Call) *model.Engine {
	e := model.NewEngine(model.Options{})
	e.Add(slices.SortedStableFunc(slices.Values(slices.Concat(logs...)), func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) }))
	e.Finish()
	return e
}

// limitOf returns a key's learned limit, or the zero value.
func limitOf(e *model.Engine, key string) call.LearnedLimit {
	for id, limits := range e.Snapshot(time.Time{}).Knowledge.Limits {
		if id.Name == key {
			return limits[0]
		}
	}
	return call.LearnedLimit{}
}

func is(l call.LearnedLimit, size, drain float64) bool {
	return math.Abs(l.Capacity-size) <= 0.02*size && math.Abs(call.Rate(l.Limit)-drain) <= 0.01*drain
}

func TestALongLogKeepsTheSizeThatItsStartShowed(t *testing.T) {
	for _, calls := range []int{3000, 20_000, 140_000} {
		e := engineOf(client{key: "a", calls: calls, size: 100, drain: 4}.play())
		if l := limitOf(e, "a"); !is(l, 100, 4) || !l.Confident {
			t.Errorf("%d calls: got %+v", calls, l)
		}
		if _, needed := e.SecondReading(); needed {
			t.Errorf("%d calls: it asks for a second reading", calls)
		}
	}
}

func TestABucketThatIsAlwaysFullGetsItsSizeOnceItRunsDry(t *testing.T) {
	e := engineOf(client{key: "a", calls: 6000, size: 100, drain: 4}.play()[1000:])
	if l := limitOf(e, "a"); !l.AtLeast || l.Confident || !l.SureRate || l.Capacity > 100 {
		t.Errorf("while full: got %+v", l)
	}
	for batch := range slices.Chunk(client{key: "a", from: time.Hour, calls: 20_000, size: 100, drain: 4}.play(), 500) {
		e.Add(batch)
		e.Finish()
	}
	if l := limitOf(e, "a"); !is(l, 100, 4) || l.AtLeast || !l.Confident {
		t.Errorf("after a pause: got %+v", l)
	}
}

func TestALimitLearnedPastTheJournalAsksForASecondReading(t *testing.T) {
	e := engineOf(client{key: "calm", calls: 66_000, size: 1e6, drain: 100}.play(), client{key: "a", from: 3 * time.Hour, calls: 500, size: 13, drain: 4}.play())
	if known, needed := e.SecondReading(); !needed || len(known.Limits) != 1 || !is(limitOf(e, "a"), 13, 4) {
		t.Errorf("got %v and %+v", needed, known)
	}
}

func TestAKeyBorrowsALimitThatHoldsForIt(t *testing.T) {
	e := engineOf(
		client{key: "busy", calls: 900, size: 13, drain: 4}.play(),
		client{key: "few", from: time.Hour, calls: 35, size: 13, drain: 4}.play(),
		client{key: "many", from: 2 * time.Hour, calls: 200, size: 13, drain: 4}.play(),
		client{key: "other", from: 3 * time.Hour, calls: 9, size: 2, drain: 1}.play(),
	)
	if l := limitOf(e, "few"); !is(l, 13, 4) || !l.Borrowed || l.Confident {
		t.Errorf("with few refusals: got %+v", l)
	}
	if l := limitOf(e, "many"); l.Limit != limitOf(e, "busy").Limit || l.Borrowed || !l.Confident {
		t.Errorf("with many: got %+v", l)
	}
	if l := limitOf(e, "other"); l.Capacity != 0 {
		t.Errorf("under another limit: got %+v", l)
	}
}

func TestALimitThatChangesIsFittedAgain(t *testing.T) {
	e := engineOf(client{key: "a", calls: 1000, size: 13, drain: 5}.play())
	e.Add(client{key: "a", from: time.Hour, calls: 1000, size: 13, drain: 2}.play())
	e.Finish()
	if l := limitOf(e, "a"); math.Abs(call.Rate(l.Limit)-2) > 0.05 {
		t.Errorf("got %+v", l)
	}
}

func TestOtherStatusesCanBeALimitsRefusals(t *testing.T) {
	for status, want := range map[call.Status]call.Status{503: 503, 403: 403, 500: 0} {
		l := limitOf(engineOf(client{key: "a", calls: 500, size: 13, drain: 4, refusal: status}.play()), "a")
		if l.RefusesWith != want || is(l, 13, 4) != (want != 0) {
			t.Errorf("%d: got %+v", status, l)
		}
	}
}

func TestSpansGiveNoSureLimit(t *testing.T) {
	calls := client{key: "a", calls: 500, size: 13, drain: 4}.play()
	calls[0].Traits |= call.Sampled
	if l := limitOf(engineOf(calls), "a"); !is(l, 13, 4) || l.Confident || l.SureRate {
		t.Errorf("got %+v", l)
	}
}

func TestAJobThatLogsErrorsOnlyHidesTheLimit(t *testing.T) {
	calls := client{key: "a", calls: 500, size: 13, drain: 4}.play()
	for i := range calls {
		if calls[i].Status == 429 && i%2 == 0 {
			calls[i].Caller = unique.Make(call.Caller{Key: "a", Job: "report", Host: "api.example", Kind: call.ByName})
		}
	}
	if l := limitOf(engineOf(calls), "a"); l.Capacity != 0 {
		t.Errorf("got %+v", l)
	}
}

func TestPastTheCapOnKeysOnlyQuietOnesMakeRoom(t *testing.T) {
	var others []call.Call
	refused := client{calls: 1, size: 0.5, drain: 1}.play()[0]
	for i := range 10_000 {
		refused.Caller = unique.Make(call.Caller{Key: strconv.Itoa(i), Job: "sync", Host: "other.example", Kind: call.ByName})
		others = append(others, refused)
	}
	for _, c := range []struct {
		others int
		after  time.Duration
		want   bool
	}{{9999, 10 * time.Second, true}, {10_000, 10 * time.Second, false}, {10_000, 2 * time.Hour, true}} {
		e := engineOf(others[:c.others], client{key: "a", from: c.after, calls: 300, size: 13, drain: 4}.play())
		if l := limitOf(e, "a"); is(l, 13, 4) != c.want {
			t.Errorf("%+v: got %+v", c, l)
		}
	}
}

func TestALimitIsRefinedWhileAFitHasTheFirstCalls(t *testing.T) {
	calls := client{key: "a", calls: 600, size: 13, drain: 4}.play()
	e := engineOf(calls[:200])
	early := limitOf(e, "a")
	e.Add(calls[200:])
	e.Finish()
	if l := limitOf(e, "a"); early.Refusals == 0 || l.Refusals < 2*early.Refusals {
		t.Errorf("it rests on %d refusals, and then on %d", early.Refusals, l.Refusals)
	}
}
