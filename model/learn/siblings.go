package learn

import (
	"math"
	"math/bits"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/fit"
)

const (
	// maxPlans caps a host's different limits that its other keys try. An API has a few plans.
	maxPlans = 4
	// enoughFits is how many more fits follow a host's first sure limit. Then a key is fitted only if no known limit holds for it.
	enoughFits = 16
	// enoughFailures is how many fits in a row find nothing before a host's refusals must pass a cheaper test first.
	enoughFailures = 8
	// maxEarlyRefusal is the last refusal at which a key tries to borrow without waiting for its turn.
	maxEarlyRefusal = 64
)

// siblings is what the fits to a host's keys have shown.
type siblings struct {
	plans    [][]call.LearnedLimit // the different limits that are sure
	fits     int                   // since the first plan
	failures int                   // the latest fits, as far back as none found a limit
}

func (l *Learner) siblingsOf(k *engine.Key) *siblings {
	if l.siblings[k.Host] == nil {
		if len(l.siblings) >= maxKeys {
			clear(l.siblings)
		}
		l.siblings[k.Host] = new(siblings)
	}
	return l.siblings[k.Host]
}

func (s *siblings) noteFit(why call.Unlearned) {
	if s.plans != nil {
		s.fits++
	}
	switch why {
	case call.NoReason:
		s.failures = 0
	case call.NoFit:
		s.failures++
	default: // there were too few calls for a search
	}
}

// fruitless says whether the host's refusals have lately fitted no limit. s may be nil.
func (s *siblings) fruitless() bool { return s != nil && s.failures >= enoughFailures }

// lend offers sure limits to the other keys of the host.
func (s *siblings) lend(limits []call.LearnedLimit) {
	known := slices.ContainsFunc(s.plans, func(other []call.LearnedLimit) bool { return alike(other, limits) })
	if limits[0].SureRate && len(s.plans) < maxPlans && !known {
		s.plans = append(s.plans, limits)
	}
}

// borrow returns the first limits of a key's siblings that hold for it, or nil. With many refusals they are as good as
// its own.
func (s *siblings) borrow(k *engine.Key, ev fit.Evidence, status call.Status) []call.LearnedLimit {
	for _, theirs := range s.plans {
		if theirs[0].RefusesWith != status || statesOtherSize(k, theirs) {
			continue
		}
		explained, ok := fit.Holds(ev, definitions(theirs))
		if !ok || explained == 0 {
			continue
		}
		// Holds lets a bucket be of any size up to its first refusal.
		if _, allows := fit.Holds(withoutRefusals(ev), definitions(theirs)); !allows {
			continue
		}
		limits := slices.Clone(theirs)
		for i := range limits {
			own := &limits[i].Learned
			own.Explained, own.Refusals = explained, countRefused(ev.Samples)
			own.Borrowed = explained < manyRefusals
			own.SureRate = !own.Borrowed
			own.Confident = own.SureRate && theirs[0].Confident
		}
		return limits
	}
	return nil
}

// statesOtherSize says whether a key's replies give one of the limits another size.
func statesOtherSize(k *engine.Key, limits []call.LearnedLimit) bool {
	return slices.ContainsFunc(limits, func(theirs call.LearnedLimit) bool {
		stated := k.Limit(theirs.Name)
		return stated != nil && stated.Learned == nil && math.Abs(stated.Size()-theirs.Capacity) > 1
	})
}

// borrowEarly lets a key with no limit try its siblings' at its 1st, 2nd, 4th and further refusal. A limit that it
// has from its first refusals on needs no second reading.
func (l *Learner) borrowEarly(s *keyState) {
	refusals := s.replies[refusedOpenly]
	if l.OnBorrow == nil || refusals > maxEarlyRefusal || bits.OnesCount64(uint64(refusals)) != 1 {
		return
	}
	k := s.key
	host := l.siblings[k.Host]
	if host == nil || host.plans == nil || l.limitsOf(k) != nil || s.progress().strays() || k.Suspect() != nil || k.Coverage.Sampled {
		return
	}
	ev, _ := l.history.evidence(k, refusedOpenly, maxSamples)
	limits := host.borrow(k, ev, 0)
	if limits == nil || s.overloaded(limits) {
		return
	}
	l.news[k.KeyID] = limits
	s.why = call.NoReason
	k.SetUnlearned(s.why)
	l.OnBorrow(k, slices.Concat(limits, l.known.HostLimits[k.Host]))
}
