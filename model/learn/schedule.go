package learn

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/fit"
)

// A budget is the time that is left for fits. It is counted in samples fitted, so results do not depend on the machine.
type budget struct {
	left  int
	calls int64 // how many calls it has grown for
}

const (
	maxBudget      = 1 << 17 // 32 fits of maxSamples
	callsPerSample = 32      // the budget grows by one for so many calls
	pauseBudget    = 200     // and by this whenever live input pauses
	checksPerFit   = 16      // so many checks of a given limit cost one fit
)

// earn grows the budget for the calls that are new among so many in all.
func (b *budget) earn(calls int64) {
	earned := (calls - b.calls) / callsPerSample
	b.left = min(b.left+int(earned), maxBudget)
	b.calls += earned * callsPerSample
}

func (b *budget) spendOnFit(ev fit.Evidence)   { b.left -= len(ev.Samples) }
func (b *budget) spendOnCheck(ev fit.Evidence) { b.left -= len(ev.Samples) / checksPerFit }

// Learn gives a turn to each key that is due, the most refused first, then to each host, and returns the news. last says that no more
// calls will come, and refine that a limit which is already sure is worth a better fit.
func (l *Learner) Learn(last, refine bool) (updates []Update) {
	l.budget.earn(l.history.added)
	l.waiting = slices.DeleteFunc(l.waiting, evicted)
	slices.SortStableFunc(l.waiting, func(a, b *keyState) int { return cmp.Compare(b.replies[b.refusal()], a.replies[a.refusal()]) })
	for _, s := range l.waiting {
		had := l.limitsOf(s.key)
		p := s.progress()
		p.fruitless = l.siblings[s.key.Host].fruitless()
		misfit := had != nil && p.misfits(had[0], s.key.Strayed)
		if misfit || p.due(had, last, refine) {
			if limits := l.turn(s, had, misfit); limits != nil {
				l.news[s.key.KeyID] = limits
				updates = append(updates, Update{s.key, lacked(had, limits), misfit})
			}
		}
		s.key.SetUnlearned(s.why)
		s.waiting = s.why == call.NoTimeToFit || s.replies[s.refusal()] > s.refusals && had == nil
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(s *keyState) bool { return !s.waiting })
	l.publish()
	for _, h := range l.hostList {
		if h.due(last) && l.budget.left > -overdraft {
			updates = append(updates, l.hostTurn(h)...)
		}
	}
	return updates
}

// lacked says whether a key's earlier calls were judged with no limit, or with a borrowed one that is of another plan.
func lacked(had, limits []call.LearnedLimit) bool {
	if had == nil {
		return !limits[0].Borrowed
	}
	return had[0].Borrowed && limits[0].SureRate && !alikeWithin(had, limits, samePlanRate)
}

// otherStatusRatio is how many times more 503s or 403s than throttles it takes to fit those. A server that says 429
// seldom uses another status for a limit.
const otherStatusRatio = 4

// refusal is the reply to explain: throttles or, where those are few, the 503s or 403s that may be such.
func (s *keyState) refusal() reply {
	for _, r := range []reply{status503, status403} {
		if s.replies[r] > otherStatusRatio*s.replies[refusedOpenly] {
			return r
		}
	}
	return refusedOpenly
}

// progress is what has happened to a key, as far as its next turn depends on it.
type progress struct {
	throttles      bool  // the refusals to explain are throttles, and not 503s or 403s
	fitted, fresh  int64 // such refusals as of its last turn, and since
	missed         int64 // refusals since its last turn that nothing was blamed for
	calls, refused int64 // of any kind
	putOff         bool  // there was no time for its last turn
	fruitless      bool  // its host's refusals have lately fitted no limit
}

func (s *keyState) progress() progress {
	refusal := s.refusal()
	return progress{
		throttles: refusal == refusedOpenly, fitted: s.refusals, fresh: s.replies[refusal] - s.refusals,
		missed: s.key.Unexplained() - s.unexplained, calls: s.key.Calls, refused: s.key.Refusals, putOff: s.why == call.NoTimeToFit,
	}
}

