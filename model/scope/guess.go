package scope

import (
	"math"
	"slices"
)

// Evidence is counted in bits: n of them are a coincidence of about 1 in 2ⁿ.
const (
	enoughBits = 8
	// chanceWeight is the further bits that a guess needs whenever the chances for a coincidence double.
	chanceWeight = 3
	// maxLuckBits keeps one odd reading of a true pair from putting proof out of reach.
	maxLuckBits = 32
	// hopelessBits is the evidence at which a guess is dropped.
	hopelessBits = -3
)

const (
	maxGuesses = 8 // of one series
	// leastUnseen keeps apart the credentials that merely run in step: their own calls explain their readings.
	leastUnseen = 3
)

// A guess is that two series are one. It began when the follower's reading came next after the leader's.
type guess struct {
	leader, follower *series
	bits             float64
	unseenBefore     float64 // of both, when it began
	spell            fullSpell
	dropped          bool

	// takeover is nil unless it began with the follower's first reading, and the leader has not called since.
	takeover *takeover
}

// telling says whether a rise needs more than its own call to explain it.
func telling(rise float64) bool { return rise > ownRise }

// ownRise is the rise that one call explains, with half a call for rounding.
const ownRise = 1.5

// surprise is the evidence in a rise that ends within some slack of another credential's reading.
func surprise(rise, slack float64) float64 { return math.Log2(rise / (1 + slack)) }

// agreement is the evidence in a reading that comes next. A bit is taken off, as a third credential may call in between.
func agreement(r *reading, rise float64) float64 { return max(surprise(rise, r.rounding())-1, 1) }

func chanceBits(chances int) float64 { return chanceWeight * math.Log2(float64(chances)) }

func (g *guess) partnerOf(s *series) *series {
	if s == g.leader {
		return g.follower
	}
	return g.leader
}

func (g *guess) unseen() float64 { return g.leader.owner.unseen + g.follower.owner.unseen }

func (g *guess) proven() bool {
	who := g.follower.owner
	needed := enoughBits + chanceBits(who.host.guesses) + 2*who.host.luckBits
	alternate := g.bits >= needed && g.unseen()-g.unseenBefore >= leastUnseen
	return (alternate || g.tookOver()) && !who.readsApartFrom(g.leader.owner, g.leader.limit)
}

// contradict takes a reading that cannot be of one series. Only a guess with much evidence outlasts that.
func (g *guess) contradict() {
	host := g.leader.owner.host
	host.luckBits = max(host.luckBits, min(g.bits, maxLuckBits))
	g.bits = g.bits/2 - enoughBits
	g.takeover = nil
}

func (g *guess) drop() {
	g.dropped = true
	for _, s := range [...]*series{g.leader, g.follower} {
		s.guesses = slices.DeleteFunc(s.guesses, func(other *guess) bool { return other == g })
	}
}

// weigh holds a reading against the series' guesses, and says whether any partner's reading explains it.
func (s *series) weigh(r *reading, rise float64) (explained bool) {
	var fits [maxGuesses]fit
	for i, g := range s.guesses {
		fits[i] = r.after(&g.partnerOf(s).latest)
		if full := g.spell.add(r); r.full() && fits[i] == next {
			fits[i] = full
		}
		explained = explained || fits[i] == next
	}
	for i, g := range slices.Backward(s.guesses) {
		if g.takeover != nil && s == g.leader && !r.overlaps(&g.takeover.first) {
			g.takeover = nil
		}
		switch {
		case fits[i] == impossible:
			g.contradict()
		case g.partnerOf(s).latest.end < s.latest.end, !telling(rise): // only a change of turns tells
		case fits[i] == next:
			g.bits += agreement(r, rise)
		case fits[i] == higher && !explained:
			g.bits--
		}
		if g.bits <= hopelessBits {
			g.drop()
		}
	}
	return explained
}

// leader returns the latest of the host's series that the reading carries on, or nil.
func (s *series) leader(r *reading) (leader *series) {
	for _, other := range s.owner.host.recent {
		if other == s || other.limit != s.limit || other.latest.end < s.latest.end || leader != nil && other.latest.end < leader.latest.end {
			continue
		}
		if f := r.after(&other.latest); f == next || f == near && s.readings == 0 {
			leader = other
		}
	}
	return leader
}

// guessAfter makes a guess, unless there is no leader, no room, or such a guess already.
func (s *series) guessAfter(leader *series) *guess {
	if leader == nil || len(s.guesses) == maxGuesses || len(leader.guesses) == maxGuesses ||
		slices.ContainsFunc(s.guesses, func(g *guess) bool { return g.partnerOf(s) == leader }) {
		return nil
	}
	g := &guess{leader: leader, follower: s}
	g.unseenBefore = g.unseen()
	s.owner.host.guesses++
	s.guesses = append(s.guesses, g)
	leader.guesses = append(leader.guesses, g)
	return g
}
