package limit

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// spending is who uses a limit, and on what.
type spending struct {
	model    string
	perModel bool // it counts only the calls to model

	byJob            []float64 // by the job's number, where the job's Stats cannot tell
	lately           []float64 // the same for any limit, since it last had plenty of room
	untold           []float64 // by the job's number: its accepted calls without a cost, less those with one
	costed, uncosted int64     // accepted calls with a cost, and without
	largest          float64   // of the costs
	needed           float64   // by the latest call that it refused, or 0
	oversized        float64   // the largest cost that was more than the whole limit
}

// noSpending is never written to.
var noSpending spending

func (l *Limit) spends() *spending {
	if l.spending == nil {
		return &noSpending
	}
	return l.spending
}

func (l *Limit) spendsToChange() *spending {
	if l.spending == nil {
		l.spending = new(spending)
	}
	return l.spending
}

// pressedFrom is the fill from which calls count as filling a limit.
const pressedFrom = 0.3

// tallied says whether the jobs' Stats cannot tell who spent the limit.
func (l *Limit) tallied() bool { return l.Costed() || l.Model() != "" }

// spend puts the latest call's cost down to its job.
func (l *Limit) spend(c *Call, fill float64) {
	if l.spending == nil && fill < pressedFrom && !l.Costed() {
		return
	}
	free := c.Call.Class == call.Throttled && !l.countsRefused || c.Call.Class != call.OK && l.Costed()
	if free || !c.Counted {
		return
	}
	s, tallied := l.spendsToChange(), l.tallied()
	if l.Cost < 0 {
		if tallied {
			s.uncosted++
			s.untold = addAt(s.untold, c.Job, 1)
		}
		return
	}
	if fill < pressedFrom {
		s.lately = s.lately[:0]
	}
	if tallied {
		s.costed++
		s.untold = addAt(s.untold, c.Job, -1)
		s.largest = max(s.largest, l.Cost)
		s.byJob = addAt(s.byJob, c.Job, l.Cost)
	}
	if tallied || fill >= pressedFrom {
		s.lately = addAt(s.lately, c.Job, l.Cost)
	}
}

func addAt(sums []float64, i int, n float64) []float64 {
	if i >= len(sums) {
		sums = append(sums, make([]float64, i+1-len(sums))...)
	}
	sums[i] += n
	return sums
}

func sum(parts []float64) (all float64) {
	for _, n := range parts {
		all += n
	}
	return all
}

// leastUntold tells a job whose costs are not known from one whose only call had no reading before it.
const leastUntold = 2

// hidesAJob says whether most calls of some job have no known cost. Its few calls may be the large ones, and a rise
// in the readings puts them down to whoever is answered next, so no job's share is known.
func (s *spending) hidesAJob() bool {
	return slices.ContainsFunc(s.untold, func(calls float64) bool { return calls >= leastUntold })
}

// Filler returns the number of the job that has spent over half of the limit since it last had plenty of room, or -1.
func (l *Limit) Filler() int {
	if l.spends().hidesAJob() {
		return -1
	}
	lately := l.spends().lately
	all := sum(lately)
	return slices.IndexFunc(lately, func(n float64) bool { return 2*n > all })
}

func (l *Limit) spent(jobName func(int) string) *snapshot.Spent {
	if l.spending == nil || !l.tallied() {
		return nil
	}
	spent := &snapshot.Spent{Model: l.spending.model, ByJob: map[string]float64{}}
	if l.spending.hidesAJob() {
		return spent
	}
	for i, n := range l.spending.byJob {
		spent.ByJob[jobName(i)] = n
		spent.Total += n
	}
	return spent
}
