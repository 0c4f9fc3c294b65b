package learn

import (
	"slices"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/fit"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

func TestWhenAHostIsDue(t *testing.T) {
	for _, c := range []struct {
		fitted, refusals int64
		last, want       bool
	}{
		{0, 9, true, false}, {0, 10, false, true}, {100, 149, false, false}, {100, 150, false, true}, {100, 109, true, false}, {100, 110, true, true},
	} {
		if got := (&hostState{refusals: c.refusals, fitted: c.fitted}).due(c.last); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestWhichRefusalsALimitOfTheHostIsSoughtFor(t *testing.T) {
	stated := limit.Unused(call.Limit{})
	learned := func(known call.Learned) *limit.Limit { return &limit.Limit{Learned: &known} }
	for name, c := range map[string]struct {
		call    call.Call
		blamed  *limit.Limit
		sized   bool
		zone    uint8
		counted bool
	}{
		"with no cause":            {zone: unnamedZone, counted: true},
		"a rate zone":              {call: call.Call{Cause: "limit_req:a"}, zone: firstZone, counted: true},
		"a zone of connections":    {call: call.Call{Cause: "limit_conn:a"}, zone: firstZone, counted: true},
		"another gateway's limit":  {call: call.Call{Cause: "a", Gate: &call.Gate{RefusedBy: "a"}}, zone: firstZone, counted: true},
		"the upstream's cause":     {call: call.Call{Cause: "a", Gate: new(call.Gate)}, zone: unnamedZone, counted: true},
		"a stated zone":            {call: call.Call{Cause: "limit_req:a"}, blamed: stated},
		"a learned zone":           {call: call.Call{Cause: "limit_req:a"}, blamed: learned(call.Learned{}), zone: firstZone, counted: true},
		"a key's unsure fit":       {blamed: learned(call.Learned{}), zone: unnamedZone, counted: true},
		"whose size replies state": {blamed: learned(call.Learned{}), sized: true},
		"a key's sure fit":         {blamed: learned(call.Learned{SureRate: true}), zone: unnamedZone},
		"a host's, of 199":         {blamed: learned(call.Learned{SureRate: true, OfHost: true, Refusals: 199}), sized: true, zone: unnamedZone, counted: true},
		"of 200":                   {blamed: learned(call.Learned{SureRate: true, OfHost: true, Refusals: 200}), zone: unnamedZone},
	} {
		l, e, facts := NewLearner(nil), entry{reply: refusedOpenly}, engine.Facts{Key: new(engine.Key)}
		facts.Call, facts.Blamed, facts.Key.Sized = &c.call, c.blamed, c.sized
		l.seeRefusal(&facts, &e)
		if e.zone != c.zone || (len(l.hostList) == 1) != c.counted {
			t.Errorf("%s: zone %d, and %d hosts", name, e.zone, len(l.hostList))
		}
	}
}

func TestWhoseRefusalsAreLeftToOtherScopes(t *testing.T) {
	for name, c := range map[string]struct {
		own                     *call.Learned
		why                     call.Unlearned
		sampled, siblings, want bool
	}{
		"no fit":                    {why: call.NoFit, siblings: true, want: true},
		"no turn yet":               {why: call.NoTimeToFit, want: true},
		"most likely its siblings'": {why: call.NoTimeToFit, siblings: true},
		"sampled":                   {why: call.NoFit, sampled: true},
		"a doubtful fit":            {own: &call.Learned{Explained: 5, Refusals: 10}, want: true},
		"one that explains all":     {own: &call.Learned{Explained: 1000, Refusals: 1000}},
		"a sure one":                {own: &call.Learned{SureRate: true}},
		"a borrowed one":            {own: &call.Learned{Borrowed: true}},
	} {
		l, k := NewLearner(nil), new(engine.Key)
		l.keys[k.KeyID], k.Coverage.Sampled = &keyState{why: c.why}, c.sampled
		if c.own != nil {
			l.known.Limits = map[call.KeyID][]call.LearnedLimit{k.KeyID: {bucket(10, 1, *c.own)}}
		}
		if got := l.lacksOwnLimit(k, c.siblings); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhichCallsShareAnAllowance(t *testing.T) {
	first := entry{key: 1, endpoint: 1, address: 1}
	for name, c := range map[string]struct {
		scope call.Scope
		a, b  entry
		want  bool
	}{
		"a key's":                {call.PerKey, first, entry{key: 1, address: 2}, true},
		"another key's endpoint": {call.PerEndpoint, first, entry{key: 2, endpoint: 1}, false},
		"another endpoint":       {call.PerEndpoint, first, entry{key: 1}, false},
		"an address's":           {call.PerAddress, first, entry{key: 2, address: 1}, true},
		"keys with no address":   {call.PerAddress, entry{key: 1}, entry{key: 2}, false},
		"everybody's":            {call.Shared, first, entry{}, true},
	} {
		if got := allowanceOf(c.scope, &c.a) == allowanceOf(c.scope, &c.b); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestASureScopeOutranksOneThatExplainsMore(t *testing.T) {
	found := func(sure bool, explained int) *scopedLimit {
		return &scopedLimit{bucket(1, 1, call.Learned{SureRate: sure, Explained: explained}), make([]*entry, explained)}
	}
	if !found(true, 1).outranks(found(false, 2)) || !found(true, 2).outranks(found(true, 1)) || found(true, 1).outranks(found(true, 1)) {
		t.Error("the order is not the sure one, the one that explains more, the first")
	}
	if s := searchOf(slices.Repeat([]entry{{zone: unnamedZone}}, 10)); found(true, 5).explainsMostOf(s) || !found(true, 6).explainsMostOf(s) {
		t.Error("most of 10 refusals does not start at 6")
	}
}

// searchOf seeks a limit for the calls that have a zone.
func searchOf(entries ...[]entry) *scopeSearch {
	var calls hostCalls
	for _, e := range slices.Concat(entries...) {
		calls.entries = append(calls.entries, &e)
	}
	return NewLearner(nil).newScopeSearch(calls, nil, func(e *entry) bool { return e.zone != noZone })
}

func TestAnEndpointIsRefusedAloneIfTenOtherCallsPassDuringItsWaits(t *testing.T) {
	const second = call.Instant(time.Second)
	refusal := []entry{{zone: unnamedZone, reply: refusedOpenly, wait: 5}}
	for name, c := range map[string]struct {
		tenth, more entry
		want        bool
	}{
		"ten":                    {entry{endpoint: 1, end: 5*second - 1}, entry{key: 1}, true},
		"one after the wait":     {entry{endpoint: 1, end: 5 * second}, entry{key: 1}, false},
		"that started during it": {entry{endpoint: 1, end: 5 * second, duration: 1}, entry{key: 1}, true},
		"one of another key":     {entry{endpoint: 1, key: 1}, entry{key: 1}, false},
		"one that failed":        {entry{endpoint: 1, reply: status503}, entry{key: 1}, false},
		"another is refused too": {entry{endpoint: 1}, entry{endpoint: 2, zone: unnamedZone}, false},
	} {
		s := searchOf(refusal, slices.Repeat([]entry{{endpoint: 1}}, 9), []entry{c.tenth, c.more})
		if got := s.refusedAlone(&allowance{entries: s.calls.entries[:1]}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
		if s.refusedAlone(&allowance{entries: s.calls.entries[:2]}) {
			t.Errorf("%s: two endpoints are taken for one", name)
		}
	}
}

func TestALongAllowanceIsFittedToItsFirstCallsIfTheyHaveEnoughRefusals(t *testing.T) {
	for _, c := range []struct {
		refusals        int
		fromStart, want bool
	}{{200, true, true}, {199, true, false}, {200, false, false}} {
		refused := []entry{{zone: unnamedZone}}
		s := searchOf(slices.Repeat(refused, c.refusals), make([]entry, maxSamples-c.refusals), refused, make([]entry, 5))
		s.calls.fromStart = c.fromStart
		ev := s.evidence(&allowance{entries: s.calls.entries})
		endsRefused := ev.Samples[len(ev.Samples)-1].Outcome == limiter.Refused
		if len(ev.Samples) != maxSamples || ev.FromStart != c.want || endsRefused == c.want {
			t.Errorf("%+v: %d samples, from the start: %v", c, len(ev.Samples), ev.FromStart)
		}
	}
}

func TestARunOfFailuresIsAnOutagePastFourTimesTheUsualAndThreeSeconds(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		runs          []time.Duration
		outages, kept int
		fromStart     bool
	}{
		"no refusals":           {nil, 0, 0, true},
		"three seconds":         {[]time.Duration{0, 3000, 0}, 0, 6, true},
		"longer":                {[]time.Duration{0, 3001, 0}, 1, 2, true},
		"four times the median": {[]time.Duration{1000, 4000, 1000}, 0, 6, true},
		"more":                  {[]time.Duration{1000, 4001, 1000, 1000}, 1, 4, false},
		"half of the runs":      {[]time.Duration{9000, 0, 9000, 0}, 2, 2, false},
	} {
		ev := fit.Evidence{FromStart: true}
		for i, lasted := range c.runs {
			from := call.Instant(i) * call.Instant(time.Minute)
			to := from.Add(lasted * ms)
			ev.Samples = append(ev.Samples, fit.Sample{End: from, Outcome: limiter.Refused}, fit.Sample{End: to, Outcome: limiter.Refused}, fit.Sample{End: to})
		}
		if calm, outages := betweenOutages(ev); outages != c.outages || countRefused(calm.Samples) != c.kept || calm.FromStart != c.fromStart {
			t.Errorf("%s: %d outages, %d refusals kept, from the start: %v", name, outages, countRefused(calm.Samples), calm.FromStart)
		}
	}
}
