package whatif

import (
	"strings"
	"testing"
	"time"

	"ratetop/model/engine"
)

func TestAChangeReadsBackAsItWasTyped(t *testing.T) {
	for _, c := range []struct {
		kind        ChangeKind
		value, says string
	}{
		{ObeyChange, "a=b", "a=b obey"}, {OwnKeyChange, "a", "own key"}, {PaceChange, "a=b=1ns", "pace a=b"}, {ShiftChange, "a=24h0m0s", "24h00m later"},
		{ConcurrencyChange, "a=1", "1 request"}, {BatchChange, "a=20", "20 to a call"}, {ScaleChange, "a=100", "100 times"},
		{ScaleChange, "a=0.5", "0.5 times"}, {TryLimitChange, "bucket=80", "limit bucket=80"},
		{SharedLimitChange, "30/15.9s", "per 530 ms, in bursts of up to 30"}, {SharedLimitChange, "host:443:1/1s", "per 1 s"},
	} {
		change, err := ParseChange(c.kind, c.value)
		if err != nil || change.Flag() != "--"+c.kind.String()+" "+c.value || !strings.Contains(change.Message().String(), c.says) {
			t.Errorf("%s gives %q, %q, %v", c.value, change.Flag(), change.Message(), err)
		}
	}
	if change, err := ParseChange(ScaleChange, "a=2x"); err != nil || change.Times != 2 {
		t.Errorf("2x gives %v, %v", change, err)
	}
}

func TestAChangeOutOfRangeIsAnError(t *testing.T) {
	for kind, values := range map[ChangeKind]string{
		PaceChange: "1s =1s a=0s a=24h1ns a=soon", BatchChange: "5 =5 a=0 a=1.5", ScaleChange: "2 =2 a=0 a=100.1 a=NaN", TryLimitChange: "bucket",
		SharedLimitChange: "30 0/1s 1.5/1s 30/0s 30/1s,fixed 1/25h 1e10/1s k:",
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
		"about 9 → probably few":       {Changes: []Change{a}, Before: 9, AtLeast: true},
		"the last finishes no later":   {Changes: []Change{{Kind: TryLimitChange}}},
	} {
		if got := o.Message().String(); !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}

func TestRefusalsDelayAndEffortAreWeighedTogether(t *testing.T) {
	q := &search{before: 100, rate: 1, patience: 10 * time.Minute}
	outcome := func(kind ChangeKind, left int64, delay time.Duration) Outcome {
		return Outcome{Changes: []Change{{Kind: kind}}, Throttled: left, AddedDelay: delay}
	}
	ranked := []Outcome{
		outcome(SharedLimitChange, 0, 6*sec), outcome(PaceChange, 0, 43*sec), outcome(ShiftChange, 1, -time.Hour), outcome(ConcurrencyChange, 0, 0),
		outcome(PaceChange, 0, 9*time.Minute), outcome(OwnKeyChange, 0, 0), outcome(PaceChange, 50, 0),
	}
	for i, o := range ranked[1:] {
		if q.cost(ranked[i]) >= q.cost(o) {
			t.Errorf("%v costs no less than %v", ranked[i].Message(), o.Message())
		}
	}
	if effort([]Change{{Kind: PaceChange}}, false) <= effort([]Change{{Kind: ConcurrencyChange}}, false) {
		t.Error("a pace is preferred against a limit on calls in flight")
	}
}

func TestASuggestionMustPreventOverAFifthWithABearableDelay(t *testing.T) {
	for _, c := range []struct {
		left  int64
		delay time.Duration
		want  int
	}{{8, 0, 0}, {7, 0, 1}, {0, time.Hour, 1}, {0, time.Hour + 1, 0}} {
		q := &search{replay: &replay{key: new(engine.Key)}, before: 10, patience: time.Hour}
		q.offer(Outcome{Throttled: c.left, AddedDelay: c.delay})
		if len(q.best) != c.want {
			t.Errorf("%+v: %d suggested", c, len(q.best))
		}
	}
}
