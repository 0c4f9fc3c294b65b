package watch

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A finding is critical from a refusal until its retry, even if the client is only waiting as it was asked to. These
// tell the two apart, soon enough for a block to be told within 15 s.
const (
	// longWait is a wait whose end cannot be awaited in that time.
	longWait = 15 * time.Second
	// A key that refuses stallRefusals calls over longStall, and accepts none, is blocked however short each wait is.
	longStall, stallRefusals = 9 * time.Second, 8
	// politeStall takes its place where each refusal states a wait, which the client may be right to sit through.
	politeStall = 2 * time.Minute
	// A refusal's retry is due retryWithin after it, or retryLag after the end of its wait.
	retryWithin, retryLag = 7 * time.Second, 4 * time.Second
	// slowestRetry caps the time that is allowed for the retry itself.
	slowestRetry = time.Minute
)

// refusals follows whether a key's refusals are waited out. They are judged in batches, each when its retries are due.
type refusals struct {
	stalledSince time.Time     // the first refusal since the latest accepted call
	stalledAfter int64         // the key's refusals before it
	longUntil    time.Time     // the end of the latest long wait
	judged       *snapshot.Key // the key before the batch
	batch        *snapshot.Key // the key at the end of the batch, or nil while there is none
	due          time.Time
	waitedOut    bool  // the batch before this one was
	hasty        int64 // the key's, when that batch was judged
	lost         int64 // in the spell, when it was last judged
}

func (s *spell) judgeRefusals(v *view) snapshot.Severity {
	r, k := &s.refusals, s.after
	severity := r.judgeBatch(k, s.last, v.now)
	lostBefore := r.lost
	r.lost = max(r.lost, k.Lost-max(s.before.Lost, 0))
	stall := longStall
	if !k.ResumeAt.IsZero() {
		stall = politeStall
	}
	stalled := k.Count(call.OK) == s.accepted && s.last.Sub(r.stalledSince) >= stall && k.Throttled-r.stalledAfter >= stallRefusals
	if k.State == snapshot.Blocked && k.ResumeAt.Sub(s.last) >= longWait {
		r.longUntil = k.ResumeAt
	}
	switch {
	case r.lost > lostBefore:
		return snapshot.Critical
	case s.blocked(v), stalled:
		return s.finding.Severity
	}
	return min(severity, s.finding.Severity)
}

// judgeBatch is critical for a batch that had fewer retries than refusals, or a hasty one, and a warning for any other.
func (r *refusals) judgeBatch(k *snapshot.Key, last, now time.Time) snapshot.Severity {
	if r.batch == nil && k.Throttled > r.judged.Throttled {
		r.batch = k
		resume := k.ResumeAt
		if resume.IsZero() && k.Waits != nil && k.Waits.Count > 0 { // other calls get through, so the key states none
			resume = last.Add(min(k.Waits.Max, longWait))
		}
		r.due = later(last.Add(retryWithin), resume.Add(retryLag))
		r.due = r.due.Add(min(max(k.Latency.P99, 0), slowestRetry)) // a retry is logged when it ends
	}
	if r.batch == nil || now.Before(r.due) {
		return snapshot.Info
	}
	refused, retried := r.batch.Throttled-r.judged.Throttled, k.Retried-max(r.judged.Retried, 0)
	r.waitedOut = retried >= refused && k.Hasty <= max(r.hasty, r.judged.Hasty)
	r.judged, r.batch = r.batch, nil
	r.hasty = k.Hasty
	if !r.waitedOut {
		return snapshot.Critical
	}
	return snapshot.Warning
}

// limit names the limit that refused most in the spell, or nothing if that is unknown.
func (s *spell) limit() (name string) {
	var most int64
	for _, cause := range s.after.ThrottledBy {
		count := cause.Count
		for _, earlier := range s.before.ThrottledBy {
			if earlier.Limit == cause.Limit {
				count -= earlier.Count
			}
		}
		if count > most && cause.Limit != "unknown" {
			name, most = cause.Limit, count
		}
	}
	if name = cmp.Or(name, s.after.BlockedBy); name == "unknown" || !s.ofRefusals() {
		return ""
	}
	return name
}

// jobs names those whose calls failed in the spell.
func (s *spell) jobs() (names []string) {
	if !s.ofRefusals() {
		return s.finding.Jobs
	}
	for _, job := range s.jobCounts() {
		if job.Throttled > 0 {
			names = append(names, job.Name)
		}
	}
	return names
}

// jobCounts returns the key's jobs, with only the refusals and losses of the spell.
func (s *spell) jobCounts() []snapshot.Row {
	jobs := slices.Clone(s.after.Jobs)
	for _, earlier := range s.before.Jobs {
		if i := slices.IndexFunc(jobs, func(job snapshot.Row) bool { return job.Name == earlier.Name }); i >= 0 {
			jobs[i].Throttled -= earlier.Throttled
			jobs[i].Lost -= max(earlier.Lost, 0)
		}
	}
	return jobs
}
