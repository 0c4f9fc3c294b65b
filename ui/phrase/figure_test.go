package phrase

import (
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func TestDurationsHaveNoWordsToTranslate(t *testing.T) {
	for d, want := range map[time.Duration]string{
		120 * time.Millisecond: "120ms",
		278 * time.Second:      "4m38s",
		49 * 24 * time.Hour:    "49d",
		-1:                     Unknown,
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v reads %q, want %q", d, got, want)
		}
	}
}

func TestFiguresAreShortAndNeverRoundedToNothing(t *testing.T) {
	vague := &snapshot.Stats{Status: []snapshot.StatusCount{{Count: 5, Status: 4, Class: call.OtherClass}}}
	for _, c := range []struct{ got, want string }{
		{Count(call.Unknown), "-"},
		{Count(99_999), "99999"},
		{Count(100_000), "100k"},
		{Count(2_500_000), "2.5M"},
		{Count(3e9), "3G"},
		{Exact(2_500_000), "2500000"},
		{Share(0, 1000), "0%"},
		{Share(9, 1000), "<1%"},
		{Share(10, 1000), "1%"},
		{Share(call.Unknown, 10), "-"},
		{Share(0, 0), "-"},
		{Countdown(1001 * time.Millisecond), "2s"},
		{Period(2 * time.Hour), "2h"},
		{Period(90 * time.Minute), "90m"},
		{Exact(OfClass(vague, call.Throttled)), "-"},
		{Exact(OfClass(vague, call.Unavailable)), "0"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestASpanRepeatsTheDateOnlyIfItChanges(t *testing.T) {
	from := time.Date(2026, 4, 3, 23, 0, 0, 0, time.UTC)
	for length, want := range map[time.Duration]string{
		0:           "2026-04-03 23:00:00 UTC",
		time.Minute: "2026-04-03 23:00:00 to 23:01:00 UTC",
		time.Hour:   "2026-04-03 23:00:00 to 2026-04-04 00:00:00 UTC",
	} {
		if got := (Lang{}).Span(from, from.Add(length), time.UTC); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
