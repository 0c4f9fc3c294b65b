package engine

import (
	"iter"
	"slices"
)

// What the next few calls need is read ahead, one level of pointers to a loop, so that the waits for memory overlap. With
// more keys than coldFrom, that goes for the keys' state too, which then does not stay in the processor's cache. The sums
// mean nothing.
const coldFrom, prefetchSize = 2000, 32

// A Prefetcher is an Observer that reads ahead what it holds on some jobs and their keys, whose next calls are likely to
// have an event. It returns any sum of that.
type Prefetcher interface {
	Prefetch(likely Event, jobs []*Job) int
}

func (e *Engine) cold() bool { return len(e.keyList) > coldFrom }

// prefetchJobs reads what finding the calls' rows needs. A job may be nil.
func (e *Engine) prefetchJobs(places []place) {
	sum := 0
	for i := range places {
		if j := places[i].job; j != nil {
			sum += int(j.Index) + int(j.fewEndpoints[0]) + len(j.Name)
		}
	}
	e.prefetched += sum
}

// prefetchKeys reads what the calls' arrival needs.
func (e *Engine) prefetchKeys(places []place) {
	var room [prefetchSize]*Key
	keys, sum := room[:0], 0
	for i := range places {
		if places[i].row != nil {
			keys = append(keys, places[i].job.Key)
		}
	}
	for _, k := range keys {
		sum += len(k.Limits) + k.Number + int(k.Kind)
		if m := k.memory; m != nil {
			sum += m.prefetchList() + int(m.limit.Fill) + int(m.limit.Cost) + int(m.limit.peak) + int(m.readings.arrived.Used) + int(m.readings.arrived.ResetAt)
		}
	}
	e.prefetched += sum
}

// prefetchList reads the first cache line, which the check for nil before each use of the memory reads too.
func (m *limitMemory) prefetchList() int {
	if m.list[0] == nil {
		return 0
	}
	return 1
}

// prefetchWaiting reads what counting some calls and working out their facts need.
func (e *Engine) prefetchWaiting(batch []*waiting) {
	sum := 0
	for _, w := range batch {
		row := w.row
		sum += int(w.call.Time) + len(w.call.Limits) + int(w.call.Status) + int(row.ok) + int(row.busy) + int(row.failed) + int(row.rhythm.firstTryAt)
	}
	jobs := e.prefetchedJobs[0][:len(batch)]
	for i, w := range batch {
		k, j := w.row.Key, w.row.Job
		sum += len(k.Limits) + int(k.last) + int(k.Previous.At) + int(k.Refusals) + int(k.Origin) + int(j.Index) + int(j.fewEndpoints[0])
		jobs[i] = j
	}
	for _, j := range jobs {
		if h := j.Key.host; h != nil {
			sum += int(h.calls)
		}
		if m := j.Key.memory; m != nil {
			sum += m.prefetchList() + int(m.limit.Fill) + int(m.limit.Cost) + int(m.limit.trend.newer.at) + int(m.readings.ordered.At) + int(m.readings.ceiling.slowest) +
				int(m.calm.first) + int(m.calm.calls[7]) + int(m.calm.calls[15])
		}
	}
	if e.cold() {
		sum += e.prefetchObservers(batch, jobs)
	}
	e.prefetched += sum
}

func (e *Engine) prefetchObservers(batch []*waiting, jobs []*Job) (sum int) {
	writing, takingTurns := e.prefetchedJobs[1][:0], e.prefetchedJobs[2][:0]
	for i, j := range jobs {
		if batch[i].row.Endpoint.Write {
			writing = append(writing, j)
		}
		if len(j.Key.Jobs) > 1 && j.Key.Previous.Job != j {
			takingTurns = append(takingTurns, j)
		}
	}
	for _, o := range e.opts.Observers {
		if p, ok := o.(Prefetcher); ok {
			sum += p.Prefetch(OnCall, jobs) + p.Prefetch(OnWrite, writing) + p.Prefetch(OnOtherJob, takingTurns)
		}
	}
	return sum
}

// readingAhead yields a list's items, whose keys' views are to be made. keyOf may return nil.
func readingAhead[T any](prefetch func([]*Key), list []T, keyOf func(T) *Key) iter.Seq[T] {
	return func(yield func(T) bool) {
		var room [prefetchSize]*Key
		for some := range slices.Chunk(list, prefetchSize) {
			keys := room[:0]
			for _, item := range some {
				if k := keyOf(item); k != nil && len(list) > coldFrom {
					keys = append(keys, k)
				}
			}
			prefetch(keys)
			for _, item := range some {
				if !yield(item) {
					return
				}
			}
		}
	}
}

func itself(k *Key) *Key { return k }

// prefetchViews reads what the views of some keys need.
func (e *Engine) prefetchViews(keys []*Key) {
	sum := 0
	for _, k := range keys {
		sum += len(k.Limits) + int(k.last) + len(k.Jobs) + int(k.Origin)
	}
	for _, k := range keys {
		for _, j := range k.Jobs {
			sum += len(j.rows()) + len(j.Name)
		}
		if m := k.memory; m != nil {
			sum += int(m.limit.peak) + int(m.readings.arrived.At) + int(m.calm.first)
		}
		if k.Name != "" {
			sum += int(k.Name[0])
		}
		if k.Host != "" {
			sum += int(k.Host[len(k.Host)-1])
		}
	}
	for _, k := range keys {
		for _, j := range k.Jobs {
			for _, row := range j.rows()[:min(len(j.rows()), fewRows)] {
				sum += int(row.ok) + int(row.busy) + int(row.shownAt)
			}
		}
	}
	e.prefetched += sum
}

// prefetchFindings reads what the findings of some keys need. With many keys, most are about jobs that share one.
func (e *Engine) prefetchFindings(keys []*Key) {
	e.prefetchViews(keys)
	jobs := e.prefetchedJobs[0][:0]
	for _, k := range keys {
		if len(k.Jobs) > 1 {
			jobs = append(jobs, k.Jobs[0])
		}
	}
	if p, ok := e.opts.Judge.(Prefetcher); ok {
		e.prefetched += p.Prefetch(OnOtherJob, jobs)
	}
}
