package remote

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ratetop/parse/metric"

	prom "github.com/prometheus/common/model"
)

const (
	// lookback is the longest gap in a series that is bridged. After a longer one it looks new.
	lookback = 15 * time.Minute
	// maxSteps is how finely the past is cut. Servers refuse over 11,000.
	maxSteps = 360
	// nativeSamples is how often a native histogram is looked at within a step, to find a restart.
	nativeSamples = 10
)

// expression asks for a gauge as it is, and for a counter's exact rise in each step, summed by the server.
//
// increase() will not do: it extrapolates, and it misses a new series' first value, which is the first 429. Here a
// series that is new, or has fallen, counts from 0, unless the server has only now met a process that is old.
// last_over_time looks past the stale marks that a failed scrape leaves.
func expression(q metric.Query, step time.Duration) string {
	series := cmp.Or(q.Native, q.Name)
	if !prom.LegacyValidation.IsValidMetricName(series) {
		series = "{__name__=" + strconv.Quote(series) + "}"
	}
	if q.Gauge {
		return series
	}
	after := func(of string) string {
		return fmt.Sprintf("last_over_time(%s[%dms])", of, (lookback + step).Milliseconds())
	}
	before := func(of string) string {
		return fmt.Sprintf("last_over_time(%s[%dms] offset %dms)", of, lookback.Milliseconds(), step.Milliseconds())
	}
	const started = "process_start_time_seconds"
	justMet := fmt.Sprintf("(%s < time() - %.0f) unless on (job, instance) %s", after(started), (lookback + step).Seconds(), before(started))
	now, then, within := after(series), before(series), fmt.Sprintf("(%s[%dms])", series, step.Milliseconds())
	if q.Native != "" {
		part := "histogram" + strings.TrimPrefix(q.Name, q.Native)
		// In Prometheus 2.42 last_over_time loses a histogram, so the plain series comes first.
		now = fmt.Sprintf("(%s(%s) or %[1]s(%[3]s))", part, series, now)
		then = fmt.Sprintf("(%s(%s offset %dms) or %[1]s(%[4]s))", part, series, step.Milliseconds(), then)
		// max_over_time and min_over_time skip histograms, so they are given a subquery's numbers.
		within = fmt.Sprintf("(%s(%s)[%dms:%dms])", part, series, step.Milliseconds(), max(step/nativeSamples, time.Second).Milliseconds())
	}
	rise := strings.Join([]string{
		fmt.Sprintf("(%s - %s >= 0)", now, then),
		fmt.Sprintf("(%s + clamp_min(max_over_time%s - %s, 0))", now, within, then), // fallen
		fmt.Sprintf("(%s unless on (job, instance) (%s))", now, justMet),            // new
		fmt.Sprintf("(%s - min_over_time%s)", now, within),                          // just met
	}, " or ")

	by := make([]string, len(q.By))
	for i, name := range q.By {
		by[i] = labelName(name)
	}
	sum := fmt.Sprintf("sum by (%s) (%s)", strings.Join(by, ", "), rise)
	if q.Histogram {
		return sum
	}
	return sum + " > 0"
}

func labelName(name string) string {
	if prom.LegacyValidation.IsValidLabelName(name) {
		return name
	}
	return strconv.Quote(name)
}

// A span is the steps that end after from, up to and including to.
type span struct {
	from, to time.Time
	step     time.Duration
}

// spansOf cuts a time into at most maxSteps whole steps and two ragged ends. Query front ends move steps that are
// not multiples of their length, so each ragged end is a span of its own, for an instant query.
func spansOf(from, to time.Time, finest time.Duration) (spans []span) {
	step := finest * max((to.Sub(from)/maxSteps+finest-1)/finest, 1)
	first, last := floorTo(from.Add(step-time.Millisecond), step), floorTo(to, step)
	if !first.Before(last) {
		first, last = to, to
	}
	for _, s := range [...]span{{from, first, first.Sub(from)}, {first, last, step}, {last, to, to.Sub(last)}} {
		if s.to.After(s.from) {
			spans = append(spans, s)
		}
	}
	return spans
}

// floorTo counts from the Unix epoch, as servers do and Time.Truncate does not.
func floorTo(t time.Time, step time.Duration) time.Time {
	return time.UnixMilli(t.UnixMilli() - t.UnixMilli()%step.Milliseconds())
}

func unixSeconds(t time.Time) string { return prom.Time(t.UnixMilli()).String() }
