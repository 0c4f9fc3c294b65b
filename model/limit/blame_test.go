package limit_test

import (
	"fmt"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limit"
)

func TestHowFullALimitMustBeToTakeTheBlame(t *testing.T) {
	counted := func(l call.Limit) func(float64) *key {
		return func(used float64) *key { return keyWith(l).repeat(int(used), ok(0)).send(refused(0)) }
	}
	stated := func(l call.Limit) func(float64) *key {
		return func(used float64) *key { return keyWith().send(refused(0).says(l, used)) }
	}
	learned := func(l call.Limit) func(float64) *key {
		return func(used float64) *key { return keyWith().learn(l).repeat(int(used), ok(0)).send(refused(0)) }
	}
	needing := func(largest, need float64) func(float64) *key {
		return func(used float64) *key {
			return keyWith(tokens).send(ok(0).spends("", largest), refused(0).spends("", need).says(tokens, used))
		}
	}
	for name, c := range map[string]struct {
		refusedAt     func(used float64) *key
		full, notFull float64
	}{
		"an estimate, within 3 calls":        {counted(sliding(100, 600)), 97, 96},
		"a large estimate, within 2%":        {counted(sliding(1000, 600)), 980, 979},
		"a small estimate, within a quarter": {counted(sliding(8, 600)), 6, 5},
		"an estimate of time, within 2%": {func(used float64) *key {
			return keyWith(in(call.InSeconds, sliding(100, 600))).send(reply{took: used}, refused(0))
		}, 98, 97.9},
		"a stated quota, within 0.1%":             {stated(fixed(1000, 600)), 999, 998.9},
		"a stated bucket, within a call":          {stated(bucket(40, 2)), 39, 38.9},
		"a small stated bucket, within a quarter": {stated(bucket(2, 2)), 1.5, 1.49},
		"a bucket in percent, within 2%":          {stated(in(call.InPercent, bucket(100, 2))), 98, 97.9},
		"a learned limit, from 70%":               {learned(sliding(100, 10)), 70, 69},
		"a learned limit of one call":             {learned(sliding(1, 10)), 1, 0},
		"a learned limit that the refusal states": {func(used float64) *key {
			return keyWith().learn(fixed(100, 10)).send(refused(0).says(fixed(100, 0), used))
		}, 100, 99},
		"tokens, with less room than the call needs":   {needing(1, 30), 971, 970},
		"an unknown need is a tenth at least":          {needing(1, call.Unknown), 901, 900},
		"an unknown need is the largest cost so far":   {needing(300, call.Unknown), 701, 700},
		"an unknown need is half of the limit at most": {needing(900, call.Unknown), 501, 500},
	} {
		if c.refusedAt(c.full).facts.Blamed == nil {
			t.Errorf("%s: not blamed at %v", name, c.full)
		}
		if c.refusedAt(c.notFull).facts.Blamed != nil {
			t.Errorf("%s: blamed at %v", name, c.notFull)
		}
	}
}

