package limiter

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ratetop/model/call"
)

func traceOf(calls []Call) *Trace {
	t := &Trace{Origin: start, Calls: calls, Loads: make([]float64, len(calls))}
	for _, c := range calls {
		if c.Outcome == Accepted {
			t.Ends = append(t.Ends, c.End)
		}
	}
	slices.Sort(t.Ends)
	t.Count()
	return t
}

// callsAt reads times in seconds. One that ends in "x" is refused, and one in "o" refused otherwise. Each lasts a second.
func callsAt(t *testing.T, text string) (calls []Call) {
	t.Helper()
	for word := range strings.FieldsSeq(text) {
		at, err := strconv.ParseFloat(strings.TrimRight(word, "xo"), 64)
		if err != nil {
			t.Fatal(err)
		}
		outcome := map[byte]Outcome{'x': Refused, 'o': RefusedOtherwise}[word[len(word)-1]]
		calls = append(calls, Call{At: at, End: at + 1, Outcome: outcome})
	}
	return calls
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func TestLoadsAllowForWhatALogLeavesOpen(t *testing.T) {
	fixed := Shape{Algorithm: call.FixedWindow, Window: 10}
	bucket := func(how Counting, inUse bool) Shape {
		return Shape{Algorithm: call.LeakyBucket, Drain: 1, Counting: how, InUse: inUse}
	}
	for name, c := range map[string]struct {
		shape Shape
		calls string
		want  []float64 // of the last calls
	}{
		"a refusal just after an edge is the old window's":      {fixed, "1 2 10.1 10.3x 10.5x", []float64{2, 1}},
		"a refusal well after an edge meets nothing":            {fixed, "1 2 10.3x 10.5x", []float64{2, 0}},
		"a call just before a full window's edge opens one":     {fixed, "1 2 9.5x 9.65", []float64{0}},
		"not with the edge far off":                             {fixed, "1 2 9x 9.55", []float64{2}},
		"not straight after the refusal":                        {fixed, "1 2 9.7x 9.79", []float64{2}},
		"not if it was never full":                              {fixed, "1 2 9.9", []float64{2}},
		"a short window doubts a quarter of itself":             {Shape{Algorithm: call.FixedWindow, Window: 1}, "0.1 1.24x 1.26x", []float64{1, 0}},
		"slack opens a window early":                            {Shape{Algorithm: call.FixedWindow, Window: 10, FromFirstCall: true, Slack: 0.2}, "1 10.7 10.9 11.5", []float64{1, 0, 1}},
		"a call leaves a sliding window at its length":          {Shape{Algorithm: call.SlidingWindow, Window: 10}, "0 1 10", []float64{1}},
		"a limit behind this one refuses calls that count":      {Shape{Algorithm: call.SlidingWindow, Window: 10, Counting: CountsPassed}, "0 1o 2x 3", []float64{2, 2}},
		"a phase moves a weighted window":                       {Shape{Algorithm: call.WeightedWindow, Window: 10, FromFirstCall: true, Phase: 0.5}, "0 1 10", []float64{1}},
		"slack ends a call early only for an accepted one":      {Shape{Algorithm: call.Concurrency, Slack: 0.1}, "0 0.92x 0.95", []float64{1, 0}},
		"a bucket's load goes one call below empty":             {bucket(CountsAccepted, false), "0 1.5 9", []float64{-0.5, -1}},
		"a bucket in use starts as full as later calls allow":   {bucket(CountsAccepted, true), "0 0x 9 9 9 9", []float64{3, 4, -1, 1, 2, 3}},
		"one that never runs dry starts as low as they allow":   {bucket(CountsAccepted, true), "0 0x 3.05 3.05 3.05 3.05", []float64{2.05, 3.05, 0, 1, 2, 3}},
		"a fall of 3 more than it holds is dry":                 {bucket(CountsAccepted, true), "0 4x", []float64{0, -1}},
		"a fall of less is not":                                 {bucket(CountsAccepted, true), "0 2.5x", []float64{2, 0.5}},
		"a fall of over a tenth takes one more place":           {bucket(CountsAccepted, true), "0 1.15", []float64{1, 0.85}},
		"counted refusals fill a bucket up to its capacity":     {bucket(CountsAll, false), "0 0 0.5x 0.5x 1x", []float64{1.5, 2, 1.5}},
		"a call refused further on takes a place if it is free": {bucket(CountsPassed, false), "0 0 0o 1o 1x", []float64{2, 1, 2}},
		"outcomes then correct the level":                       {bucket(CountsPassed, false), "0 0 0.5x 0.5o 0.5 0.5x 2x 2", []float64{2, 0.5, 1}},
		"for 15 calls":                                          {bucket(CountsPassed, false), "0 0 0.5x 0.5o" + strings.Repeat(" 0.5", 17), []float64{2, 3}},
	} {
		trace := traceOf(callsAt(t, c.calls))
		trace.Jitter = 0.4
		trace.Measure(c.shape, len(trace.Calls))
		if got := trace.Loads[len(trace.Loads)-len(c.want):]; !slices.EqualFunc(got, c.want, near) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLoadsInUseAreKnownOnceEarlierCallsHaveLeft(t *testing.T) {
	trace := traceOf(callsAt(t, "3 9 10 12 13 19 20 22 23"))
	trace.Opening = 5
	for shape, want := range map[Shape]int{
		{Algorithm: call.FixedWindow}:                         2,
		{Algorithm: call.FixedWindow, FromFirstCall: true}:    5,
		{Algorithm: call.SlidingWindow}:                       4,
		{Algorithm: call.WeightedWindow}:                      6,
		{Algorithm: call.WeightedWindow, FromFirstCall: true}: 8,
		{Algorithm: call.LeakyBucket}:                         0,
		{Algorithm: call.Concurrency}:                         0,
	} {
		shape.Window = 10
		unused := trace.FirstKnown(shape)
		shape.InUse = true
		if got := trace.FirstKnown(shape); got != want || unused != 0 {
			t.Errorf("%+v: known from call %d, and from %d if unused; want %d and 0", shape, got, unused, want)
		}
	}
}

func TestEachCallGetsTheLevelThatSuitsItsOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		shape     Shape
		otherFull bool
		calls     string
		want      []float64
	}{
		"the rate is in doubt":               {Shape{Drain: 1}, false, "0 0 1x 1", []float64{0, 1, 1.003, 1.003}},
		"an accepted call takes the lowest":  {Shape{Drain: 1}, false, "0 0 1", []float64{0, 1, 0.997}},
		"one in use may be full or empty":    {Shape{InUse: true}, false, "0 0x 0", []float64{0, 3.25, 1.75}},
		"counted refusals stop at capacity":  {Shape{Counting: CountsAll}, false, "0 0 0x 0x 0x 0", []float64{0, 1, 2, 3, 3, 3}},
		"another's refusal may take a place": {Shape{}, false, "0o 0 0x", []float64{0, 0, 2}},
		"so may one while another is full":   {Shape{}, true, "0x 0", []float64{0, 0}},
	} {
		trace := traceOf(callsAt(t, c.calls))
		trace.MeasureBucketOf(c.shape, 3, 0.25, func(int) bool { return c.otherFull })
		if !slices.EqualFunc(trace.Loads, c.want, near) {
			t.Errorf("%s: got %v, want %v", name, trace.Loads, c.want)
		}
	}
}

func TestWholeSecondsTellWhetherARateFits(t *testing.T) {
	for name, c := range map[string]struct {
		bucket TrialBucket
		rate   float64
		calls  string
		want   RateTest
	}{
		"it drains within a second":            {TrialBucket{Size: 2}, 1, "0 0 0", RateFits},
		"but no more than its rate":            {TrialBucket{Size: 2}, 0.99, "0 0 0", RateTooLow},
		"no disorder lets an empty one refuse": {TrialBucket{Size: 1, Disorder: 1}, 1, "0", RateTooHigh},
		"disorder lets one more in":            {TrialBucket{Size: 3, Disorder: 2}, 1, "0 0 0 0 0", RateFits},
		"and no more":                          {TrialBucket{Size: 3, Disorder: 2}, 1, "0 0 0 0 0 0", RateTooLow},
		"a refusal needs a full bucket":        {TrialBucket{Size: 3}, 1, "0 0 0x", RateTooHigh},
		"disorder lets it come one call early": {TrialBucket{Size: 3, Disorder: 1}, 1, "0 0 0x", RateFits},
		"calls before the log may fill it":     {TrialBucket{Size: 3, InUse: true}, 1, "0x", RateFits},
		"so may calls refused further on":      {TrialBucket{Size: 3}, 1, "0 0 0o 0x", RateFits},
		"calls may come at a second's end":     {TrialBucket{Size: 2}, 9, "0 0 1x", RateFits},
		"a whole second between drains it":     {TrialBucket{Size: 2}, 1.1, "0 0 2x", RateTooHigh},
		"unless it is slow":                    {TrialBucket{Size: 2}, 0.9, "0 0 2x", RateFits},
		"a refusal raises the lowest level":    {TrialBucket{Size: 3, InUse: true}, 0.5, "0x 0 0", RateTooLow},
	} {
		var lines []Line
		var last float64
		for _, l := range callsAt(t, c.calls) {
			lines = append(lines, Line{l.At - last, l.Outcome})
			last = l.At
		}
		if got := c.bucket.Test(lines, c.rate); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestRisesStartAnewAtEachRefusal(t *testing.T) {
	first, later := traceOf(callsAt(t, "0 9 9 9 9.5 9.5o 9.5x 10 10 10x 11 11x")).Rises(1)
	if first != 3.5 || later != 2 {
		t.Errorf("got %v and %v, want 3.5 and 2", first, later)
	}
}
