package whatif

import (
	"cmp"
	"slices"
	"time"
)

// An attempt is one logged call. Times count from any fixed moment.
type attempt struct {
	number     int64 // of its call
	start, end time.Duration
	wait       time.Duration // negative when none was given
	room       time.Duration // until the window that refused it gave something back; 0 when unknown
	costs      *costs
	route      *route
	job        int32
	retryOf    int32 // the refused attempt that it repeats, or -1
	guessed    bool  // that it does
	refused    bool
	byQuota    bool // refused by a limit whose waits vary
	smallFetch bool
	background bool // before the span in question, or of a job that logs errors only: it uses the limits, but is never changed or counted
}

func (a *attempt) work() work { return work{a.route, a.end - a.start, a.costs} }

func byStart(a, b *attempt) int { return cmp.Compare(a.start, b.start) }

// A demand is the work of one key's jobs.
type demand struct {
	jobs        []*job
	background  []attempt
	from, to    time.Duration
	endsRefused bool // the log ends before a block does
}

func (d *demand) span() time.Duration { return d.to - d.from }

// A job is a queue of requests, and workers that each see one through, rest, and take the next.
type job struct {
	requests []request
	runs     int
	latency  time.Duration // of its usual accepted call
	habits

	// A job that does not retry shows no reaction to its limits, so its calls come when they came until it is changed.
	asLogged []*attempt      // by their start; nil for a job that retries
	runEnds  []time.Duration // in the log
}

// A request is what a job wants done, however many tries it takes.
type request struct {
	work
	ready    time.Duration // when the job had it to do
	think    time.Duration // its worker's rest before it
	run      int32
	workers  int32 // of its run
	refusals int32 // in the log
}

// A chain is a request's logged attempts.
type chain struct {
	first, last *attempt
	tries       int
	guessed     bool // one of its tries may be another request's

	after *chain // the request that its worker had before, or nil for a worker's first of a run
}

func startOrder(a, b *chain) int { return cmp.Compare(a.first.start, b.first.start) }

// idle is how long its worker did nothing before it.
func (c *chain) idle() time.Duration { return max(c.first.start-c.after.last.end, 0) }

// newDemand rebuilds the demand of jobs numbered from 0 to jobs-1. Times may be off by blur.
func newDemand(attempts []attempt, jobs int, blur time.Duration) *demand {
	last := attempts[len(attempts)-1]
	d := &demand{from: attempts[0].start, to: last.end, endsRefused: last.refused}
	for _, a := range attempts {
		d.from = min(d.from, a.start)
		if a.background {
			d.background = append(d.background, a)
		}
	}
	tries := slices.Repeat([]int{len(attempts)}, jobs)
	chains, _ := chainsOf(attempts, tries)
	for i := range tries {
		tries[i] = triesOf(chains[i], d.to)
	}
	chains, reactions := chainsOf(attempts, tries)
	for i := range jobs {
		d.jobs = append(d.jobs, newJob(withoutFragments(chains[i], tries[i]), reactions[i], tries[i], blur))
	}
	for i := range attempts {
		if a := &attempts[i]; !a.background && (tries[a.job] == 1 || len(reactions[a.job]) == 0) {
			d.jobs[a.job].asLogged = append(d.jobs[a.job].asLogged, a)
		}
	}
	for _, j := range d.jobs {
		slices.SortStableFunc(j.asLogged, byStart)
	}
	return d
}

// chainsOf joins each job's attempts. Once a chain with a guess in it has had the job's tries, a new request starts.
func chainsOf(attempts []attempt, tries []int) ([][]*chain, [][]reaction) {
	chains, chainOf := make([][]*chain, len(tries)), make([]*chain, len(attempts))
	reactions := make([][]reaction, len(tries))
	goesOn := func(c *chain, a *attempt) bool {
		return c != nil && (c.tries < tries[a.job] || !c.guessed && !a.guessed)
	}
	for i := range attempts {
		a := &attempts[i]
		switch {
		case a.background:
		case a.retryOf >= 0 && goesOn(chainOf[a.retryOf], a):
			c := chainOf[a.retryOf]
			reactions[a.job] = append(reactions[a.job], reactionTo(c.last, c.tries, a.start-c.last.end))
			chainOf[i] = c
			c.last = a
			c.tries++
			c.guessed = c.guessed || a.guessed
		default:
			chainOf[i] = &chain{first: a, last: a, tries: 1}
			chains[a.job] = append(chains[a.job], chainOf[i])
		}
	}
	return chains, reactions
}