func TestTheOrderOfBlameAmongFullLimits(t *testing.T) {
	b, quota := bucket(10, 1), sliding(10, 600)
	tokenQuota := named("tokens", in(call.InTokens, sliding(1000, 600)))
	cause := func(k *key, refusal reply) string {
		return k.repeat(10, ok(0).spends("", 100)).send(refusal).facts.Cause
	}
	cases[string]{
		"a quota before a bucket":                {cause(keyWith(b, quota), refused(0)), "sliding"},
		"whichever is listed first":              {cause(keyWith(quota, b), refused(0)), "sliding"},
		"a reading before an estimate":           {cause(keyWith(quota, b), refused(0).says(b, 10)), "bucket"},
		"a known limit before a learned one":     {cause(keyWith().learn(quota).send(ok(0).says(b, 10)), refused(0)), "bucket"},
		"a stated learned quota before a bucket": {cause(keyWith(b).learn(quota), refused(0).says(b, 10).says(quota, 10)), "sliding"},
		"the first of two learned limits":        {cause(keyWith().learn(b, quota), refused(0)), "bucket"},
		"calls before a guess at tokens":         {cause(keyWith(tokenQuota, quota), refused(0)), "sliding"},
		"a need of 0 is a guess":                 {cause(keyWith(tokenQuota, quota), refused(0).spends("", 0)), "sliding"},
		"a known need is as good as calls":       {cause(keyWith(tokenQuota, quota), refused(0).spends("", 5)), "tokens"},
		"no room before hardly any":              {cause(keyWith(named("wide", bucket(12, 1)), b), refused(0)), "bucket"},
		"a gateway's name for a limit":           {cause(keyWith(quota, b), reply{status: 429, cause: "limit_req:bucket"}), "bucket"},
		"the limit that the reply names":         {cause(keyWith(quota, b), reply{status: 429, cause: "bucket"}), "bucket"},
		"a name that only the reply gives":       {cause(keyWith(quota), reply{status: 429, cause: "secondary"}), "secondary"},
		"a full limit before one of no size":     {cause(keyWith(b), reply{status: 429, unsized: &call.Reading{Limit: quota}}), "bucket"},
		"one of no size before none":             {cause(keyWith(), reply{status: 429, unsized: &call.Reading{Limit: quota}}), "sliding"},
		"an accepted call blames nothing":        {cause(keyWith(b), ok(0)), ""},
	}.check(t)
}

func TestALateAcceptedCallExplainsTheRefusalsThatOvertookIt(t *testing.T) {
	b := bucket(40, 0.01)
	explained := func(replies ...reply) int64 {
		k := keyWith(b).repeat(36, ok(0)).send(reply{at: 0, status: 429}).send(replies...)
		if k.facts.Explained.Limit == nil {
			return 0
		}
		if k.LatestCause() != "bucket" || k.Unexplained() != k.Refusals-k.facts.Explained.Refusals {
			t.Errorf("the cause is %q, and %d are left", k.LatestCause(), k.Unexplained())
		}
		return k.facts.Explained.Refusals
	}
	slow := reply{at: 5, took: 5}
	cases[int64]{
		"it started with them":         {explained(slow), 1},
		"refusals 2 s apart are a run": {explained(refused(2), slow), 2},
		"a longer gap starts another":  {explained(refused(2.001), slow), 1},
		"it started after them":        {explained(ok(0.001), ok(0.001)), 0},
		"they are explained once":      {explained(slow, slow), 0},
		"a reading explains no others": {explained(slow.says(b, 40)), 0},
	}.check(t)
}

func TestCausesAddUpToTheRefusals(t *testing.T) {
	b, secondary := bucket(40, 2), reply{status: 429, cause: "secondary"}
	k := keyWith(b, sliding(100, 600)).send(refused(0), reply{status: 429, warmUp: true}).repeat(3, secondary).repeat(2, refused(0).says(b, 40))
	many := keyWith()
	for i := range 40 {
		many.send(reply{status: 429, cause: fmt.Sprint(i)})
	}
	cases[string]{
		"most first":                         {fmt.Sprint(k.Causes(6)), "[{secondary 3} {bucket 2} {unknown 1}]"},
		"those that wait go with the latest": {fmt.Sprint(k.Causes(8)), "[{bucket 4} {secondary 3} {unknown 1}]"},
		"unexplained":                        {fmt.Sprint(k.Refusals, k.Unexplained()), "6 1"},
		"none unknown":                       {fmt.Sprint(keyWith().send(secondary).Causes(1)), "[{secondary 1}]"},
		"32 names at most":                   {fmt.Sprint(many.Causes(40)[0]), fmt.Sprint("{", limit.UnknownCause, " 8}")},
		"those of a fit that was dropped":    {fmt.Sprint(keyWith().learn(b).repeat(40, ok(0)).send(refused(0)).learn().Causes(1)), "[{bucket 1}]"},
		"a dropped fit that had none":        {fmt.Sprint(keyWith().learn(b).learn().Causes(0)), "[]"},
	}.check(t)
}

