package limit_test

import (
	"fmt"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/snapshot"
)

func TestWhatIsEstimatedAndWhatIsUnknown(t *testing.T) {
	b, quota, busy := bucket(40, 2), sliding(100, 600), in(call.InSeconds, sliding(600, 600))
	all := quota
	all.Counts = call.CountsAsUsual
	cases[string]{
		"no calls":                           {shown(keyWith(b).gauge(0)), "-"},
		"a bucket drains":                    {shown(keyWith(b).repeat(10, ok(0)).gauge(2)), "~6/40"},
		"from the call's start":              {shown(keyWith(b).repeat(10, reply{at: 2, took: 2}).gauge(2)), "~6/40"},
		"refusals are free in a bucket":      {shown(keyWith(b).send(ok(0), refused(0)).gauge(0)), "~1/40"},
		"and count in a window":              {shown(keyWith(all).send(ok(0), refused(0)).gauge(0)), "~2/100"},
		"a long window counts from the end":  {shown(keyWith(quota).send(reply{at: 100, took: 100}).gauge(650)), "~1/100"},
		"errors only":                        {shown(keyWith(all).repeat(9, refused(0)).gauge(0)), "-"},
		"time":                               {shown(keyWith(busy).repeat(3, reply{took: 2}).send(reply{took: call.Unknown}).gauge(0)), "~6/600"},
		"calls that took no time":            {shown(keyWith(busy).send(ok(0)).gauge(0)), "~0/600"},
		"time with no durations":             {shown(keyWith(busy).send(reply{took: call.Unknown}).gauge(0)), "-"},
		"a bucket of time":                   {shown(keyWith(in(call.InSeconds, b)).send(reply{took: 2}).gauge(0)), "-"},
		"a rise fills a quota":               {shown(keyWith(quota).send(reply{rise: 30}).gauge(0)), "~30/100"},
		"but no bucket":                      {shown(keyWith(b).send(reply{rise: 30}).gauge(0)), "-"},
		"a late call counts in a quota":      {shown(keyWith(quota).send(ok(600), ok(0.001)).gauge(600)), "~2/100"},
		"unless it is out of the window":     {shown(keyWith(quota).send(ok(600), ok(0)).gauge(600)), "~1/100"},
		"and not in a bucket":                {shown(keyWith(b).send(ok(1), ok(0)).gauge(1)), "~1/40"},
		"a profile's limit of no window":     {shown(keyWith(fixed(9, 0)).send(ok(0)).gauge(0)), "-"},
		"a reported size beats the profile":  {shown(keyWith(b).send(ok(0).says(bucket(80, 2), 9)).gauge(0)), "9/80"},
		"later calls outdate a bucket's":     {shown(keyWith(b).send(ok(0).says(b, 30), ok(1)).gauge(1)), "~29/40"},
		"a quota's reading lasts its window": {shown(keyWith(fixed(100, 60)).send(ok(0).says(fixed(100, 60), 30), ok(60)).gauge(60)), "30/100"},
		"and no longer":                      {shown(keyWith(fixed(100, 60)).send(ok(0).says(fixed(100, 60), 30), ok(60)).gauge(60.001)), "~1/100"},
		"a reading of no window lasts 10m":   {shown(keyWith().send(ok(0).says(hourly, 30)).gauge(600)), "30/5000"},
		"and is then unknown":                {shown(keyWith().send(ok(0).says(hourly, 30)).gauge(600.001)), "-"},
		"unless it has a reset":              {shown(keyWith().send(read(0, 30)).gauge(3000)), "30/5000"},
		"or a window":                        {shown(keyWith().send(ok(0).says(fixed(90, 900), 30)).gauge(800)), "30/90"},
		"or no time":                         {shown(keyWith().send(reply{timeless: true}.says(hourly, 30)).gauge(9000)), "30/5000"},
		"a percentage in the profile's unit": {shown(keyWith(busy).send(ok(0).says(in(call.InPercent, sliding(100, 0)), 101)).gauge(0)), "606/600"},
		"a percentage with no profile":       {shown(keyWith().send(ok(0).says(in(call.InPercent, sliding(100, 0)), 50)).gauge(0)), "50/100"},
		"a bucket is never overfull":         {shown(keyWith().send(ok(0).says(b, 41)).gauge(0)), "40/40"},
		"the last of a reply's readings":     {shown(keyWith().send(ok(0).says(b, 9).says(b, 5)).gauge(0)), "5/40"},
	}.check(t)
}

