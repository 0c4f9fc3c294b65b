package whatif

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
)

const (
	// maxReplayed caps the calls of a search for changes, which replays them some dozens of times. The worst key always fits.
	maxReplayed = 100_000
	// maxCaveats keeps notes on many keys from burying the answer.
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
	changes = slices.Clone(changes)
	for i, c := range changes {
		c = c.withRoute(e)
		switch {
		case c.ofJob() && !e.HasJob(c.Job):
			return w, fmt.Errorf("the input has no job %q", c.Job)
		case c.Route != "" && !r.hasRoute(c):
			return w, fmt.Errorf("the job %q has no call to %q: name an endpoint as the report does, such as \"GET /orders\"", c.Job, c.Route)
		}
		changes[i] = c
	}
	keys := keysToReplay(e, key, changes)
	if err := r.checkTried(keys, changes); err != nil {
		return w, err
	}
	replays, leftOut := r.replays(ctx, e, keys, changes)
	if ctx.Err() != nil {
		return WhatIf{}, ctx.Err()
	}
	if len(changes) == 0 {
		replays = leaveOutDoubtful(replays, leftOut)
	}
	predictions := predictEach(ctx, replays, changes)
	for _, s := range replays {
		w.Keys = append(w.Keys, s.key.Name)
		w.Observed += s.observed
		w.Replayed += s.replayed()
		w.Doubtful = w.Doubtful || s.doubtful()
		w.ByKey = append(w.ByKey, s.result(predictions[s], changes))
		w.Predicted.AtLeast = w.Predicted.AtLeast || s.unsure(s.server)
	}
	for _, k := range keys {
		if reason, is := leftOut[k]; is {
			w.ByKey = append(w.ByKey, KeyResult{Key: k.Name, LeftOut: reason, Observed: k.Refusals})
		}
	}
	w.addNotes(TriesLimit(changes))
	switch {
	case len(keys) == 0:
		w.caveat(message.New("No call was refused, so there is nothing to prevent."))
	case len(replays) == 0:
		for _, k := range keys {
			w.Observed += k.Refusals
		}
	case len(changes) > 0:
		w.Predicted = outcomeOf(replays, changes, predictions)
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
	advised := 1
	for calls := replays[0].group.calls; advised < min(len(replays), maxAdvisedKeys); advised++ {
		calls += replays[advised].group.calls
		if calls > maxReplayed {
			break
		}
	}
	if more := len(replays) - advised; more > 0 {
		w.caveat(message.New("No change was sought for %s: name one with --key.", message.Count(more, "less throttled key")))
		replays = replays[:advised]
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

// result gives a key's figures, and its notes, the most important first.
func (s *replay) result(p prediction, changes []Change) KeyResult {
	k := KeyResult{Key: s.key.Name, Observed: s.observed, Replayed: s.replayed(), Predicted: wholeCalls(p.refused), AtLeast: s.unsure(p.server)}
	for _, text := range []message.Text{evidenceNote(s.key, len(changes) == 0), errorsOnlyNote(s.key), s.server.learnedNote(), s.assumption()} {
		if text.Template != "" {
			k.Notes = append(k.Notes, message.New("%s %s.", message.Name(k.Key), text))
		}
	}
	return k
}

// addNotes says which keys were left out and why, and then gives the first notes of the others. With inFull, it names
// each key that was left out, however many they are.
func (w *WhatIf) addNotes(inFull bool) {
	var reasons []message.Text
	keys := map[string]message.Names{}
	for _, k := range w.ByKey {
		if k.WasReplayed() {
			continue
		}
		reason := k.LeftOut.String()
		if keys[reason] == nil {
			reasons = append(reasons, k.LeftOut)
		}
		keys[reason] = append(keys[reason], k.Key)
	}
	var notes []message.Text
	for _, reason := range reasons {
		if !inFull {
			notes = append(notes, message.New("%s %s.", keys[reason.String()], reason))
			continue
		}
		all := strings.Join(keys[reason.String()], ", ")
		w.caveat(message.New("%s %s.", message.Name(all), reason))
	}
	for _, k := range w.ByKey {
		notes = append(notes, k.Notes[:min(len(k.Notes), 1)]...)
	}
	for _, k := range w.ByKey {
		notes = append(notes, k.Notes[min(len(k.Notes), 1):]...)
	}
	w.Caveats = append(w.Caveats, notes[:min(len(notes), maxCaveats)]...)
	if more := len(notes) - maxCaveats; more > 0 {
		w.caveat(message.New("Further notes: %s. With -o json, by_key has those of every key.", message.Int(more)))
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

// replays prepares the keys, with the others that draw on their allowances, and says why any cannot be replayed.
func (r *Recorder) replays(ctx context.Context, e *engine.Engine, keys []*engine.Key, changes []Change) (replays []*replay, leftOut map[*engine.Key]message.Text) {
	leftOut = map[*engine.Key]message.Text{}
	wanted := map[*engine.Key]bool{}
	var playable []*engine.Key
	for _, k := range keys {
		if reason := tooThin(k, r.keys[k], changes); reason.Template != "" {
			leftOut[k] = message.New("cannot be replayed: %s", reason)
			continue
		}
		wanted[k] = true
		playable = append(playable, k)
	}
	for _, k := range e.Keys() {
		if rec := r.keys[k]; !wanted[k] && rec != nil && len(rec.attempts) > 0 {
			playable = append(playable, k)
		}
	}
	sets := slices.DeleteFunc(r.linked(playable, changes), func(set []*engine.Key) bool { return !wanted[set[0]] })
	turns := r.turnsFor(slices.Concat(sets...))
	prepared, calls := map[*engine.Key]*replay{}, 0
	for _, set := range sets {
		calls += r.callsOf(set)
		if ctx.Err() != nil || len(changes) == 0 && calls > maxReplayed && len(prepared) > 0 {
			break
		}
		for _, s := range r.newGroup(ctx, set, turns).members {
			if !wanted[s.key] {
				continue
			}
			if reason := s.misfit(); reason.Template != "" {
				leftOut[s.key] = message.New("cannot be replayed: %s", reason)
				continue
			}
			prepared[s.key] = s
		}
	}
	for _, k := range keys {
		if s := prepared[k]; s != nil {
			replays = append(replays, s)
		} else if _, told := leftOut[k]; !told {
			leftOut[k] = message.New("did not fit in a search of %s calls: name one with --key", message.Int(maxReplayed))
		}
	}
	return replays, leftOut
}

func (r *Recorder) callsOf(keys []*engine.Key) (calls int) {
	for _, k := range keys {
		calls += len(r.keys[k].attempts)
	}
	return calls
}

// turnsFor is how many plays a prediction is the mean of. Chance evens out by itself in a long log.
func (r *Recorder) turnsFor(keys []*engine.Key) int {
	return min(max(callsPerPrediction/(1+r.callsOf(keys)), 1), maxTurns)
}

// leaveOutDoubtful keeps keys that replay badly from standing in the way of advice on the others.
func leaveOutDoubtful(replays []*replay, leftOut map[*engine.Key]message.Text) []*replay {
	sound := slices.DeleteFunc(slices.Clone(replays), (*replay).doubtful)
	if len(sound) == 0 {
		return replays
	}
	for _, s := range replays {
		if s.doubtful() {
			leftOut[s.key] = message.New("cannot be replayed: %s",
				message.New("a replay with no change gives %s for the %s observed", message.Count(s.replayed(), "refusal"), message.Int(s.observed)))
		}
	}
	return sound
}

// tooThin says why a key cannot be replayed. rec may be nil.
func tooThin(k *engine.Key, rec *recording, changes []Change) message.Text {
	switch {
	case k.Origin == call.FromMetrics:
		return message.New("metrics do not show single calls")
	case rec == nil:
		return message.New("its calls have no time")
	case len(rec.attempts) == 0:
		return message.New("its calls come after the input's first %s", message.Int(maxRecorded))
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
		if slices.ContainsFunc(k.Limits, func(l *limit.Limit) bool { return l.Costed() && call.Defined(l.Limit) }) {
			return message.New("too few of its calls say what they cost; log each reply's usage")
		}
		wanted := message.New("the limit headers")
		if rec.coarseTime {
			wanted = message.New("the limit headers or times finer than a second")
		}
		return message.New("no limit of its calls is known; log %s, or give --profile or --limit", wanted)
	}
	for _, l := range limits {
		if rec.nothingFits(&l) {
			return message.New("its limit %q of %s is less than one call needs, so no wait or pace would help", message.Name(l.Name), message.Exact(l.Capacity))
		}
	}
	return message.Text{}
}
