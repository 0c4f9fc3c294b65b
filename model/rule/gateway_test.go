package rule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// fiveASecond takes 10 calls at once.
var fiveASecond = call.Limit{Name: "zone", Capacity: 10, Window: 2 * time.Second, Algorithm: call.LeakyBucket}

func TestOnlyTheTwoRolesParse(t *testing.T) {
	for name, valid := range map[string]bool{"": true, "caller": true, "owner": true, "admin": false} {
		if role, err := ParseRole(name); (err == nil) != valid || valid && string(role) != name {
			t.Errorf("%q gives %q, %v", name, role, err)
		}
	}
}

func TestWhatAnOwnerIsToldOfEachRule(t *testing.T) {
	for name, want := range map[string]string{
		"batchable": "", "dry-run": "Do this.", "secret-in-log": "Do this.", "early-retry": "Tell the caller: Do this.",
		"overload-as-429": "answer 503", "missing-retry-after": "Send Retry-After", "burst": "larger burst",
	} {
		f := new(engine.Finding)
		f.Rule, f.Advice = name, message.Text{Template: "Do this."}
		matters := toOwner(f)
		got := f.Advice.String()
		if matters != (want != "") || !strings.Contains(got, want) || strings.HasPrefix(got, "Tell") != strings.HasPrefix(want, "Tell") {
			t.Errorf("%s: matters: %v, with %q", name, matters, got)
		}
	}
}

func TestTheSettingThatWouldHaveLetThePeakThrough(t *testing.T) {
	const plain, rate, burst = "raise the zone limit", "raise the zone limit to the peak demand, 6 a second", "let the zone limit take 6 calls at once"
	for name, c := range map[string]struct {
		def  call.Limit
		want string
	}{
		"over the rate":      {fiveASecond, rate},
		"at rate and size":   {call.Limit{Capacity: 6, Window: time.Second}, plain},
		"over the size only": {call.Limit{Capacity: 5, Window: time.Second / 2}, burst},
		"a window of 1 s":    {call.Limit{Capacity: 5, Window: time.Second}, rate},
		"a longer one":       {call.Limit{Capacity: 5, Window: time.Second + 1}, plain},
		"calls in flight":    {call.Limit{Capacity: 5, Algorithm: call.Concurrency}, plain},
		"tokens":             {call.Limit{Capacity: 5, Window: time.Second, Unit: call.InTokens}, plain},
	} {
		c.def.Name = "zone"
		if got := settingWords(limit.Unused(c.def), 6).String(); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAKeyKeepsWithinALimitThatRarelyRefusedItAndHadRoomForAll(t *testing.T) {
	for _, c := range []struct {
		def             call.Limit
		calls, refusals int64
		want            bool
	}{
		{fiveASecond, 60, 0, true}, {fiveASecond, 61, 0, false}, {fiveASecond, 50, 1, true}, {fiveASecond, 49, 1, false},
		{call.Limit{Capacity: 10, Algorithm: call.Concurrency}, 1, 0, false},
	} {
		view, own := new(snapshot.Key), limit.Unused(c.def)
		view.Calls, view.First, view.Last, own.Refusals = c.calls, time.Unix(100, 0), time.Unix(110, 0), c.refusals
		if got := keepsWithin(subject{view: view}, own); got != c.want {
			t.Errorf("%d calls in 10 s, of which it refused %d: %v", c.calls, c.refusals, got)
		}
	}
}

// refusingLog is a gateway that let so many calls through while it refused others, for 10 s from a second on.
func refusingLog(from, accepted int64) gatewayLog {
	first := call.Instant(from * 1e9)
	return gatewayLog{first: first, last: first.Add(10 * time.Second), accepted: accepted, refusing: 10 * time.Second}
}

func TestReplicasShowOneRateAtOneTime(t *testing.T) {
	for name, c := range map[string]struct {
		logs gatewayLogs
		want string
	}{
		"a quarter apart":     {gatewayLogs{refusingLog(1, 20), refusingLog(10, 25)}, "2 2.25"},
		"further":             {gatewayLogs{refusingLog(1, 100), refusingLog(1, 126)}, "0 0"},
		"too few calls":       {gatewayLogs{refusingLog(1, 20), refusingLog(1, 19)}, "0 0"},
		"one after the other": {gatewayLogs{refusingLog(1, 20), refusingLog(11, 20)}, "0 0"},
		"after a rotation":    {gatewayLogs{refusingLog(1, 90), refusingLog(11, 20), refusingLog(12, 20)}, "2 2"},
	} {
		if got := fmt.Sprint(c.logs.replicas()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAGatewaysRateIsMeasuredBetweenRefusalsAtMost15SecondsApart(t *testing.T) {
	for gap, want := range map[time.Duration]int64{15 * time.Second: 1, 15*time.Second + 1: 0} {
		var l gatewayLog
		l.see(new(engine.Facts))
		l.see(&engine.Facts{Ordered: call.Ordered{At: call.Instant(gap)}, Events: engine.OnRefusal})
		if l.accepted != want || l.refusing != time.Duration(want)*gap {
			t.Errorf("%v apart: %+v", gap, l)
		}
	}
}

func TestReplicasAreQuotedAtTheLimitsOwnRateIfThatIsNear(t *testing.T) {
	of := subject{key: new(engine.Key), gateway: new(gateway)}
	*of.gateway.customers.at(0) = &customer{logs: gatewayLogs{refusingLog(1, 40), refusingLog(1, 40)}}
	for name, c := range map[string]struct {
		def  call.Limit
		want string
	}{
		"near the 4 measured": {call.Limit{Capacity: 4.5, Window: time.Second}, "2 × 4.5 a second"},
		"a quarter more":      {fiveASecond, "2 × 4 a second"},
		"a fit to both logs":  {call.Limit{Capacity: 9, Window: time.Second}, "2 × 4.5 a second"},
		"a limit of a host":   {call.Limit{Capacity: 4, Window: time.Second, Scope: call.PerHost}, ""},
		"calls in flight":     {call.Limit{Capacity: 4, Algorithm: call.Concurrency}, ""},
	} {
		if _, got, _ := strings.Cut(replicaWords(of, limit.Unused(c.def)).String(), "about "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAKeysOwnLimitIsADefinedOneOnItsCallsAlone(t *testing.T) {
	c := &engine.Facts{Key: new(engine.Key)}
	for _, def := range []call.Limit{
		{Name: "address", Capacity: 1, Window: time.Second, Scope: call.PerAddress},
		{Name: "tokens", Capacity: 1, Window: time.Second, Unit: call.InTokens},
		{Name: "no window", Capacity: 1},
		fiveASecond,
	} {
		c.Key.Limits = append(c.Key.Limits, limit.Unused(def))
	}
	if got := ownLimit(c); got != "zone" {
		t.Errorf("got %q", got)
	}
}
