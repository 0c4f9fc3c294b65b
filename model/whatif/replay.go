package whatif

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
)

// How far a replay with no change may be from the refusals that were observed.
const (
	// Within one in closeFit, no other server is tried. Within one in fairFit, whole seconds are not drawn closer.
	closeFit, fairFit = 20, 10
	// Beyond both of these, the miss is more than runs of one job differ by, and nothing is suggested.
	doubtfulPercent, doubtfulCalls = 30, 5
	// Beyond misfitFactor times the refusals and misfitCalls more, a limit must be wrong.
	misfitFactor, misfitCalls = 3, 20
)

// A replay is one key, ready to be replayed.
type replay struct {
	key       *engine.Key
	group     *group
	recording *recording
	demand    *demand
	server    *server
	turns     int // how many plays a prediction is the mean of
	observed  int64
	baseline  forecast // with no change
}

// A forecast is the mean of some plays.
type forecast struct {
	refused  float64
	byJob    []float64
	nearest  int64             // of the plays' refusals, to those observed
	finished [][]time.Duration // of each run of each job
}

// A group is the keys that are played together.
type group struct {
	members []*replay
	calls   int
}

// newGroup prepares keys that are linked today, or by the limits that are tried.
func (r *Recorder) newGroup(ctx context.Context, keys []*engine.Key, turns int) *group {
	g := new(group)
	for _, today := range r.linked(keys, nil) {
		g.members = append(g.members, r.newReplays(ctx, today, turns)...)
	}
	for _, s := range g.members {
		s.group = g
		g.calls += len(s.recording.attempts)
	}
	return g
}

// newReplays rebuilds the demand of linked keys. Whole-second times leave open whether a second's calls came evenly
// or in a burst, so they are drawn closer together while that gives back the observed refusals better.
func (r *Recorder) newReplays(ctx context.Context, keys []*engine.Key, turns int) []*replay {
	best := r.fitReplays(ctx, keys, turns, time.Second)
	coarse := slices.ContainsFunc(best, func(s *replay) bool { return s.recording.coarseTime })
	for _, span := range []time.Duration{time.Second / 2, time.Second / 4} {
		miss, observed := missOf(best)
		if !coarse || fairFit*miss <= observed {
			break
		}
		closer := r.fitReplays(ctx, keys, turns, span)
		if less, _ := missOf(closer); less < miss {
			best = closer
		}
	}
	return best
}

func missOf(replays []*replay) (miss, observed int64) {
	for _, s := range replays {
		miss += s.miss(s.replayed())
		observed += s.observed
	}
	return miss, observed
}

// fitReplays spreads whole-second times over span, in the log's order, and plays the keys with no change.
func (r *Recorder) fitReplays(ctx context.Context, keys []*engine.Key, turns int, span time.Duration) []*replay {
	attempts := make([][]attempt, len(keys))
	var coarse []*attempt
	for i, k := range keys {
		attempts[i] = slices.Clone(r.keys[k].attempts)
		if r.keys[k].coarseTime {
			coarse = append(coarse, pointersTo(attempts[i])...)
		}
	}
	slices.SortFunc(coarse, func(a, b *attempt) int { return cmp.Compare(a.number, b.number) })
	spread(coarse, span)

	g := new(group)
	for i, k := range keys {
		g.members = append(g.members, newReplay(k, r.keys[k], attempts[i], turns))
	}
	if len(keys) == 1 {
		g.members[0].fitServer(ctx)
		return g.members
	}
	sides, _ := g.sides(nil, nil)
	for i, played := range forecastOf(ctx, g.members, sides) {
		g.members[i].baseline = played
	}
	return g.members
}

func newReplay(k *engine.Key, rec *recording, attempts []attempt, turns int) *replay {
	s := &replay{key: k, recording: rec, server: rec.server(k), turns: turns}
	s.server.explain(attempts)
	for _, j := range errorsOnlyJobs(k) {
		for i := range attempts {
			attempts[i].background = attempts[i].background || int(attempts[i].job) == j.Number
		}
	}
	var blur time.Duration
	if rec.coarseTime {
		blur = time.Second / 2
	}
	s.demand = newDemand(attempts, len(k.Jobs), blur)
	for _, a := range attempts {
		if a.refused && !a.background {
			s.observed++
		}
	}
	return s
}

