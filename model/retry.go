package model

import (
	"slices"
	"time"
)

const (
	// retryWithin is how long after its wait a repeat still counts as a retry.
	retryWithin = 2 * time.Minute
	// swapWithin is how soon a repeat on another key counts as a swap.
	swapWithin = time.Second
	// Caps on failed calls that wait for a retry: in all, and for one URL.
	maxChains, maxChainsPerRequest = 100_000, 256
)

// A chain is a request whose latest try failed.
type chain struct {
	lane                 *lane
	request, idempotency uint64
	done                 bool

	// The latest failure.
	failedAt Instant
	wait     time.Duration
	status   Status
	class    Class
	traits   Traits
	attempt  int32 // its place in the key's demand

	tries             int32         // routine repeats aside
	sameStatus        int32         // tries in a row with this status
	unadvised         int32         // gaps in a row after a failure that gave no wait
	firstGap, longest time.Duration // of those
}

func (c *chain) expired(t Instant) bool {
	return c.done || t.Sub(c.failedAt) > max(c.wait, 0)+retryWithin
}

// retry is the facts of a call that repeats a failed one.
type retry struct {
	of      chain         // as it stood before this call
	gap     time.Duration // from the failure to this call's start
	routine bool          // the job calls this URL at this pace anyway
	open    *chain        // if this call failed too
}

// herd is a group of a job's retries that started in the same instant.
type herd struct {
	start   Instant
	size    int32
	noted   int32 // how many of them are in a dossier
	waiting int32 // the job's open chains when the first woke
}

const herdSpread = 100 * time.Millisecond

// retries matches calls to the failures that they repeat.
type retries struct {
	open    map[chainID][]*chain
	count   int
	sweepAt Instant
}

type chainID struct {
	job  *job
	hash uint64
}

func (c *Call) traceable() bool { return c.Time != 0 && (c.Request != 0 || c.Idempotency != 0) }

// follow finds what a call retries, and opens a chain if it fails. Retries of refusals before since are not counted.
func (r *retries) follow(s *step, since Instant) {
	c, l := s.call, s.lane
	s.retry.open = nil
	if h := l.hold; h != nil && s.start < h.until {
		s.events |= onHold
	}
	if c.traceable() && !l.spill {
		request := c.Request
		if request != 0 {
			request ^= l.endpoint.methodID
		}
		var old *chain
		if l.failing > 0 && (l.failed&bitOf(request) != 0 || c.Idempotency != 0) {
			old = r.match(s, request)
		}
		if old != nil {
			s.events |= onRetry
		} else if old = s.job.program.swapped(s, request); old != nil {
			s.events |= onSwap
		}
		if old != nil {
			s.retried(old, since)
		}
		if c.failed() {
			r.fail(s, request)
		}
		s.followRoutine(request)
	}
	if c.Wait > 0 && c.failed() {
		s.extendHold()
	}
}

