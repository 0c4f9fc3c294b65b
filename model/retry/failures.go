package retry

// Caps on failures that await a retry: in all, and for one URL.
const maxFailures, maxFailuresPerRequest = 100_000, 256

// maxSpare caps the closed failures that are kept to be used again. In a storm, one closes for each that opens.
const maxSpare = 256

// openFailures holds the failures that await a retry. Those of one job with the same method and URL form a list, oldest
// first, and so do those with the same idempotency key.
type openFailures struct {
	first    map[uint64]*Failure // by Job.idOf that hash
	byExpiry byExpiry
	pending  int64 // those that will be lost unless a retry comes
	spare    []*Failure
}

// blank returns an empty failure, which may be one that was closed.
func (open *openFailures) blank() *Failure {
	last := len(open.spare) - 1
	if last < 0 {
		return new(Failure)
	}
	f := open.spare[last]
	open.spare = open.spare[:last]
	*f = Failure{}
	return f
}

// idOf tells the job's request from the same one of other jobs.
func (j *Job) idOf(hash uint64) uint64 {
	const spread = 0x9e3779b97f4a7c15 // 2⁶⁴ ÷ φ, whose multiples spread evenly
	return hash ^ uint64(j.Index)*spread
}

func (f *Failure) losable() bool { return f.countedRefusal() && !f.untraced }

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

// add evicts the oldest failure of a request that has too many.
func (open *openFailures) add(f *Failure) {
	if open.first == nil {
		open.first = map[uint64]*Failure{}
	}
	f.Row.Job.failing++
	f.Row.failing++
	f.Row.failed |= bitOf(f.request)
	open.byExpiry.add(f)
	if f.losable() {
		open.pending++
	}
	for _, hash := range f.hashes() {
		if hash == 0 {
			continue
		}
		id := f.Row.Job.idOf(hash)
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

// close takes out a failure that was retried, or is no longer expected to be. It can be read until the next blank.
func (open *openFailures) close(f *Failure) {
	if len(open.spare) < maxSpare {
		open.spare = append(open.spare, f)
	}
	f.Row.Job.Sender.forget(f)
	open.byExpiry.remove(f)
	if f.losable() {
		open.pending--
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
	id, next := f.Row.Job.idOf(hash), *f.link(hash)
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
