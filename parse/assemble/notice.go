package assemble

import (
	"cmp"
	"time"

	"github.com/cespare/xxhash/v2"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/prose"
	"ratetop/parse/record"
)

const (
	// maxFailures caps the failures that a notice can still quote.
	maxFailures = 1024
	// noticeWithin is the longest wait that a notice is taken to follow.
	noticeWithin = 5 * time.Minute
)

// Some libraries, such as got and ky, write their notice after the wait, when the response is long past.
var retryNotice = rule{
	name: "a notice of a retry, which quotes a failure that has its own line",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		notice := f.failure()
		if !j.failures.quotedBy(&notice) {
			return false
		}
		j.current = nil
		return true
	},
	call: func(j *Joiner, c Call) verdict {
		if c.Status < 400 || c.sequel == prose.Unsaid {
			return undecided
		}
		if notice := c.failure(); j.failures.quotedBy(&notice) {
			return drop
		}
		return undecided
	},
	sample: "2026-12-25 15:00:00.1 INFO GET https://h/a 429\n2026-12-25 15:00:08.1 WARN retrying https://h/a after HTTP 429",
	want:   "429 /a",
}

// A failure is a response of 400 or above, as one line gave it.
type failure struct {
	at           call.Instant
	request, job uint64
	loggedBy     statements
	status       call.Status
	sequel       prose.Sequel
}

// failures remembers the latest failures whose own lines said nothing of a retry.
type failures struct {
	ring []failure
	next int
}

// jobOf stands for the program that wrote a line, or is 0. A logger does not count: a notice often has its own.
func jobOf(r *record.Record) uint64 {
	job := cmp.Or(r.Get(record.Job), r.Get(record.Container))
	if job == "" {
		return 0
	}
	return xxhash.Sum64String(job)
}

// failure is empty for a success.
func (f *Fragment) failure() failure {
	if !record.IsFailure(f.Status) {
		return failure{}
	}
	return failure{at: f.at().At, request: f.Request, job: jobOf(&f.Record), loggedBy: statements{f.Statement}, status: f.Status, sequel: f.Sequel}
}

func (c Call) failure() failure {
	return failure{at: c.Time, request: c.Request, job: c.job, loggedBy: statements{c.Statement}, status: c.Status, sequel: c.sequel}
}

func (l *failures) add(f *failure) {
	switch {
	case !record.IsFailure(f.status) || f.at == 0 || f.sequel != prose.Unsaid:
	case len(l.ring) < maxFailures:
		l.ring = append(l.ring, *f)
	default:
		l.ring[l.next] = *f
		l.next = (l.next + 1) % maxFailures
	}
}

// quotedBy reports whether a line is a notice of a failure that is counted already. A statement quotes each failure once.
func (l *failures) quotedBy(notice *failure) bool {
	// With no URL, only its place ties a line to a response, and one that starts a wait stands right after it.
	if notice.sequel != prose.Retries && (notice.sequel != prose.WaitsFirst || notice.request == 0) {
		return false
	}
	var oldest *failure
	statement := notice.loggedBy[0]
	for back := range len(l.ring) {
		old := &l.ring[(l.next+len(l.ring)-1-back)%len(l.ring)]
		if notice.at.Sub(old.at).Abs() > noticeWithin {
			break
		}
		if (notice.request == 0 || notice.request == old.request) && sameStatus(old.status, notice.status) &&
			noneOrSame(old.job, notice.job) && !old.loggedBy.has(statement) {
			oldest = old
		}
	}
	if oldest != nil {
		oldest.loggedBy.add(statement)
	}
	return oldest != nil
}