// match returns the failure that the call repeats: the one with its idempotency key, else one with its URL, and of
// those for choice one whose wait is over.
func (r *retries) match(s *step, request uint64) (found *chain) {
	start := s.start.Add(2 * time.Millisecond) // times and durations are rounded
	if s.call.Traits.Has(CoarseTime) {
		start = s.at
	}
	for _, hash := range [...]uint64{s.call.Idempotency, request} {
		if hash == 0 {
			continue
		}
		for _, c := range r.open[chainID{s.job, hash}] {
			// Where all items go to one URL, a new idempotency key is another item, unless the job stood still for the wait.
			another := hash == request && c.idempotency != s.call.Idempotency && s.lane.routine.established()
			switch {
			case c.expired(start) || c.failedAt > start:
			case another && c.failedAt != s.lane.routine.at:
			case start.Sub(c.failedAt) >= c.wait-waitSlack(c.traits):
				return c
			case another:
			case found == nil:
				found = c
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// swapped returns the refusal on another key that the call repeats at once.
func (p *program) swapped(s *step, request uint64) *chain {
	if p.recent&bitOf(request) == 0 || s.start.Sub(p.lastAt) > swapWithin || s.call.Traits.Has(CoarseTime) || s.key.kind <= ByAddress {
		return nil
	}
	for _, c := range p.refused {
		if c == nil || c.request != request || c.done || request == 0 {
			continue
		}
		gap, from := s.start.Sub(c.failedAt), c.lane.key
		if from != s.key && from.Host == s.key.Host && gap > -2*time.Millisecond && gap <= swapWithin {
			return c
		}
	}
	return nil
}

func (s *step) retried(old *chain, since Instant) {
	gap, pace := max(s.start.Sub(old.failedAt), 0), float64(s.lane.routine.pace)
	s.retry = retry{of: *old, gap: gap}
	s.retry.routine = s.lane.routine.established() && gap.Seconds() > pace/2-0.05 && gap.Seconds() < pace*1.5+0.05 &&
		(old.idempotency == 0 || old.idempotency != s.call.Idempotency)
	if j := s.job; s.events&onRetry != 0 {
		if j.herd == nil {
			j.herd = new(herd)
		}
		if s.start.Sub(j.herd.start).Abs() > herdSpread {
			*j.herd = herd{start: s.start, waiting: j.failing}
		}
		j.herd.size++
	}
	old.close()
	if old.class == Throttled && old.failedAt >= since {
		old.lane.refused().retried++
		old.lane.endpoint.refused().retried++
		old.lane.touch()
	}
}

func (r *retries) fail(s *step, request uint64) {
	c := s.call
	if s.at > r.sweepAt {
		r.sweep(s.at)
	}
	if r.count >= maxChains {
		return
	}
	next := &chain{
		lane: s.lane, request: request, idempotency: c.Idempotency, attempt: -1,
		failedAt: s.at, wait: c.Wait, status: c.Status, class: c.Class, traits: c.Traits, tries: 1, sameStatus: 1,
	}
	if old := &s.retry.of; s.events&onRetry != 0 && !s.retry.routine {
		next.tries += old.tries
		if old.status == c.Status {
			next.sameStatus += old.sameStatus
		}
		if old.wait < 0 {
			next.unadvised, next.firstGap, next.longest = old.unadvised+1, old.firstGap, max(old.longest, s.retry.gap)
			if old.unadvised == 0 {
				next.firstGap = s.retry.gap
			}
		}
	}
	for _, hash := range [...]uint64{request, c.Idempotency} {
		if hash == 0 {
			continue
		}
		id := chainID{s.job, hash}
		list := r.open[id]
		r.count -= len(list)
		list = slices.DeleteFunc(list, func(c *chain) bool { return c.done })
		if len(list) == maxChainsPerRequest {
			list[0].close()
			list = list[1:]
		}
		r.open[id], r.count = append(list, next), r.count+len(list)+1
	}
	s.job.failing++
	s.lane.failing, s.lane.failed = s.lane.failing+1, s.lane.failed|bitOf(request)
	s.retry.open = next
	if p := s.job.program; c.Class == Throttled {
		p.refused[p.next], p.next, p.lastAt = next, (p.next+1)%len(p.refused), s.at
		p.recent = 0
		for _, c := range p.refused {
			if c != nil {
				p.recent |= bitOf(c.request)
			}
		}
	}
}

func bitOf(request uint64) uint64 { return 1 << (request >> 58) }

func (c *chain) close() {
	if !c.done {
		c.done = true
		c.lane.job.failing--
		if c.lane.failing--; c.lane.failing == 0 {
			c.lane.failed = 0
		}
	}
}

func (r *retries) sweep(now Instant) {
	if r.open == nil {
		r.open = map[chainID][]*chain{}
	}
	r.sweepAt, r.count = now.Add(retryWithin), 0
	for id, list := range r.open {
		list = slices.DeleteFunc(list, func(c *chain) bool {
			if c.expired(now.Add(-time.Minute)) { // a slow retry is logged well after it starts
				c.close()
			}
			return c.done
		})
		if r.count += len(list); len(list) == 0 {
			delete(r.open, id)
		} else {
			r.open[id] = list
		}
	}
}