// withoutFragments is for a job whose chains hold guesses, which also cut requests in pieces. Of the chains that end
// in a refusal, it keeps one for every so many calls as the job gives a request.
func withoutFragments(chains []*chain, tries int) []*chain {
	if tries >= maxTry || !slices.ContainsFunc(chains, func(c *chain) bool { return c.guessed }) {
		return chains
	}
	calls := 0
	return slices.DeleteFunc(chains, func(c *chain) bool {
		if !c.last.refused {
			return false
		}
		calls += c.tries
		if calls < tries {
			return true
		}
		calls -= tries
		return false
	})
}

func newJob(chains []*chain, reactions []reaction, tries int, blur time.Duration) *job {
	slices.SortStableFunc(chains, startOrder)
	j := &job{requests: make([]request, 0, len(chains))}
	j.latency = usualLatency(chains)
	runs := splitRuns(chains)
	var busy time.Duration
	for number, run := range runs {
		workers := assignWorkers(run)
		busy += run[len(run)-1].first.start - run[0].first.start
		j.runEnds = append(j.runEnds, run[0].last.end)
		for _, c := range run {
			j.runEnds[number] = max(j.runEnds[number], c.last.end)
			r := request{work: c.last.work(), run: int32(number), workers: int32(workers), refusals: int32(c.tries - 1)}
			if c.last.refused {
				r.latency = j.latency
				r.refusals++
			}
			j.requests = append(j.requests, r)
		}
	}

	// A worker that stays idle for much longer than it rests, and than calls are apart, has run out of work.
	think := usualThink(chains)
	longestThink := 3*think + 2*busy/time.Duration(max(len(chains), 1)) + blur
	waitedFor := make([]bool, len(chains))
	for i, c := range chains {
		r := &j.requests[i]
		r.think = think
		switch {
		case c.after == nil:
			waitedFor[i] = true
		case tries == 1 && c.after.last.refused:
			// What follows a refusal that is not retried is a pause and then the usual rest.
			reactions = append(reactions, reactionTo(c.after.last, 1, c.idle()-think))
		case c.idle() > longestThink:
			waitedFor[i] = true
		default:
			r.think = c.idle()
		}
	}
	for i, ready := range readyTimes(chains, waitedFor, think+blur) {
		j.requests[i].ready = ready
	}
	j.runs = len(runs)
	j.habits = newHabits(reactions, tries, blur)
	return j
}

// newRunAfter is the idle time after which a job is taken to have been started again by a schedule.
const newRunAfter = 10 * time.Second

func splitRuns(chains []*chain) (runs [][]*chain) {
	var from int
	var busyUntil time.Duration
	for i, c := range chains {
		if i > from && c.first.start-busyUntil > newRunAfter {
			runs = append(runs, chains[from:i])
			from = i
		}
		if end := c.last.end + max(c.last.wait, 0); end > busyUntil || i == from {
			busyUntil = end
		}
	}
	if from < len(chains) {
		runs = append(runs, chains[from:])
	}
	return runs
}

// assignWorkers finds how many workers a run needs, and gives each request to the one that has been free the longest,
// which is also how a play deals them out.
func assignWorkers(run []*chain) (workers int) {
	byEnd := slices.Clone(run)
	slices.SortStableFunc(byEnd, func(a, b *chain) int { return cmp.Compare(a.last.end, b.last.end) })
	ended := 0
	for i, c := range run {
		// A call of unknown duration ends as it starts, but does not free its own worker.
		for ended < i && byEnd[ended] != c && byEnd[ended].last.end <= c.first.start+rounding {
			ended++
		}
		workers = max(workers, i+1-ended)
	}
	for i, c := range run[workers:] {
		c.after = byEnd[i]
	}
	return workers
}

// minHeldUp is the fewest rests whose median is more than chance.
const minHeldUp = 5

// usualThink is a worker's rest between requests. It shows best after one that refusals held up, when more work is
// likely to be waiting.
func usualThink(chains []*chain) time.Duration {
	var all, heldUp []time.Duration
	for _, c := range chains {
		if c.after == nil || c.after.last.refused {
			continue
		}
		all = append(all, c.idle())
		if c.after.tries > 1 {
			heldUp = append(heldUp, c.idle())
		}
	}
	if len(heldUp) < minHeldUp {
		return median(all)
	}
	return min(median(all), median(heldUp))
}

func usualLatency(chains []*chain) time.Duration {
	var latencies []time.Duration
	for _, c := range chains {
		if !c.last.refused {
			latencies = append(latencies, c.last.end-c.last.start)
		}
	}
	return median(latencies)
}

// median sorts values. Of an even number it takes the lower middle one.
func median[T cmp.Ordered](values []T) (middle T) {
	if len(values) == 0 {
		return middle
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// workers is the most requests that the job had out at once.
func (j *job) workers() (most int) {
	for _, r := range j.requests {
		most = max(most, int(r.workers))
	}
	return most
}
