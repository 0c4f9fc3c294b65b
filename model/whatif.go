package model

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"ratetop/internal/human"
	"ratetop/model/internal/replay"
)

// maxReplayed caps the calls of one what-if, which replays them some dozens of times. The worst key always fits.
const maxReplayed = 100_000

// A stage is one key, ready to be replayed.
type stage struct {
	key      *key
	demand   *replay.Demand
	server   *replay.Server
	calls    int
	observed int
	baseline replay.Result
}

// WhatIf replays the calls of the named key, or of all that were throttled, under some changes. With none, it ranks
// candidates. It needs Options.Demand, and fails only on a key or job that the input lacks, or when ctx ends.
func (e *Engine) WhatIf(ctx context.Context, key string, changes []Change) (WhatIf, error) {
	var w WhatIf
	if key != "" && !slices.ContainsFunc(e.keyList, named(key)) {
		return w, fmt.Errorf("the input has no key %q", key)
	}
	for _, c := range changes {
		if e.programs[c.Job] == nil {
			return w, fmt.Errorf("the input has no job %q", c.Job)
		}
	}
	stages := e.stages(key, changes, &w)
	switch {
	case len(stages) == 0:
		w.Caveats = orElse(w.Caveats, "No call was refused, so there is nothing to prevent.")
		return w, nil
	case len(changes) > 0:
		w.Predicted = predict(stages, changes, turnsFor(stages))
	case w.Replayed > 0:
		if w.Candidates = candidates(ctx, stages); len(w.Candidates) > 0 {
			w.Predicted = w.Candidates[0]
		}
	}
	w.Caveats = append(w.Caveats, paceCaveat(stages, w.Predicted.Changes)...)
	if off := math.Abs(float64(w.Replayed - w.Observed)); off > 3 && off > 0.25*float64(w.Observed) {
		w.Caveats = append(w.Caveats, "The replay with no change is far from what was observed, so take the predictions as rough.")
	}
	return w, ctx.Err()
}

// paceCaveat warns of a pace that works only because the runs end before the limit fills.
func paceCaveat(stages []*stage, changes []Change) []string {
	for _, s := range stages {
		gap, share := s.key.lastingGap(), 0.0
		for _, c := range s.changesByJob(changes) {
			if c.Pace > 0 {
				share += float64(gap) / float64(c.Pace)
			}
		}
		if share > 1.001 {
			return []string{fmt.Sprintf("%s sustains one call per %s in all, so a faster pace holds only for runs no longer than these.",
				s.key.Name, human.Duration(gap))}
		}
	}
	return nil
}

func named(name string) func(*key) bool { return func(k *key) bool { return k.Name == name } }

func orElse(list []string, only string) []string {
	if len(list) == 0 {
		return []string{only}
	}
	return list
}

// maxCaveats keeps a log with many thin keys from burying the answer.
const maxCaveats = 5

// stages prepares the keys in question, worst first, and says in w why any cannot be replayed.
func (e *Engine) stages(name string, changes []Change, w *WhatIf) (stages []*stage) {
	keys := slices.DeleteFunc(slices.Clone(e.keyList), func(k *key) bool {
		changed := slices.ContainsFunc(changes, func(c Change) bool { return k.job(c.Job) != nil })
		return !k.counted || name != "" && k.Name != name || k.refusals() == 0 && !changed
	})
	slices.SortStableFunc(keys, func(a, b *key) int { return cmp.Compare(b.refusals(), a.refusals()) })
	calls := 0
	caveat := func(k *key, text string) {
		if text != "" && len(w.Caveats) < maxCaveats {
			w.Caveats = append(w.Caveats, k.Name+" "+text+".")
		}
	}
	for i, k := range keys {
		if reason := k.tooThin(); reason != "" {
			caveat(k, "cannot be replayed: "+reason)
			continue
		}
		if calls += len(k.demand.attempts); calls > maxReplayed && len(stages) > 0 {
			w.Caveats = append(w.Caveats, human.Count(len(keys)-i, "less throttled key")+" left out: name one with --key.")
			break
		}
		s := newStage(k)
		caveat(k, s.assumption())
		stages, w.Keys = append(stages, s), append(w.Keys, k.Name)
		w.Observed, w.Replayed = w.Observed+int64(s.observed), w.Replayed+int64(s.baseline.Refused)
	}
	if len(stages) == 0 {
		for _, k := range keys {
			w.Observed += k.refusals()
		}
	}
	return stages
}

func (k *key) refusals() int64 {
	if d := find(k.cases, throttled); d != nil {
		return d.count
	}
	return 0
}

