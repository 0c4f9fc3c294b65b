package call_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"ratetop/model/call"
)

func TestAListGivesItsCallsBackByTimeWhetherPackedOrNot(t *testing.T) {
	unpackings := 0
	pack := func(calls []call.Call) func() []call.Call {
		kept := slices.Clone(calls)
		return func() []call.Call {
			unpackings++
			return kept
		}
	}
	for _, list := range []call.List{{}, {Pack: pack}} {
		rng := rand.New(rand.NewPCG(1, 2))
		var want []call.Call
		for i := range 3500 {
			c := call.Call{Time: call.Instant(1 + i/10 + rng.IntN(200)), Line: int64(i)}
			list.Add(&c)
			want = append(want, c)
		}
		for i := 0; i < list.Len(); i += 7 {
			list.Remove(i)
		}
		want = slices.DeleteFunc(want, func(c call.Call) bool { return c.Line%7 == 0 })
		slices.SortStableFunc(want, func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) })

		calls, count := list.ByTime()
		for range 2000 { // these come too late to be listed
			list.Add(&call.Call{Time: 1})
		}
		if count != len(want) || !slices.EqualFunc(slices.Collect(calls), want, func(a *call.Call, b call.Call) bool { return a.Line == b.Line }) {
			t.Errorf("packed %v: %d calls of %d, or in the wrong order", list.Pack != nil, count, len(want))
		}
	}
	if unpackings != 3 {
		t.Errorf("three packs were taken apart %d times", unpackings)
	}
}
