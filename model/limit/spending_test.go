package limit_test

import (
	"fmt"
	"strings"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limit"
)

func TestTokensAreCountedOnlyWhenEnoughCallsStateThem(t *testing.T) {
	after := func(costed int, more ...reply) string {
		k := keyWith(tokens).repeat(costed, ok(0).spends("", 20)).send(more...)
		verdict := ""
		if k.gauge(0).AtLeast {
			verdict = "at least"
		}
		return fmt.Sprintf("%s, %v each, %s", shown(k.gauge(0)), k.Limits[0].UsualCost(), verdict)
	}
	cases[string]{
		"no calls":                     {after(0), "-, -1 each, "},
		"all state them":               {after(3), "~60/1000, 20 each, "},
		"ten for one that does not":    {after(10, ok(0)), "~200/1000, 20 each, "},
		"nine":                         {after(9, ok(0)), "-, -1 each, "},
		"failures are free":            {after(3, refused(0).spends("", 50), reply{status: 500}.spends("", 50)), "~60/1000, 20 each, "},
		"a warm-up is nobody's":        {after(1, reply{warmUp: true}.spends("", 50)), "~70/1000, 20 each, "},
		"a cost of 0 is one":           {after(1, ok(0).spends("", 0)), "~20/1000, 10 each, "},
		"a reading needs no costs":     {after(1, ok(0).says(tokens, 500)), "500/1000, 20 each, "},
		"a rise in readings is a cost": {after(0, ok(0).says(tokens, 500), ok(0).says(tokens, 530)), "530/1000, 30 each, "},
		"a fall costs nothing":         {after(0, ok(0).says(tokens, 500), ok(0).says(tokens, 400)), "400/1000, 0 each, "},
		"a stated cost beats a rise":   {after(0, ok(0).says(tokens, 500), ok(0).spends("", 7).says(tokens, 530)), "530/1000, 7 each, "},
		"an earlier start shows none":  {after(0, ok(0).says(tokens, 500), reply{took: 1}.says(tokens, 530)), "520/1000, -1 each, "},
	}.check(t)
}

func TestTheFillerSpentOverHalfSinceThereWasRoom(t *testing.T) {
	b := bucket(100, 1)
	by := func(job int, used float64) reply { return reply{job: job}.says(b, used) }
	filler := func(replies ...reply) int { return keyWith().send(replies...).Limits[0].Filler() }
	cases[int]{
		"below 30%":          {filler(by(1, 29)), -1},
		"from 30%":           {filler(by(0, 29), by(0, 29), by(1, 30)), 1},
		"half":               {filler(by(0, 50), by(1, 51)), -1},
		"over half":          {filler(by(0, 50), by(1, 51), by(1, 52)), 1},
		"room starts anew":   {filler(by(0, 50), by(0, 51), by(0, 29), by(1, 50)), 1},
		"30% is no room":     {filler(by(0, 50), by(0, 51), by(1, 30)), 0},
		"refusals are free":  {filler(by(1, 50), refused(0).says(b, 100), refused(0).says(b, 100)), 1},
		"tokens at any fill": {keyWith(tokens).send(reply{job: 1}.spends("", 5)).Limits[0].Filler(), 1},
	}.check(t)
	k := keyWith(tokens, b).send(ok(0).spends("", 5), reply{job: 1}.spends("", 7).says(b, 50), ok(0).spends("", 1))
	if got := fmt.Sprintf("%v %v %v", k.gauge(0).Spent.ByJob, k.gauge(0).Spent.Total, k.gauges(0)[1].Spent); got != "map[job0:6 job1:7] 13 <nil>" {
		t.Errorf("spent: %s", got)
	}
}

