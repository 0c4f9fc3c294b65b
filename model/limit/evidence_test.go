package limit_test

import (
	"fmt"
	"testing"

	"ratetop/model/call"
)

// callTime is 100 s of call time in 100 s.
var callTime = named("time", in(call.InSeconds, sliding(100, 100)))

func unseen(k *key) string { return fmt.Sprintf("%.2f", k.Limits[0].Unseen()) }

func TestWhatReadingsStateBeyondTheLoggedCallsIsUnseen(t *testing.T) {
	// The log opens on an unused quota. A call of some seconds then brings a reading.
	after := func(took, stated float64, more ...reply) *key {
		return keyWith(callTime).send(ok(0).says(callTime, 0)).send(more...).send(reply{at: 90, took: took}.says(callTime, stated))
	}
	untimed := reply{at: 1, took: call.Unknown, job: 1}
	// The log opens on a use of 50, and has 10 s of calls in its first 20 s or 50 s.
	late := func(at float64) *key {
		return keyWith(callTime).send(ok(0).says(callTime, 29), reply{at: at, took: 10}.says(callTime, 39))
	}
	cases[string]{
		"all is logged":                 {unseen(after(80, 80)), "0.00"},
		"a victim's log":                {unseen(after(1, 100)), "0.99"},
		"14% is within rounding":        {unseen(after(86, 100)), "0.00"},
		"16% is not":                    {unseen(after(84, 100)), "0.16"},
		"a quota with plenty of room":   {unseen(after(1, 29)), "0.00"},
		"one under pressure":            {unseen(after(3, 30)), "0.90"},
		"an untimed job may be all":     {unseen(after(1, 100, untimed)), "-1.00"},
		"or can be next to nothing":     {unseen(after(90, 100, untimed)), "0.00"},
		"as fast before the log":        {unseen(late(20)), "0.00"},
		"too slow to have spent it all": {unseen(late(50)), "0.49"},
		"errors only":                   {unseen(keyWith(callTime).send(refused(0).says(callTime, 100))), "-1.00"},
	}.check(t)
}

func TestRisesOfABucketShowItsUnseenShare(t *testing.T) {
	b := bucket(40, 2)
	// Each logged call finds 10 more in the bucket than it accounts for. The next call confirms that.
	after := func(rises int, more ...reply) string {
		k := keyWith(b).send(ok(0).says(b, 1))
		for i := range rises {
			k.send(ok(float64(30*(i+1))).says(b, 12))
		}
		return unseen(k.send(ok(1000)).send(more...))
	}
	late := []reply{ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1), ok(1)}
	cases[string]{
		"three rises":               {after(3), "0.00"},
		"four":                      {after(4), "0.87"},
		"calls that only came late": {after(4, late...), "0.00"},
	}.check(t)
}

func TestAQuotaThatRanOutAsTheLogBeganWasSpentByOthers(t *testing.T) {
	hour := fixed(100, 0)
	after := func(logged int, last reply) string {
		return unseen(keyWith().repeat(logged-1, ok(0)).send(last.says(hour, 100)))
	}
	cases[string]{
		"14 calls of 100": {after(14, refused(0)), "0.86"},
		"15":              {after(15, refused(0)), "0.00"},
		"it refused none": {after(14, ok(0)), "0.00"},
	}.check(t)
}

