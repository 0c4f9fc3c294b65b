// Package scope finds the credentials that draw on one allowance: those of one host whose readings rise as one series.
//
// A reading that is higher than a credential's own calls explain, and one call higher than another credential's, starts
// a guess that the two are one. Later readings add evidence to the guess or end it.
package scope

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
)

const (
	maxSeries = 4   // the limits that are followed for one credential
	maxRecent = 256 // a host's series among which a partner is sought
	// searchesPerRise ties the cost of seeking to unseen calls, of which ordinary logs have none. A pause earns one search.
	searchesPerRise = 4
)

// A Pair is two keys that were found to be one. First was seen first.
type Pair struct{ First, Second call.KeyID }

// A Detector watches the readings of keys that are credentials. The zero value is ready to use.
type Detector struct {
	credentials []*credential // by the key's number
	hosts       map[hostID]*host
	open        []*guess // not yet reported, in the order that they were made
}

type hostID struct{ name, pool string }

// A host holds what its credentials are compared with.
type host struct {
	recent      []*series // a ring
	oldest      int
	credentials int

	// The more guesses are made, and the further wrong ones got, the more evidence each needs.
	guesses  int
	luckBits float64
}

type credential struct {
	key      *engine.Key
	host     *host
	series   []*series
	unseen   float64 // calls that its readings showed and its log did not
	searches int     // that it may still make
}

// A series is one credential's readings of one limit.
type series struct {
	owner    *credential
	limit    string
	latest   reading // of those that overlapped, the highest
	job      string  // of the latest call
	readings int
	guesses  []*guess
	listed   bool // it is among its host's recent
	// beganUsed says that its first reading showed use which no other credential's explained.
	beganUsed bool
}

// Found returns the pairs that the readings so far show to be one, and that it has not returned before.
func (d *Detector) Found() (pairs []Pair) {
	d.open = slices.DeleteFunc(d.open, func(g *guess) bool {
		if g.dropped || !g.proven() {
			return g.dropped
		}
		first, second := g.leader.owner.key, g.follower.owner.key
		if second.Number < first.Number {
			first, second = second, first
		}
		pairs = append(pairs, Pair{first.KeyID, second.KeyID})
		return true
	})
	return pairs
}

// See implements engine.Observer.
func (d *Detector) See(c *engine.Facts) {
	if c.Key.Kind != call.ByCredential || len(c.Call.Limits) == 0 || !c.Timely {
		return
	}
	who := d.credentialOf(c.Key)
	if c.Is(engine.OnUnseen) {
		who.unseen += c.Unseen.Calls
		who.searches = searchesPerRise
	} else if c.Is(engine.OnAfterPause) {
		who.searches = max(who.searches, 1)
	}
	for i := range c.Call.Limits {
		stated := &c.Call.Limits[i]
		r, ok := readingOf(c, stated)
		if !ok {
			continue
		}
		if s := who.follow(stated.Name); s != nil {
			s.job = c.Job.Name
			if g := s.add(&r); g != nil {
				d.open = append(d.open, g)
			}
		}
	}
}

// Forget implements engine.Observer.
func (d *Detector) Forget(k *engine.Key) {
	if k.Number >= len(d.credentials) || d.credentials[k.Number] == nil {
		return
	}
	h := d.credentials[k.Number].host
	d.credentials[k.Number] = nil
	h.credentials--
	if h.credentials == 0 {
		delete(d.hosts, hostID{k.Host, k.Pool})
	}
}

func (d *Detector) credentialOf(k *engine.Key) *credential {
	if missing := k.Number + 1 - len(d.credentials); missing > 0 {
		d.credentials = append(d.credentials, make([]*credential, missing)...)
	}
	if d.credentials[k.Number] == nil {
		id := hostID{k.Host, k.Pool}
		if d.hosts == nil {
			d.hosts = map[hostID]*host{}
		}
		if d.hosts[id] == nil {
			d.hosts[id] = new(host)
		}
		d.credentials[k.Number] = &credential{key: k, host: d.hosts[id]}
		d.hosts[id].credentials++
	}
	return d.credentials[k.Number]
}

func (who *credential) seriesOf(limit string) *series {
	for _, s := range who.series {
		if s.limit == limit {
			return s
		}
	}
	return nil
}

// follow returns the series of a limit, or nil past the cap.
func (who *credential) follow(limit string) *series {
	s := who.seriesOf(limit)
	if s == nil && len(who.series) < maxSeries {
		s = &series{owner: who, limit: limit}
		who.series = append(who.series, s)
	}
	return s
}

// readsApartFrom says whether the latest readings of another limit rule out that two credentials are one.
func (who *credential) readsApartFrom(other *credential, shared string) bool {
	return slices.ContainsFunc(who.series, func(s *series) bool {
		theirs := other.seriesOf(s.limit)
		if theirs == nil || s.limit == shared {
			return false
		}
		if s.latest.end < theirs.latest.end {
			s, theirs = theirs, s
		}
		return s.latest.after(&theirs.latest) == impossible
	})
}

// add takes the next reading, and returns the guess that it gives rise to, if any.
func (s *series) add(r *reading) (g *guess) {
	rise := r.riseOver(&s.latest)
	if r.refused && !telling(rise) {
		return nil
	}
	explained := s.weigh(r, rise)
	switch who := s.owner; {
	case s.readings == 0 && rise > leastTelling:
		g = s.begin(r)
	case !explained && who.searches > 0 && telling(rise):
		who.searches--
		if g = s.guessAfter(s.leader(r)); g != nil {
			g.bits = agreement(r, rise)
		}
	}
	s.readings++
	if !r.overlaps(&s.latest) || rise > 0 && r.resetAt.Add(resetSlack) >= s.latest.resetAt {
		s.latest = *r
	}
	if !s.listed {
		s.owner.host.list(s)
	}
	return g
}

func (h *host) list(s *series) {
	s.listed = true
	if len(h.recent) < maxRecent {
		h.recent = append(h.recent, s)
		return
	}
	h.recent[h.oldest].listed = false
	h.recent[h.oldest] = s
	h.oldest = (h.oldest + 1) % maxRecent
}
