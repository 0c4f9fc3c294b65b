package learn

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

// seek tries the limits of the key's siblings, then a fit to its latest calls, then to more of them or, in case the
// limit has changed, to fewer.
func (l *Learner) seek(k *engine.Key, refusal reply, had []call.LearnedLimit) ([]call.LearnedLimit, call.Unlearned) {
	ev, sized := l.history.evidence(k, refusal, maxSamples)
	l.budget -= len(ev.Samples) / checksPerFit
	if had != nil && !ev.FromStart { // a limit that is always full no longer shows its size, so a new fit would be worse
		if _, ok := Holds(ev, definitions(had)); ok {
			return nil, call.NoReason
		}
	}
	var borrowed []call.LearnedLimit
	for _, theirs := range l.siblings[k.Host] {
		ev.Likely = append(ev.Likely, definitions(theirs)...)
		if borrowed == nil && theirs[0].RefusesWith == statusOf[refusal] {
			l.budget -= len(ev.Samples) / checksPerFit
			borrowed = borrow(ev, theirs)
		}
	}
	if borrowed != nil && borrowed[0].Confident && had == nil {
		return borrowed, call.NoReason
	}
	ev.Likely = append(definitions(had), ev.Likely...)
	found, why := l.fit(ev)
	if found == nil && len(ev.Samples) >= maxSamples && l.budget > 0 {
		long, _ := l.history.evidence(k, refusal, maxLongSamples)
		long.Likely = ev.Likely
		found, why = l.fit(long)
	}
	if recent, ok := latestThird(ev); ok && (why == call.NoFit || found != nil && !found[0].Confident && had != nil) && l.budget > 0 {
		if changed, _ := l.fit(recent); len(changed) > 0 && changed[0].Confident {
			found = changed
		}
	}
	switch limits := named(found, k, sized, statusOf[refusal]); {
	case limits != nil:
		return limits, call.NoReason
	case borrowed != nil:
		return borrowed, call.NoReason
	}
	return nil, why
}

func (l *Learner) fit(ev Evidence) ([]call.LearnedLimit, call.Unlearned) {
	limits, why := Fit(ev)
	if why == call.NoReason || why == call.NoFit { // the others are told by counting
		l.budget -= len(ev.Samples)
	}
	return limits, why
}

// borrow returns a sibling's limits as the key's, if they hold for it. With many refusals they are as good as its own.
func borrow(ev Evidence, theirs []call.LearnedLimit) []call.LearnedLimit {
	explained, ok := Holds(ev, definitions(theirs))
	if !ok || explained == 0 {
		return nil
	}
	limits := slices.Clone(theirs)
	for i := range limits {
		own := &limits[i].Learned
		own.Explained, own.Refusals = explained, countRefused(ev.Samples)
		own.Confident = explained >= 30
		own.Borrowed = !own.Confident
	}
	return limits
}

func countRefused(samples []Sample) (n int) {
	for i := range samples {
		if samples[i].Outcome == limiter.Refused {
			n++
		}
	}
	return n
}

// latestThird cuts evidence down to its last third of refusals, if those are plenty.
func latestThird(ev Evidence) (Evidence, bool) {
	left := countRefused(ev.Samples) / 3
	if left < 30 {
		return ev, false
	}
	from := len(ev.Samples)
	for left > 0 {
		from--
		if ev.Samples[from].Outcome == limiter.Refused {
			left--
		}
	}
	ev.Samples, ev.FromStart = ev.Samples[from:], false
	return ev, true
}

// named gives a fit's limits the names that they have on the key. One that completes a header keeps the header's.
func named(found []call.LearnedLimit, k *engine.Key, sized *limit.Limit, status call.Status) (limits []call.LearnedLimit) {
	for _, f := range found {
		f.RefusesWith = status
		if sized != nil && math.Abs(f.Capacity-sized.Size()) <= 1 {
			f.Name, f.Scope, sized = sized.Name, sized.Scope, nil
		}
		if len(limits) > 0 && limits[0].Name == f.Name {
			f.Name += "-2"
		}
		if stated := k.Limit(f.Name); stated == nil || stated.Fitted() {
			limits = append(limits, f)
		}
	}
	return limits
}

func definitions(limits []call.LearnedLimit) (defs []call.Limit) {
	for _, l := range limits {
		defs = append(defs, l.Limit)
	}
	return defs
}

// alike says whether two fits found the same limits, as nearly as fits can tell.
func alike(a, b []call.LearnedLimit) bool {
	return slices.EqualFunc(a, b, func(x, y call.LearnedLimit) bool {
		return x.Algorithm == y.Algorithm && x.RefusesWith == y.RefusesWith &&
			math.Abs(x.Capacity-y.Capacity) <= 0.1*x.Capacity && math.Abs(call.Rate(x.Limit)-call.Rate(y.Limit)) <= 0.03*call.Rate(x.Limit)
	})
}
