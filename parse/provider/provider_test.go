package provider

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"ratetop/model/call"
	"ratetop/parse/amount"
)

// sameAsPlain reads a reply through the cache and the plain way, and returns the call if they agree.
func sameAsPlain(t *testing.T, warm *Interpreter, c call.Call, reply Reply) call.Call {
	t.Helper()
	quick, quickReply := c, reply
	warm.Interpret(&quick, &quickReply)
	(&Interpreter{Set: warm.Set}).interpret(&c, &reply)
	if !reflect.DeepEqual(quick, c) || !reflect.DeepEqual(quickReply, reply) {
		t.Fatalf("%+v gives %+v, plainly %+v", reply, quick, c)
	}
	return quick
}

func TestCachedRepliesAreWhatThePlainWayReads(t *testing.T) {
	warm, random := &Interpreter{Set: NewSet(nil)}, rand.New(rand.NewPCG(1, 2))
	profiles := []*Profile{Cafe24, nil, warm.Set.Named("slack")}
	statuses := []call.Status{0, 200, 304, 403, 429, 503}
	names := []string{"xapicalllimit", "retryafter", "xratelimitlimit", "xratelimitremaining", "xratelimitreset",
		"xratelimitlimittokens", "xratelimitremainingtokens", "xenvoyratelimited", "striperatelimitedreason"}
	values := []string{"0", "\x000", "12", "40", "12/40", "07/40", "1,8e9", "1790000060", "rate"}
	for range 3000 {
		var headers []Header
		for range random.IntN(maxCachedHeaders + 2) {
			headers = append(headers, Header{KindOf(names[random.IntN(len(names))]), values[random.IntN(len(values))]})
		}
		for range 3 {
			c := call.Call{Time: 1.79e18, Status: statuses[random.IntN(len(statuses))]}
			reply := Reply{Profile: profiles[random.IntN(len(profiles))], Headers: headers}
			sameAsPlain(t, warm, c, reply)
			c.Time += 1e9
			sameAsPlain(t, warm, c, reply)
		}
	}
}

func TestRepeatedHeadersShareTheirReadings(t *testing.T) {
	in := &Interpreter{Set: NewSet(nil)}
	reply := Reply{Headers: []Header{{KindOf("xratelimitlimit"), "40"}, {KindOf("xratelimitremaining"), "39"}}}
	first, second := call.Call{Status: 200}, call.Call{Status: 200}
	in.Interpret(&first, &reply)
	in.Interpret(&second, &reply)
	if &first.Limits[0] != &second.Limits[0] {
		t.Error("the same headers were read twice")
	}
}

func FuzzHeaders(f *testing.F) {
	warm := &Interpreter{Set: NewSet(nil)}
	f.Add("ratelimit", `"min";r=5;t=18`, "ratelimitpolicy", `"min";q=50;w=60`)
	f.Add("xratelimitlimit", "10, 10;w=1", "xratelimitremaining", "3")
	f.Add("xapicalllimit", "12/40", "retryafter", "Sat Oct  3 00:00:20 2026")
	f.Add("xappusage", `{"call_count":103}`, "xcafe24timeusage", "101.5")
	f.Add("xapicalllimit", "12/40", "", "")
	f.Add("xapicalllimit", "12/80", "", "")
	f.Add("xratelimitlimitprojecttokens", "60000", "xratelimitremainingprojecttokens", "0")
	f.Add("xapicalllimit", "7./40", "", "")
	f.Add("xshopifyshopapicalllimit", "12/40", "", "")
	f.Fuzz(func(t *testing.T, name, value, otherName, otherValue string) {
		reply := Reply{Profile: Cafe24}
		for name, value := range map[string]string{name: value, otherName: otherValue} {
			if k := KindOf(name); k != nil && value != "" {
				reply.Headers = append(reply.Headers, Header{k, value})
			}
		}
		sameAsPlain(t, warm, call.Call{Time: 1.79e18, Status: 200}, reply)
		c := sameAsPlain(t, warm, call.Call{Time: 1.8e18, Status: 200}, reply)
		if c.Wait < call.Unknown || c.Wait > amount.MaxSpan {
			t.Fatalf("%+v", c)
		}
		for _, l := range c.Limits {
			if !(l.Capacity > 0) || !(l.Used >= 0) || math.IsInf(l.Used, 0) || l.Reset < call.Unknown || l.Window < 0 {
				t.Errorf("%+v", l)
			}
		}
	})
}
