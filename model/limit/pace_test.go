package limit_test

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
)

func TestASafeRateHasAWiderMarginUnderThreeCalls(t *testing.T) {
	safe := func(size float64) string {
		rate, _ := limit.Safe(bucket(size, 1), nil)
		return fmt.Sprintf("%.2f", 1/rate)
	}
	cases[string]{"three": {safe(3), "1.05"}, "fewer": {safe(2.9), "1.12"}}.check(t)
}

func TestAPaceIsRoundedUpToWhatPeopleType(t *testing.T) {
	rounded := func(gap float64) time.Duration { return limit.Pace(1 / gap) }
	cases[time.Duration]{
		"no rate":          {limit.Pace(0), 0},
		"a round figure":   {rounded(0.07), seconds(0.07)},
		"under 2 s":        {rounded(1.901), seconds(1.91)},
		"over 2 s":         {rounded(2.001), seconds(2.1)},
		"a rate near zero": {limit.Pace(1e-12), 1 << 62},
	}.check(t)
}

func TestAPaceKeepsToALongOrSharedLimitOnceItHasRefused(t *testing.T) {
	gap := func(l call.Limit, refusals int) time.Duration {
		return keyWith(l).repeat(refusals, reply{status: 429, cause: l.Name}).LastingGap("")
	}
	shared := scoped(call.Shared, bucket(10, 1))
	cases[time.Duration]{
		"a minute":        {gap(fixed(60, 60), 0), seconds(1.05)},
		"a longer window": {gap(fixed(61, 61), 0), 0},
		"that refused":    {gap(fixed(61, 61), 1), seconds(1.05)},
		"a shared limit":  {gap(shared, 0), 0},
		"that did too":    {gap(shared, 1), seconds(1.05)},
	}.check(t)
}

func TestALearnedLimitGivesNoSafePaceWhereItDependsOnOthersOrIsElsewhere(t *testing.T) {
	burst := func(k *key, replies ...reply) float64 { return k.send(replies...).SafePace(0).Burst }
	learned := func(l call.Limit) *key {
		k := keyWith()
		k.SetLearned([]call.LearnedLimit{{Limit: l, Learned: call.Learned{OfHost: true}}})
		return k
	}
	b, search := bucket(10, 1), bucket(10, 1)
	search.Routes = &call.Routes{Covers: func(endpoint string) bool { return endpoint == "search" }}
	refusal := reply{status: 429, cause: "bucket"}
	cases[float64]{
		"the key's own":           {burst(learned(b), refusal), 10},
		"a shared one":            {burst(learned(scoped(call.Shared, b)), refusal), 0},
		"an address's":            {burst(learned(scoped(call.PerAddress, b)), refusal), 0},
		"that refused nothing":    {burst(learned(scoped(call.Shared, b)), ok(0)), 10},
		"that is stated":          {burst(keyWith(scoped(call.Shared, b)), refusal), 10},
		"routes that it calls":    {burst(learned(search), reply{endpoint: "search"}), 10},
		"routes that refused it":  {burst(learned(search), refusal), 10},
		"routes that it does not": {burst(learned(search), ok(0)), 0},
		"such routes, if stated":  {burst(keyWith(search), ok(0)), 10},
	}.check(t)
}

func TestThePaceOfATinyRateIsLong(t *testing.T) {
	if gap := limit.Pace(1e-300); gap < 24*time.Hour {
		t.Error(gap)
	}
}