func (k *key) tooThin() string {
	var explained int64
	for _, l := range k.limits {
		explained += l.refusals
	}
	switch {
	case k.Origin == FromMetrics:
		return "metrics do not show single calls"
	case k.demand == nil || len(k.demand.attempts) == 0:
		return "its calls have no time"
	case !k.accepted:
		return "the log has only its errors, so its demand is unknown"
	case len(k.server().Limits) == 0:
		return "no limit of its calls is known; log the limit headers, or give --profile or --limit"
	case 2*explained < k.refusals():
		return "most of its refusals came while its known limits had room"
	}
	return ""
}

// newStage rebuilds a key's demand. Where the log leaves open whether buckets are per API, or how much an unseen
// consumer takes while the bucket is full, it picks what best gives back the observed refusals.
func newStage(k *key) *stage {
	attempts := k.demand.attempts
	if k.demand.coarse {
		attempts = spread(attempts)
	}
	s := &stage{key: k, demand: replay.NewDemand(attempts, len(k.jobs)), calls: len(attempts)}
	for _, a := range attempts {
		if a.Refused && !a.Prelude {
			s.observed++
		}
	}
	unseen := []float64{0}
	if l := k.unseenLimit(); l != nil {
		rate := l.audit.rate()
		unseen = []float64{rate, 1.1 * rate, 0.9 * rate, 1.2 * rate, 1.35 * rate, 0.75 * rate, 1.5 * rate, 1.75 * rate}
	}
	best := math.MaxInt
	for _, perAPI := range []bool{false, true} {
		for _, rate := range unseen {
			server := k.server()
			server.BucketPerAPI, server.Unseen = perAPI, rate
			result := s.demand.Play(server, make([]replay.Change, len(k.jobs)), 0)
			if miss := max(result.Refused-s.observed, s.observed-result.Refused); miss < best {
				s.server, s.baseline, best = server, result, miss
			}
			if 20*best <= s.observed {
				return s
			}
		}
	}
	return s
}

func (s *stage) assumption() string {
	switch {
	case s.key.demand.cut:
		return fmt.Sprintf("is replayed only as far as the input's first %d calls", maxRecorded)
	case s.server.Unseen > 0:
		return "is replayed with an unseen consumer at a steady ~" + rateFigure(s.server.Unseen) + " calls a second"
	case s.key.demand.coarse:
		return "has whole-second times, so the calls of each second are spread evenly"
	case s.server.BucketPerAPI:
		return "is replayed with a bucket for each endpoint, which fits the log better than one for the key"
	}
	return ""
}

// turnsFor is how many plays a prediction is the mean of. Chance evens out by itself in a long log.
func turnsFor(stages []*stage) int {
	if stages[0].calls > 10_000 || len(stages) > 10 {
		return 1
	}
	return 5
}

func predict(stages []*stage, changes []Change, turns int) Outcome {
	refused, delay := 0, time.Duration(math.MinInt64)
	for _, s := range stages {
		perJob := s.changesByJob(changes)
		if !slices.ContainsFunc(perJob, func(c replay.Change) bool { return c != replay.Change{} }) {
			refused += s.baseline.Refused * turns
			continue
		}
		var delays time.Duration
		for turn := range turns {
			result := s.demand.Play(s.server, perJob, turn)
			refused, delays = refused+result.Refused, delays+s.delay(result, perJob)
		}
		delay = max(delay, delays/time.Duration(turns))
	}
	if delay == math.MinInt64 {
		delay = 0
	}
	// Rounded up from a little above zero, so that a change which only sometimes works is not said to work.
	return Outcome{changes, int64(math.Max(math.Round(float64(refused)/float64(turns)), float64(min(refused, 1)))), delay}
}

func (s *stage) changesByJob(changes []Change) []replay.Change {
	perJob := make([]replay.Change, len(s.key.jobs))
	for _, c := range changes {
		i := slices.Index(s.key.jobs, s.key.job(c.Job))
		if i < 0 {
			continue
		}
		switch to := &perJob[i]; c.Kind {
		case ObeyChange:
			to.Obey = true
		case PaceChange:
			to.Pace = c.Delay
		case ShiftChange:
			to.Shift = c.Delay
		case ConcurrencyChange:
			to.Concurrency = c.Count
		case BatchChange:
			to.Batch = c.Count
		case OwnKeyChange:
			to.OwnKey = true
		}
	}
	return perJob
}

// delay is how much later the most delayed run of a changed job finishes.
func (s *stage) delay(result replay.Result, changes []replay.Change) time.Duration {
	var delays []time.Duration
	for job, runs := range result.Finished {
		for run, finished := range runs {
			if changes[job] != (replay.Change{}) {
				delays = append(delays, finished-s.baseline.Finished[job][run])
			}
		}
	}
	if len(delays) == 0 {
		return 0
	}
	return slices.Max(delays)
}