func TestWhenALimitThatRefusedReopens(t *testing.T) {
	const unknown = -1
	reopens := func(k *key) float64 {
		when := k.Limits[0].Reopens(k.latest)
		if when == 0 {
			return unknown
		}
		return when.Sub(epoch).Round(seconds(0.1)).Seconds()
	}
	filled := func(oldest, later int) *key {
		return keyWith(sliding(1000, 30)).repeat(oldest, ok(0.02)).repeat(later, ok(10.02)).send(refused(20))
	}
	b, quota := bucket(40, 2), fixed(100, 600)
	needs := func(n float64) *key { return keyWith(tokens).send(refused(0).spends("", n).says(tokens, 900)) }
	cases[float64]{
		"at the stated reset":                       {reopens(keyWith().send(refused(0).says(quota, 100).resets(90))), 90},
		"a reset that is now":                       {reopens(keyWith().send(refused(5).says(quota, 100).resets(5))), 5},
		"a reset that has passed":                   {reopens(keyWith().send(ok(0).says(quota, 100).resets(4), refused(5))), unknown},
		"no reset and no window":                    {reopens(keyWith().send(refused(0).says(fixed(100, 0), 100))), unknown},
		"calls in flight":                           {reopens(keyWith(inFlight(1)).send(refused(0))), unknown},
		"a bucket of no rate has only its reset":    {reopens(keyWith().send(refused(0).says(inFlight(1), 1).resets(7))), 7},
		"a bucket after one call has drained":       {reopens(keyWith(b).send(refused(0))), 0.5},
		"its reset within 3 s of being empty":       {reopens(keyWith(b).send(refused(0).says(b, 40).resets(17))), 0.5},
		"its reset well before it is empty":         {reopens(keyWith(b).send(refused(0).says(b, 40).resets(16.9))), 16.9},
		"its reset well after it is empty":          {reopens(keyWith(b).send(refused(0).says(b, 40).resets(23.1))), 23.1},
		"a window once 0.5% of its use has left":    {reopens(filled(6, 994)), 30.1},
		"and not before":                            {reopens(filled(4, 996)), 40.1},
		"also when its estimate is a little low":    {reopens(filled(6, 980)), 30.1},
		"a window that is overfull must have room":  {reopens(filled(10, 1000)), 40.1},
		"tokens when the call fits":                 {reopens(needs(300)), 20},
		"tokens when a call of the whole size fits": {reopens(needs(1000)), 90},
		"tokens never for a larger call":            {reopens(needs(1001)), unknown},
		"tokens that had room":                      {reopens(needs(100)), unknown},
	}.check(t)
	cases[float64]{
		"a call of the whole size is not oversized": {needs(1000).Limits[0].Oversized(), 0},
		"a larger one is":                    {needs(1001).Limits[0].Oversized(), 1001},
		"a window stays full for its length": {limit.Unused(quota).StaysFull().Seconds(), 602},
		"a bucket for a call's drain":        {limit.Unused(b).StaysFull().Seconds(), 2.5},
		"calls in flight for a slow call":    {limit.Unused(inFlight(4)).StaysFull().Seconds(), 10},
	}.check(t)
}

func TestOnlyRepliesStateAWindow(t *testing.T) {
	stated := func(k *key, l call.Limit) bool { return k.send(ok(0).says(l, 1)).Limits[0].HasStatedWindow() }
	cases[bool]{
		"a fixed window": {stated(keyWith(), fixed(9, 60)), true},
		"no length":      {stated(keyWith(), fixed(9, 0)), false},
		"a sliding one":  {stated(keyWith(), sliding(9, 60)), false},
		"a learned one":  {stated(keyWith().learn(fixed(9, 60)), fixed(9, 0)), false},
		"a profile's":    {keyWith(fixed(9, 60)).Limits[0].HasStatedWindow(), false},
	}.check(t)
}