func TestNoShareIsKnownWhileAJobsCostsAreNot(t *testing.T) {
	after := func(more ...reply) string {
		k := keyWith(tokens).repeat(40, ok(0).spends("", 5)).send(more...)
		return fmt.Sprintf("filler %d of %v", k.Limits[0].Filler(), k.gauge(0).Spent.Total)
	}
	untold, told := reply{job: 1}, reply{job: 1}.spends("", 10)
	cases[string]{
		"one call without a cost":  {after(untold), "filler 0 of 200"},
		"two":                      {after(untold, untold), "filler -1 of 0"},
		"two, and one with a cost": {after(untold, untold, told), "filler 1 of 210"},
	}.check(t)
}

func TestEachModelHasItsOwnLimits(t *testing.T) {
	requests := named("requests", bucket(60, 1))
	larger := named("tokens", in(call.InTokens, bucket(2000, 100)))
	list := func(k *key) (text string) {
		for _, g := range k.gauges(0) {
			text += fmt.Sprintf("%s@%s %s; ", g.Name, g.Model(), shown(g))
		}
		return text
	}
	a, b := ok(0).spends("a", 5), ok(0).spends("b", 7)
	cases[string]{
		"tokens and requests, not others": {list(keyWith(tokens, requests, fixed(9, 60)).send(a, b, b)),
			"fixed@ ~3/9; tokens@a ~5/1000; requests@a ~1/60; tokens@b ~14/1000; requests@b ~2/60; "},
		"calls that name none": {list(keyWith(tokens).send(a, ok(0).spends("", 3))), "tokens@ ~3/1000; tokens@a ~5/1000; "},
		"and state no cost":    {list(keyWith(tokens).send(a, ok(0))), "tokens@ -; tokens@a ~5/1000; "},
		"stated ones":          {list(keyWith().send(a.says(requests, 1), b.says(requests, 2))), "requests@a 1/60; requests@b 2/60; "},
		"a gateway's window":   {list(keyWith().send(a.says(named("requests", hourly), 1), b)), "requests@ 1/5000; "},
		"a gateway's bucket":   {list(keyWith().send(a.says(bucket(9, 1), 1), b)), "bucket@ 1/9; "},
		"a fit is the key's":   {list(keyWith().learn(requests).send(a, b)), "requests@ ~2/60; "},
		"an override": {list(overridden([]call.Override{{Match: "b", Name: "tokens", Capacity: 50}}, tokens).send(a, b)),
			"tokens@a ~5/1000; tokens@b ~7/50; "},
		"a refusal by its sizes": {list(keyWith().send(a.says(tokens, 1), b.says(larger, 2), refused(0).says(larger, 2000))),
			"tokens@a 1/1000; tokens@b 2000/2000; "},
		"one of no model's size": {list(keyWith().send(a.says(tokens, 1), refused(0).says(larger, 2000), a.says(tokens, 9))),
			"tokens@a 9/1000; tokens@ 2000/2000; "},
		"a new size has a new rate": {shown(keyWith().send(ok(0).says(tokens, 1), ok(0).says(larger, 900)).gauge(1)), "800/2000"},
		"but not a profile's":       {shown(keyWith(tokens).send(ok(0).says(larger, 900)).gauge(1)), "890/2000"},
		"nor one of calls":          {shown(keyWith().send(ok(0).says(bucket(40, 2), 1), ok(0).says(bucket(80, 9), 30)).gauge(1)), "28/80"},
		"a named cause":             {keyWith(tokens).send(reply{status: 429, cause: "tokens"}.spends("a", 1)).LatestCause(), limit.ID("tokens", "a")},
		"a cause of the whole key":  {keyWith(fixed(9, 60)).send(reply{status: 429, cause: "fixed"}.spends("a", 1)).facts.Blamed.ID(), "fixed"},
		"another model's pace":      {keyWith().send(a.says(requests, 1)).LastingGap("b").String(), "0s"},
	}.check(t)

	k := keyWith(tokens)
	for i := range 20 {
		k.send(ok(0).spends(fmt.Sprint(i), 1))
	}
	if got := list(k.send(ok(0).spends("15", 1))); !strings.HasSuffix(got, "tokens@15 ~2/1000; tokens@(overflow) ~4/1000; ") {
		t.Errorf("past 16 models: %s", got)
	}
}
