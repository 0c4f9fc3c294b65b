package parse

import (
	"cmp"
	"time"

	"github.com/cespare/xxhash/v2"

	"ratetop/model/call"
	"ratetop/parse/prose"
	"ratetop/parse/record"
)

// A notice is a line that tells of a retry and quotes the failure behind it. Some libraries, such as got and ky, write
// it after the wait, when the response is long past.
const (
	// maxFailures caps the failures that a notice can still quote.
	maxFailures = 1024
	// noticeWithin is the longest wait that a notice is taken to follow.
	noticeWithin = 5 * time.Minute
)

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

func (f *fragment) failure() failure {
	status := statusOf(&f.rec)
	if !isFailure(status) {
		return failure{}
	}
	return failure{at: cmp.Or(f.own, f.inherited).At, request: requestOf(&f.rec), job: jobOf(&f.rec), loggedBy: statements{f.Statement},
		status: status, sequel: f.Sequel}
}

func (l *failures) add(f *failure) {
	switch {
	case !isFailure(f.status) || f.at == 0 || f.sequel != prose.Unsaid:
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
			(old.job == notice.job || old.job == 0 || notice.job == 0) && !old.loggedBy.has(statement) {
			oldest = old
		}
	}
	if oldest != nil {
		oldest.loggedBy.add(statement)
	}
	return oldest != nil
}
