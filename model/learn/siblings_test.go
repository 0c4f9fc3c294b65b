package learn_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/limit"
)

// pastTheJournal is a log whose first key teaches a bucket of 13 that drains 4 a second, and which then fills the journal.
func pastTheJournal() []call.Call {
	teacher := client{key: "teacher", calls: 900, size: 13, drain: 4}
	calm := client{key: "calm", from: time.Hour, calls: 66_000, size: 1e6, drain: 100}
	return slices.Concat(teacher.play(), calm.play())
}

func unexplained(e *model.Engine) (n int64) {
	for _, k := range e.Snapshot(time.Time{}).Keys {
		for _, c := range k.ThrottledBy {
			if c.Limit == limit.UnknownCause {
				n += c.Count
			}
		}
	}
	return n
}

func TestOnlyAnotherPlanOrUseOverTimeNeedsASecondReading(t *testing.T) {
	opening := pastTheJournal()
	for name, c := range map[string]struct {
		opts        model.Options
		size, drain float64
		needed      bool
	}{
		"the same plan": {size: 13, drain: 4},
		"a larger one":  {size: 40, drain: 4, needed: true},
		"a slower one":  {size: 13, drain: 2, needed: true},
		"headroom":      {opts: model.Options{Step: time.Hour}, size: 13, drain: 4, needed: true},
		"timelines":     {opts: model.Options{History: true}, size: 13, drain: 4, needed: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := model.NewEngine(c.opts)
			e.Add(opening)
			e.Add(client{key: "late", from: 5 * time.Hour, calls: 900, size: c.size, drain: c.drain}.play())
			e.Finish()
			if l := limitOf(e, "late"); !is(l, c.size, c.drain) || !l.Confident {
				t.Errorf("got %+v", l)
			}
			if _, needed := e.SecondReading(); needed != c.needed {
				t.Errorf("a second reading is needed: %v", needed)
			}
			if n := unexplained(e); !c.needed && n > 0 {
				t.Errorf("%d refusals have no cause", n)
			}
		})
	}
}

func TestAKeyOnAnotherPlanIsFittedAfterManyThatBorrow(t *testing.T) {
	logs := [][]call.Call{
		client{key: "teacher", calls: 900, size: 13, drain: 4}.play(),
		client{key: "other", calls: 100, size: 5, drain: 6}.play(),
	}
	for i := range 60 {
		logs = append(logs, client{key: strconv.Itoa(i), from: time.Duration(i) * time.Minute, calls: 75, size: 13, drain: 4}.play())
	}
	e := engineOf(logs...)
	if l := limitOf(e, "other"); l.Capacity != 5 {
		t.Errorf("got %+v", l)
	}
}

func TestRefusalsAtRandomOnOtherKeysDoNotHideALimit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	logs := [][]call.Call{client{key: "limited", calls: 150, size: 13, drain: 4}.play()}
	for i := range 12 {
		calls := client{key: strconv.Itoa(i), from: time.Duration(i) * time.Minute, calls: 1000, size: 1e6, drain: 100}.play()
		for j := range calls {
			if r.IntN(8) == 0 {
				calls[j].Status, calls[j].Class = 429, call.Throttled
			}
		}
		logs = append(logs, calls)
	}
	e := engineOf(logs...)
	if known, _ := e.SecondReading(); len(known.Limits) != 1 || limitOf(e, "limited").Capacity == 0 {
		t.Errorf("got %+v", known.Limits)
	}
}

func TestABucketThatIsBorrowedWhileFullTakesTheBlame(t *testing.T) {
	// It fills so slowly that the calls of its last two windows do not show how full it is.
	var calls []call.Call
	for level, at := 0.0, start.Add(5*time.Hour); len(calls) < 2000; at = at.Add(240 * time.Millisecond) {
		level = max(level-0.96, 0)
		status := call.Status(429)
		if level <= 12 {
			level++
			status = 200
		}
		calls = append(calls, call.Call{
			Time: at, Wait: call.Unknown, Status: status, Class: status.Class(), Endpoint: unique.Make("GET /orders"),
			Caller: unique.Make(call.Caller{Key: "late", Job: "sync", Host: "api.example", Kind: call.ByName}),
		})
	}
	e := engineOf(pastTheJournal(), calls)
	if n := unexplained(e); n > 0 || limitOf(e, "late").Capacity != 13 {
		t.Errorf("%d refusals have no cause under %+v", n, limitOf(e, "late"))
	}
}
