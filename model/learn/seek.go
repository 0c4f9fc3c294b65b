package learn

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/fit"
	"ratetop/model/limit"
	"ratetop/model/limiter"
)

const (
	// A fit goes by a key's latest calls, and by more of them if those show too little.
	maxSamples, maxLongSamples = 1 << 12, 1 << 15
	// manyRefusals is three times what a fit needs. A limit that explains so many is no accident.
	manyRefusals = 30
	// recentRatio leaves the last third of the refusals, to look for a limit that has changed.
	recentRatio = 3
	// Two fits of one limit differ by no more than these shares.
	alikeSize, alikeRate = 0.1, 0.03
	// samePlanRate is the share by which a sure rate may be off. Rates that are closer may be of one plan.
	samePlanRate = 0.15
)

// seek returns a key's limits, or nil if those that it had still hold or none is found. A check of a given limit is far
// cheaper than a fit, so its own limits and then its siblings' come first.
func (l *Learner) seek(k *engine.Key, refusal reply, had []call.LearnedLimit) ([]call.LearnedLimit, call.Unlearned) {
	ev, sized := l.history.evidence(k, refusal, maxSamples)
	if ev.Samples == nil {
		return nil, call.NoReason
	}
	if refusal == refusedOpenly {
		return l.seekIn(ev, k, sized, refusal, had)
	}
	if runs := runsOf(ev.Samples); len(runs) > 1 && runs[len(runs)-1].to == len(ev.Samples) {
		ev.Samples = ev.Samples[:runs[len(runs)-1].from] // a run that still goes on may be an outage
	}
	if calm, outages := betweenOutages(ev); outages > 0 { // a long window would explain an outage too, so this comes first
		limits, why := l.seekIn(calm, k, sized, refusal, had)
		if outages < recurringOutages || why == call.NoReason && !slices.ContainsFunc(limits, doubtful) {
			return limits, why
		}
	}
	return l.seekIn(ev, k, sized, refusal, had)
}

func (l *Learner) seekIn(ev fit.Evidence, k *engine.Key, sized *limit.Limit, refusal reply, had []call.LearnedLimit) ([]call.LearnedLimit, call.Unlearned) {
	l.budget.spendOnCheck(ev)
	host := l.siblingsOf(k)
	plansKnown := host.fits >= enoughFits
	hadSure := had != nil && had[0].SureRate
	if had != nil && !ev.FromStart || hadSure && plansKnown { // a new fit would lack the calls that first filled the limit, or add little
		_, holds := fit.Holds(ev, definitions(had))
		switch {
		case holds && had[0].Borrowed: // it may now have the refusals to be sure
			return host.borrow(k, ev, statusOf[refusal]), call.NoReason
		case holds:
			return l.deepen(k, refusal, ev, had), call.NoReason
		}
	}
	for range host.plans {
		l.budget.spendOnCheck(ev)
	}
	limits, why := host.borrow(k, ev, statusOf[refusal]), call.NoReason
	if limits == nil && host.fruitless() && fit.Hopeless(ev) {
		return nil, call.NoFit
	}
	if limits == nil || !plansKnown && (!limits[0].SureRate || hadSure) {
		ev.Likely = definitions(slices.Concat(had, slices.Concat(host.plans...)))
		var found []call.LearnedLimit
		found, why = l.fitWidely(k, refusal, ev, had != nil)
		host.noteFit(why)
		own := named(found, k, sized, statusOf[refusal])
		tooWeak := refusal != refusedOpenly && slices.ContainsFunc(own, doubtful) // it would be dropped, and a borrowed one is not
		if own != nil && (limits == nil || !tooWeak) {
			limits = own
		}
	}
	if limits == nil {
		return nil, why
	}
	for i := range limits {
		for _, earlier := range had {
			limits[i] = fit.KeepSize(limits[i], earlier)
		}
	}
	if deeper := l.deepen(k, refusal, ev, limits); deeper != nil {
		limits = deeper
	}
	return limits, call.NoReason
}

// fitWidely fits the latest calls, then more of them or, in case the limit has changed, fewer.
func (l *Learner) fitWidely(k *engine.Key, refusal reply, ev fit.Evidence, hadLimits bool) ([]call.LearnedLimit, call.Unlearned) {
	found, why := l.fit(ev)
	if found == nil && len(ev.Samples) >= maxSamples && l.budget.left > 0 {
		long, _ := l.history.evidence(k, refusal, maxLongSamples)
		long.Likely = ev.Likely
		found, why = l.fit(long)
	}
	mayHaveChanged := why == call.NoFit || found != nil && !found[0].SureRate && hadLimits
	if recent, ok := latestRefusals(ev); ok && mayHaveChanged && l.budget.left > 0 {
		if changed, _ := l.fit(recent); len(changed) > 0 && changed[0].SureRate {
			found = changed
		}
	}
	return found, why
}

// deepen looks through all of a key's calls that are kept for the size of a bucket that its latest calls only bound.
// It returns nil if they show no more.
func (l *Learner) deepen(k *engine.Key, refusal reply, latest fit.Evidence, limits []call.LearnedLimit) []call.LearnedLimit {
	if len(limits) != 1 || !limits[0].AtLeast || !limits[0].SureRate || limits[0].Confident && latest.FromStart {
		return nil
	}
	all, _ := l.history.evidence(k, refusal, maxHistory)
	l.budget.spendOnCheck(all)
	if deeper, ok := fit.Deepen(limits[0], all); ok {
		return []call.LearnedLimit{deeper}
	}
	return nil
}

func (l *Learner) fit(ev fit.Evidence) ([]call.LearnedLimit, call.Unlearned) {
	limits, why := fit.Fit(ev)
	if why == call.NoReason || why == call.NoFit || ev.Size > 0 { // with no readings, other reasons are found by counting
		l.budget.spendOnFit(ev)
	}
	return limits, why
}

func countRefused(samples []fit.Sample) (n int) {
	for i := range samples {
		if samples[i].Outcome == limiter.Refused {
			n++
		}
	}
	return n
}

// latestRefusals cuts evidence down to its last third of refusals, if those are plenty.
func latestRefusals(ev fit.Evidence) (fit.Evidence, bool) {
	left := countRefused(ev.Samples) / recentRatio
	if left < manyRefusals {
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
func alike(a, b []call.LearnedLimit) bool { return alikeWithin(a, b, alikeRate) }

func alikeWithin(a, b []call.LearnedLimit, rateShare float64) bool {
	return slices.EqualFunc(a, b, func(x, y call.LearnedLimit) bool {
		return x.Algorithm == y.Algorithm && x.RefusesWith == y.RefusesWith &&
			math.Abs(x.Capacity-y.Capacity) <= alikeSize*x.Capacity && math.Abs(call.Rate(x.Limit)-call.Rate(y.Limit)) <= rateShare*call.Rate(x.Limit)
	})
}