// When a key is due. Turns come as its refusals grow by a share, so that their cost grows with the logarithm of its calls.
const (
	// A key with no limit is due at a quarter more refusals, and one with a limit at half more, or a tenth at the end.
	seekRatio, refitRatio, lastRefitRatio = 4, 2, 10
	// fruitlessRatio has a key with no limit wait for twice the refusals, where its siblings' fit none either.
	fruitlessRatio = 1
	// enoughRefusals is where more refusals would hardly improve a confident fit.
	enoughRefusals = 200
	// strayRatio leaves alone a tenth of a key's refusals where stated limits explain the rest, as their use is estimated.
	strayRatio = 10
	// fewRefusals is the least that a fit needs, so fewer show neither a limit nor a change.
	fewRefusals = 10
	// missedRatio is for a limit that has changed: it misses a third of new refusals, where a sure one may miss a tenth.
	missedRatio = 3
)

// misfits says whether a sure limit has stopped fitting. strayed is asked last, since that resets it.
func (p progress) misfits(had call.LearnedLimit, strayed func() bool) bool {
	if !had.SureRate || p.fresh < fewRefusals {
		return false
	}
	return p.missed >= fewRefusals && missedRatio*p.missed >= p.fresh || strayed()
}

// strays says whether the throttles to explain are few beside those that stated limits explain.
func (p progress) strays() bool { return p.throttles && strayRatio*(p.fitted+p.fresh) < p.refused }

// due says whether enough has happened since the key's last turn.
func (p progress) due(had []call.LearnedLimit, last, refine bool) bool {
	grewBy := func(ratio int64) bool { return p.fresh > 0 && ratio*p.fresh >= p.fitted }
	switch refusals := p.fitted + p.fresh; {
	case had != nil:
		final := had[0].Confident && (had[0].Refusals >= enoughRefusals || p.calls > maxSamples || !refine)
		return !final && (grewBy(refitRatio) || last && grewBy(lastRefitRatio))
	case p.strays(), !p.throttles && refusals < fewRefusals:
		return false
	}
	grew := grewBy(seekRatio)
	if p.fruitless {
		grew = grewBy(fruitlessRatio)
	}
	return p.putOff || grew || last && p.fresh > 0
}

// togetherRatio marks an overload of the provider: over a third of a key's refusals came with those of other keys.
const togetherRatio = 3

// overloaded says whether an overload explains a key's throttles better than some limits do.
func (s *keyState) overloaded(limits []call.LearnedLimit) bool {
	return slices.ContainsFunc(limits, doubtful) && togetherRatio*s.together > s.replies[refusedOpenly]
}

// turn returns the key's limits if they are news.
func (l *Learner) turn(s *keyState, had []call.LearnedLimit, misfit bool) []call.LearnedLimit {
	if s.key.Suspect() != nil {
		return nil
	}
	if l.budget.left <= 0 {
		if had == nil {
			s.why = call.NoTimeToFit
		}
		return nil
	}
	refusal := s.refusal()
	s.refusals, s.unexplained = s.replies[refusal], s.key.Unexplained()
	limits, why := l.seek(s.key, refusal, had)
	if s.key.Coverage.Sampled {
		for i := range limits {
			limits[i].Confident, limits[i].SureRate = false, false
		}
	}
	if misfit && alike(limits, had) {
		return nil
	}
	weak := slices.ContainsFunc(limits, doubtful)
	if refusal != refusedOpenly {
		why = call.NoReason // most 503s and 403s are what they say, so no reason is owed
	} else if s.overloaded(limits) {
		limits, why = nil, call.NoFit
	}
	if had == nil {
		s.why = why
	}
	if limits == nil || weak && refusal != refusedOpenly || had != nil && had[0].SureRate && !limits[0].SureRate {
		return nil
	}
	l.siblingsOf(s.key).lend(limits)
	return limits
}

const (
	// maxReopenSeconds tells a limit from an outage. To a steady caller, a nightly outage looks just like a long window.
	maxReopenSeconds = 60
	// minExplainedPercent is what a sure limit explains.
	minExplainedPercent = 90
)

// doubtful says whether a limit is too weak to explain refusals that have another likely cause.
func doubtful(l call.LearnedLimit) bool {
	reopens := l.Window.Seconds()
	if l.Algorithm == call.LeakyBucket {
		reopens /= l.Capacity
	}
	explains := l.Explained >= manyRefusals && 100*l.Explained >= minExplainedPercent*l.Refusals
	return reopens > maxReopenSeconds || !l.SureRate && !l.Borrowed && !explains
}