// fitServer is for a key that is played alone. Where the log leaves open whether buckets are per API, or how much an
// unseen consumer takes while the bucket is full, it picks what best gives back the observed refusals.
func (s *replay) fitServer(ctx context.Context) {
	unseen := []float64{0}
	if rate := s.unseenRate(); rate > 0 {
		unseen = []float64{rate, 1.1 * rate, 0.9 * rate, 1.2 * rate, 1.35 * rate, 0.75 * rate, 1.5 * rate, 1.75 * rate}
	}
	best := math.Inf(1)
	for _, perAPI := range []bool{false, true} {
		for _, rate := range unseen {
			server := new(*s.server)
			server.bucketPerAPI, server.unseen = perAPI, rate
			played := forecastOf(ctx, []*replay{s}, []side{{demand: s.demand, server: server, changes: s.changesByJob(nil)}})[0]
			if miss := math.Abs(played.refused - float64(s.observed)); miss < best {
				s.server, s.baseline = server, played
				best = miss
			}
			if closeFit*best <= float64(s.observed) {
				return
			}
		}
		if closeFit*s.miss(s.replayed()) <= s.observed {
			return
		}
	}
}

// sides gives each member its part in a play. A limit is tried on all that it names, and only the jobs of the keys in
// question change. It also says whether anything differs from the log.
func (g *group) sides(changes []Change, inQuestion map[*replay]bool) (sides []side, changed bool) {
	for _, s := range g.members {
		own := side{demand: s.demand, server: s.server.trying(s.key, changes), changes: s.changesByJob(nil)}
		if inQuestion[s] {
			own.changes = s.changesByJob(changes)
		}
		changed = changed || own.server != s.server || slices.ContainsFunc(own.changes, func(c jobChange) bool { return c != jobChange{} })
		sides = append(sides, own)
	}
	return sides, changed
}

// forecastOf plays some keys together, each with its side.
func forecastOf(ctx context.Context, replays []*replay, sides []side) []forecast {
	means := make([]forecast, len(replays))
	for turn := range replays[0].turns {
		for i, played := range playTogether(ctx, sides, turn) {
			means[i].add(replays[i], played.result)
		}
	}
	return means
}

func (mean *forecast) add(s *replay, played result) {
	if mean.byJob == nil {
		mean.byJob, mean.nearest = make([]float64, len(s.demand.jobs)), int64(played.refused)
		for _, j := range s.demand.jobs {
			mean.finished = append(mean.finished, make([]time.Duration, j.runs))
		}
	}
	if s.miss(int64(played.refused)) < s.miss(mean.nearest) {
		mean.nearest = int64(played.refused)
	}
	mean.refused += float64(played.refused) / float64(s.turns)
	for job, runs := range played.finished {
		mean.byJob[job] += float64(played.byJob[job]) / float64(s.turns)
		for run, finished := range runs {
			mean.finished[job][run] += finished / time.Duration(s.turns)
		}
	}
}

// replayed is the refusals of the play with no change that comes nearest to the log. Backoff makes runs of one job differ
// widely, and the log is only one of them.
func (s *replay) replayed() int64 { return s.baseline.nearest }

func (s *replay) miss(refused int64) int64 { return max(refused-s.observed, s.observed-refused) }

// wholeCalls rounds up from a little above zero, so that a change which only sometimes works is not said to work.
func wholeCalls(mean float64) int64 { return int64(max(math.Round(mean), min(math.Ceil(mean), 1))) }

// doubtful says that the replay with no change is too far from the log to recommend anything by.
func (s *replay) doubtful() bool {
	return s.miss(s.replayed()) > max(doubtfulPercent*s.observed/100, doubtfulCalls)
}

// misfit says why the replay is nothing like the log, so that no figure of it means anything.
func (s *replay) misfit() message.Text {
	var explained int64
	for _, l := range s.key.Limits {
		explained += l.Refusals
	}
	switch {
	case s.observed == 0 && s.key.Refusals > 0 && len(errorsOnlyJobs(s.key)) > 0:
		return message.New("only jobs that log errors only were refused, and their demand is unknown")
	case 2*explained < s.key.Refusals && 2*s.replayed() < s.observed:
		if reason := uncounted(s.key); reason.Template != "" {
			return reason
		}
		return message.New("most of its refusals came while its known limits had room")
	case s.replayed() > misfitFactor*s.observed+misfitCalls:
		return message.New("its limits would have refused far more than the %s calls in the log, so a limit is wrong or calls are miscounted", message.Int(s.observed))
	}
	return message.Text{}
}

