package rule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/rule"
	. "ratetop/sources/simtest"
)

// toldOf returns the words of a rule's findings on a script. Keys named office-* call from one address.
func toldOf(t *testing.T, name, script string, role rule.Role, limits ...string) string {
	t.Helper()
	opts := model.Options{Role: role, NoLearn: true}
	for _, text := range limits {
		override, err := call.ParseOverride(text)
		if err != nil {
			t.Fatal(err)
		}
		opts.Overrides = append(opts.Overrides, override)
	}
	calls := Script(script)
	for i := range calls {
		if who := calls[i].Caller.Value(); strings.HasPrefix(who.Key, "office-") {
			who.Address = "10.0.0.7"
			calls[i].Caller = unique.Make(who)
		}
	}
	e := model.NewEngine(opts)
	e.Add(calls)
	e.Finish()
	var words strings.Builder
	for _, f := range e.Snapshot(time.Time{}).Findings {
		if f.Rule == name {
			words.WriteString(f.Summary.String() + " " + f.Advice.String() + "\n")
		}
	}
	return words.String()
}

func TestAdviceGoesToTheOwnerOnlyOnAGatewaysOwnLog(t *testing.T) {
	const refused, forOwner = "0s 200 x5/10ms; 100ms 429 x4/10ms", "raise the perkey limit to the peak demand, 9 a second"
	for name, c := range map[string]struct {
		words string
		role  rule.Role
		owner bool
	}{
		"an access log":             {"access-log", "", true},
		"a client's log":            {"", "", false},
		"a proxy to a known API":    {"access-log strict", "", false},
		"told to advise the caller": {"access-log", rule.Caller, false},
		"told to advise the owner":  {"", rule.Owner, true},
	} {
		got := toldOf(t, "throttled", "all "+c.words+";"+refused, c.role, "perkey=5/1s,leaky")
		if !strings.Contains(got, "by perkey, for each key (5 at once, then 5 a second)") || strings.Contains(got, forOwner) != c.owner {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestAnOwnerIsNotSentToAStatusPage(t *testing.T) {
	if got := toldOf(t, "outage", "all access-log; 0s 200; 1s 502 x8/1s", ""); !strings.Contains(got, "check the upstream") {
		t.Error(got)
	}
}

func TestKeysBehindOneAddressAreToldFromOneThatIsOverItsOwnLimit(t *testing.T) {
	const script = "all access-log cause=perip; 0s 429 key=office-a x3/1s; 0s 429 key=office-b x30/10ms; 0s 429 key=alone x3/1s"
	got := toldOf(t, "throttled", script, "", "perip=2/1s,leaky,per-address", "perkey=5/1s,leaky,accepted")
	for _, want := range []string{
		"by perip, for each address",
		"It refuses 2 keys behind 10.0.0.7, though office-a is within its own limit: exempt that address, or raise the perip limit to the peak demand, 31 a second.",
		"It refuses 2 keys behind 10.0.0.7: exempt",
		"If alone should have more",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("lacks %q:\n%s", want, got)
		}
	}
}

func TestGatewaysLogsAreReplicasOnlyAtOneTimeAndRate(t *testing.T) {
	const first = "all access-log job-guessed log=a job=a; 0s 200 x100/200ms; 100ms 429 x100/200ms; all access-log job-guessed log=b job=b;"
	for second, replicas := range map[string]bool{
		"50ms 200 x100/200ms; 150ms 429 x100/200ms":  true,
		"30s 200 x100/200ms; 30100ms 429 x100/200ms": false,
		"50ms 200 x50/400ms; 150ms 429 x50/400ms":    false,
	} {
		if got := toldOf(t, "throttled", first+second, ""); strings.Contains(got, "2 × 5 a second") != replicas {
			t.Errorf("%s: %s", second, got)
		}
		if got := toldOf(t, "shared-key", first+second, ""); got != "" {
			t.Errorf("%s: %s", second, got)
		}
		if toldOf(t, "shared-key", first+second, rule.Caller) == "" {
			t.Errorf("%s: a caller's two logs are no longer two jobs", second)
		}
	}
}

func TestAnOwnerIsToldWhatWouldShowTheLimit(t *testing.T) {
	for cause, want := range map[string]string{"": "to see which limit refuses them", "cause=perip": "Give its size"} {
		if got := toldOf(t, "throttled", "all access-log; 0s 200; 1s 429 x9/1s "+cause, ""); !strings.Contains(got, want) {
			t.Errorf("%q: %s", cause, got)
		}
	}
}

func TestTenKeysThatAreEachRefusedOnceAreToldIfTheyHaveMostRefusals(t *testing.T) {
	const lone, busy = "0s 200; 1s 429 x%d/1s key=n0+1", "; 20s 429 x%d/1s key=busy"
	for script, want := range map[string]bool{
		fmt.Sprintf(lone, 9): false, fmt.Sprintf(lone, 10): true, fmt.Sprintf(lone+busy, 10, 9): true, fmt.Sprintf(lone+busy, 10, 10): false,
		fmt.Sprintf(lone+busy, 9, 5): false,
	} {
		if got := toldOf(t, "throttled", script, ""); strings.Contains(got, "10 calls, each on a different key") != want {
			t.Errorf("%s: %s", script, got)
		}
	}
}

func TestOnlyA503InAnAccessLogMayBeLimitReqs(t *testing.T) {
	for failures, want := range map[string]bool{"503 access-log": true, "502 access-log": false, "503": false} {
		if got := toldOf(t, "outage", "0s 200; 1s "+failures+" x8/1s", ""); got == "" || strings.Contains(got, "add its error log") != want {
			t.Errorf("%s: %s", failures, got)
		}
	}
}
