package engine

// With more keys than coldFrom, their state does not stay in the processor's cache. It is then read ahead, one level
// of pointers to a loop, so that the waits for memory overlap. The sums mean nothing.
const coldFrom, prefetchSize = 2000, 32

func (e *Engine) cold() bool { return len(e.keyList) > coldFrom }

// prefetchPlaces reads what finding a call's row and its arrival need. A job may be nil.
func (e *Engine) prefetchPlaces(places []place) {
	var known [batchSize]*Job
	jobs, sum := known[:0], 0
	for i := range places {
		if j := places[i].job; j != nil {
			jobs = append(jobs, j)
		}
	}
	for _, j := range jobs {
		sum += int(j.Index) + len(j.table) + int(j.fewEndpoints[0])
	}
	for _, j := range jobs {
		k := j.Key
		sum += len(k.Limits) + int(k.last)
		if m := k.memory; m != nil {
			sum += int(m.limit.countedAt) + int(m.limit.peak) + int(m.readings.arrived.At) + int(m.readings.arrived.ResetAt)
		}
	}
	e.prefetched += uint64(sum)
}

// prefetchWaiting reads what working out the facts of some calls needs.
func (e *Engine) prefetchWaiting(batch []*waiting) {
	sum := 0
	for _, w := range batch {
		row := w.row
		sum += int(w.call.Time) + len(w.call.Limits) + int(w.call.Status) + int(row.ok) + int(row.busy) + int(row.failed) + int(row.rhythm.firstTryAt)
	}
	for _, w := range batch {
		k, j := w.row.Key, w.row.Job
		sum += len(k.Limits) + int(k.last) + int(k.Previous.At) + int(k.Refusals) + int(k.Origin) + int(j.Index) + len(j.env) + int(j.fewEndpoints[0])
	}
	for _, w := range batch {
		k := w.row.Key
		sum += int(k.host.calls)
		if m := k.memory; m != nil {
			sum += int(m.limit.countedAt) + int(m.limit.trend.newer.at) + int(m.readings.ordered.At) + int(m.readings.ceiling.slowest) +
				int(m.calm.first) + int(m.calm.calls[7]) + int(m.calm.calls[15])
		}
	}
	e.prefetched += uint64(sum)
}
