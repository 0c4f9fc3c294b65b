// Package phrase words the model's values, so that the dashboard and the reports say the same thing.
//
// What it returns may hold text from the log, still to be cleaned or escaped.
package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
)

// Unknown stands for a figure that the input does not give.
const Unknown = "-"

// Count keeps a count within five cells.
func Count(n int64) string {
	switch {
	case n < 0:
		return Unknown
	case n < 100_000:
		return strconv.FormatInt(n, 10)
	case n < 1e6:
		return strconv.FormatInt(n/1e3, 10) + "k"
	case n < 1e9:
		return human.Number(float64(n)/1e6) + "M"
	}
	return human.Number(float64(n)/1e9) + "G"
}

// Exact gives every digit of a count.
func Exact(n int64) string {
	if n < 0 {
		return Unknown
	}
	return strconv.FormatInt(n, 10)
}

// OfClass counts the calls of a class, or gives call.Unknown when statuses known only as 4xx may hide them all.
// Unavailable takes in every reply that shows the server to be down.
func OfClass(s *snapshot.Stats, class call.Class) int64 {
	const hiding = call.Status(4)
	if s.Calls < 0 {
		return call.Unknown
	}
	if class == call.Unavailable {
		return serverDown(s)
	}
	n := s.Count(class)
	if n == 0 && slices.ContainsFunc(s.Status, func(c snapshot.StatusCount) bool { return c.Status == hiding && c.Class == call.OtherClass }) {
		return call.Unknown
	}
	return n
}

func serverDown(s *snapshot.Stats) (n int64) {
	for _, c := range s.Status {
		if call.ServerDown(c.Status, c.Class) {
			n += c.Count
		}
	}
	return n
}

// Share words part of whole, without rounding a few down to none.
func Share(part, whole int64) string {
	switch {
	case part < 0, whole <= 0:
		return Unknown
	case part > 0 && part*100 < whole:
		return "<1%"
	}
	return human.Percent(part, whole)
}

// Duration words a duration for a table: "120ms", "4m38s", "3d".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 0:
		return Unknown
	case d >= 2*day:
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.ReplaceAll(human.Duration(d), " ", "")
}

// Countdown rounds up to a second, so that nobody calls early.
func Countdown(d time.Duration) string {
	return Duration((d + time.Second - 1).Truncate(time.Second))
}

// Period words a round length of time: "10m", "1h".
func Period(d time.Duration) string {
	switch {
	case d >= time.Hour && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= time.Minute && d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return Duration(d)
}

// Layouts for Time.
const (
	Clock = time.TimeOnly
	Stamp = time.DateTime + " MST"
)

// Time formats t in a zone.
func Time(t time.Time, zone *time.Location, layout string) string {
	if t.IsZero() {
		return Unknown
	}
	return t.In(zone).Format(layout)
}

// Span words the time from one moment to another, with its date and zone.
func (l Lang) Span(from, to time.Time, zone *time.Location) string {
	switch {
	case from.IsZero():
		return l.Say("at an unknown time")
	case from.Unix() == to.Unix():
		return Time(from, zone, Stamp)
	case Time(from, zone, time.DateOnly) == Time(to, zone, time.DateOnly):
		return l.Say("%s to %s", Time(from, zone, time.DateTime), Time(to, zone, Clock+" MST"))
	}
	return l.Say("%s to %s", Time(from, zone, time.DateTime), Time(to, zone, Stamp))
}

// Endpoint names an endpoint.
func (l Lang) Endpoint(name string) string { return cmp.Or(name, l.Say("(no path)")) }

// Job names a job.
func (l Lang) Job(name string) string { return cmp.Or(name, l.Say("(no job)")) }

// Place is where a call was logged.
func Place(c *call.Call) string { return c.Source + ":" + strconv.FormatInt(c.Line, 10) }

// Status words a call's status.
func (l Lang) Status(c *call.Call) string {
	if c.Status == 0 {
		return l.Say("none")
	}
	return c.Status.String()
}

// Statuses lists counts by status: "200: 441, 429: 35".
func (l Lang) Statuses(s *snapshot.Stats) string {
	var parts []string
	for _, c := range s.Status {
		name := c.Status.String()
		if c.Status == 0 {
			name = l.Word(c.Class)
		} else if c.Class != c.Status.Class() {
			name += " " + l.Word(c.Class)
		}
		parts = append(parts, fmt.Sprintf("%s: %d", name, c.Count))
	}
	if s.NoResponse > 0 {
		parts = append(parts, l.Say("no response: %d", s.NoResponse))
	}
	return cmp.Or(strings.Join(parts, ", "), Unknown)
}

// Latency lists the quantiles of call time.
func Latency(q snapshot.Quantiles) string {
	if q.P50 < 0 {
		return Unknown
	}
	return fmt.Sprintf("p50 %s, p90 %s, p99 %s", Duration(q.P50), Duration(q.P90), Duration(q.P99))
}

// Waits sums up a Retry-After distribution.
func (l Lang) Waits(w *snapshot.Waits) string {
	switch {
	case w == nil, w.Count+w.Missing == 0:
		return l.Say("none asked")
	case w.Count == 0:
		return l.Say("none logged")
	case w.Binned:
		return fmt.Sprintf("p50 ≤%s, p90 ≤%s", Duration(w.P50), Duration(w.P90))
	}
	return l.Say("p50 %s, p90 %s, max %s", Duration(w.P50), Duration(w.P90), Duration(w.Max))
}

// Bin labels bin i of a Retry-After histogram.
func (l Lang) Bin(bins []call.WaitBin, i int) string {
	switch {
	case bins[i].UpTo >= 0:
		return "≤" + Period(bins[i].UpTo)
	case i > 0:
		return ">" + Period(bins[i-1].UpTo)
	}
	return l.Say("any")
}

// Tallies lists named counts.
func Tallies(tallies []snapshot.Tally) string {
	parts := make([]string, len(tallies))
	for i, t := range tallies {
		parts[i] = fmt.Sprintf("%s (%d)", t.Name, t.Count)
	}
	return strings.Join(parts, ", ")
}
