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

// newReplay rebuilds a key's demand. Whole-second times leave open whether a second's calls came evenly or in a
// burst, so they are drawn closer together while that gives back the observed refusals better.
func newReplay(ctx context.Context, k *engine.Key, rec *recording, turns int) *replay {
	best := fitReplay(ctx, k, rec, turns, time.Second)
	for _, span := range []time.Duration{time.Second / 2, time.Second / 4} {
		if !rec.coarseTime || fairFit*best.miss(best.replayed()) <= best.observed {
			break
		}
		if s := fitReplay(ctx, k, rec, turns, span); s.miss(s.replayed()) < best.miss(best.replayed()) {
			best = s
		}
	}
	return best
}

// fitReplay spreads whole-second times over span. Where the log leaves open whether buckets are per API, or how much an unseen
// consumer takes while the bucket is full, it picks what best gives back the observed refusals.
func fitReplay(ctx context.Context, k *engine.Key, rec *recording, turns int, span time.Duration) *replay {
	attempts, blur := slices.Clone(rec.attempts), time.Duration(0)
	if rec.coarseTime {
		spread(attempts, span)
		blur = time.Second / 2
	}
	rec.server(k).explain(attempts)
	for _, j := range errorsOnlyJobs(k) {
		for i := range attempts {
			attempts[i].background = attempts[i].background || int(attempts[i].job) == j.Number
		}
	}
	s := &replay{key: k, recording: rec, demand: newDemand(attempts, len(k.Jobs), blur), turns: turns}
	for _, a := range attempts {
		if a.refused && !a.background {
			s.observed++
		}
	}
	unseen := []float64{0}
	if rate := s.unseenRate(); rate > 0 {
		unseen = []float64{rate, 1.1 * rate, 0.9 * rate, 1.2 * rate, 1.35 * rate, 0.75 * rate, 1.5 * rate, 1.75 * rate}
	}
	best := math.Inf(1)
	for _, perAPI := range []bool{false, true} {
		for _, rate := range unseen {
			server := rec.server(k)
			server.bucketPerAPI, server.unseen = perAPI, rate
			played := s.forecast(ctx, server, make([]jobChange, len(k.Jobs)))
			if miss := math.Abs(played.refused - float64(s.observed)); miss < best {
				s.server, s.baseline = server, played
				best = miss
			}
			if closeFit*best <= float64(s.observed) {
				return s
			}
		}
		if closeFit*s.miss(s.replayed()) <= s.observed {
			break
		}
	}
	return s
}

func (s *replay) forecast(ctx context.Context, server *server, changes []jobChange) (mean forecast) {
	for _, j := range s.demand.jobs {
		mean.finished = append(mean.finished, make([]time.Duration, j.runs))
	}
	mean.byJob = make([]float64, len(s.demand.jobs))
	for turn := range s.turns {
		played := s.demand.play(ctx, server, changes, turn, nil)
		if turn == 0 || s.miss(int64(played.refused)) < s.miss(mean.nearest) {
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
	return mean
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

func predict(ctx context.Context, replays []*replay, changes []Change) Outcome {
	outcome := Outcome{Changes: changes}
	var delays []time.Duration
	for _, s := range replays {
		perJob, played := s.changesByJob(changes), s.baseline
		server := s.server.trying(s.key, changes)
		if server != s.server || slices.ContainsFunc(perJob, func(c jobChange) bool { return c != jobChange{} }) {
			played = s.forecast(ctx, server, perJob)
		}
		outcome.Before += s.replayed()
		outcome.Throttled += wholeCalls(played.refused)
		outcome.AtLeast = outcome.AtLeast || s.unsure(server)
		for job, runs := range played.finished {
			if n := wholeCalls(played.byJob[job]); n > 0 {
				outcome.Refused = append(outcome.Refused, Refused{s.key.Name, s.key.Jobs[job].Name, n})
			}
			for run, finished := range runs {
				if finished != 0 && (perJob[job] != (jobChange{}) || server != s.server) {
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
			to.Pace = c.Delay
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
