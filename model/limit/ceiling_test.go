package limit_test

import (
	"fmt"
	"math"
	"testing"

	"ratetop/model/call"
	"ratetop/model/limit"
)

var hourly = fixed(5000, 0)

// read is an accepted call that states the use of the hourly quota.
func read(at, used float64) reply { return ok(at).says(hourly, used).resets(3600) }

// unseenAfter lets every call in flight land, and returns the calls that nothing has explained.
func unseenAfter(k *key) float64 {
	most, _ := k.send(ok(1000)).unseen.Most()
	return math.Round(100*most.Calls) / 100
}

func TestUnseenCallsInAQuota(t *testing.T) {
	unseen := func(replies ...reply) float64 { return unseenAfter(keyWith().send(replies...)) }
	first := read(0, 10)
	ending := func() *key { return keyWith().send(ok(0).says(hourly, 100).resets(10)) }
	overtaken := func(by int) float64 {
		return unseenAfter(ending().repeat(by, ok(10)).send(reply{at: 11, took: 1}.says(hourly, 1).resets(3600), read(12, 50)))
	}
	inTime, own := in(call.InSeconds, hourly), perEndpoint(hourly)
	cases[float64]{
		"the log explains each rise":          {unseen(first, read(1, 11), ok(2), refused(3), read(4, 14)), 0},
		"a rise beyond it":                    {unseen(first, read(1, 21)), 10},
		"rises add up":                        {unseen(first, read(1, 21), read(1.5, 27), read(9, 30)), 17},
		"half a call":                         {unseen(first, read(1, 11.5)), 0.5},
		"less is rounding":                    {unseen(first, read(1, 11.49)), 0},
		"a low reading lowers nothing":        {unseen(first, read(1, 2), read(2, 12)), 0},
		"a call that counts as several":       {unseen(first, reply{at: 1, cost: &call.Cost{Points: 5}}, read(2, 16)), 0},
		"a call in flight explains one":       {unseen(first, read(1, 21), reply{at: 2, took: 1}), 9},
		"one that started later does not":     {unseen(first, read(1, 21), reply{at: 2, took: 0.999}), 10},
		"unless its start is blurred":         {unseen(first, read(1, 21), reply{at: 1.5, took: call.Unknown}), 9},
		"a second later it is too late":       {unseen(first, read(1, 21), reply{at: 2.001, took: 2}), 10},
		"but it counts against the next rise": {unseen(first, read(1, 21), ok(3), reply{at: 4, took: 3}, read(5, 34)), 19},
		"and against no third":                {unseen(first, read(1, 21), ok(3), reply{at: 4, took: 3}, read(5, 34), read(50, 45)), 29},
		"only if it was in flight":            {unseen(first, read(1, 21), ok(3), reply{at: 4, took: 2.999}, read(5, 34)), 20},
		// The slowest call took 6.4 s, of which a 64th has faded.
		"slow calls get twice their time": {unseen(reply{took: 6.4}.says(hourly, 10).resets(3600), read(1, 21), reply{at: 14.6, took: 14}), 9},
		"and no more":                     {unseen(reply{took: 6.4}.says(hourly, 10).resets(3600), read(1, 21), reply{at: 14.601, took: 14}), 10},

		"a reset stated 2 s off is the same": {unseen(first, ok(1).says(hourly, 21).resets(3602)), 10},
		"one further off is another window":  {unseen(first, ok(1).says(hourly, 21).resets(3602.001)), 0},
		"an earlier window is left out":      {unseen(first, ok(1).says(hourly, 900).resets(60), read(2, 22)), 10},
		"a reset that has passed lowers it":  {unseenAfter(ending().send(read(8, 1), read(12, 50))), 48},
		"one that moves early does not":      {unseenAfter(ending().send(read(7.999, 1), read(12, 50))), 0},
		"calls that overtook a new window's": {overtaken(2), 46},
		"14 of them":                         {overtaken(14), 34},
		"too many to tell":                   {overtaken(15), 0},

		"no reset":                   {unseen(ok(0).says(hourly, 10), ok(1).says(hourly, 21), ok(2).says(hourly, 40)), 0},
		"seconds":                    {unseen(ok(0).says(inTime, 10).resets(3600), ok(1).says(inTime, 21).resets(3600)), 0},
		"metrics":                    {unseen(reply{rise: 1}.says(hourly, 10).resets(3600), reply{at: 1, rise: 1}.says(hourly, 21).resets(3600)), 0},
		"a new endpoint":             {unseen(first, reply{at: 1, endpoint: "b"}.says(hourly, 21).resets(3600)), 10},
		"a new endpoint's own quota": {unseen(ok(0).says(own, 10).resets(3600), reply{at: 1, endpoint: "b"}.says(own, 21).resets(3600)), 0},
	}.check(t)
}

