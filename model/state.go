package model

import (
	"slices"
	"time"
)

const (
	// failureRun is how many failures in a row are more than chance.
	failureRun = 3
	// blockedFor keeps a refusal on screen when its wait is short or unknown.
	blockedFor = 10 * time.Second
	// forecastFrom is the fill from which a forecast is worth a warning: before it, a short run would raise one.
	forecastFrom = 1.0 / 3
	// recoveryRun is how many accepted calls in a row end a block ahead of its wait.
	recoveryRun = 10
)

// trouble is a key's latest failures, as they arrive.
type trouble struct {
	refusedAt, resumeAt Instant
	cause               string // set in time order
	acceptedSince       int64

	class       Class // of the run
	run         int64
	failedAt    Instant
	failedUntil Instant
}

func (k *key) noteTrouble(c *Call, n int64) {
	if k.trouble == nil {
		k.trouble = new(trouble)
	}
	t := k.trouble
	var until Instant
	if c.Wait >= 0 && c.Time != 0 {
		until = c.Time.Add(c.Wait)
	}
	switch c.Class {
	case OK:
		if c.Start() > t.refusedAt {
			t.acceptedSince += n
		}
		if c.Time >= t.failedAt {
			t.run = 0
		}
	case Throttled:
		if t.acceptedSince >= recoveryRun {
			t.resumeAt = 0
		}
		t.refusedAt, t.resumeAt, t.acceptedSince = max(t.refusedAt, c.Time, 1), max(t.resumeAt, until), 0
	case Unauthorized, Forbidden, Unavailable:
		if (c.Class == Unavailable) != (t.class == Unavailable) {
			t.run = 0
		}
		t.class, t.run, t.failedAt, t.failedUntil = c.Class, t.run+n, max(t.failedAt, c.Time), until
	case OtherClass, NoResponse:
	}
}

func (k *key) setState(v *Key, now Instant, near float64) {
	t := k.trouble
	if t == nil {
		t = &trouble{}
	}
	silent := k.last != 0 && now.Sub(k.last) > staleAfter
	switch {
	case k.stale:
		v.State = Stale
	case k.blocked(v, t, now):
		v.State = Blocked
	case silent:
		v.State = Stale
	case t.run >= failureRun && t.class == Unavailable:
		v.State = Outage
		if t.failedUntil > now {
			v.ResumeAt = t.failedUntil.Time()
		}
	case t.run >= failureRun:
		v.State = AuthFailing
	case slices.ContainsFunc(v.Limits, func(g Gauge) bool { return k.limit(g.Name).presses(g, near) }):
		v.State = NearLimit
	default:
		v.State = Healthy
	}
}

// blocked says whether calls are refused now, and fills in by what and until when.
func (k *key) blocked(v *Key, t *trouble, now Instant) bool {
	switch {
	case t.refusedAt == 0, t.acceptedSince >= recoveryRun:
		return false
	case t.refusedAt == 1: // no call has a time: only a log that ends on a refusal says anything
		v.BlockedBy = t.cause
		return t.acceptedSince == 0 && k.Origin == FromLog
	}
	cause := k.latestCause()
	resume := t.resumeAt
	if l := k.limit(cause); l != nil && resume < t.refusedAt && t.acceptedSince == 0 {
		resume = l.reopens(t.refusedAt)
	}
	if now >= resume && (now.Sub(t.refusedAt) > blockedFor || t.acceptedSince >= failureRun) {
		return false
	}
	v.BlockedBy = cause
	if resume >= t.refusedAt {
		v.ResumeAt = resume.Time()
	}
	return true
}

// presses says whether a limit is near enough to warn of: past the threshold, or a quota that is a third gone and
// will run out at this rate.
func (l *limit) presses(g Gauge, near float64) bool {
	switch {
	case g.Basis == NoBasis, g.Capacity < 5: // one call fills a tiny limit
		return false
	case g.Basis == Estimated && l.belied():
		return false
	}
	return g.Fill() > near || l.Algorithm != LeakyBucket && g.FullIn >= 0 && g.Fill() > forecastFrom
}

// latestCause names the limit behind the latest refusal. Until that has had its turn, its own readings tell.
func (k *key) latestCause() string {
	t := k.trouble
	if t.refusedAt > k.at {
		for _, l := range slices.Backward(k.limits) {
			if r := &l.latest; r.arrived >= t.refusedAt && l.full(r.used, r.capacity, true) {
				return l.Name
			}
		}
	}
	return t.cause
}

// belied says that the server plainly has more room than the estimate allows.
func (l *limit) belied() bool { return l.spilled > l.Capacity/4 && l.refusals == 0 }
