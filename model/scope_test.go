package model

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
)

func callOf(key, host string, kind call.KeyKind) call.Call {
	return call.NewCall(time.Unix(1_800_000_000, 0), call.Caller{Key: key, Host: host, Job: "a", Kind: kind}, "GET /", 200)
}

func TestALimitIsDroppedWhenItsKeyGainsOrLosesCalls(t *testing.T) {
	host, k, l := call.KeyID{Name: "h", Host: "h"}, call.KeyID{Name: "k", Host: "h"}, call.KeyID{Name: "l", Host: "h"}
	joined := func(to call.KeyID) call.Naming {
		return call.Naming{Whole: map[call.KeyID]call.NamedKey{host: {KeyID: to}}}
	}
	perCall := call.Naming{PerCall: map[call.Keying]bool{{Host: "h", Job: "a"}: true}}
	both := call.Naming{PerCall: perCall.PerCall, Whole: joined(k).Whole}
	for name, c := range map[string]struct {
		before, after call.Naming
		stand         string
	}{
		"no change":                  {both, both, "hkl"},
		"a half joins":               {call.Naming{}, joined(k), "l"},
		"that is undone":             {joined(k), call.Naming{}, "l"},
		"it joins another key":       {joined(k), joined(l), ""},
		"a key for each call":        {call.Naming{}, perCall, "kl"},
		"undone, on a host that was": {both, joined(k), "hl"},
	} {
		known := &call.Knowledge{Naming: c.before, Limits: map[call.KeyID][]call.LearnedLimit{host: nil, k: nil, l: nil}}
		var names []string
		for id := range limitsThatStand(known, c.after) {
			names = append(names, id.Name)
		}
		slices.Sort(names)
		if got := strings.Join(names, ""); got != c.stand || len(known.Limits) != 3 {
			t.Errorf("%s: %q stand, and %d are left in the old knowledge", name, got, len(known.Limits))
		}
	}
}

func TestCallsWithNoKeyJoinTheHostsOnlyKey(t *testing.T) {
	for name, c := range map[string]struct {
		opts        Options
		pastJournal bool
		want        string
	}{
		"as usual":               {Options{}, false, "k"},
		"without learning":       {Options{NoLearn: true}, false, "k"},
		"past the journal":       {Options{}, true, "k"},
		"the user chose the key": {Options{KeepKeys: true}, false, "h"},
		"a second reading":       {Options{Knowledge: new(call.Knowledge)}, false, "h"},
	} {
		e := NewEngine(c.opts)
		if c.pastJournal {
			e.dropJournal()
		}
		e.Add([]call.Call{callOf("h", "h", call.ByHost), callOf("k", "h", call.ByName)})
		e.Finish()
		if _, again := e.SecondReading(); e.keyNamed("h") != c.want || e.keyNamed("other") != "other" || again != c.pastJournal {
			t.Errorf("%s: they count under %s, and a second reading is needed: %v", name, e.keyNamed("h"), again)
		}
	}
}

func TestTheJournalEndsAtItsCapHoweverCallsAreBatched(t *testing.T) {
	e := NewEngine(Options{NoLearn: true})
	calls := slices.Repeat([]call.Call{callOf("k", "h", call.ByName)}, 65_535)
	e.Add(calls)
	if e.journal == nil {
		t.Fatal("it ended early")
	}
	e.Add(calls[:3])
	if e.journal != nil || e.sinceFit != 2 {
		t.Errorf("ended: %v, with %d calls since", e.journal == nil, e.sinceFit)
	}
}

func TestAReplayFlushesAsFarAsTheFirstPassDid(t *testing.T) {
	e := NewEngine(Options{})
	c := callOf("k", "h", call.ByName)
	e.Flush(c.Time.Add(-time.Hour))
	e.Add([]call.Call{c})
	e.Flush(c.Time)
	e.Flush(c.Time.Add(-time.Minute))
	for name, again := range map[string]func(){"a replay": e.replay, "starting over": e.startOver} {
		again()
		if calls := e.core.Keys()[0].Calls; calls != 1 || e.journal.steps[0].watermark != c.Time {
			t.Errorf("after %s, %d calls have had their turn", name, calls)
		}
	}
}
