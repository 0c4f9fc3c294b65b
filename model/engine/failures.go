package engine

import "ratetop/model/call"

// Caps on failures that await a retry: in all, and for one URL.
const maxFailures, maxFailuresPerRequest = 100_000, 256

// openFailures holds the failures that await a retry. Those of one job with the same method and URL form a list, oldest
// first, and so do those with the same idempotency key.
type openFailures struct {
	first    map[uint64]*Failure // by that hash and the job's salt
	byExpiry byExpiry
	sweepAt  call.Instant
	mayLose  int64 // those that will be lost unless a retry comes
	keepLost bool
	lost     []call.Call
}

// link is the failure's place for the next in the list of a hash.
func (f *Failure) link(hash uint64) **Failure {
	if hash == f.request {
		return &f.next[0]
	}
	return &f.next[1]
}

func (f *Failure) hashes() [2]uint64 {
	if f.request == f.Idempotency {
		return [2]uint64{f.request}
	}
	return [2]uint64{f.request, f.Idempotency}
}

// hold adds a failure. At a cap, one of those that would be given up first makes way.
func (open *openFailures) hold(f *Failure) {
	if open.byExpiry.count >= maxFailures {
		stalest := open.byExpiry.first()
		open.close(stalest)
		open.lose(stalest, false)
	}
	open.byExpiry.add(f)
	if f.losable() {
		open.mayLose++
	}
	for _, hash := range f.hashes() {
		if hash == 0 {
			continue
		}
		id := hash ^ f.Row.Job.salt()
		first := open.first[id]
		if first == nil {
			open.first[id] = f
			continue
		}
		last, length := first, 1
		for ; *last.link(hash) != nil; length++ {
			last = *last.link(hash)
		}
		*last.link(hash) = f
		if length == maxFailuresPerRequest {
			open.close(first)
		}
	}
}

// close takes out a failure that was retried, or is no longer expected to be.
func (open *openFailures) close(f *Failure) {
	f.closed = true
	open.byExpiry.remove(f)
	if f.losable() {
		open.mayLose--
	}
	for _, hash := range f.hashes() {
		if hash != 0 {
			open.unlink(f, hash)
		}
	}
	f.Row.Job.failing--
	f.Row.failing--
	if f.Row.failing == 0 {
		f.Row.failed = 0
	}
}

func (open *openFailures) unlink(f *Failure, hash uint64) {
	id, next := hash^f.Row.Job.salt(), *f.link(hash)
	*f.link(hash) = nil
	switch before := open.first[id]; {
	case before != f:
		for *before.link(hash) != f {
			before = *before.link(hash)
		}
		*before.link(hash) = next
	case next != nil:
		open.first[id] = next
	default:
		delete(open.first, id)
	}
}
