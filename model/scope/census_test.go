package scope_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	. "ratetop/sources/simtest"
)

const keyless = "key=api.example.com kind=host"

// read gives calls to an engine, and to a second one if the first asks for that.
func read(calls []call.Call, opts model.Options) *snapshot.Snapshot {
	e := model.NewEngine(opts)
	e.Add(calls)
	e.Finish()
	if known, needed := e.SecondReading(); needed && opts.Knowledge == nil {
		opts.Knowledge = known
		return read(calls, opts)
	}
	return e.Snapshot(time.Time{})
}

func callsByKey(s *snapshot.Snapshot) map[string]int64 {
	calls := map[string]int64{}
	for k := range s.AllKeys() {
		calls[k.Name+"@"+strings.TrimSuffix(k.Host, ".example.com")] = k.Calls
	}
	return calls
}

func TestHalfAKeyJoinsTheOnlyKeyThatItCanBe(t *testing.T) {
	type counts = map[string]int64
	for _, c := range []struct {
		name, script string
		want         counts
		notices      int
	}{
		{"no name", "0s 200 " + keyless + "; 1s 200", counts{"k@api": 2}, 1},
		{"two names", "0s 200 " + keyless + "; 1s 200; 2s 200 key=l job=b", counts{"api.example.com@api": 1, "k@api": 1, "l@api": 1}, 0},
		{"a credential is no name", "0s 200 " + keyless + "; 1s 200 kind=credential", counts{"api.example.com@api": 1, "k@api": 1}, 0},
		{"a name on another host", "0s 200 " + keyless + "; 1s 200 host=b", counts{"api.example.com@api": 1, "k@b": 1}, 0},
		{"a host that names its key", "0s 200 key=shop kind=host; 1s 200", counts{"shop@api": 1, "k@api": 1}, 0},
		{"no host", "0s 200 host=; 1s 200; 2s 200 key=l", counts{"k@api": 2, "l@api": 1}, 0},
		{"no host, and a host that names its key", "0s 200 host=; 1s 200 kind=host", counts{"k@api": 2}, 0},
		{"three hosts", "0s 200 host=; 1s 200; 2s 200 host=b; 3s 200 host=c", counts{"k@": 1, "k@api": 1, "k@b": 1, "k@c": 1}, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			calls := Script(c.script)
			for _, opts := range []model.Options{{}, {NoLearn: true}} {
				for range 2 {
					slices.Reverse(calls)
					live := model.NewEngine(opts)
					for i := range calls {
						live.Add(calls[i : i+1])
						live.Flush(0)
					}
					live.Finish()
					for _, s := range []*snapshot.Snapshot{read(calls, opts), live.Snapshot(time.Time{})} {
						if got := callsByKey(s); !maps.Equal(got, c.want) || len(s.Notices) != c.notices {
							t.Errorf("%v with the notices %q", got, s.Notices)
						}
					}
				}
			}
		})
	}
}

func TestANameWithNoHostGetsItsProvider(t *testing.T) {
	s := read(Script("0s 200 host=; 1s 200 strict"), model.Options{})
	if len(s.Keys) != 1 || s.Keys[0].Provider != "strict" || s.Keys[0].Credentials != nil {
		t.Errorf("%+v", s.Keys[0])
	}
}

func TestLateCallsUndoAJoin(t *testing.T) {
	t.Parallel()
	calls := Script("0s 200 " + keyless + "; 1s 200")
	calls = append(calls, slices.Repeat(calls[1:], 70_000)...)
	s := read(append(calls, Script("2s 200 key=l")...), model.Options{NoLearn: true})
	if got := callsByKey(s); got["api.example.com@api"] != 1 || got["k@api"] != 70_001 || len(s.Notices) > 0 {
		t.Errorf("%v with the notices %q", got, s.Notices)
	}
}

func TestAKeyForEachCallIsTheHostsKey(t *testing.T) {
	const tokens = "0s 200 x200/1s key=t0+1 kind=credential"
	for _, c := range []struct {
		name, script string
		opts         model.Options
		keys         int
	}{
		{name: "tokens", script: tokens, keys: 1},
		{name: "without learning", script: tokens, opts: model.Options{NoLearn: true}, keys: 1},
		{name: "more than are sampled", script: "0s 200 x6000/1s key=img/0+1", keys: 1},
		{name: "objects that are retried", script: "0s 429 x200/1s key=img/0+1; 300ms 429 x200/1s key=img/0+1; 600ms 200 x200/1s key=img/0+1", keys: 1},
		{name: "plain names that are refused at once", script: "0s 200 x200/1s key=n0+1; 0s 429 x50/1s key=m0+1", keys: 1},
		{name: "beside jobs with real keys", script: tokens + "; 0s 200 x99/1s job=b; 0s 200 x99/1s job=b key=l", keys: 3},

		{name: "the user chose the key", script: tokens, opts: model.Options{KeepKeys: true}, keys: 200},
		{name: "a fleet", script: "0s 200 x200/1s key=mall0+1; 0s 429 x5/1s key=busy0+1", keys: 205},
		{name: "a fleet of tokens with unused limits", script: tokens + " bucket=1/40", keys: 200},
		{name: "each refused after a success", script: tokens + "; 500ms 429 x200/1s key=t0+1 kind=credential", keys: 200},
		{name: "a second round", script: tokens + "; 1h 200 x200/1s key=t0+1 kind=credential", keys: 200},
		{name: "a busy one among them", script: tokens + "; 0s 200 x20/1s kind=credential", keys: 201},
		{name: "a gateway's customers", script: tokens + " access-log", keys: 200},
		{name: "addresses", script: "0s 200 x200/1s key=a0+1 kind=address", keys: 200},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := read(Script(c.script), c.opts)
			if folded := c.keys < 200; len(s.Keys) != c.keys || folded != (len(s.Notices) == 1) {
				t.Errorf("%d keys, with the notices %q", len(s.Keys), s.Notices)
			}
		})
	}
}

func TestRefusalsSpreadThinlyAreNoAllClear(t *testing.T) {
	for refused, want := range map[int]bool{9: false, 10: true, 200: true} {
		s := read(Script(fmt.Sprintf("0s 200 x200/1m key=a0+1 kind=address; 0s 429 x%d/1m key=b0+1 kind=address", refused)), model.Options{})
		if found(s, "throttled") != want {
			t.Errorf("%d refusals: %d findings", refused, len(s.Findings))
		}
	}
}
