package metric

import (
	"cmp"
	"slices"
	"strings"

	"ratetop/model/call"
)

// A family is the series of one meaning, on one page or of one of a server's jobs.
type family struct {
	familyID
	prefix string // the first word of its name
	group  *group
	series int64

	precision precision
	totals    map[call.Status]int64 // every rise so far
	read      bool
	stated    bool    // a gauge that has been part of a reading
	uncapped  bool    // a gauge whose capacity nothing gives
	bothEnds  bool    // both ends of a mesh link report some of its calls
	instead   *family // the family that is read in its place, as it counts the same calls
	sameAs    *family // a family of another subject whose counts have matched this one's
}

type familyID struct {
	name    string
	meaning *meaning
	scope   string
}

// A group is the families with one subject.
type group struct {
	subject, scope string
	families       []*family
	outer          *family // has shown refusals that the best family lacks
}

func (m *Meter) familyOf(name string, s *meaning, scope string) *family {
	id := familyID{plain(name), s, scope}
	if f := m.families[id]; f != nil {
		return f
	}
	if len(m.families) >= maxFamilies {
		m.health.dropped++
		return nil
	}
	i := slices.IndexFunc(m.groups, func(g *group) bool { return g.subject == s.subject && g.scope == scope })
	if i < 0 {
		i = len(m.groups)
		m.groups = append(m.groups, &group{subject: s.subject, scope: scope})
	}
	f := &family{familyID: id, group: m.groups[i], totals: map[call.Status]int64{}}
	f.prefix, _, _ = strings.Cut(id.name, "_")
	m.families[id] = f
	f.group.families = append(f.group.families, f)
	return f
}

// counts says whether the family has shown that it counts calls.
func (f *family) counts() bool {
	return f.meaning.kind == calls && (f.precision >= byClass || f.meaning.rank == rankMapped)
}

func (f *family) sum(of func(call.Status) bool) (n int64) {
	for status, count := range f.totals {
		if of == nil || of(status) {
			n += count
		}
	}
	return n
}

// better puts the config first, then families of all calls, then those that tell a 429 from a 404.
func better(a, b *family) int {
	tier := func(f *family) int {
		switch {
		case f.meaning.rank == rankMapped:
			return 0
		case f.meaning.rank >= rankErrors:
			return 2
		}
		return 1
	}
	return cmp.Or(cmp.Compare(tier(a), tier(b)), cmp.Compare(b.precision, a.precision),
		cmp.Compare(a.meaning.rank, b.meaning.rank), cmp.Compare(b.series, a.series), strings.Compare(a.name, b.name))
}

// choose decides which families to read. All are tracked, so a change of choice counts nothing twice.
func (m *Meter) choose() {
	var leads []*family
	for _, g := range m.groups {
		if lead := g.chooseCalls(); lead != nil {
			leads = append(leads, lead)
		}
	}
	slices.SortStableFunc(leads, better)
	for i, f := range leads {
		for _, other := range leads[:i] {
			if other.read && other.scope == f.scope && f.meaning.rank != rankMapped && f.repeats(other) {
				f.read, f.instead = false, other
				break
			}
		}
	}
	for _, g := range m.groups {
		g.chooseRest()
	}
}

func (g *group) chooseCalls() *family {
	var candidates []*family
	for _, f := range g.families {
		f.read, f.instead = f.counts() && f.meaning.apart, nil
		if f.counts() && !f.meaning.apart {
			candidates = append(candidates, f)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	slices.SortFunc(candidates, better)
	lead := candidates[0]
	if lead.meaning.rank != rankMapped {
		lead = cmp.Or(g.outer, lead)
		for _, f := range candidates {
			// The margin allows for families that are not read at the same instant.
			if n := lead.sum(failure); f.meaning.outer && f.meaning.rank > lead.meaning.rank && f.sum(failure) > n+n/100 {
				lead, g.outer = f, f
			}
		}
	}
	// Some programs count successes in one family and failures in another.
	lacksFailures := lead.sum(failure) == 0
	for _, f := range candidates {
		f.read = f == lead || f.meaning.rank == rankMapped
		if !f.read && lacksFailures && f.meaning.rank == rankErrors {
			f.read = true
			lacksFailures = false
		}
		if !f.read {
			f.instead = lead
		}
	}
	return lead
}

// repeats says whether f counts calls that other counts too, although their names do not say so.
func (f *family) repeats(other *family) bool {
	if f.meaning.rank == rankRefusals {
		return f.meaning.owner == "" || f.meaning.owner == other.meaning.owner || f.totals[429] == other.totals[429]
	}
	if f.meaning.rank < rankCounter || f.meaning.owner != other.meaning.owner && f.meaning.rank == other.meaning.rank && f.prefix != other.prefix {
		return false // two APIs can have the same counts by chance
	}
	// Once proved alike, they may differ by the calls that end while the page is written.
	slack := int64(0)
	if f.sameAs == other {
		slack = 5
	}
	f.sameAs = nil
	for _, totals := range [...]map[call.Status]int64{f.totals, other.totals} {
		for status := range totals {
			a, b := f.totals[status], other.totals[status]
			if max(a-b, b-a) > slack+min(a, b)/1000 && (a > 0 || f.meaning.rank != rankErrors) {
				return false
			}
		}
	}
	if f.sum(nil) >= 20 {
		f.sameAs = other
	}
	return true
}

// chooseRest reads every gauge and histogram of waits, and the one sum of durations named most like the calls.
func (g *group) chooseRest() {
	var lead, timer *family
	for _, f := range g.families {
		if f.meaning.kind == calls && f.read && !f.meaning.apart {
			lead = cmp.Or(lead, f)
		}
	}
	for _, f := range g.families {
		switch {
		case f.meaning.kind == calls:
		case f.meaning.kind != duration || f.meaning.rank == rankMapped:
			f.read = true
		case lead != nil && (timer == nil || commonPrefix(f.name, lead.name) > commonPrefix(timer.name, lead.name)):
			timer = f
		}
	}
	mapped := slices.ContainsFunc(g.families, func(f *family) bool { return f.meaning.kind == duration && f.read })
	if timer != nil && !mapped {
		timer.read = true
	}
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
