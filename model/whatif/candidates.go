package whatif

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
)

const (
	// maxCandidateJobs bounds the search, which replays the log several times for each job.
	maxCandidateJobs = 5
	// candidatesPerKey is as many as a reader will compare.
	candidatesPerKey = 2
	// A candidate must leave less than this share of the refusals, since a smaller gain can be chance.
	maxShareLeft = 0.8
	// A job spends too little to be told to slow down if it has under this share of the heaviest job's load, or less
	// than the calls that are not in the logs.
	leastLoad = 0.1
	// A job's own pace is also tried together with others' when it prevents more than one in so many refusals.
	refusalsPerPrevented = 200
	// usualBatch is a batch that most APIs allow.
	usualBatch = 20
	// No suggestion may delay a job by more than spansOfDelay times the log's length, the window of a limit that
	// refused calls, or leastPatience, whichever is longest.
	spansOfDelay, leastPatience = 4, 10 * time.Minute
)

// What a suggestion costs is counted in shares of the key's refusals that it is as bad as.
const (
	settingCost  = 0.01 // each setting to change
	residualCost = 0.03 // any refusal that is left
	// fragileCost is for a change that works only while calls take as long as they did: fewer workers against a limit
	// on the rate, or a pace against one on calls in flight.
	fragileCost = 0.1
	reworkCost  = 0.2 // new code, or a new key
	delayCost   = 0.2 // the longest delay that may be suggested
)

// shifts are the values that a search tries, as people would set them.
var shifts = []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute}

// A search looks for the best changes on one key.
type search struct {
	*replay
	before   int64         // the mean refusals with no change
	rate     float64       // the calls a second that are safe for ever; 0 when no limit has a rate
	patience time.Duration // the longest delay that may be suggested
	best     []Outcome     // at most candidatesPerKey, the cheapest first
}

// candidates tries each kind of change on the key's busiest jobs, alone and together, and returns the best that help.
func (s *replay) candidates(ctx context.Context) []Outcome {
	q := &search{replay: s, before: wholeCalls(s.baseline.refused), rate: s.lastingRate(safely, nil)}
	q.patience = max(spansOfDelay*s.demand.span(), leastPatience)
	for _, l := range s.server.limits {
		if l.source.Refusals > 0 {
			q.patience = max(q.patience, l.Window)
		}
	}
	jobs := s.busiestJobs()
	if len(jobs) > 0 && !spenderUnseen(s.key) {
		q.slowDown(ctx, jobs)
	}
	for _, j := range jobs {
		for _, c := range j.others {
			q.offer(q.try(ctx, []Change{c}))
		}
	}
	return q.best
}

// slowDown tries the changes that make calls wait.
func (q *search) slowDown(ctx context.Context, jobs []*candidateJob) {
	shared := len(jobs) > 1
	if shared && q.rate > 0 {
		q.mildest(ctx, len(slowdowns), func(step int) []Change {
			pace := paceAt(q.rate, step)
			burst := q.safeBurst(pace)
			return []Change{{Kind: SharedLimitChange, Count: burst, Delay: time.Duration(burst) * pace}}
		})
	}
	var logged float64
	for _, j := range jobs {
		logged += j.load
	}
	unseen := unseenShare(q.key)
	least := max(leastLoad*jobs[0].load, logged*unseen/(1-unseen))
	heavy := slices.DeleteFunc(slices.Clone(jobs), func(j *candidateJob) bool { return j.load < least })
	var paces []Change // of the jobs whose own pace helps
	for _, j := range heavy {
		if routes := q.refusedRoutes(j.Job); len(routes) > 0 {
			q.mildest(ctx, len(slowdowns), func(step int) (each []Change) {
				for _, r := range routes {
					each = append(each, Change{Kind: PaceChange, Job: j.Name, Route: r.route, Delay: paceAt(r.rate, step)})
				}
				return each
			})
		}
		rate := q.lastingRate(safely, j.Job)
		o := q.mildest(ctx, len(slowdowns), func(step int) []Change {
			return []Change{{Kind: PaceChange, Job: j.Name, Delay: paceAt(rate, step)}}
		})
		if q.before-o.Throttled > q.before/refusalsPerPrevented {
			paces = append(paces, o.Changes...)
		}
		if shared {
			q.mildest(ctx, len(shifts), func(i int) []Change { return []Change{{Kind: ShiftChange, Job: j.Name, Delay: shifts[i]}} })
		}
		if most := min(j.workers-1, q.server.inFlight()); most > 0 {
			q.mildest(ctx, most, func(i int) []Change { return []Change{{Kind: ConcurrencyChange, Job: j.Name, Count: most - i}} })
		}
	}
	if len(paces) > 1 { // jobs that fill different limits, or one at different times
		q.offer(q.try(ctx, paces))
	}
	if len(heavy) > 2 {
		q.mildest(ctx, len(shifts), func(step int) (staggered []Change) {
			for i, j := range heavy[1:] {
				staggered = append(staggered, Change{Kind: ShiftChange, Job: j.Name, Delay: shifts[step] * time.Duration(i+1)})
			}
			return staggered
		})
	}
}