func TestWhichOfTwoReadingsStands(t *testing.T) {
	b := bucket(40, 2)
	after := func(l call.Limit, next reply, used float64) string {
		return shown(keyWith().send(reply{at: 1, took: 1}.says(l, 30), next.says(l, used)).gauge(2))
	}
	other := reply{at: 2, endpoint: "b"}
	cases[string]{
		"a quota's latest":                  {after(hourly, other, 5), "5/5000"},
		"one that started with it":          {after(hourly, reply{at: 2, took: 2}, 5), "5/5000"},
		"not one that started before":       {after(hourly, reply{at: 2, took: 2.001}, 50), "30/5000"},
		"the fullest endpoint's own quota":  {after(perEndpoint(hourly), other, 5), "30/5000"},
		"a bucket's next on one endpoint":   {after(b, reply{at: 2, took: 1}, 5), "3/40"},
		"the fuller of two that overlapped": {after(b, reply{at: 2, took: 1.001}, 5), "26/40"},
		"the fullest endpoint's bucket":     {after(b, other, 25), "26/40"},
		"once it has drained":               {after(b, other, 27), "27/40"},
		"a slow reply that has drained":     {after(b, reply{at: 2, took: 4}, 33), "26/40"},
		"a slow reply that is still fuller": {after(b, reply{at: 2, took: 4}, 35), "27/40"},
		"a late line that is fuller":        {after(b, ok(0), 36), "32/40"},
	}.check(t)
}

func TestAGaugeHasItsPeakAndReset(t *testing.T) {
	b := bucket(40, 2)
	cases[float64]{
		"the highest use":   {keyWith(b).send(ok(0).says(b, 30), ok(9).says(b, 5)).gauge(60).Peak, 30},
		"not of a warm-up":  {keyWith(b).send(reply{warmUp: true}.says(b, 30)).gauge(10).Peak, 10},
		"unknown with none": {keyWith(b).gauge(0).Peak, call.Unknown},
	}.check(t)
	reset := func(k *key, now float64) call.Instant { return call.InstantOf(k.gauge(now).ResetAt) }
	cases[call.Instant]{
		"stated":               {reset(keyWith().send(read(0, 1)), 3600), at(3600)},
		"stated as now":        {reset(keyWith().send(read(3600, 1)), 3600), at(3600)},
		"passed":               {reset(keyWith().send(read(0, 1)), 3601), 0},
		"of an estimate":       {reset(keyWith(fixed(9, 60)).send(ok(70)), 70), at(120)},
		"of a call of no time": {reset(keyWith().send(reply{timeless: true}.says(hourly, 1).resets(2e9)), 0), 0},
	}.check(t)
}

func TestWhichGaugesWarn(t *testing.T) {
	presses := func(l call.Limit, used, fullIn float64, basis snapshot.Basis) bool {
		return keyWith(l).Pressed([]snapshot.Gauge{{Limit: l, Used: used, FullIn: seconds(fullIn), Basis: basis}})
	}
	quota := fixed(300, 600)
	cases[bool]{
		"past the threshold":             {presses(quota, 241, -1, snapshot.Reported), true},
		"at it":                          {presses(quota, 240, -1, snapshot.Reported), false},
		"an estimate":                    {presses(quota, 241, -1, snapshot.Estimated), true},
		"an unknown use":                 {presses(quota, 241, -1, snapshot.NoBasis), false},
		"a limit of 5":                   {presses(fixed(5, 1), 5, 0, snapshot.Reported), true},
		"a tiny limit":                   {presses(fixed(4, 1), 4, 0, snapshot.Reported), false},
		"running out, over a third":      {presses(quota, 101, 0, snapshot.Reported), true},
		"running out, a third":           {presses(quota, 100, 60, snapshot.Reported), false},
		"a bucket's forecast never does": {presses(bucket(300, 1), 200, 60, snapshot.Reported), false},
	}.check(t)
}

