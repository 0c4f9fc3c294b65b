package otlp

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"

	"ratetop/parse/record"
)

const (
	// maxHeld caps the bytes of the entries that wait. Past it, the earlier half is flushed.
	maxHeld = 32 << 20
	// maxFamilies is how many span ids are remembered at least; twice as many at most.
	maxFamilies = 1 << 17
)

// A joiner holds entries until they can be delivered in time order, and makes one call of the spans that tell of it. Each span
// that is no call leaves an empty line, so that Sources counts it as ignored.
type joiner struct {
	held          []entry
	size          int
	recent, older map[id]family
	out           []byte // whole lines, for the owner to take
}

// A family is what is known of one span and its children. The ids of batches, requests and hosts have one too.
type family struct {
	end          uint64 // of the span itself, if it is an entry and has come
	lastAccepted uint64 // the end of the latest child that was accepted
	lastFailed   uint64 // and of the latest that was not
	summary      *summary
	failures     int  // of a request
	hasAttempts  bool // it has client spans as children
	served       bool // its server span has been delivered as the call
}

func (j *joiner) family(of id) family {
	if f, ok := j.recent[of]; ok {
		return f
	}
	return j.older[of]
}

func (j *joiner) update(of id, change func(*family)) {
	if of == 0 {
		return
	}
	f := j.family(of)
	change(&f)
	if j.recent == nil || len(j.recent) >= maxFamilies {
		j.recent, j.older = map[id]family{}, j.recent
	}
	j.recent[of] = f
}

// add takes a batch. Up to ahead of its entries that wait for no other span are delivered at once; it returns how many did.
func (j *joiner) add(b *batch, ahead int) (went int) {
	j.skip(b.others)
	whole := b.id()
	if j.family(whole).end != 0 { // an exporter sends a batch again when it misses the answer
		j.skip(len(b.entries))
		return 0
	}
	j.update(whole, func(f *family) { f.end = 1 })
	for _, u := range b.summaries {
		j.update(u.id, func(f *family) { f.summary = cmp.Or(f.summary, u) })
	}
	for _, host := range b.modelHosts {
		j.update(host, func(f *family) { f.hasAttempts = true })
	}
	fresh := slices.DeleteFunc(b.entries, func(e entry) bool { return !j.meet(&e) })
	j.skip(len(b.entries) - len(fresh))
	slices.SortStableFunc(fresh, byTime)
	for i := range fresh {
		e := &fresh[i]
		if went < ahead && !j.waits(e) {
			j.pass(e)
			went++
			continue
		}
		j.held = append(j.held, *e)
		j.size += e.size()
	}
	for j.size > maxHeld {
		slices.SortStableFunc(j.held, byTime)
		j.passFirst((len(j.held) + 1) / 2)
	}
	return went
}

// meet notes an entry in its families, and reports whether it is new. A collector may put a span in a second batch.
func (j *joiner) meet(e *entry) bool {
	end := max(e.at, 1)
	if j.family(e.id).end == end {
		return false
	}
	j.update(e.id, func(f *family) { f.end = end })
	if e.role == clientSpan {
		j.update(e.parent, func(f *family) {
			f.hasAttempts = true
			if e.accepted() {
				f.lastAccepted = max(f.lastAccepted, e.at)
			} else {
				f.lastFailed = max(f.lastFailed, e.at)
			}
		})
	}
	if e.failed() {
		j.update(e.request, func(f *family) { f.failures++ })
	}
	return true
}

// waits says whether a span that is still to come could change an entry. Every call to a model is a POST, and a parent
// may show that a 400 or a 503 was a refusal.
func (j *joiner) waits(e *entry) bool {
	parent := j.family(e.parent)
	needsParent := e.role == serverSpan || e.post || e.status != 429 && record.MayRefuse(e.status)
	return e.sdk || needsParent && e.parent != 0 && parent.end == 0 && parent.summary == nil
}

// release passes on the entries up to a time.
func (j *joiner) release(until uint64) {
	slices.SortStableFunc(j.held, byTime)
	n := slices.IndexFunc(j.held, func(e entry) bool { return e.at > until })
	if n < 0 {
		n = len(j.held)
	}
	j.passFirst(n)
}

func (j *joiner) flush() { j.release(math.MaxUint64) }

func byTime(a, b entry) int { return cmp.Compare(a.at, b.at) }

func (j *joiner) passFirst(n int) {
	for i := range j.held[:n] {
		j.size -= j.held[i].size()
		j.pass(&j.held[i])
	}
	j.held = slices.Delete(j.held, 0, n)
}

// pass writes an entry's line, unless another span stands for its call. The client's is the better one: it names the
// caller. A client span around other client spans is only their sum, and so is a gen_ai span of a process whose HTTP
// spans show its calls to that host.
func (j *joiner) pass(e *entry) {
	own, parent := j.family(e.id), j.family(e.parent)
	if e.role == serverSpan && parent.end == 0 {
		j.update(e.parent, func(f *family) { f.served = true })
	}
	if own.served || e.role == serverSpan && parent.end != 0 || e.role == clientSpan && own.hasAttempts || j.family(e.model).hasAttempts {
		j.skip(1)
		return
	}
	j.out = append(j.out, e.line...)
	if e.resends > 0 {
		j.out = fmt.Appendf(j.out, `,"http.request.resend_count":%d`, j.retriesBefore(e))
	}
	if u := parent.summary; u != nil && e.role == clientSpan {
		j.out = append(j.out, u.model...)
		switch {
		case e.accepted() && e.at == parent.lastAccepted:
			j.out = append(j.out, u.tokens...)
			u.tokens = nil
		case !e.failed() || e.explained:
		case e.at == parent.lastFailed:
			j.out = append(j.out, u.errorText...)
		default: // the figures in the message are those of the last attempt
			j.out = append(j.out, u.errorKind...)
		}
	}
	j.out = append(j.out, "}\n"...)
}

// retriesBefore leaves the redirects out of a span's count of resends: a retry follows a failure of the same URL.
func (j *joiner) retriesBefore(e *entry) int {
	failures := j.family(e.request).failures
	if e.failed() {
		failures--
	}
	return max(min(e.resends, failures), 0)
}

func (j *joiner) skip(spans int) { j.out = append(j.out, bytes.Repeat([]byte{'\n'}, spans)...) }
