package learn

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/fit"
	"ratetop/model/limiter"
)

func bucket(size, rate float64, known call.Learned) call.LearnedLimit {
	return call.LearnedLimit{Limit: call.Limit{Algorithm: call.LeakyBucket, Capacity: size, Window: call.Seconds(size / rate)}, Learned: known}
}

func TestWhenAKeyIsDue(t *testing.T) {
	low := []call.LearnedLimit{{}}
	sure := func(refusals int) []call.LearnedLimit {
		return []call.LearnedLimit{{Learned: call.Learned{Confident: true, Refusals: refusals}}}
	}
	for name, c := range map[string]struct {
		progress
		had                []call.LearnedLimit
		last, refine, want bool
	}{
		"its first throttle":                  {progress: progress{throttles: true, fresh: 1}, want: true},
		"a quarter more":                      {progress: progress{throttles: true, fitted: 100, fresh: 25}, want: true},
		"less":                                {progress: progress{throttles: true, fitted: 100, fresh: 24}},
		"any more at the end":                 {progress: progress{throttles: true, fitted: 100, fresh: 1}, last: true, want: true},
		"none at the end":                     {progress: progress{throttles: true}, last: true},
		"its turn was put off":                {progress: progress{throttles: true, fitted: 100, putOff: true}, want: true},
		"stated limits explain nine tenths":   {progress: progress{throttles: true, fresh: 10, refused: 100}, want: true},
		"stated limits explain more":          {progress: progress{throttles: true, fresh: 10, refused: 101}},
		"ten 503s":                            {progress: progress{fresh: 10, refused: 101}, want: true},
		"nine 503s":                           {progress: progress{fresh: 9}},
		"half more, with a limit":             {progress: progress{fitted: 100, fresh: 50}, had: low, want: true},
		"less, with a limit":                  {progress: progress{fitted: 100, fresh: 49}, had: low},
		"a tenth more at the end":             {progress: progress{fitted: 100, fresh: 10}, had: low, last: true, want: true},
		"less at the end":                     {progress: progress{fitted: 100, fresh: 9}, had: low, last: true},
		"a sure limit is refined":             {progress: progress{fresh: 1, calls: 4096}, had: sure(199), refine: true, want: true},
		"not once it is too late to replay":   {progress: progress{fresh: 1}, had: sure(199)},
		"not after 200 refusals":              {progress: progress{fresh: 1}, had: sure(200), refine: true},
		"not once a fit would lack the start": {progress: progress{fresh: 1, calls: 4097}, had: sure(199), refine: true},
	} {
		if got := c.due(c.had, c.last, c.refine); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhenALimitHasStoppedFitting(t *testing.T) {
	for _, c := range []struct {
		fresh, missed       int64
		sure, strayed, want bool
	}{
		{30, 10, true, false, true}, {31, 10, true, false, false}, {10, 9, true, false, false},
		{10, 0, true, true, true}, {9, 0, true, true, false}, {30, 30, false, true, false},
	} {
		had := bucket(10, 1, call.Learned{SureRate: c.sure})
		if got := (progress{fresh: c.fresh, missed: c.missed}).misfits(had, func() bool { return c.strayed }); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWhichReplyIsExplained(t *testing.T) {
	for counts, want := range map[[replies]int64]reply{
		{refusedOpenly: 10, status503: 40}: refusedOpenly,
		{refusedOpenly: 10, status503: 41}: status503,
		{refusedOpenly: 10, status403: 41}: status403,
	} {
		if got := (&keyState{replies: counts}).refusal(); got != want {
			t.Errorf("%v: got %d, want %d", counts, got, want)
		}
	}
}

func TestWhichLimitsAreDoubtful(t *testing.T) {
	sure := call.Learned{SureRate: true}
	for name, c := range map[string]struct {
		limit call.LearnedLimit
		want  bool
	}{
		"a window of a minute":        {call.LearnedLimit{Limit: call.Limit{Window: time.Minute}, Learned: sure}, false},
		"a longer one":                {call.LearnedLimit{Limit: call.Limit{Window: 61 * time.Second}, Learned: sure}, true},
		"a bucket that soon has room": {bucket(100, 1, sure), false},
		"a borrowed limit":            {bucket(5, 1, call.Learned{Borrowed: true}), false},
		"30 refusals explained":       {bucket(5, 1, call.Learned{Explained: 30, Refusals: 30}), false},
		"29":                          {bucket(5, 1, call.Learned{Explained: 29, Refusals: 29}), true},
		"90% explained":               {bucket(5, 1, call.Learned{Explained: 90, Refusals: 100}), false},
		"89%":                         {bucket(5, 1, call.Learned{Explained: 89, Refusals: 100}), true},
	} {
		if got := doubtful(c.limit); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheBudgetGrowsWithCallsUpToACap(t *testing.T) {
	l := NewLearner(nil)
	l.budget.spendOnFit(fit.Evidence{Samples: make([]fit.Sample, 1000)})
	l.budget.spendOnCheck(fit.Evidence{Samples: make([]fit.Sample, 1600)})
	l.Pause()
	for calls := range int64(3201) {
		l.budget.earn(calls)
	}
	if spent := 131_072 - l.budget.left; spent != 1000+100-200-100 {
		t.Errorf("%d is spent", spent)
	}
	l.budget.earn(1e9)
	if l.budget.left != 131_072 {
		t.Errorf("%d is left", l.budget.left)
	}
}

func TestAHostLendsAFewSureLimitsThatDiffer(t *testing.T) {
	host, sure := new(siblings), call.Learned{SureRate: true}
	for _, limit := range []call.LearnedLimit{
		bucket(7, 1, call.Learned{}), bucket(100, 10, sure), bucket(109, 10.29, sure), bucket(111, 10, sure), bucket(101, 10.31, sure),
		bucket(8, 1, sure), bucket(9, 2, sure),
	} {
		host.lend([]call.LearnedLimit{limit})
	}
	var sizes []float64
	for _, offered := range host.plans {
		sizes = append(sizes, offered[0].Capacity)
	}
	if want := []float64{100, 111, 101, 8}; !slices.Equal(sizes, want) {
		t.Errorf("got %v, want %v", sizes, want)
	}
}

func TestAChangeIsSoughtInTheLastThirdOfManyRefusals(t *testing.T) {
	for refusals, want := range map[int]int{89: 0, 90: 30, 300: 100} {
		ev := fit.Evidence{FromStart: true}
		for _, letter := range strings.Repeat(".x", refusals) {
			ev.Samples = append(ev.Samples, fit.Sample{Outcome: map[rune]limiter.Outcome{'x': limiter.Refused}[letter]})
		}
		got, ok := latestRefusals(ev)
		if ok != (want > 0) || ok && (countRefused(got.Samples) != want || got.FromStart) {
			t.Errorf("of %d: got %v and %d", refusals, ok, countRefused(got.Samples))
		}
	}
}
