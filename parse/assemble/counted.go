package assemble

import (
	"iter"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

const (
	// recordWithin is how soon a complete record must follow another line to be of the same response. A retry takes longer.
	recordWithin = 20 * time.Millisecond
	// fewCalls is how many calls back a second line is looked for, unless it is an exception's.
	fewCalls = 16
	// maxCountedFailures is how many failures back an exception's is. Every worker of a pool may fail before the first
	// dump is written.
	maxCountedFailures = 512
)

var repeatOfCountedCall = rule{
	name: "another statement's line about a call that has a complete record",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		if !j.mayRepeat(f) || !j.counted.repeatedBy(f) {
			return false
		}
		j.skip(f)
		return true
	},
	sample: "2026-12-25 15:00:00.1 INFO url=https://h/a status=429\n2026-12-25 15:00:00.2 ERROR sync failed: HTTP 429",
	want:   "429 /a",
}

var recordAfterTrace = rule{
	name: "a complete record, which replaces the fragments before it because it tells more",
	call: func(j *Joiner, c Call) verdict {
		for i, x := range slices.Backward(j.open) {
			sameRequest := x.request == c.Request || x.request == 0 && c.Status >= 400
			if x.done || !sameRequest || !sameStatus(x.status, c.Status) || x.at().At == 0 || c.Time.Sub(x.at().At).Abs() > recordWithin {
				continue
			}
			if !noneOrSame(hostOf(&x.Record), c.host) {
				continue
			}
			j.open = slices.Delete(j.open, i, i+1)
			j.discard(x)
			if j.counted.repeatedByRecord(c) {
				return drop
			}
			j.counted.add(c)
			return count
		}
		return undecided
	},
	sample: "2026-12-25 15:00:00.10 WARN got HTTP 429\n2026-12-25 15:00:00.11 INFO url=https://h/a status=429",
	want:   "429 /a",
}

var secondRecord = rule{
	name: "another statement's complete record of the same call",
	call: func(j *Joiner, c Call) verdict {
		if j.counted.repeatedByRecord(c) {
			return drop
		}
		return undecided
	},
	sample: "2026-12-25 15:00:00.10 INFO url=https://h/a status=429\n2026-12-25 15:00:00.11 ERROR sync failed url=https://h/a status=429",
	want:   "429 /a",
}

// countedCalls remembers the latest calls that no line can add to, since other lines may still repeat them. Failures are
// kept apart, so that the successes of other workers do not evict them.
type countedCalls struct{ successes, failures ring }

type countedCall struct {
	Origin
	at          call.Instant
	line        int64
	request, id uint64
	loggedBy    statements
	status      call.Status
	coarse      bool
}

func (c *countedCall) stamp() stamp.Stamp { return stampOf(c.at, c.coarse) }

func stampOf(at call.Instant, coarse bool) (s stamp.Stamp) {
	s.At, s.Coarse = at, coarse
	return s
}

// A ring holds the latest calls.
type ring struct {
	calls []countedCall
	added int
	size  int // a power of two
}

// next returns the slot for a new call, which evicts the oldest once there are size of them.
func (r *ring) next(size int) *countedCall {
	if len(r.calls) < size {
		r.calls = append(r.calls, countedCall{})
	}
	r.added, r.size = r.added+1, size
	return &r.calls[(r.added-1)&(size-1)]
}

// latest yields up to n calls, newest first.
func (r *ring) latest(n int) iter.Seq[*countedCall] {
	return func(yield func(*countedCall) bool) {
		for back := range min(n, len(r.calls)) {
			if !yield(&r.calls[(r.added-1-back)&(r.size-1)]) {
				return
			}
		}
	}
}

func (w *countedCalls) ringOf(status call.Status) (r *ring, size int) {
	if record.IsFailure(status) {
		return &w.failures, maxCountedFailures
	}
	return &w.successes, fewCalls
}

func (w *countedCalls) add(c Call) {
	r, size := w.ringOf(c.Status)
	slot := r.next(size)
	slot.Origin, slot.at, slot.coarse = c.Origin, c.Time, c.Traits.Has(call.CoarseTime)
	slot.line, slot.request, slot.id, slot.status = c.Line, c.Request, c.ID, c.Status
	slot.loggedBy = statements{}
	slot.loggedBy[0] = c.Statement
}

// addClosed remembers a response that is no longer open, if it is a failure with a time.
func (w *countedCalls) addClosed(x *exchange) {
	if record.IsFailure(x.status) && x.at().At != 0 {
		*w.failures.next(maxCountedFailures) = x.asCounted()
	}
}

func (x *exchange) asCounted() countedCall {
	return countedCall{
		Origin: OriginOf(&x.Record, &x.Mention, x.path),
		at:     x.at().At, coarse: x.at().Coarse, line: x.Line, request: x.request, loggedBy: x.loggedBy, status: x.status,
	}
}

// longPast says whether a call is too far behind a time for a line to repeat it. So are the calls before it.
func (c *countedCall) longPast(now call.Instant) bool { return now.Sub(c.at) > 2*time.Second }

// repeatedBy reports whether the fragment repeats one of the calls, and notes its statement there.
func (w *countedCalls) repeatedBy(f *Fragment) bool {
	at := f.at()
	r, reach := w.ringOf(f.Status)
	if at.At == 0 || f.Record.Has(record.Duration) {
		reach = fewCalls
	}
	back := 0
	for old := range r.latest(reach) {
		back++
		if back > fewCalls && old.longPast(at.At) {
			break
		}
		if old.loggedBy.has(f.Statement) || old.at == 0 || at.At == 0 && f.Line-old.line > maxDistance {
			continue
		}
		if sameStatus(old.status, f.Status) && (old.request == 0 || f.repeatsRequest(old.request, old.path)) &&
			near(at, old.stamp()) && noneOrSame(old.host, hostOf(&f.Record)) && !f.endsRetriesOf(old.sequel, old.stamp()) {
			old.loggedBy.add(f.Statement)
			return true
		}
	}
	return false
}

// repeatedByRecord is repeatedBy for a complete record.
func (w *countedCalls) repeatedByRecord(c Call) bool {
	if c.Statement == 0 || c.Request == 0 {
		return false
	}
	r, _ := w.ringOf(c.Status)
	for old := range r.latest(fewCalls) {
		if old.request != c.Request || old.status != c.Status || !noneOrSame(old.host, c.host) || old.loggedBy.has(c.Statement) || c.Line-old.line > maxDistance {
			continue
		}
		gap := c.Time.Sub(old.at).Abs()
		if c.ID != 0 && c.ID == old.id && gap <= time.Second || (c.ID == 0 || old.id == 0) && gap <= recordWithin {
			old.loggedBy.add(c.Statement)
			return true
		}
	}
	return false
}
