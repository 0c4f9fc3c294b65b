package learn

import (
	"slices"
	"time"

	"ratetop/model/fit"
	"ratetop/model/limiter"
)

// A run of 503s or 403s is taken for an outage if it lasts so many times as long as the median run, and longer than
// whole seconds can make a short one look.
const (
	outageRatio    = 4
	shortestOutage = 3 * time.Second
)

// recurringOutages is how many such runs it takes to ask whether they are a window's after all.
const recurringOutages = 3

// A run is the samples from one refusal up to the next accepted call.
type run struct {
	from, to int
	lasted   time.Duration
}

// betweenOutages cuts evidence down to the stretch between outages that has most refusals, and counts the outages. The
// calls of an outage cannot just be left out, since those that passed the limit used it up.
func betweenOutages(ev fit.Evidence) (fit.Evidence, int) {
	runs := runsOf(ev.Samples)
	if len(runs) == 0 {
		return ev, 0
	}
	lengths := make([]time.Duration, len(runs))
	for i, r := range runs {
		lengths[i] = r.lasted
	}
	slices.Sort(lengths)
	longest := max(outageRatio*lengths[(len(lengths)-1)/2], shortestOutage)
	outages := slices.DeleteFunc(runs, func(r run) bool { return r.lasted <= longest })
	if len(outages) == 0 {
		return ev, 0
	}
	calm, most, from := ev, 0, 0
	for _, outage := range append(outages, run{from: len(ev.Samples)}) {
		stretch := ev.Samples[from:outage.from]
		if refusals := countRefused(stretch); refusals > most {
			most = refusals
			calm.Samples, calm.FromStart = stretch, ev.FromStart && from == 0
		}
		from = outage.to
	}
	return calm, len(outages)
}

func runsOf(samples []fit.Sample) (runs []run) {
	for i, s := range samples {
		if s.Outcome != limiter.Refused {
			continue
		}
		if len(runs) == 0 || runs[len(runs)-1].to < i {
			runs = append(runs, run{from: i})
		}
		last := &runs[len(runs)-1]
		last.to = i + 1
		last.lasted = s.End.Sub(samples[last.from].End)
	}
	return runs
}
