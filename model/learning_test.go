package model_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/limiter"
	"ratetop/sources/sim"
	"ratetop/sources/simtest"
)

// bucketCalls is n calls, 8 a second at random, against a bucket of 13 that no reply states.
func bucketCalls(key string, from time.Duration, n int, drain float64) []call.Call {
	rng := rand.New(rand.NewPCG(1, uint64(from)))
	bucket := limiter.NewExact(call.Limit{Algorithm: call.LeakyBucket, Capacity: 13, Window: call.Seconds(13 / drain)})
	calls := make([]call.Call, n)
	for i := range calls {
		from += call.Seconds(rng.ExpFloat64() / 8)
		status := call.Status(429)
		if at := call.InstantOf(epoch.Add(from)); bucket.RoomAt(at, 1) == at {
			bucket.Add(at, 1, 0)
			status = 200
		}
		calls[i] = newCall(from, key, "GET /orders", status)
		calls[i].Duration = 0
	}
	return calls
}

func againstBucket(e *model.Engine, key string, from time.Duration, n int, drain float64) {
	e.Add(bucketCalls(key, from, n, drain))
	e.Finish()
}

func TestOnlyAKeysOwnFirstLimitPastTheJournalNeedsASecondReading(t *testing.T) {
	e := model.NewEngine(model.Options{})
	check := func(step string, limits int, want bool) {
		t.Helper()
		if known, needed := e.SecondReading(); len(known.Limits) != limits || needed != want {
			t.Fatalf("%s: %d limits, needed: %v", step, len(known.Limits), needed)
		}
	}
	againstBucket(e, "early", 0, 900, 4)
	check("within the journal", 1, false)
	againstBucket(e, "calm", time.Hour, 66_000, 1000)
	againstBucket(e, "borrows", 4*time.Hour, 30, 4)
	check("a borrowed limit", 2, false)
	againstBucket(e, "late", 5*time.Hour, 500, 2)
	check("a limit of its own", 3, true)
}

func TestAChangedLimitIsNotHeldAgainstEarlierCalls(t *testing.T) {
	e := model.NewEngine(model.Options{})
	explained := func() (n int64) {
		for _, c := range e.Snapshot(time.Time{}).Keys[0].ThrottledBy {
			if c.Limit != limit.UnknownCause {
				n += c.Count
			}
		}
		return n
	}
	againstBucket(e, "k", 0, 1000, 2)
	before := explained()
	againstBucket(e, "k", time.Hour, 1500, 5)
	rate := call.Rate(e.Snapshot(time.Time{}).Keys[0].Limits[0].Limit)
	if after := explained(); before < 700 || after < before || rate < 4.8 {
		t.Errorf("%d refusals were explained, and then %d at %v calls a second", before, after, rate)
	}
}

func TestABorrowedLimitNeedsASecondReadingWhereUseIsRecorded(t *testing.T) {
	for name, c := range map[string]struct {
		opts   model.Options
		needed bool
	}{
		"a report":  {model.Options{}, false},
		"headroom":  {model.Options{Step: time.Hour}, true},
		"timelines": {model.Options{History: true}, true},
	} {
		e := model.NewEngine(c.opts)
		againstBucket(e, "early", 0, 900, 4)
		e.AddMetrics(new(call.Metrics)) // which ends the journal
		againstBucket(e, "borrows", 4*time.Hour, 30, 4)
		if known, needed := e.SecondReading(); len(known.Limits) != 2 || needed != c.needed {
			t.Errorf("%s: %d limits, needed: %v", name, len(known.Limits), needed)
		}
	}
}

func TestWhatWasLearnedInPausesIsLearnedAgainAtTheEnd(t *testing.T) {
	atOnce, live := model.NewEngine(model.Options{}), model.NewEngine(model.Options{})
	againstBucket(atOnce, "k", 0, 620, 4)
	for batch := range slices.Chunk(bucketCalls("k", 0, 620, 4), 600) {
		live.Add(batch)
		live.Flush(live.Latest())
	}
	live.Finish()
	got, _ := live.SecondReading()
	if want, _ := atOnce.SecondReading(); len(want.Limits) != 1 || !reflect.DeepEqual(got.Limits, want.Limits) {
		t.Errorf("got %+v, want %+v", got.Limits, want.Limits)
	}
}

func TestTwoCredentialsOfOneBucketAreJoined(t *testing.T) {
	var jobs []sim.Job
	for _, name := range []string{"a", "b"} {
		j := simtest.Named(name, simtest.Fast)
		j.Gap, j.Items, j.Token = 450*ms, 70, "Example000000000000000"+name
		jobs = append(jobs, j)
	}
	calls := callsOf(t, simtest.Vary(jobs, sim.Server{Mall: "m"}, 1).Log())
	for _, pastJournal := range []bool{false, true} {
		e := model.NewEngine(model.Options{})
		if pastJournal {
			e.AddMetrics(new(call.Metrics))
		}
		e.Add(calls)
		e.Finish()
		if known, needed := e.SecondReading(); len(known.SameKey) == 0 || needed != pastJournal {
			t.Errorf("past the journal: %v gives %v, and a second reading is needed: %v", pastJournal, known.SameKey, needed)
		}
	}
}