func TestAcceptedCallsBeyondAnEstimateRefuteIt(t *testing.T) {
	b := bucket(40, 2)
	warns := func(k *key) bool { return k.Pressed(k.gauges(0)) }
	cases[bool]{
		"a quarter beyond it":   {warns(keyWith(b).repeat(50, ok(0))), true},
		"more":                  {warns(keyWith(b).repeat(51, ok(0))), false},
		"more, with a refusal":  {warns(keyWith(b).repeat(51, ok(0)).send(refused(0))), true},
		"a reading still warns": {warns(keyWith(b).repeat(51, ok(0)).send(ok(0).says(b, 40))), true},
		"a quarter more tokens": {warns(keyWith(tokens).repeat(5, ok(0).spends("", 250))), true},
		"more tokens":           {warns(keyWith(tokens).repeat(5, ok(0).spends("", 251))), false},
	}.check(t)
}

func TestWhenALimitIsForecastToFill(t *testing.T) {
	// The use is 100 at 0, and is stated again at a time.
	fullIn := func(window, then, used, now float64) float64 {
		l := fixed(1000, window)
		left := keyWith().send(ok(0).says(l, 100).resets(90_000), ok(then).says(l, used).resets(90_000)).gauge(now).FullIn
		if left < 0 {
			return call.Unknown
		}
		return left.Round(seconds(0.01)).Seconds()
	}
	cases[float64]{
		"after a 20th of the window":  {fullIn(600, 30, 400, 30), 60},
		"not before":                  {fullIn(600, 29.999, 400, 29.999), call.Unknown},
		"after 2 s at the least":      {fullIn(10, 2, 400, 2), 4},
		"not before 2 s":              {fullIn(10, 1.999, 400, 1.999), call.Unknown},
		"after a minute at the most":  {fullIn(7200, 60, 400, 60), 120},
		"not before a minute":         {fullIn(7200, 59.999, 400, 59.999), call.Unknown},
		"nor with an unknown window":  {fullIn(0, 59.999, 400, 59.999), call.Unknown},
		"over a pause of 4 horizons":  {fullIn(600, 120, 400, 120), 240},
		"a longer pause starts anew":  {fullIn(600, 120.001, 400, 120.001), call.Unknown},
		"a trend lasts 5 horizons":    {fullIn(600, 30, 400, 150), 300},
		"and no longer":               {fullIn(600, 30, 400, 150.001), call.Unknown},
		"a rise of 0.5% is rounding":  {fullIn(600, 30, 105, 30), call.Unknown},
		"a larger one is not":         {fullIn(600, 30, 106, 30), 4470},
		"a full limit":                {fullIn(600, 1, 1000, 1), 0},
		"a quota that resets in time": {float64(keyWith().send(read(0, 100), read(60, 150)).gauge(60).FullIn), call.Unknown},
	}.check(t)
}

