package model_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

// againstBucket gives an engine n calls, 8 a second at random, against a bucket of 13 that no reply states.
func againstBucket(e *model.Engine, key string, from time.Duration, n int, drain float64) {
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
	e.Add(calls)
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