func (s *replay) assumption() message.Text {
	switch {
	case s.recording.cut:
		return message.New("is replayed only as far as the input's first %s calls", message.Int(maxRecorded))
	case s.server.unseen > 0:
		return message.New("is replayed with an unseen consumer at a steady ~%s calls a second", message.Rate(s.server.unseen))
	case s.recording.coarseTime:
		return message.New("has whole-second times, so the calls of each second are spread within it")
	case s.server.bucketPerAPI:
		return message.New("is replayed with a bucket for each endpoint, which fits the log better than one for the key")
	}
	return message.Text{}
}

// A prediction is what came of one key's side.
type prediction struct {
	side
	forecast
}

// predictEach plays the groups of some keys under the changes.
func predictEach(ctx context.Context, replays []*replay, changes []Change) map[*replay]prediction {
	inQuestion := make(map[*replay]bool, len(replays))
	for _, s := range replays {
		inQuestion[s] = true
	}
	predictions := make(map[*replay]prediction, len(replays))
	for _, s := range replays {
		if _, played := predictions[s]; played {
			continue
		}
		sides, changed := s.group.sides(changes, inQuestion)
		for i, member := range s.group.members {
			predictions[member] = prediction{sides[i], member.baseline}
		}
		if changed {
			for i, played := range forecastOf(ctx, s.group.members, sides) {
				predictions[s.group.members[i]] = prediction{sides[i], played}
			}
		}
	}
	return predictions
}

func predict(ctx context.Context, replays []*replay, changes []Change) Outcome {
	return outcomeOf(replays, changes, predictEach(ctx, replays, changes))
}

func outcomeOf(replays []*replay, changes []Change, predictions map[*replay]prediction) Outcome {
	outcome := Outcome{Changes: changes}
	var delays []time.Duration
	for _, s := range replays {
		p := predictions[s]
		outcome.Before += s.replayed()
		outcome.Throttled += wholeCalls(p.refused)
		outcome.AtLeast = outcome.AtLeast || s.unsure(p.server)
		for job, runs := range p.finished {
			if n := wholeCalls(p.byJob[job]); n > 0 {
				outcome.Refused = append(outcome.Refused, Refused{s.key.Name, s.key.Jobs[job].Name, n})
			}
			for run, finished := range runs {
				if finished != 0 && (p.changes[job] != (jobChange{}) || p.server != s.server) {
					delays = append(delays, finished-s.baseline.finished[job][run])
				}
			}
		}
	}
	if len(delays) > 0 {
		outcome.AddedDelay = slices.Max(delays)
	}
	slices.SortStableFunc(outcome.Refused, func(a, b Refused) int { return cmp.Compare(b.Throttled, a.Throttled) })
	return outcome
}

func (s *replay) changesByJob(changes []Change) []jobChange {
	perJob := make([]jobChange, len(s.key.Jobs))
	for _, c := range changes {
		if c.Kind == SharedLimitChange && c.touches(s.key) {
			for i := range perJob {
				perJob[i].Shared = call.Limit{Capacity: float64(c.Count), Window: c.Delay, Algorithm: call.LeakyBucket}
			}
		}
		i := slices.Index(s.key.Jobs, s.key.Job(c.Job))
		if i < 0 || !c.ofJob() {
			continue
		}
		switch to := &perJob[i]; c.Kind {
		case ObeyChange:
			to.Obey = true
		case PaceChange:
			if c.Route == "" {
				to.Pace = c.Delay
			} else {
				to.RoutePace = &routePace{c.Route, c.Delay, to.RoutePace}
			}
		case ShiftChange:
			to.Shift = c.Delay
		case ConcurrencyChange:
			to.Concurrency = c.Count
		case BatchChange:
			to.Batch = c.Count
		case OwnKeyChange:
			to.OwnKey = true
		case ScaleChange:
			to.Scale = c.Times
		case SharedLimitChange, TryLimitChange:
		}
	}
	return perJob
}
