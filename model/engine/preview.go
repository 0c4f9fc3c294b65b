package engine

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/coverage"
	"ratetop/model/limit"
)

// A preview is what a snapshot shows of a key: its state in time order, with what the calls that still wait for their
// turn state themselves. It changes nothing in the key.
type preview struct {
	key      *arrivedKey
	limits   *limit.Set
	outcomes *outcomes
	coverage *coverage.Key
}

// waitingByKey holds the calls that wait for their turn.
type waitingByKey map[*arrivedKey][]*waiting

func (e *Engine) waitingByKey() waitingByKey {
	byKey := waitingByKey{}
	for w := range e.queue.all {
		if k := w.row.job.key; !k.overflow {
			byKey[k] = append(byKey[k], w)
		}
	}
	return byKey
}

func (m *moment) preview(k *arrivedKey) preview {
	p := preview{k, &k.ordered.Set, cmp.Or(k.ordered.outcomes, &noFailures), &k.ordered.Coverage}
	calls := m.waiting[k]
	if len(calls) == 0 {
		return p
	}
	slices.SortStableFunc(calls, func(a, b *waiting) int { return cmp.Compare(a.call.Time, b.call.Time) })
	p.outcomes, p.coverage = new(*p.outcomes), new(*p.coverage)
	ahead := p.limits.Preview(p.coverage)
	p.limits = &ahead.Set
	for _, w := range calls {
		c := &w.call
		p.coverage.Add(c)
		p.outcomes.add(c, 1)
		if c.Class != call.NoResponse {
			ahead.Read(c, &w.row.endpoint.Endpoint, m.counts(c.Time))
		}
	}
	return p
}
