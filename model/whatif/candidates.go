package whatif

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"ratetop/model/call"
)

const (
	// maxCandidateJobs bounds the search, which replays the log dozens of times for each job.
	maxCandidateJobs = 5
	// maxCandidates is as many as a reader will compare.
	maxCandidates = 8
	// A candidate must leave less than this share of the refusals, since a smaller gain can be chance.
	maxShareLeft = 0.8
	// A job's own pace is also tried together with others' when it prevents more than one in so many refusals.
	refusalsPerPrevented = 200
	// largeEffort is what new code, a new key or a fragile change counts for, beyond the 1 of any setting.
	largeEffort = 5
	// usualBatch is a batch that most APIs allow.
	usualBatch = 20
)

// shifts are the values that a search tries, as people would set them.
var shifts = []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute}

// candidates tries each kind of change on the busiest jobs, alone and together, and ranks those that help.
func candidates(ctx context.Context, replays []*replay) (ranked []Outcome) {
	before := predict(ctx, replays, nil).Throttled
	try := func(changes []Change) Outcome {
		if ctx.Err() != nil {
			return Outcome{Throttled: before}
		}
		return predict(ctx, replays, changes)
	}
	offer := func(o Outcome) {
		if float64(o.Throttled) < maxShareLeft*float64(before) {
			ranked = append(ranked, o)
		}
	}
	// mildest offers the first of n steps that does as well as the last.
	mildest := func(n int, step func(i int) []Change) Outcome {
		best := try(step(n - 1)).Throttled
		if best > 0 {
			best += best/10 + 1 // so many more can be chance
		}
		o := try(step(sort.Search(n-1, func(i int) bool { return try(step(i)).Throttled <= best })))
		offer(o)
		return o
	}

	jobs := busiestJobs(replays)
	var paces []Change // of the jobs whose own pace helps
	for _, j := range jobs {
		if o := mildest(paceSteps(replays, []*candidateJob{j})); before-o.Throttled > before/refusalsPerPrevented {
			paces = append(paces, o.Changes...)
		}
		if j.shares {
			mildest(len(shifts), func(i int) []Change { return []Change{{Kind: ShiftChange, Job: j.name, Delay: shifts[i]}} })
		}
		if most := min(j.workers-1, inFlight(replays)); most > 0 {
			mildest(most, func(i int) []Change { return []Change{{Kind: ConcurrencyChange, Job: j.name, Count: most - i}} })
		}
		for _, c := range j.others {
			offer(try([]Change{c}))
		}
	}
	if len(paces) > 1 { // jobs that fill different limits, or one at different times
		offer(try(paces))
	}
	if len(jobs) > 1 {
		mildest(paceSteps(replays, jobs))
	}
	if len(jobs) > 2 {
		mildest(len(shifts), func(step int) (staggered []Change) {
			for i, j := range jobs[1:] {
				staggered = append(staggered, Change{Kind: ShiftChange, Job: j.name, Delay: shifts[step] * time.Duration(i+1)})
			}
			return staggered
		})
	}
	byRate := slices.ContainsFunc(replays, func(s *replay) bool { return s.lastingGap(safely, nil) > 0 })
	few := before / 500 * 5 // of very many refusals, the last hundredth is not worth a much larger change
	slices.SortStableFunc(ranked, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(max(a.Throttled, few), max(b.Throttled, few)), cmp.Compare(a.effort(byRate), b.effort(byRate)))
	})
	return ranked[:min(len(ranked), maxCandidates)]
}

// inFlight is the most workers worth trying: what a limit on calls in flight allows, or else one.
func inFlight(replays []*replay) int {
	most := 1
	for _, s := range replays {
		for _, l := range s.server.limits {
			if l.Algorithm == call.Concurrency {
				most = max(most, int(l.Capacity))
			}
		}
	}
	return most
}

// effort weighs an outcome's size: a minute's delay counts as much as one more setting to change, and new code or a new
// key as several. So does a change that works only while calls take as long as they did: fewer workers against a
// limit on the rate, or a pace against one on calls in flight.
func (o Outcome) effort(byRate bool) (effort float64) {
	for _, c := range o.Changes {
		effort++
		if c.Kind >= BatchChange || c.Kind == ConcurrencyChange && byRate || c.Kind == PaceChange && !byRate {
			effort += largeEffort
		}
	}
	return effort + max(o.AddedDelay.Minutes(), 0)
}

// A candidateJob is a job, and what can be tried on it besides a pace.
type candidateJob struct {
	name    string
	calls   int64
	load    float64 // what its calls cost, in whole limits that refused calls
	workers int
	shares  bool
	others  []Change
}

func busiestJobs(replays []*replay) (jobs []*candidateJob) {
	byName := map[string]*candidateJob{}
	for _, s := range replays {
		for i, j := range s.key.Jobs {
			p := byName[j.Name]
			if p == nil {
				p = &candidateJob{name: j.Name}
				byName[p.name] = p
				jobs = append(jobs, p)
			}
			var calls, batchable int64
			for _, a := range s.recording.attempts {
				if int(a.job) == i && !a.warmUp {
					calls++
					for i := range s.server.limits {
						if l := &s.server.limits[i]; l.source.Refusals > 0 {
							p.load += a.work().cost(l) / l.Capacity
						}
					}
					if a.smallFetch {
						batchable++
					}
				}
			}
			p.calls += calls
			p.workers = max(p.workers, s.demand.jobs[i].workers())
			p.shares = p.shares || len(s.key.Jobs) > 1
			for c, fits := range map[Change]bool{
				{Kind: ObeyChange}:                     s.demand.jobs[i].impatient,
				{Kind: BatchChange, Count: usualBatch}: 2*batchable > calls,
				{Kind: OwnKeyChange}:                   len(s.key.Jobs) > 1 || s.server.unseen > 0,
			} {
				c.Job = p.name
				if fits && !slices.Contains(p.others, c) {
					p.others = append(p.others, c)
				}
			}
			slices.SortFunc(p.others, func(a, b Change) int { return cmp.Compare(a.Kind, b.Kind) })
		}
	}
	jobs = slices.DeleteFunc(jobs, func(p *candidateJob) bool { return p.calls == 0 })
	slices.SortStableFunc(jobs, func(a, b *candidateJob) int {
		return cmp.Or(cmp.Compare(b.load, a.load), cmp.Compare(b.calls, a.calls))
	})
	return jobs[:min(len(jobs), maxCandidateJobs)]
}
