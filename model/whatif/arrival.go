package whatif

import "time"

// lotSlack is how much further apart than a worker's rest the requests of one lot may start, since timers are uneven.
const lotSlack = 50 * time.Millisecond

// A lot is requests that a job came to have at one time: a whole run's, or a single one.
type lot struct {
	from, to int           // its requests
	took     time.Duration // from its first request's start to its last one's
	period   time.Duration // until the next lot; 0 for the last
}

func (l lot) size() int { return l.to - l.from }

// readyTimes tells when a job had each request to do. The log shows that only for those that a free worker waited for.
// The rest were queued already, and came with the request before them unless they are too many for that. Requests that
// were waited for are one lot if they start within together of each other.
func readyTimes(chains []*chain, waitedFor []bool, together time.Duration) []time.Duration {
	ready := make([]time.Duration, len(chains))
	var lots []lot
	for i, c := range chains {
		start := c.first.start
		if i == 0 || waitedFor[i] && start-chains[i-1].first.start > together+lotSlack {
			if i > 0 {
				last := &lots[len(lots)-1]
				last.period = start - ready[last.from]
			}
			lots = append(lots, lot{from: i})
		}
		ready[i] = start
		if !waitedFor[i] {
			ready[i] = ready[i-1]
		}
		last := &lots[len(lots)-1]
		last.to = i + 1
		last.took = start - ready[last.from]
	}

	size, period := rhythm(lots)
	for _, l := range lots {
		parts, every := l.hidden(size, period)
		for part := 1; part < parts; part++ {
			from, to := l.from+part*l.size()/parts, l.from+(part+1)*l.size()/parts
			came := min(ready[l.from]+time.Duration(part)*every, chains[from].first.start)
			for i := from; i < to; i++ {
				ready[i] = max(ready[i], came)
			}
		}
	}
	return ready
}

// rhythm is the mean size and period of the lots that the job kept up with, or zeros.
func rhythm(lots []lot) (size float64, period time.Duration) {
	n := 0
	for _, l := range lots {
		if keptUp := 3*l.took < 2*l.period; keptUp { // it was idle for over a third of the period
			size += float64(l.size())
			period += l.period
			n++
		}
	}
	if n == 0 {
		return 0, 0
	}
	return size / float64(n), period / time.Duration(n)
}

// hidden tells how many lots of the job's rhythm one stands for, and their period. While a job is behind, new work
// joins its queue unseen. One that was through sooner than the rhythm would have brought it is a single large lot.
func (l lot) hidden(size float64, period time.Duration) (parts int, every time.Duration) {
	if float64(l.size()) < 2*size || l.took < period || size == 0 {
		return 1, 0
	}
	parts = int(float64(l.size())/size + 0.5)
	if 2*time.Duration(parts-1)*period > 3*l.took {
		return 1, 0
	}
	return parts, min(period, l.took/time.Duration(parts-1))
}
