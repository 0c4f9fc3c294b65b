package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
)

// A Try is one call of a retry chain.
type Try struct {
	call.Call
	Paused time.Duration // from its failure to the start of the next try; Unknown for the last
}

// Chain returns every try of the request that target is one try of. calls holds target and the calls around it.
func Chain(calls []call.Call, target call.Call) []Try {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c call.Call) bool { return c.Time == 0 })
	slices.SortStableFunc(calls, func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) })
	found := &chains{target: target, endingIn: map[int64]*[]Try{}, wanted: &[]Try{{target, call.Unknown}}}
	e := New(Options{Observers: []Observer{found}})
	e.Add(calls)
	e.Finish()
	return *found.wanted
}

// chains gathers the tries of each request.
type chains struct {
	target   call.Call
	endingIn map[int64]*[]Try // by the number of the latest try
	wanted   *[]Try
}

func (*chains) Forget(*Key) {}

func (all *chains) See(c *Facts) {
	tries := new([]Try)
	if c.Is(OnRetry | OnSwap) {
		tries = all.endingIn[c.Retry.Of.Number]
		(*tries)[len(*tries)-1].Paused = c.Retry.Gap
	}
	*tries = append(*tries, Try{*c.Call, call.Unknown})
	all.endingIn[c.Number] = tries
	if c.Call.Source == all.target.Source && c.Call.Line == all.target.Line {
		all.wanted = tries
	}
}
