package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

type outcome struct {
	Flags     string
	Throttled float64
	AtLeast   bool `json:"at_least"`
}

type whatIfAnswer struct {
	Keys, Caveats                 []string
	Observed, Replayed, Predicted outcome
	Candidates                    []outcome
	ByKey                         []keyResult `json:"by_key"`
}

func (a whatIfAnswer) says(text string) bool {
	return strings.Contains(strings.Join(a.Caveats, " "), text)
}

func whatIf(t *testing.T, stdin, args string) (answer whatIfAnswer) {
	t.Helper()
	got := run(stdin, strings.Fields("whatif -o json "+args)...)
	if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil {
		t.Fatalf("%s: %+v", args, got)
	}
	return answer
}

// serverLogs are real limiters' logs of real retry libraries, with the refusals of three reruns under each change.
var serverLogs = []struct {
	name, limit string
	rate        float64
	reruns      map[string][3]float64
}{
	{"nginx-7rs-got", "bucket=13/1857ms", 7, map[string][3]float64{
		"--pace api=200ms": {}, "--pace api=80ms": {20, 21, 22}, "--concurrency api=1": {5, 8, 12}}},
	{"nginx-200rm-urllib3", "bucket=26/7.8s", 200.0 / 60, map[string][3]float64{"--pace api=320ms": {}, "--pace api=200ms": {47, 48, 48}}},
	{"gcra-retryablehttp", "bucket=15/4286ms", 3.5, map[string][3]float64{
		"--pace api=300ms": {}, "--pace api=120ms": {9, 9, 9}, "--concurrency api=1": {15, 15, 16}}},
	{"nginx-conn-axios", "concurrency=3", 0, map[string][3]float64{"--concurrency api=3": {}, "--concurrency api=4": {24, 28, 31}}},
	{"haproxy-10s-axios", "window=37/10s,weighted,first-call", 3.7, map[string][3]float64{"--pace api=330ms": {}, "--pace api=150ms": {11, 24, 32}}},
	{"express-legacy-got", "window=43/12s,fixed,first-call", 43.0 / 12, map[string][3]float64{"--pace api=300ms": {}, "--pace api=250ms": {25, 25, 25}}},
	{"flexible-backoff", "window=17/5s,fixed,first-call", 3.4, map[string][3]float64{"--pace api=320ms": {}, "--pace api=200ms": {37, 38, 40}}},
	{"sliding-got", "window=41/11s,sliding,accepted", 41.0 / 11, nil},
}

// serverLog is the source of a log, with its job named api.
func serverLog(name string) string { return " api=../../testdata/whatif/" + name + ".log.gz" }

func TestPredictionsMatchRerunsOnRealLimiters(t *testing.T) {
	for _, log := range serverLogs {
		for change, reruns := range log.reruns {
			for _, limit := range []string{"", " --no-learn --limit " + log.limit} {
				got := whatIf(t, "", change+limit+serverLog(log.name)).Predicted
				t.Logf("%s %s: predicted %v, true %v", log.name, change+limit, got.Throttled, reruns)
				near := math.Abs(got.Throttled-reruns[1]) <= max(0.3*reruns[1], 5) || math.Abs(got.Throttled-reruns[2]) <= 5
				if got.Flags != change || !near || reruns[2] == 0 && got.Throttled > 0 {
					t.Errorf("%s %s: predicted %+v, true %v", log.name, change+limit, got, reruns)
				}
			}
		}
	}
}

func TestTheSuggestionLastsAndIsNoSlowerThanItMustBe(t *testing.T) {
	for _, log := range serverLogs {
		for limit, learned := range map[string]bool{"": true, "--no-learn --limit " + log.limit: false} {
			answer := whatIf(t, "", limit+serverLog(log.name))
			if answer.says("learned from the log") != learned {
				t.Errorf("%s %s: %q", log.name, limit, answer.Caveats)
			}
			got := answer.Predicted
			pace, _ := time.ParseDuration(strings.TrimPrefix(got.Flags, "--pace api="))
			share := pace.Seconds() * log.rate
			if got.Throttled != 0 || log.rate == 0 && got.Flags != "--concurrency api=3" || log.rate > 0 && (share < 1 || share > 1.2) {
				t.Errorf("%s %s: got %+v for a rate of %.2f", log.name, limit, got, log.rate)
			}
		}
	}
}

func TestAWrongLimitGivesNoAdvice(t *testing.T) {
	for _, c := range []struct{ log, limit, want string }{
		{"nginx-7rs-got", "bucket=13/5s", "far from what was observed"},
		{"nginx-7rs-got", "bucket=0.5/1s", "less than one call needs"},
		{"express-legacy-got", "bucket=2/1h", "would have refused far more"},
	} {
		got := whatIf(t, "", "--no-learn --limit "+c.limit+serverLog(c.log))
		if !got.says(c.want) || len(got.Candidates) > 0 || got.Predicted.Flags != "" || got.Predicted.Throttled > 4*got.Observed.Throttled {
			t.Errorf("%s: want %q and no advice, got %+v", c.limit, c.want, got)
		}
	}
}

// A job with no pause at all, as a refusal that is logged twice suggests, must not be played as retrying for ever.
func TestAJobGetsNoMoreTriesThanItsLogSuggests(t *testing.T) {
	var log strings.Builder
	line := func(at time.Duration, order, status int) {
		fmt.Fprintf(&log, `{"time":%d,"job":"api","method":"GET","url":"https://shop.example/orders/%d","status":%d,"duration_ms":1}`+"\n",
			1_700_000_000_000+at.Milliseconds(), order, status)
	}
	for order := range 20 {
		at := time.Duration(order) * time.Hour
		line(at, order, 429)
		line(at+2*time.Millisecond, order, 200)
	}
	got := whatIf(t, log.String(), "--no-learn --limit window=1/1000h,sliding --pace api=1ms -")
	if !got.says("would have refused far more") || len(got.Keys) > 0 {
		t.Errorf("got %+v", got)
	}
}