func TestUnseenCallsInABucket(t *testing.T) {
	b := bucket(40, 2)
	unseen := func(r reply, used float64) float64 {
		return unseenAfter(keyWith(b).send(ok(0).says(b, 1), r.says(b, used)))
	}
	cases[float64]{
		"one call is rounding":                  {unseen(ok(10), 2), 0},
		"a rise":                                {unseen(ok(10), 12), 10},
		"no duration allows for half a second":  {unseen(reply{at: 10, took: call.Unknown}, 12), 9},
		"whole seconds allow for one":           {unseen(reply{at: 10, traits: call.CoarseTime}, 12), 8},
		"a slow reply's reading has drained":    {unseen(reply{at: 2, took: 3}, 13), 8},
		"a new endpoint may have been filled":   {unseen(reply{at: 19.999, endpoint: "b"}, 12), 0},
		"but not for longer than it can drain":  {unseen(reply{at: 20, endpoint: "b"}, 12), 10},
		"the first reading shows nothing":       {unseenAfter(keyWith(b).send(ok(0), ok(30).says(b, 30))), 0},
		"refusals fill it no higher than it is": {unseenAfter(keyWith(b).repeat(60, refused(0).says(b, 40)).send(ok(10).says(b, 32))), 10},
		"a bucket of no known rate":             {unseenAfter(keyWith().send(ok(0).says(inFlight(40), 1), ok(10).says(inFlight(40), 30))), 0},
	}.check(t)
}

func TestTheSpanOfUnseenCallsLeavesOutLongPauses(t *testing.T) {
	after := func(pause float64) string {
		k := keyWith()
		k.hostCalls = 3
		k.send(read(0, 10), read(2, 21), read(2+pause, 22))
		k.hostCalls = 10
		k.send(read(4+pause, 33), ok(100))
		return fmt.Sprint(k.unseen[0].Span, k.unseen[0].HostCalls)
	}
	cases[string]{"short": {after(4.999), "8.999s 7"}, "long": {after(5), "4s 7"}}.check(t)
}

func TestTheLimitWithTheMostUnseenCallsIsTold(t *testing.T) {
	other := named("other", hourly)
	told := func(a, b float64) string {
		k := keyWith().send(read(0, 0).says(other, 0).resets(3600), read(1, a+1).says(other, b+1).resets(3600), ok(9))
		return k.facts.Unseen.Limit.Name
	}
	cases[string]{"the first": {told(20, 10), "fixed"}, "the second": {told(10, 20), "other"}}.check(t)

	a, b := limit.Unused(hourly), limit.Unused(other)
	sums := limit.UnseenByLimit{}.Add(limit.Unseen{Limit: a, Calls: 5}).Add(limit.Unseen{Limit: b, Calls: 9})
	_, nineAreEnough := sums.Most()
	most, tenAreEnough := sums.Add(limit.Unseen{Limit: a, Calls: 5, Span: seconds(4)}).Most()
	if nineAreEnough || !tenAreEnough || most.Limit != a || most.Rate() != 2.5 || (limit.Unseen{Calls: 3}).Rate() != 3 {
		t.Errorf("9 are enough: %v; 10 are: %v; the most: %+v", nineAreEnough, tenAreEnough, most)
	}
}