// try predicts what some changes do. Those that are too much effort to be among the best are taken to do nothing.
func (q *search) try(ctx context.Context, changes []Change) Outcome {
	if ctx.Err() != nil || len(q.best) == candidatesPerKey && effort(changes, q.rate > 0) >= q.cost(q.best[candidatesPerKey-1]) {
		return Outcome{Throttled: q.before}
	}
	return predict(ctx, []*replay{q.replay}, changes)
}

// mildest offers the first of n ever stronger steps that does as well as the last, or else the strongest whose delay
// may be suggested.
func (q *search) mildest(ctx context.Context, n int, step func(i int) []Change) Outcome {
	tried := make([]*Outcome, n)
	at := func(i int) *Outcome {
		if tried[i] == nil {
			tried[i] = new(q.try(ctx, step(i)))
		}
		return tried[i]
	}
	var fewest int64
	if at(0).Throttled > 0 && at(n-1).Throttled > 0 {
		fewest = at(n - 1).Throttled
		fewest += fewest/10 + 1 // so many more can be chance
	}
	chosen := 0
	if at(0).Throttled > fewest {
		chosen = sort.Search(n-1, func(i int) bool { return at(i).Throttled <= fewest || at(i).AddedDelay > q.patience })
	}
	if chosen > 0 && at(chosen).AddedDelay > q.patience {
		chosen--
	}
	q.offer(*at(chosen))
	return *at(chosen)
}

func (q *search) offer(o Outcome) {
	if float64(o.Throttled) >= maxShareLeft*float64(q.before) || o.AddedDelay > q.patience {
		return
	}
	o.Key = q.key.Name
	q.best = append(q.best, o)
	slices.SortStableFunc(q.best, func(a, b Outcome) int { return cmp.Compare(q.cost(a), q.cost(b)) })
	q.best = q.best[:min(len(q.best), candidatesPerKey)]
}

// cost weighs the refusals that an outcome leaves, its delay and its effort together.
func (q *search) cost(o Outcome) float64 {
	cost := effort(o.Changes, q.rate > 0) + delayCost*float64(max(o.AddedDelay, 0))/float64(q.patience)
	if o.Throttled > 0 {
		cost += residualCost + float64(o.Throttled)/float64(q.before)
	}
	return cost
}

// effort is the cost of making some changes. byRate says that the key has a limit on its rate.
func effort(changes []Change, byRate bool) (cost float64) {
	for _, c := range changes {
		cost += settingCost
		switch {
		case c.Kind >= BatchChange:
			cost += reworkCost
		case c.Kind == ConcurrencyChange && byRate, c.Kind == PaceChange && !byRate:
			cost += fragileCost
		}
	}
	return cost
}

// inFlight is the most workers worth trying: what a limit on calls in flight allows, or else one.
func (s *server) inFlight() int {
	most := 1
	for _, l := range s.limits {
		if l.Algorithm == call.Concurrency {
			most = max(most, int(l.Capacity))
		}
	}
	return most
}

// A candidateJob is a job, and what can be tried on it besides making its calls wait.
type candidateJob struct {
	*engine.Job
	calls, batchable int64
	load             float64 // what its calls cost, in whole limits that refused calls
	workers          int
	others           []Change
}

// busiestJobs lists the jobs whose demand is known, the heaviest first.
func (s *replay) busiestJobs() []*candidateJob {
	jobs := make([]*candidateJob, len(s.key.Jobs))
	for i, j := range s.key.Jobs {
		jobs[i] = &candidateJob{Job: j, workers: s.demand.jobs[i].workers()}
	}
	for _, a := range s.recording.attempts {
		if a.background {
			continue
		}
		j := jobs[a.job]
		j.calls++
		if a.smallFetch {
			j.batchable++
		}
		for i := range s.server.limits {
			if l := &s.server.limits[i]; l.source.Refusals > 0 {
				j.load += a.work().cost(l) / l.Capacity
			}
		}
	}
	keyIsShared := len(jobs) > 1 || s.server.unseen > 0
	oneKey := s.key.Profile != nil && s.key.Profile.OneKey
	for i, j := range jobs {
		if s.demand.jobs[i].impatient {
			j.others = append(j.others, Change{Kind: ObeyChange, Job: j.Name})
		}
		if 2*j.batchable > j.calls {
			j.others = append(j.others, Change{Kind: BatchChange, Job: j.Name, Count: usualBatch})
		}
		if keyIsShared && !oneKey {
			j.others = append(j.others, Change{Kind: OwnKeyChange, Job: j.Name})
		}
	}
	jobs = slices.DeleteFunc(jobs, func(j *candidateJob) bool { return j.workers == 0 })
	slices.SortStableFunc(jobs, func(a, b *candidateJob) int {
		return cmp.Or(cmp.Compare(b.load, a.load), cmp.Compare(b.calls, a.calls))
	})
	return jobs[:min(len(jobs), maxCandidateJobs)]
}
