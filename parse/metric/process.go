package metric

import (
	"math"
	"slices"

	"ratetop/model/call"
)

const (
	// maxProcesses caps the processes that are tracked behind one URL. The one seen longest ago is evicted.
	maxProcesses = 32
	// startJitter is how many seconds a start time may move, as some clients work it out anew for each page.
	startJitter = 2
	// restartPages is how long the earlier process must stay away for a change to count as a restart. Of two workers
	// that answer at random, one stays away so long once in 256 times.
	restartPages = 8
	// earlyPages is how long a page with higher counters may be the first from a worker that has not answered yet.
	earlyPages = 8
	// A rise over jumpFactor times the one before is such a page, if nothing says which process it is from.
	jumpFactor = 4
	// Two workers may well share a count below minUnchanged by chance.
	minUnchanged = 50
	// A page that is resumeFactor times nearer to an earlier process than to the latest is from the earlier one.
	resumeFactor = 10
)

// A process is one of those that have answered at a URL: a worker of several, or one before or after a restart.
type process struct {
	slot    int     // its index in series.byProcess
	started float64 // Unix time, or 0 when its pages do not say
	page    int     // the latest that it answered
	total   float64 // of its counters on that page
}

// A processTracker tells a restart from several workers that take turns behind one URL. Both make counters fall, but
// only a worker comes back. Until it is clear which has happened, the part of a rise that needs a restart is held.
type processTracker struct {
	known   []*process
	latest  *process
	since   float64 // Unix time of the first scrape, or 0 for saved pages
	several bool    // workers have been seen to take turns
	jitters bool    // the start time moves within one process

	releaseAt int // the page at which held rises count, or 0 when nothing is in doubt
	falls     int // since the doubt began
	lastRise  float64
	held      map[*series]float64 // counts if there was a restart
	owed      map[*series]float64 // counts if there are workers
}

// A scrape is the counters of one page. Their amounts are the rises if one process at a time has answered.
type scrape struct {
	page     int
	started  float64
	counters []*observation
	fell     bool // a counter is lower than on the page before
	total    float64
}

func (s *series) valueIn(p *process) float64 {
	if p.slot < len(s.byProcess) {
		return s.byProcess[p.slot]
	}
	return 0
}

// correct lowers the scrape's rises to what is certain, where another process may have answered.
func (t *processTracker) correct(s *scrape, at call.Instant, all map[uint64]*series) {
	if t.latest == nil {
		if at != 0 {
			t.since = float64(at.Time().UnixMilli()) / 1000
		}
		t.record(s, t.add(all))
		return
	}
	candidates := t.candidates(s)
	from := t.nearest(s, candidates)
	bornSince := from == nil && t.isBornSince(s)
	if t.provesWorkers(s, from) {
		t.several = true
		t.held = nil
		t.releaseAt = 0
	}
	if !t.several && from != t.latest && !bornSince {
		t.doubt(s, restartPages)
	}
	if from != nil && t.isJump(s, from) {
		from = nil
		if !t.several {
			t.doubt(s, 1)
		}
	}
	for _, c := range s.counters {
		certain := 0.0
		if from != nil || bornSince {
			certain = leastRise(c.series, candidates)
		}
		switch {
		case t.several:
			c.amount = certain + t.owed[c.series]
			delete(t.owed, c.series)
		case t.releaseAt > 0 && c.amount > certain:
			t.held[c.series] += c.amount - certain
			c.amount = certain
		case t.releaseAt > 0:
			t.owed[c.series] += certain - c.amount
		}
	}
	t.lastRise = s.total - t.latest.total
	if from == nil {
		from = t.add(all)
	}
	t.record(s, from)
}

// candidates returns the processes that the scrape can be from: the start time agrees, and no counter is lower.
func (t *processTracker) candidates(s *scrape) (found []*process) {
	for _, p := range t.known {
		gap := math.Abs(p.started - s.started)
		if p.started != 0 && s.started != 0 && gap > 0 && (!t.jitters || gap > startJitter) {
			continue
		}
		if !slices.ContainsFunc(s.counters, func(c *observation) bool { return c.value < c.valueIn(p) }) {
			found = append(found, p)
		}
	}
	return found
}

// nearest returns the candidate whose counters have had to rise the least, or nil.
func (t *processTracker) nearest(s *scrape, candidates []*process) (nearest *process) {
	for _, p := range candidates {
		if nearest == nil || p.total > nearest.total {
			nearest = p
		}
	}
	// A restarted process passes the old one's counts sooner or later. That alone is no sign of the old one.
	if !t.several && nearest != t.latest && slices.Contains(candidates, t.latest) && t.falls < 2 && !t.resumes(s, nearest) {
		return t.latest
	}
	return nearest
}