func TestAnEstimateThatLacksCallsOrCostsIsALowerBoundAndPromisesNothing(t *testing.T) {
	timed := func(seconds float64) *key { return keyWith(callTime, bucket(10, 1)).send(reply{at: 90, took: seconds}) }
	untimed, errorsOnly := reply{at: 91, took: call.Unknown, job: 1}, reply{at: 91, status: 429, job: 1}
	says := func(k *key) string {
		g := k.gauges(91)
		return fmt.Sprintf("%v %v, unseen %v, suspect %v, pace %.2g, %v", g[0].AtLeast, g[1].AtLeast, g[0].Unseen, k.Suspect() != nil, k.SafePace(2).PerSecond, k.Gaps())
	}
	refusal := refused(91).says(bucket(10, 1), 1)
	cases[string]{
		"complete":            {says(timed(10).send(refusal)), "false false, unseen 0, suspect false, pace 0.48, []"},
		"no durations":        {says(timed(10).send(untimed, refusal)), "true false, unseen -1, suspect true, pace 0, [{job1 duration}]"},
		"and no refusal":      {says(timed(10).send(untimed)), "true false, unseen -1, suspect true, pace 0.48, [{job1 duration}]"},
		"84% filled the rest": {says(timed(84).send(untimed)), "true false, unseen -1, suspect true, pace 0.48, [{job1 duration}]"},
		"85%":                 {says(timed(85).send(untimed)), "true false, unseen 0, suspect true, pace 0.48, []"},
		"errors only":         {says(timed(10).repeat(3, errorsOnly)), "true true, unseen -1, suspect false, pace 0, [{job1 successes}]"},
		"sampled":             {says(timed(10).send(reply{at: 91, traits: call.Sampled})), "true true, unseen 0, suspect false, pace 0.48, []"},
		"no headers":          {says(timed(10).send(refused(91))), "false false, unseen 0, suspect false, pace 0.48, [{job0 headers}]"},
	}.check(t)
}

func TestOnlySureEvidenceGivesAResumeTime(t *testing.T) {
	learned := func(confident bool) bool {
		k := keyWith()
		k.SetLearned([]call.LearnedLimit{{Limit: bucket(10, 1), Learned: call.Learned{Confident: confident}}})
		return k.repeat(10, ok(0)).Limits[0].Reopens(at(0)) != 0
	}
	spent := func(took float64) bool {
		return keyWith(callTime).send(ok(0).says(callTime, 0), reply{at: 99, took: took}.says(callTime, 100)).Limits[0].Reopens(at(99)) != 0
	}
	cases[bool]{
		"a confident fit": {learned(true), true}, "a doubtful one": {learned(false), false},
		"the logged calls spent it": {spent(99), true}, "others did": {spent(1), false},
	}.check(t)
}

func TestAGaugeNamesItsFillerOnlyForOverHalfOfTheWhole(t *testing.T) {
	filler := func(first, second, stated float64) string {
		k := keyWith(callTime).send(ok(0).says(callTime, 0), reply{at: 98, took: first}.says(callTime, stated), reply{at: 99, took: second, job: 1}.says(callTime, stated))
		return fmt.Sprintf("%s %.2f", k.gauge(99).Filler, k.gauge(99).FillerShare)
	}
	earlier := func(reset bool) bool {
		last := refused(0).says(fixed(100, 0), 100)
		if reset {
			last = last.resets(60)
		}
		return keyWith().send(ok(0), last).gauge(0).SpentEarlier
	}
	cases[string]{
		"all is logged":    {filler(90, 10, 100), "job0 0.90"},
		"a part is unseen": {filler(60, 0, 100), "job0 0.60"},
		"half is":          {filler(50, 0, 100), " 0.00"},
		"readings that can be held against the log": {fmt.Sprint(earlier(true), earlier(false)), "true false"},
	}.check(t)
}

func TestOnlyAKeysOwnQuotaIsHeldAgainstItsCalls(t *testing.T) {
	after := func(scope call.Scope) string {
		l := callTime
		l.Scope = scope
		return unseen(keyWith(l).send(ok(0).says(l, 0), reply{at: 90, took: 1}.says(l, 100)))
	}
	cases[string]{
		"the key's":     {after(call.PerKey), "0.99"},
		"an endpoint's": {after(call.PerEndpoint), "0.00"},
		"a host's":      {after(call.PerHost), "0.00"},
	}.check(t)
}

func TestRefusalsAreMostlyUnexplainedPastHalf(t *testing.T) {
	mostly := func(named, unnamed int) bool {
		return keyWith().repeat(named, reply{status: 429, cause: "secondary"}).repeat(unnamed, refused(0)).MostlyUnexplained()
	}
	cases[bool]{"none": {mostly(0, 0), false}, "half": {mostly(5, 5), false}, "over half": {mostly(5, 6), true}}.check(t)
}

