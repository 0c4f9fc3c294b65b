package whatif

import (
	"fmt"
	"math"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestTheMildestStepThatDoesAsWellAsTheLastIsChosen(t *testing.T) {
	chosen := func(left ...float64) int {
		q := &search{replay: replayOf(), before: 100, patience: time.Hour}
		return q.mildest(t.Context(), len(left), func(step int) []Change {
			q.baseline.refused = left[step] // a change to no job is predicted to leave the baseline
			return []Change{{Kind: PaceChange, Count: step}}
		}).Changes[0].Count
	}
	cases[int]{
		"the first leaves none":       {chosen(0, 0, 9), 0},
		"none beats one":              {chosen(50, 1, 0, 0), 2},
		"only the last works":         {chosen(1, 1, 0), 2},
		"a tenth and one more":        {chosen(90, 56, 55, 50), 1},
		"more than that":              {chosen(90, 57, 56, 50), 2},
		"the first is within as much": {chosen(56, 55, 50), 0},
	}.check(t)
}

func TestAChangeThatCannotBeAmongTheBestIsNotPlayed(t *testing.T) {
	played := func(settings int, best ...int) bool {
		q := &search{replay: replayOf(), before: 100, rate: 1, patience: time.Hour}
		for _, n := range best {
			q.offer(Outcome{Changes: make([]Change, n)})
		}
		return q.try(t.Context(), make([]Change, settings)).Changes != nil
	}
	cases[bool]{
		"there is room":       {played(9, 1), true},
		"less than the worse": {played(2, 3, 1), true},
		"as much":             {played(3, 4, 3, 1), false},
	}.check(t)
}

func TestWhatASuggestionCostsInSharesOfTheRefusals(t *testing.T) {
	percent := func(rate float64, kind ChangeKind, left int64, delay time.Duration) float64 {
		q := &search{before: 100, rate: rate, patience: time.Hour}
		return math.Round(100 * q.cost(Outcome{Changes: []Change{{Kind: kind}}, Throttled: left, AddedDelay: delay}))
	}
	cases[float64]{
		"a setting":                    {percent(1, SharedLimitChange, 0, 0), 1},
		"one refusal is left":          {percent(1, PaceChange, 1, 0), 5},
		"the longest delay":            {percent(1, PaceChange, 0, time.Hour), 21},
		"new code":                     {percent(1, BatchChange, 0, -time.Hour), 21},
		"fewer workers against a rate": {percent(0.5, ConcurrencyChange, 0, 0), 11},
		"against calls in flight":      {percent(0, ConcurrencyChange, 0, 0), 1},
		"a pace against those":         {percent(0, PaceChange, 0, 0), 11},
	}.check(t)
}

func TestTheFiveHeaviestJobsAreTried(t *testing.T) {
	names := func(s *replay) (joined string) {
		for _, j := range s.busiestJobs() {
			joined += j.Name
		}
		return joined
	}
	two := func(s *replay) *replay {
		return s.withJob("a", acceptedOn(toSearch)).withJob("b", times(2, acceptedOn(toOrders))...).withJob("idle")
	}
	warmUp := two(replayOf(searchLimit).refusing())
	warmUp.recording.attempts[0].background = true
	six := replayOf()
	for i := range 6 {
		six.withJob(fmt.Sprint(i), times(i+1, acceptedOn(toOrders))...)
	}
	cases[string]{
		"by their load on what refused": {names(two(replayOf(searchLimit).refusing())), "ab"},
		"and then by their calls":       {names(two(replayOf(searchLimit))), "ba"},
		"warm-up is no load":            {names(warmUp), "ba"},
		"six jobs":                      {names(six), "54321"},
	}.check(t)
}

func TestWhatIsTriedOnAJobBesidesWaiting(t *testing.T) {
	others := func(edit func(s *replay)) (flags string) {
		s := replayOf().withJob("a", times(4, acceptedOn(toOrders))...)
		s.recording.attempts[0].smallFetch, s.recording.attempts[1].smallFetch = true, true
		edit(s)
		for _, c := range s.busiestJobs()[0].others {
			flags += c.Flag()
		}
		return flags
	}
	cases[string]{
		"half are small fetches": {others(func(*replay) {}), ""},
		"most are":               {others(func(s *replay) { s.recording.attempts[2].smallFetch = true }), "--batch a=20"},
		"it retries early":       {others(func(s *replay) { s.demand.jobs[0].impatient = true }), "--obey a"},
		"beside another job":     {others(func(s *replay) { s.withJob("b").key.Profile = new(call.Provider) }), "--own-key a"},
		"beside an unseen one":   {others(func(s *replay) { s.server.unseen = 0.1 }), "--own-key a"},
		"the key is the account": {others(func(s *replay) { s.withJob("b").key.Profile = &call.Provider{OneKey: true} }), ""},
	}.check(t)
}

func TestOnlyALimitOnCallsInFlightIsWorthSeveralWorkers(t *testing.T) {
	cases[int]{
		"a rate":          {replayOf(twoASecond).server.inFlight(), 1},
		"calls in flight": {replayOf(call.Limit{Name: "c", Capacity: 4, Algorithm: call.Concurrency}).server.inFlight(), 4},
	}.check(t)
}
