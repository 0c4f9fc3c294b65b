package engine

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

const (
	// blockedFor keeps a refusal on screen when its wait is short or unknown.
	blockedFor = 10 * time.Second
	// recoveryRun is how many accepted calls in a row end a block ahead of its wait.
	recoveryRun = 10
	// staleAfter is the silence after which a key's state is no longer vouched for.
	staleAfter = 10 * time.Minute
)

// latestFailures is what a key's state rests on, kept as calls arrive.
type latestFailures struct {
	refusedAt, resumeAt call.Instant
	acceptedSince       int64

	// 401s, 403s or 503s in a row.
	class       call.Class
	run         int64
	failedAt    call.Instant
	failedUntil call.Instant

	unanswered int64 // logged requests in a row that got no response
	answered   bool  // some other did

	// In time order.
	cause       string
	unavailable int64 // 503s in a row
	unexplained unexplained
	causes      []snapshot.Cause // refusals by a limit that only the reply names
}

func (k *Key) causes() []snapshot.Cause {
	if k.failures == nil {
		return nil
	}
	return k.failures.causes
}

// LastRefusal returns the time of the key's latest refusal, and the end of the longest wait that still stands.
func (k *Key) LastRefusal() (at, waitEnds call.Instant) {
	if k.failures == nil {
		return 0, 0
	}
	return k.failures.refusedAt, k.failures.resumeAt
}

func (k *Key) noteOutcome(c *call.Call, calls int64) {
	if k.failures == nil {
		k.failures = new(latestFailures)
	}
	f := k.failures
	var waitEnds call.Instant
	if c.Wait >= 0 && c.Time != 0 {
		waitEnds = c.Time.Add(c.Wait)
	}
	f.unanswered++
	if c.Class != call.NoResponse || k.Origin != call.FromLog {
		f.unanswered, f.answered = 0, true
	}
	switch c.Class {
	case call.OK:
		if c.Start() > f.refusedAt {
			f.acceptedSince += calls
		}
		if c.Time >= f.failedAt {
			f.run = 0
		}
	case call.Throttled:
		if u := c.Unsized; u != nil && u.Reset >= 0 && c.Wait < 0 && c.Time != 0 {
			waitEnds = c.Time.Add(u.Reset)
		}
		if f.acceptedSince >= recoveryRun {
			f.resumeAt = 0
		}
		f.refusedAt = max(f.refusedAt, c.Time, limiter.NoTime)
		f.resumeAt = max(f.resumeAt, waitEnds)
		f.acceptedSince = 0
	case call.Unauthorized, call.Forbidden, call.Unavailable:
		if (c.Class == call.Unavailable) != (f.class == call.Unavailable) {
			f.run = 0
		}
		f.class = c.Class
		f.run += calls
		f.failedAt, f.failedUntil = max(f.failedAt, c.Time), waitEnds
	case call.OtherClass, call.NoResponse:
	}
	k.troubled = f.acceptedSince < recoveryRun || f.run > 0 || f.unanswered > 0
}

func (k *Key) setState(v *snapshot.Key, now call.Instant, near float64) {
	f := k.failures
	if f == nil {
		f = &latestFailures{}
	}
	switch {
	case k.stale:
		v.State = snapshot.Stale
	case k.blocked(v, f, now):
		v.State = snapshot.Blocked
	case k.last != 0 && now.Sub(k.last) > staleAfter:
		v.State = snapshot.Stale
	case f.run >= failureRun && f.class == call.Unavailable:
		v.State = snapshot.Outage
		if f.failedUntil > now {
			v.ResumeAt = f.failedUntil.Time()
		}
	case f.run >= failureRun:
		v.State = snapshot.AuthFailing
	case slices.ContainsFunc(v.Limits, func(g snapshot.Gauge) bool { return k.limitOf(g.Name, g.Model()).presses(g, near) }):
		v.State = snapshot.NearLimit
	case f.unanswered >= failureRun, f.unanswered > 0 && !f.answered && !k.Accepted:
		v.State = snapshot.Stale // no alarm, since the caller may have cancelled them
	default:
		v.State = snapshot.Healthy
	}
}

// blocked says whether calls are refused now, and fills in by what and until when.
func (k *Key) blocked(v *snapshot.Key, f *latestFailures, now call.Instant) bool {
	switch {
	case f.refusedAt == 0, f.acceptedSince >= recoveryRun:
		return false
	case f.refusedAt == limiter.NoTime: // only a log that ends on a refusal says anything
		v.BlockedBy, v.BlockedModel = SplitLimitID(f.cause)
		return f.acceptedSince == 0 && k.Origin == call.FromLog
	}
	cause, resume, lasts := k.latestCause(), f.resumeAt, blockedFor
	if f.acceptedSince > 0 && now >= resume && k.at > f.refusedAt && !k.awaitsRetry() {
		return false // every refusal was waited out
	}
	if l := k.Limit(cause); l != nil && resume < f.refusedAt && f.acceptedSince == 0 {
		resume = l.reopens(f.refusedAt)
		if resume == 0 && l.statedWindow() {
			lasts = l.Window
		}
	}
	if now >= resume && (now.Sub(f.refusedAt) > lasts || f.acceptedSince >= failureRun) {
		return false
	}
	v.BlockedBy, v.BlockedModel = SplitLimitID(cause)
	if resume >= f.refusedAt {
		v.ResumeAt = resume.Time()
	}
	return true
}
