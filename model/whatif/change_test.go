package whatif

import (
	"strings"
	"testing"
	"time"
)

func TestAChangeReadsBackAsItWasTyped(t *testing.T) {
	for _, c := range []struct {
		kind        ChangeKind
		value, says string
	}{
		{ObeyChange, "a=b", "a=b obey"}, {OwnKeyChange, "a", "own key"}, {PaceChange, "a=b=1ns", "pace a=b"}, {ShiftChange, "a=24h0m0s", "24h00m later"},
		{ConcurrencyChange, "a=1", "1 request"}, {BatchChange, "a=20", "20 to a call"}, {ScaleChange, "a=100", "100 times"},
		{ScaleChange, "a=0.5", "0.5 times"}, {TryLimitChange, "bucket=80", "limit bucket=80"},
	} {
		change, err := ParseChange(c.kind, c.value)
		if err != nil || change.Flag() != "--"+c.kind.String()+" "+c.value || !strings.Contains(change.String(), c.says) {
			t.Errorf("%s gives %q, %q, %v", c.value, change.Flag(), change, err)
		}
	}
	if change, err := ParseChange(ScaleChange, "a=2x"); err != nil || change.Times != 2 {
		t.Errorf("2x gives %v, %v", change, err)
	}
}

func TestAChangeOutOfRangeIsAnError(t *testing.T) {
	for kind, values := range map[ChangeKind]string{
		PaceChange: "1s =1s a=0s a=24h1ns a=soon", BatchChange: "5 =5 a=0 a=1.5", ScaleChange: "2 =2 a=0 a=100.1 a=NaN", TryLimitChange: "bucket",
	} {
		for value := range strings.FieldsSeq(values) {
			if _, err := ParseChange(kind, value); err == nil {
				t.Errorf("--%s %s is accepted", kind, value)
			}
		}
	}
}

func TestAnOutcomeSaysWhoFinishesWhen(t *testing.T) {
	a, b := Change{Job: "a"}, Change{Job: "b"}
	for want, o := range map[string]Outcome{
		"it finishes no later":         {Changes: []Change{a, a}, AddedDelay: 499 * ms},
		"it finishes 1 s later":        {Changes: []Change{a}, AddedDelay: 500 * ms},
		"the last finishes 2 s sooner": {Changes: []Change{a, b}, AddedDelay: -2 * sec},
		"the last finishes no later":   {Changes: []Change{{Kind: TryLimitChange}}},
	} {
		if got := o.Sentence(9); !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}

func TestNewCodeAndFragileChangesCountAsMoreEffort(t *testing.T) {
	for kind, want := range map[ChangeKind][2]float64{ // against a limit on the rate, and against one on calls in flight
		ObeyChange: {1, 1}, PaceChange: {1, 6}, ShiftChange: {1, 1}, ConcurrencyChange: {6, 1}, BatchChange: {6, 6}, OwnKeyChange: {6, 6},
	} {
		o := Outcome{Changes: []Change{{Kind: kind}}, AddedDelay: -time.Hour}
		if got := [2]float64{o.effort(true), o.effort(false)}; got != want {
			t.Errorf("%s: got %v, want %v", kind, got, want)
		}
	}
	if got := (Outcome{AddedDelay: 90 * sec}).effort(true); got != 1.5 {
		t.Errorf("a delay of 90 s is %v", got)
	}
}
