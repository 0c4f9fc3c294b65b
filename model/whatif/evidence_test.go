package whatif

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
)

// besideErrorsOnly gives a key 30 accepted calls and 20 refusals, so many of which are of a job that logs errors only.
func besideErrorsOnly(s *replay, refusals int64) *replay {
	return s.logging("whole", 30, 20-refusals).logging("thin", 0, refusals)
}

func TestASpenderIsUnseenPastHalfOfALimitThatMayHaveRefused(t *testing.T) {
	unseen := func(s *replay, refusals int64) string {
		k := besideErrorsOnly(s, refusals).key
		return fmt.Sprint(unseenShare(k), spenderUnseen(k))
	}
	unexplained := func(def call.Limit) *replay {
		s := replayOf(def)
		s.key.Refusals = 20
		return s
	}
	cases[string]{
		"all is logged":                {unseen(replayOf(hourly).refusing(), 0), "0 false"},
		"half":                         {unseen(replayOf(hourly).refusing(), 10), "0.5 false"},
		"over half":                    {unseen(replayOf(hourly).refusing(), 11), "0.55 true"},
		"readings cannot tell":         {unseen(replayOf(callTime).refusing(), 11), "0.55 true"},
		"a limit that refused nothing": {unseen(replayOf(twoASecond), 11), "0 false"},
		"one that may have":            {unseen(unexplained(twoASecond), 11), "0.55 true"},
		"one that no burst can fill":   {unseen(unexplained(hourly), 11), "0 false"},
	}.check(t)
}

func TestTheFirstEstimateOfTheUnseenRate(t *testing.T) {
	rate := func(refusals int64, span time.Duration, risen float64, learned *call.Learned) string {
		s := besideErrorsOnly(replayOf(hourly), refusals)
		s.demand.to, s.key.Limits[0].Learned = span, learned
		s.recording.unseen = limit.UnseenByLimit{{Calls: risen, Span: 2 * sec}}
		return fmt.Sprintf("%.3g", s.unseenRate())
	}
	cases[string]{
		"what readings show":        {rate(5, 10*sec, 10, nil), "5"},
		"or a quarter of all calls": {rate(5, 10*sec, 9, nil), "1"},
		"over at least a second":    {rate(5, 100*ms, 0, nil), "10"},
		"all refusals are theirs":   {rate(20, 10*sec, 0, nil), "0"},
		"a learned limit":           {rate(5, 10*sec, 0, new(call.Learned)), "0"},
	}.check(t)
}

func TestAPredictionIsALowerBoundOnThinEvidence(t *testing.T) {
	unsure := func(def call.Limit, errorsOnly int64, learned *call.Learned) bool {
		s := besideErrorsOnly(replayOf(def).refusing(), errorsOnly)
		s.server.limits[0].learned = learned
		return s.unsure(s.server)
	}
	cases[bool]{
		"a stated limit":              {unsure(hourly, 0, nil), false},
		"a confident fit":             {unsure(hourly, 0, &call.Learned{Confident: true}), false},
		"a doubtful one":              {unsure(hourly, 0, new(call.Learned)), true},
		"call time with no durations": {unsure(callTime, 0, nil), true},
		"a job that logs errors only": {unsure(hourly, 3, nil), true},
	}.check(t)
}

func TestAnUnseenSpenderIsToldOnlyInPlaceOfSuggestions(t *testing.T) {
	says := func(def call.Limit, errorsOnly int64, suggesting bool) string {
		note := evidenceNote(besideErrorsOnly(replayOf(def).refusing(), errorsOnly).key, suggesting)
		start, _, _ := strings.Cut(string(note.Template), " by ")
		start, _, _ = strings.Cut(start, " whatever ")
		return start
	}
	cases[string]{
		"suggesting":         {says(hourly, 11, true), "is spent mostly"},
		"predicting":         {says(hourly, 11, false), ""},
		"a smaller spender":  {says(hourly, 10, true), ""},
		"an uncounted limit": {says(callTime, 11, false), "may be refused"},
	}.check(t)
}