func (t *processTracker) resumes(s *scrape, p *process) bool {
	return resumeFactor*(s.total-p.total) < s.total-t.latest.total
}

// isBornSince says whether the scrape's process started after the first scrape, so that all its counts are new.
func (t *processTracker) isBornSince(s *scrape) bool {
	sameStart := func(p *process) bool { return math.Abs(p.started-s.started) <= startJitter }
	return t.since > 0 && s.started > t.since && !slices.ContainsFunc(t.known, sameStart)
}

// provesWorkers says whether no restart explains the scrape. from is the known process that it fits, or nil.
func (t *processTracker) provesWorkers(s *scrape, from *process) bool {
	gap := s.started - t.latest.started
	forkedTogether := gap != 0 && math.Abs(gap) <= startJitter && s.started < t.since-startJitter
	switch {
	case s.started != 0 && gap < -startJitter:
		return true
	case s.fell && forkedTogether:
		return true
	case from == nil || from == t.latest:
		return false
	case s.fell:
		return t.falls > 0 || from.started != t.latest.started
	case from.started != t.latest.started:
		return math.Abs(from.started-t.latest.started) > startJitter
	}
	return t.resumes(s, from)
}

// isJump says whether a rise may be only the gap to a worker that has not answered before.
func (t *processTracker) isJump(s *scrape, from *process) bool {
	rise := s.total - from.total
	switch {
	case s.started != 0 || s.page > earlyPages || s.continues(from):
		return false
	case t.several || t.falls > 0:
		return rise > from.total/2
	}
	return rise > jumpFactor*t.lastRise && t.releaseAt == 0
}

// continues says whether most of a process's counts stand exactly as they did, as its successes do while it is refused.
func (s *scrape) continues(p *process) bool {
	unchanged := 0.0
	for _, c := range s.counters {
		if c.value == c.valueIn(p) {
			unchanged += c.value
		}
	}
	return unchanged >= minUnchanged && unchanged > p.total/2
}

// doubt holds uncertain rises for some pages. Only a fall makes a doubt last longer.
func (t *processTracker) doubt(s *scrape, pages int) {
	if t.releaseAt == 0 {
		t.held, t.owed = map[*series]float64{}, map[*series]float64{}
		t.releaseAt = s.page + pages
	}
	if s.fell {
		t.falls++
		t.releaseAt = s.page + restartPages
	}
}

// leastRise is a counter's rise whichever candidate has answered. With no candidate it is the counter's whole value.
func leastRise(s *series, candidates []*process) float64 {
	highest := 0.0
	for _, p := range candidates {
		highest = max(highest, s.valueIn(p))
	}
	return s.riseFrom(highest)
}

// add returns a process with no counts, in a free slot or else in that of the one seen longest ago.
func (t *processTracker) add(all map[uint64]*series) *process {
	if len(t.known) < maxProcesses {
		t.known = append(t.known, &process{slot: len(t.known)})
		return t.known[len(t.known)-1]
	}
	oldest := slices.MinFunc(t.known, func(a, b *process) int { return a.page - b.page })
	for _, s := range all {
		if oldest.slot < len(s.byProcess) {
			s.byProcess[oldest.slot] = 0
		}
	}
	return oldest
}

func (t *processTracker) record(s *scrape, p *process) {
	p.started, p.page, p.total = s.started, s.page, s.total
	for _, c := range s.counters {
		for len(c.byProcess) <= p.slot {
			c.byProcess = append(c.byProcess, 0)
		}
		c.byProcess[p.slot] = c.value
	}
	t.latest = p
}

// release ends a doubt in favour of one process at a time: it forgets the others, and returns the held rises.
func (t *processTracker) release(all map[uint64]*series) map[*series]float64 {
	for _, p := range t.known {
		gap := math.Abs(p.started - t.latest.started)
		t.jitters = t.jitters || t.falls == 0 && gap > 0 && gap <= startJitter
	}
	for _, s := range all {
		if len(s.byProcess) > 0 {
			s.byProcess = append(s.byProcess[:0], s.valueIn(t.latest))
		}
	}
	t.latest.slot = 0
	t.known = []*process{t.latest}
	t.releaseAt, t.falls = 0, 0
	held := t.held
	t.held, t.owed = nil, nil
	return held
}

// warning says what workers leave unknown. It is empty for one process.
func (t *processTracker) warning() string {
	switch {
	case !t.several:
		return ""
	case t.latest.started != 0 && !t.jitters:
		return "several processes answer this URL: each one's calls count from its first scrape to its latest; give each a URL of its own to see all"
	}
	return "several processes answer this URL, and no process_start_time_seconds tells them apart: the true rise is unknown, " +
		"and only what it must be is counted; give each a URL of its own"
}
