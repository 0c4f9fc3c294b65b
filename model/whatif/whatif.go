// Package whatif rebuilds what the jobs on a key wanted to do from what they did, and replays it against limiters.
package whatif

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
)

const (
	// maxReplayed caps the calls of one what-if, which replays them some dozens of times. The worst key always fits.
	maxReplayed = 100_000
	// maxCaveats keeps a log with many thin keys from burying the answer.
	maxCaveats = 5
	// maxAdvisedKeys caps the keys that get suggestions, each of which takes a search.
	maxAdvisedKeys = 10
	// A prediction takes as many plays as make callsPerPrediction calls, which evens out chance, and at most maxTurns.
	callsPerPrediction, maxTurns = 20_000, 15
)

// Replay replays the calls of the named key, or of all that were throttled, under some changes. With none, it ranks
// candidates. It fails only on a key or job that the input lacks, or when ctx ends.
func (r *Recorder) Replay(ctx context.Context, e *engine.Engine, key string, changes []Change) (WhatIf, error) {
	var w WhatIf
	if key != "" && !slices.ContainsFunc(e.Keys(), func(k *engine.Key) bool { return k.Name == key }) {
		return w, fmt.Errorf("the input has no key %q", key)
	}
	for _, c := range changes {
		if c.ofJob() && !e.HasJob(c.Job) {
			return w, fmt.Errorf("the input has no job %q", c.Job)
		}
	}
	keys := keysToReplay(e, key, changes)
	if err := r.checkTried(keys, changes); err != nil {
		return w, err
	}
	replays := r.replays(ctx, keys, changes, &w)
	if ctx.Err() != nil {
		return WhatIf{}, ctx.Err()
	}
	if len(changes) == 0 {
		replays = leaveOutDoubtful(replays, &w)
	}
	for _, s := range replays {
		w.Keys = append(w.Keys, s.key.Name)
		w.Observed += s.observed
		w.Replayed += s.replayed()
		w.Doubtful = w.Doubtful || s.doubtful()
		w.note(s.key, evidenceNote(s.key, len(changes) == 0))
		w.note(s.key, errorsOnlyNote(s.key))
	}
	for _, s := range replays { // these come second, since notes are capped
		w.note(s.key, s.server.learnedNote())
		w.note(s.key, s.assumption())
	}
	switch {
	case len(keys) == 0:
		w.caveat(message.New("No call was refused, so there is nothing to prevent."))
	case len(replays) == 0:
		for _, k := range keys {
			w.Observed += k.Refusals
		}
	case len(changes) > 0:
		w.Predicted = predict(ctx, replays, changes)
	case w.Replayed > 0 && !w.Doubtful:
		w.suggest(ctx, replays)
	}
	if len(replays) == 1 {
		w.addSeries(ctx, replays[0])
	}
	for _, s := range replays {
		if text := s.paceCaveat(changes); text.Template != "" {
			w.caveat(text)
			break
		}
	}
	if w.Doubtful {
		w.caveat(message.New("The replay with no change is far from what was observed, so do not act on it. " +
			"A limit may be wrong, or the log may miss calls or count some twice."))
	}
	return w, ctx.Err()
}

// suggest finds the candidates of each key whose limits can be counted.
func (w *WhatIf) suggest(ctx context.Context, replays []*replay) {
	if more := len(replays) - maxAdvisedKeys; more > 0 {
		w.caveat(message.New("No change was sought for %s: name one with --key.", message.Count(more, "less throttled key")))
		replays = replays[:maxAdvisedKeys]
	}
	for _, s := range replays {
		w.Withheld = w.Withheld || s.key.Uncounted() != nil || spenderUnseen(s.key)
		if s.replayed() == 0 || s.key.Uncounted() != nil {
			continue
		}
		found := s.candidates(ctx)
		for i := range found {
			if c := &found[i].Changes[0]; c.Kind == SharedLimitChange && len(w.Keys) > 1 {
				c.Key = s.key.Name
			}
		}
		w.Candidates = append(w.Candidates, found...)
	}
	if len(w.Candidates) > 0 {
		w.Predicted = w.Candidates[0]
	}
}

// caveat adds a caveat, unless text is empty.
func (w *WhatIf) caveat(text message.Text) {
	if text.Template != "" {
		w.Caveats = append(w.Caveats, text)
	}
}