func TestACallNamesTheFullestLimitThatIsNear(t *testing.T) {
	b, quota := bucket(100, 1), fixed(300, 600)
	near := func(replies ...reply) string {
		if f := keyWith().send(replies...).facts; f.Near != nil {
			return f.Near.Name + " " + shown(f.Gauge)
		}
		return ""
	}
	cases[string]{
		"at the threshold":        {near(ok(0).says(b, 80)), ""},
		"the first is fuller":     {near(ok(0).says(b, 90).says(quota, 243)), "bucket 90/100"},
		"the second is fuller":    {near(ok(0).says(b, 81).says(quota, 270)), "fixed 270/300"},
		"between forecasts":       {near(ok(0).says(b, 1), ok(1).says(b, 81)), "bucket 81/100"},
		"a quota running out":     {near(ok(0).says(quota, 1), ok(30).says(quota, 101)), "fixed 101/300"},
		"one forecast a horizon":  {near(ok(0).says(quota, 1), ok(30).says(quota, 101), ok(59.999).says(quota, 150)), ""},
		"a late call":             {near(ok(1), ok(0).says(b, 90)), ""},
		"a call that has no time": {near(reply{timeless: true}.says(b, 90)), "bucket 90/100"},
	}.check(t)
}

func TestANearLimitIsForecastOnlyOnceInAHorizon(t *testing.T) {
	quota := fixed(300, 600)
	k := keyWith().send(ok(0).says(quota, 200), ok(30).says(quota, 250))
	due := k.facts.Gauge.FullIn
	if between := k.send(ok(31).says(quota, 260)).facts.Gauge.FullIn; due != seconds(30) || between != call.Unknown {
		t.Errorf("full in %v, and a second later in %v", due, between)
	}
}

func TestWhatACallShowsOfTheRoom(t *testing.T) {
	b := bucket(100, 1)
	crowded := func(used float64) bool {
		return keyWith(tokens).send(ok(0).spends("", 500).says(tokens, used)).facts.Full
	}
	cases[bool]{
		"room at the threshold":           {keyWith(b).repeat(80, ok(0)).facts.HasRoom, true},
		"none past it":                    {keyWith(b).repeat(81, ok(0)).facts.HasRoom, false},
		"none with no limit":              {keyWith().send(ok(0)).facts.HasRoom, false},
		"none by a fit alone":             {keyWith().learn(b).send(ok(0)).facts.HasRoom, false},
		"room by a fit's reading":         {keyWith().learn(b).send(ok(0).says(b, 1)).facts.HasRoom, true},
		"none if the reply names a cause": {keyWith(b).send(ok(0), reply{status: 429, cause: "secondary"}).facts.HasRoom, false},
		"or a limit of no size":           {keyWith(b).send(ok(0), reply{status: 429, unsized: &call.Reading{Limit: hourly}}).facts.HasRoom, false},
		"a full window of a minute":       {keyWith(fixed(9, 60)).repeat(9, ok(0)).facts.Full, true},
		"a longer one is not short":       {keyWith(fixed(9, 60.001)).repeat(9, ok(0)).facts.Full, false},
		"nor is one of unknown length":    {limit.Unused(hourly).Short(), false},
		"tokens are full from 70%":        {crowded(700), true},
		"and not before":                  {crowded(699), false},
	}.check(t)
	f := keyWith(b, fixed(40, 60), sliding(20, 600)).repeat(10, ok(0)).facts
	if f.FillBefore != 9.0/40 || f.Fills != [3]float64{0.1, 0.5, call.Unknown} {
		t.Errorf("the short limits were at %v, and the tracks are at %v", f.FillBefore, f.Fills)
	}
}

func TestTheSafePaceIsThatOfTheTightestLimit(t *testing.T) {
	b, quota, busy := bucket(40, 2), sliding(600, 600), in(call.InSeconds, sliding(100, 100))
	fitted := keyWith()
	fitted.SetLearned([]call.LearnedLimit{{Limit: b, Learned: call.Learned{RateRange: [2]float64{1.5, 3}, SizeRange: [2]float64{30, 50}}}})
	pace := func(k *key, meanCall float64) string { return fmt.Sprintf("%.3g", k.SafePace(meanCall)) }
	cases[string]{
		"rate and burst apart":     {pace(keyWith(b, quota, tokens), 0), "{0.952 40}"},
		"calls in flight":          {pace(keyWith(b, inFlight(4)), 0), "{1.89 4}"},
		"time by the mean call":    {pace(keyWith(b, busy), 8), "{0.119 12}"},
		"time with no durations":   {pace(keyWith(b, busy), 0), "{1.89 40}"},
		"the slow end of a fit":    {pace(fitted, 0), "{1.49 30}"},
		"a bucket that is resized": {pace(keyWith(b).send(ok(0).says(bucket(80, 2), 1)), 0), "{1.89 80}"},
		"the gap of short limits":  {keyWith(b, fixed(60, 6), quota, inFlight(1), in(call.InSeconds, sliding(1, 9))).LastingGap("").String(), "530ms"},
	}.check(t)
}