func TestJobsThatLogErrorsOnlySpendTheirPartOfTheRefusals(t *testing.T) {
	// Of 100 refusals, so many are of such a job.
	after := func(k *key, theirs int, accepted reply, n int) string {
		return unseen(k.repeat(n, accepted).repeat(100-theirs, refused(0)).repeat(theirs, reply{status: 429, job: 1}))
	}
	quota, b := fixed(100, 60), bucket(100, 1)
	cases[string]{
		"under 15%":                  {after(keyWith(quota), 14, ok(0), 1), "0.00"},
		"15%":                        {after(keyWith(quota), 15, ok(0), 1), "0.15"},
		"the log all but fills it":   {after(keyWith(quota), 50, ok(0), 85), "0.00"},
		"a fit is always full":       {after(keyWith().learn(quota), 50, ok(0), 85), "0.50"},
		"a quota's readings tell":    {after(keyWith(quota), 50, ok(0).says(quota, 1), 1), "0.00"},
		"a bucket's do up to 15%":    {after(keyWith(b), 15, ok(0).says(b, 1), 1), "0.00"},
		"and beyond that, they hide": {after(keyWith(b), 16, ok(0).says(b, 1), 1), "-1.00"},
	}.check(t)
}

func TestOneRiseBeyondAllLoggedCallsLeavesTheSpenderUnknown(t *testing.T) {
	b := bucket(40, 2)
	after := func(accepted int, stated float64, last reply) string {
		k := keyWith(b)
		for i := range accepted - 1 {
			k.send(ok(float64(i)).says(b, 1))
		}
		return unseen(k.send(ok(100).says(b, stated), last))
	}
	refusal := reply{at: 200, status: 429, cause: "bucket"}
	cases[string]{
		"it refused calls":          {after(2, 30, refusal), "-1.00"},
		"it refused none":           {after(2, 30, ok(200)), "0.00"},
		"more calls are logged":     {after(30, 30, refusal), "0.00"},
		"a rise of under ten calls": {after(2, 10, refusal), "0.00"},
	}.check(t)
}

func TestMissingTokensAreAGapWhereTheyCouldExplainRefusals(t *testing.T) {
	gaps := func(k *key, refusal reply) string {
		refusal.status, refusal.traits = 429, call.HeadersLogged
		return fmt.Sprint(k.send(ok(0), refusal).Gaps())
	}
	cases[string]{
		"a limit on tokens":    {gaps(keyWith(tokens), ok(0)), "[{job0 tokens}]"},
		"one on points":        {gaps(keyWith(in(call.InPoints, tokens)), ok(0)), "[{job0 tokens}]"},
		"a refused prompt":     {gaps(keyWith(), ok(0).spends("m", call.Unknown)), "[{job0 tokens}]"},
		"whose cause is known": {gaps(keyWith(), reply{cause: "requests"}.spends("m", call.Unknown)), "[]"},
		"any other refusal":    {gaps(keyWith(), ok(0)), "[]"},
	}.check(t)
}

func TestUseIsALowerBoundOnlyIfItIsCountedFromAThinLog(t *testing.T) {
	b, sampled := bucket(10, 1), reply{traits: call.Sampled}
	atLeast := func(k *key, r reply) bool { return k.send(r).AtLeast(k.Limits[0]) }
	cases[bool]{
		"a whole log":  {atLeast(keyWith(b), ok(0)), false},
		"sampled":      {atLeast(keyWith(b), sampled), true},
		"no durations": {atLeast(keyWith(callTime), reply{took: call.Unknown}), true},
		"stated":       {atLeast(keyWith(b), sampled.says(b, 1)), false},
		"learned":      {atLeast(keyWith().learn(b), sampled), false},
	}.check(t)
}

func TestFewerThanTenUnseenCallsAreChance(t *testing.T) {
	quota := fixed(1000, 3600)
	// Six calls are logged, and four of them find a rise.
	after := func(rises ...float64) string {
		k, used := keyWith(quota).send(ok(0).says(quota, 1).resets(3600)), 1.0
		for i, rise := range append(rises, 0) {
			used += 1 + rise
			k.send(ok(float64(30*(i+1))).says(quota, used).resets(3600))
		}
		return unseen(k)
	}
	cases[string]{"nine": {after(2, 2, 2, 3), "0.00"}, "ten": {after(2, 2, 3, 3), "0.62"}}.check(t)
}
