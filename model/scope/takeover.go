package scope

const (
	// refreshBits is the worth of a job's going over from one credential to a new one.
	refreshBits = 6
	// A new credential has taken over once it has made so many calls, and the other none.
	takenOverAfter = 3
)

// A takeover is a new credential's carrying on from another's last reading, as a refreshed token does.
type takeover struct {
	first reading
	bits  float64
	// strangers counts the host's other credentials that began with unexplained use, as this one may have too.
	strangers int
}

func (g *guess) tookOver() bool {
	t := g.takeover
	return t != nil && g.follower.readings >= takenOverAfter && t.bits >= enoughBits+chanceBits(1+t.strangers)
}

// begin takes a first reading that shows earlier use, and returns the guess at whose that was, if any.
func (s *series) begin(first *reading) *guess {
	recent := s.owner.host.recent
	g := s.guessAfter(s.leader(first))
	if g == nil {
		s.beganUsed = true
		for _, other := range recent {
			other.doubtTakeover(s.limit, first)
		}
		return nil
	}

	slack := first.rounding()
	if first.after(&g.leader.latest) == near {
		slack = inFlight
	}
	t := &takeover{first: *first, bits: surprise(first.used, slack)}
	g.takeover = t
	g.bits = t.bits / 2 // half is left if the leader calls again
	if g.leader.job == s.job && g.leader.readings >= takenOverAfter {
		t.bits += refreshBits
	}
	for _, other := range recent {
		if other != g.leader && other.beganUsed && other.limit == s.limit && first.sameWindow(&other.latest) {
			t.strangers++
		}
	}
	return g
}

// doubtTakeover counts a stranger's first reading against the series' own takeover.
func (s *series) doubtTakeover(limit string, first *reading) {
	for _, g := range s.guesses {
		if t := g.takeover; t != nil && g.follower == s && s.limit == limit && first.sameWindow(&t.first) {
			t.strangers++
		}
	}
}