func TestRepliesAddAtMost96Limits(t *testing.T) {
	k := keyWith()
	for i := range 100 {
		k.send(ok(0).says(named(fmt.Sprint(i), hourly), 1))
	}
	if len(k.Limits) != 96 {
		t.Errorf("%d limits", len(k.Limits))
	}
}

func TestAProfileThatComesLateKeepsWhatStillHolds(t *testing.T) {
	b := bucket(40, 2)
	adopt := func(k *key, l call.Limit) *key {
		k.SetProfile(call.KeyID{}, &call.Provider{Limits: []call.Limit{l}})
		return k
	}
	cases[string]{
		"a reading":           {shown(adopt(keyWith().send(ok(0).says(b, 30)), b).send(ok(0)).gauge(0)), "30/40"},
		"calls count on it":   {shown(adopt(keyWith().send(ok(0).says(b, 30)), b).send(ok(1)).gauge(1)), "~29/40"},
		"not in another unit": {shown(adopt(keyWith().send(ok(0).says(in(call.InPercent, b), 30)), b).gauge(0)), "-"},
		"the same estimate":   {shown(adopt(keyWith(b).repeat(9, ok(0)), b).gauge(0)), "~9/40"},
		"not of another size": {shown(adopt(keyWith(b).repeat(9, ok(0)), bucket(80, 2)).gauge(0)), "-"},
		"it replaces a fit":   {fmt.Sprint(adopt(keyWith().learn(b), b).gauge(0).Learned), "<nil>"},
	}.check(t)
}

func TestAPreviewShowsReadingsAndChangesNothing(t *testing.T) {
	b := bucket(40, 2)
	k := keyWith(b, tokens).send(ok(0).says(b, 10).spends("", 5))
	outline := func(s *limit.Set) (text string) {
		for _, g := range s.Gauges(at(0), jobName) {
			text += fmt.Sprint(shown(g), " peak ", g.Peak, ", ")
		}
		return text + s.LatestCause()
	}
	const before = "10/40 peak 10, ~5/1000 peak 5, "
	preview := func(replies ...reply) string {
		p := k.Preview(new(k.covered))
		for _, r := range replies {
			p.Read(r.call(), k.endpoints[""], !r.warmUp)
		}
		if after := outline(&k.Set); after != before || !k.Limits[1].Governs("m") {
			t.Errorf("the set has become %s", after)
		}
		return outline(&p.Set)
	}
	cases[string]{
		"no reading":          {preview(refused(0)), before},
		"readings":            {preview(ok(0).says(b, 40), ok(0).says(b, 20)), "20/40 peak 40, ~5/1000 peak 5, "},
		"a warm-up":           {preview(reply{warmUp: true}.says(b, 40), ok(0).says(b, 20)), "20/40 peak 20, ~5/1000 peak 5, "},
		"a refusal when full": {preview(refused(0).says(b, 40)), "40/40 peak 40, ~5/1000 peak 5, bucket"},
		"a refusal with room": {preview(refused(0).says(b, 20)), "20/40 peak 20, ~5/1000 peak 5, "},
		"a new model":         {preview(ok(0).spends("m", 1).says(tokens, 70)), before + "70/1000 peak 70, "},
	}.check(t)
}
