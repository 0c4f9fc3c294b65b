package engine

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// spending is who uses a limit. A limit has it only if it is of a model or of costs, or has been under pressure.
type spending struct {
	model    string
	perModel bool // it counts only the calls to model

	byJob            []float64 // by the job's Number, where the job's Stats cannot tell
	lately           []float64 // the same, since the limit last had plenty of room
	costed, uncosted int64     // accepted calls with a cost, and without
	largest          float64   // of the costs
	needed           float64   // by the latest call that it refused, or 0
	oversized        float64   // the largest cost that was more than the whole limit
}

// pressedFrom is the fill from which calls count as filling a limit.
const pressedFrom = 0.3

func (l *Limit) spends() *spending {
	if l.spending == nil {
		l.spending = new(spending)
	}
	return l.spending
}

// Costed says whether calls state their costs in the limit's unit.
func (l *Limit) Costed() bool { return l.Unit == call.InTokens || l.Unit == call.InPoints }

// costOf is what a call takes of the limit, or Unknown. Where it does not say, the rise in its reading does.
func (l *Limit) costOf(c *Facts, own *reading, hasReading bool) float64 {
	if l.Unit == call.InCalls {
		return float64(c.Calls)
	}
	cost := call.CostOf(c.Call, &l.Limit)
	before := &l.readings.ordered
	if cost < 0 && l.Costed() && hasReading && c.Call.Class == call.OK && before.At != 0 && own.At >= before.At {
		return max(own.Used-l.limiter.Aged(before.Reading, own.At), 0)
	}
	return cost
}

// spend puts a call's cost down to its job.
func (l *Limit) spend(c *Facts, cost, fill float64) {
	tallied := l.Costed() || l.Model() != ""
	switch {
	case c.Call.Class == call.Throttled && !l.countsRefused, c.Call.Class != call.OK && l.Costed(), !c.Counted:
	case cost < 0:
		if tallied {
			l.spends().uncosted++
		}
	case tallied, fill >= pressedFrom && len(c.Key.Jobs) > 1:
		s := l.spends()
		s.costed++
		s.largest = max(s.largest, cost)
		if tallied {
			s.byJob = addAt(s.byJob, int(c.Job.Number), cost)
		}
		if fill < pressedFrom {
			s.lately = s.lately[:0]
		}
		s.lately = addAt(s.lately, int(c.Job.Number), cost)
	case l.spending != nil:
		l.spending.lately = l.spending.lately[:0]
	}
}

func addAt(sums []float64, i int, n float64) []float64 {
	if i >= len(sums) {
		sums = append(sums, make([]float64, i+1-len(sums))...)
	}
	sums[i] += n
	return sums
}

// Filler returns the job that has spent over half of the limit since it last had plenty of room, or nil.
func (l *Limit) Filler(k *Key) *Job {
	if l.spending == nil || len(k.Jobs) < 2 {
		return nil
	}
	all := sum(l.spending.lately)
	if i := slices.IndexFunc(l.spending.lately, func(n float64) bool { return 2*n > all }); i >= 0 {
		return k.Jobs[i]
	}
	return nil
}

// UsualCost is the mean cost of the accepted calls, or Unknown when too few state theirs.
func (l *Limit) UsualCost() float64 {
	if l.uncountable() && l.readings == &noReadings || l.spending == nil || l.spending.costed == 0 {
		return call.Unknown
	}
	return sum(l.spending.byJob) / float64(l.spending.costed)
}

func sum(parts []float64) (all float64) {
	for _, n := range parts {
		all += n
	}
	return all
}

// Oversized is the largest cost that was refused for being more than the whole limit, or 0.
func (l *Limit) Oversized() float64 {
	if l.spending == nil {
		return 0
	}
	return l.spending.oversized
}

// lacksRoom says whether a limit of costs has less room than a call needs. Where a refused call does not say what it
// needs, it may be as large as any before it, or a tenth of the limit.
func (l *Limit) lacksRoom(used, capacity, needed float64) bool {
	if needed <= 0 {
		needed = max(0.1*capacity, min(l.spends().largest, capacity/2))
	}
	return capacity-used < needed
}

func (l *Limit) noteNeed(c *Facts) {
	s := l.spends()
	s.needed = max(call.CostOf(c.Call, &l.Limit), 0)
	if s.needed > l.Size() {
		s.oversized = max(s.oversized, s.needed)
	}
}

// uncountable says that too many calls lack a cost for their sum to mean anything.
func (l *Limit) uncountable() bool {
	return l.Costed() && (l.spending == nil || l.spending.costed == 0 || 10*l.spending.uncosted > l.spending.costed)
}

func (l *Limit) spent(k *Key) *snapshot.Spent {
	s := l.spending
	if s == nil || s.model == "" && !l.Costed() {
		return nil
	}
	spent := &snapshot.Spent{Model: s.model, ByJob: map[string]float64{}}
	for i, n := range s.byJob {
		spent.ByJob[k.Jobs[i].Name] = n
		spent.Total += n
	}
	return spent
}

// maxCostNotices caps what is said of limits that cannot be counted.
const maxCostNotices = 3

// costNotices adds a notice for each stated limit of the key whose calls lack their costs.
func (k *Key) costNotices(notices []string) []string {
	for _, l := range k.Limits {
		s := l.spending
		if s == nil || s.uncosted == 0 || !l.Costed() || l.readings != &noReadings || len(notices) >= maxCostNotices {
			continue
		}
		verdict := message.New("is counted too low")
		if l.uncountable() {
			verdict = message.New("cannot be counted")
		}
		notices = append(notices, message.New("The %s limit of %s %s: %s of %s log no %s. If yours do, name their field with --field.",
			message.Name(l.Name), message.Name(k.Name), verdict, message.Int(s.uncosted), message.Count(s.uncosted+s.costed, "call"), message.Word(l.Unit)).String())
	}
	return notices
}
