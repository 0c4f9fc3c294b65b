package provider

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"ratetop/model/call"
	"ratetop/parse/amount"
)

// warmInterpreter has read every fill that its cache can hold.
func warmInterpreter(t testing.TB) *Interpreter {
	in := &Interpreter{Set: NewSet(nil)}
	for used := range len(in.fills) {
		in.Interpret(&call.Call{Status: 200}, &Reply{Profile: Cafe24, Headers: []Header{{callLimit, fmt.Sprintf("%d/40", used)}}})
		if in.fills[used] == nil {
			t.Fatalf("%d/40 was not cached", used)
		}
	}
	return in
}

func TestCachedFillsAreWhatThePlainWayReads(t *testing.T) {
	warm, cold := warmInterpreter(t), &Interpreter{Set: NewSet(nil)}
	for _, profile := range []*Profile{Cafe24, nil, cold.Set.Named("slack")} {
		for _, status := range []call.Status{200, 304, 403, 429} {
			for _, kind := range []*Kind{callLimit, KindOf("xshopifyshopapicalllimit"), retryAfter} {
				for _, value := range []string{"0/40", "07/40", "12/40", "40/40", "99/40", "100/40", "1.5/40", "12/80", "12", "/40"} {
					reply := Reply{Profile: profile, Headers: []Header{{kind, value}}}
					quick, plain := call.Call{Status: status}, call.Call{Status: status}
					warm.Interpret(&quick, &reply)
					cold.interpret(&plain, &reply)
					if !reflect.DeepEqual(quick, plain) {
						t.Errorf("%d with %s: %s gives %+v, plainly %+v", status, kind.Name, value, quick, plain)
					}
				}
			}
		}
	}
}

func FuzzHeaders(f *testing.F) {
	warm := warmInterpreter(f)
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
		quick, plain := call.Call{Time: 1.79e18, Status: 200}, call.Call{Time: 1.79e18, Status: 200}
		warm.Interpret(&quick, &reply)
		(&Interpreter{Set: NewSet(nil)}).interpret(&plain, &reply)
		if quick.Wait != plain.Wait || len(quick.Limits) != len(plain.Limits) || quick.Wait < call.Unknown || quick.Wait > amount.MaxSpan {
			t.Fatalf("%+v, plainly %+v", quick, plain)
		}
		for i, l := range quick.Limits {
			if l != plain.Limits[i] || !(l.Capacity > 0) || !(l.Used >= 0) || math.IsInf(l.Used, 0) || l.Reset < call.Unknown || l.Window < 0 {
				t.Errorf("%+v", l)
			}
		}
	})
}