// note adds a caveat about a key, unless text is empty.
func (w *WhatIf) note(k *engine.Key, text message.Text) {
	if text.Template != "" && len(w.Caveats) < maxCaveats {
		w.caveat(message.New("%s %s.", message.Name(k.Name), text))
	}
}

// keysToReplay lists the keys in question, worst first.
func keysToReplay(e *engine.Engine, name string, changes []Change) []*engine.Key {
	keys := slices.DeleteFunc(slices.Clone(e.Keys()), func(k *engine.Key) bool {
		changed := slices.ContainsFunc(changes, func(c Change) bool { return c.touches(k) })
		return !k.Counted || name != "" && k.Name != name || k.Refusals == 0 && !changed
	})
	slices.SortStableFunc(keys, func(a, b *engine.Key) int { return cmp.Compare(b.Refusals, a.Refusals) })
	return keys
}

// replays prepares the keys, and says in w why any cannot be replayed.
func (r *Recorder) replays(ctx context.Context, keys []*engine.Key, changes []Change, w *WhatIf) (replays []*replay) {
	calls, turns := 0, r.turnsFor(keys)
	for i, k := range keys {
		if reason := tooThin(k, r.keys[k], changes); reason.Template != "" {
			w.note(k, message.New("cannot be replayed: %s", reason))
			continue
		}
		calls += len(r.keys[k].attempts)
		if calls > maxReplayed && len(replays) > 0 {
			w.caveat(message.New("%s left out: name one with --key.", message.Count(len(keys)-i, "less throttled key")))
			break
		}
		s := newReplay(ctx, k, r.keys[k], turns)
		if reason := s.misfit(); reason.Template != "" {
			w.note(k, message.New("cannot be replayed: %s", reason))
			continue
		}
		replays = append(replays, s)
	}
	return replays
}

// turnsFor is how many plays a prediction is the mean of. Chance evens out by itself in a long log.
func (r *Recorder) turnsFor(keys []*engine.Key) int {
	calls := 1
	for _, k := range keys {
		if rec := r.keys[k]; rec != nil {
			calls += len(rec.attempts)
		}
	}
	return min(max(callsPerPrediction/calls, 1), maxTurns)
}

// leaveOutDoubtful keeps keys that replay badly from standing in the way of advice on the others.
func leaveOutDoubtful(replays []*replay, w *WhatIf) []*replay {
	sound := slices.DeleteFunc(slices.Clone(replays), (*replay).doubtful)
	if len(sound) == 0 {
		return replays
	}
	for _, s := range replays {
		if s.doubtful() {
			w.note(s.key, message.New("is left out: a replay with no change gives %s for the %s observed", message.Count(s.replayed(), "refusal"), message.Int(s.observed)))
		}
	}
	return sound
}

// tooThin says why a key cannot be replayed. rec may be nil.
func tooThin(k *engine.Key, rec *recording, changes []Change) message.Text {
	switch {
	case k.Origin == call.FromMetrics:
		return message.New("metrics do not show single calls")
	case rec == nil || len(rec.attempts) == 0:
		return message.New("its calls have no time")
	case !k.Coverage.Accepted:
		return message.New("the log has only its errors, so its demand is unknown")
	}
	for _, j := range errorsOnlyJobs(k) {
		if slices.ContainsFunc(changes, func(c Change) bool { return c.ofJob() && c.Job == j.Name }) {
			return message.New("only the errors of %s are logged, so its demand is unknown", message.Name(j.Name))
		}
	}
	limits := rec.server(k).limits
	if len(rec.server(k).trying(k, changes).limits) == 0 {
		wanted := message.New("the limit headers")
		if rec.coarseTime {
			wanted = message.New("the limit headers or times finer than a second")
		}
		return message.New("no limit of its calls is known; log %s, or give --profile or --limit", wanted)
	}
	for _, l := range limits {
		if !slices.ContainsFunc(rec.attempts, func(a attempt) bool { return a.work().need(&l) <= l.Capacity }) {
			return message.New("its limit %q of %s is less than one call needs, so no wait or pace would help", message.Name(l.Name), message.Exact(l.Capacity))
		}
	}
	return message.Text{}
}
