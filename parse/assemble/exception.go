package assemble

import (
	"slices"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/prose"
	"ratetop/parse/record"
)

// A structured logger writes an exception with its URL and status, which looks like the record of another call.
var recordOfException = rule{
	name: "a complete record of the exception, after the application's own line",
	call: func(j *Joiner, c Call) verdict {
		isNotice := c.sequel == prose.Retries || c.sequel == prose.WaitsFirst // retryNotice takes those
		if c.Statement == 0 || c.path == 0 || c.directness == timesTheCall || isNotice {
			return undecided
		}
		for _, x := range slices.Backward(j.open) {
			if x.path != c.path {
				continue
			}
			if own := x.asCounted(); c.isExceptionOf(&own) {
				x.loggedBy.add(c.Statement)
				return drop
			}
		}
		for old := range j.counted.failures.latest(maxCountedFailures) {
			if old.longPast(c.Time) {
				break
			}
			if c.isExceptionOf(old) {
				old.loggedBy.add(c.Statement)
				return drop
			}
		}
		return undecided
	},
	sample: "2026-12-25 15:00:00.1 INFO url=/a?p=2 status=429 duration_ms=5\n2026-12-25 15:00:00.2 ERROR sync failed url=/a status=429 error=HTTPError",
	want:   "429 /a",
}

// directness ranks lines by how surely each stands for an attempt of its own.
type directness uint8

const (
	tellsOfError directness = iota // an exception, or a line that says what the client does next
	givesStatus
	timesTheCall
)

func directnessOf(r *record.Record, m *format.Mention) directness {
	switch {
	case r.Has(record.Duration):
		return timesTheCall
	case r.Has(record.Error) || r.Has(record.Code) || m.Role == format.Exception || m.Sequel != prose.Unsaid:
		return tellsOfError
	}
	return givesStatus
}

// isExceptionOf says whether a record repeats an earlier and more direct line. Two of the same rank are two calls.
func (c Call) isExceptionOf(own *countedCall) bool {
	if c.directness >= own.directness || own.status != c.Status || own.at == 0 || own.loggedBy.has(c.Statement) {
		return false
	}
	sameRequest := own.request == c.Request || sameButForQuery(own.request, own.path, c.Request, c.path)
	at := stampOf(c.Time, c.Traits.Has(call.CoarseTime))
	return sameRequest && noneOrSame(own.job, c.job) && noneOrSame(own.host, c.host) && noneOrSame(own.id, c.ID) && near(at, own.stamp())
}

// noneOrSame says whether two hashes are equal, or one is unknown.
func noneOrSame(a, b uint64) bool { return a == b || a == 0 || b == 0 }
