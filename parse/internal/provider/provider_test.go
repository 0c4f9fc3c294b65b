package provider

import (
	"math"
	"testing"

	"ratetop/model"
)

func FuzzHeaders(f *testing.F) {
	f.Add("ratelimit", `"min";r=5;t=18`, "ratelimitpolicy", `"min";q=50;w=60`)
	f.Add("xratelimitlimit", "10, 10;w=1", "xratelimitremaining", "3")
	f.Add("xapicalllimit", "12/40", "retryafter", "Sat Oct  3 00:00:20 2026")
	f.Add("xappusage", `{"call_count":103}`, "xcafe24timeusage", "101.5")
	f.Fuzz(func(t *testing.T, name, value, otherName, otherValue string) {
		reply := Reply{Profile: Cafe24}
		for name, value := range map[string]string{name: value, otherName: otherValue} {
			if k := KindOf(name); k != nil && value != "" {
				reply.Headers = append(reply.Headers, Header{k, value})
			}
		}
		quick, plain := model.Call{Time: 1.79e18, Status: 200}, model.Call{Time: 1.79e18, Status: 200}
		(&Interpreter{Set: NewSet(nil)}).Interpret(&quick, &reply)
		(&Interpreter{Set: NewSet(nil)}).interpret(&plain, &reply)
		if quick.Wait != plain.Wait || len(quick.Limits) != len(plain.Limits) || quick.Wait < model.Unknown || quick.Wait > maxWait {
			t.Fatalf("%+v, plainly %+v", quick, plain)
		}
		for i, l := range quick.Limits {
			if l != plain.Limits[i] || !(l.Capacity > 0) || !(l.Used >= 0) || math.IsInf(l.Used, 0) || l.Reset < model.Unknown || l.Window < 0 {
				t.Errorf("%+v", l)
			}
		}
	})
}
