package engine

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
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

func (k *arrivedKey) silentAt(t call.Instant) bool { return k.last != 0 && t.Sub(k.last) > staleAfter }

// setState fills in the gauges and the state of a key's view.
func (p *preview) setState(v *snapshot.Key, m *moment) {
	now := m.now
	v.Limits = p.limits.Gauges(now, p.key.ordered.jobName)
	o := p.outcomes
	switch {
	case p.key.stale:
		v.State = snapshot.Stale
	case p.blocked(v, now):
		v.State = snapshot.Blocked
		p.fillBlocker(v, now)
	case p.key.silentAt(now) && m.replay:
		v.State = snapshot.Healthy // its part of the log has ended, and any trouble with it
	case p.key.silentAt(now):
		v.State = snapshot.Stale
	case o.down.isOutage(true):
		v.State = snapshot.Outage
		if o.failedUntil > now {
			v.ResumeAt = o.failedUntil.Time()
		}
	case o.denied >= failureRun:
		v.State = snapshot.AuthFailing
	case p.limits.Pressed(v.Limits):
		v.State = snapshot.NearLimit
	case o.unanswered >= failureRun, o.unanswered > 0 && !o.answered && !p.coverage.Accepted:
		v.State = snapshot.Stale // no alarm, since the caller may have cancelled them
	default:
		v.State = snapshot.Healthy
	}
}

// blocked says whether calls are refused now, and fills in by what and until when.
func (p *preview) blocked(v *snapshot.Key, now call.Instant) bool {
	o, k := p.outcomes, &p.key.ordered
	cause, resume, lasts := p.limits.LatestCause(), o.resumeAt, blockedFor
	switch {
	case o.refusedAt == 0, o.acceptedSince >= recoveryRun:
		return false
	case o.refusedAt == limiter.NoTime: // only a log that ends on a refusal says anything
		v.BlockedBy, v.BlockedModel = limit.SplitID(cause)
		return o.acceptedSince == 0 && k.Origin == call.FromLog
	case o.acceptedSince > 0 && now >= resume && k.at > o.refusedAt && !k.awaitsRetry():
		return false // every refusal was waited out
	}
	if l := p.limits.Limit(cause); l != nil && resume < o.refusedAt && o.acceptedSince == 0 {
		resume = l.Reopens(o.refusedAt)
		if resume == 0 && l.HasStatedWindow() {
			lasts = l.Window
		}
	}
	if now >= resume && (now.Sub(o.refusedAt) > lasts || o.acceptedSince >= failureRun) {
		return false
	}
	v.BlockedBy, v.BlockedModel = limit.SplitID(cause)
	if resume >= o.refusedAt {
		v.ResumeAt = resume.Time()
	}
	return true
}

// fillBlocker takes a refusal that waits for its turn as proof that the bucket was full then. An estimate has not yet
// counted the waiting calls, and would show the bucket drained while it refuses.
func (p *preview) fillBlocker(v *snapshot.Key, now call.Instant) {
	g, refusedAt := v.Blocker(), p.outcomes.refusedAt
	if judged := p.key.ordered.outcomes; judged == nil || judged.refusedAt >= refusedAt {
		return
	}
	if g == nil || g.Basis != snapshot.Estimated || g.Algorithm != call.LeakyBucket || g.Window <= 0 {
		return
	}
	if g.Learned == nil && len(v.Limits) > 1 {
		return // another limit may get the blame
	}
	drained := max(now.Sub(refusedAt), 0).Seconds() / g.Window.Seconds()
	g.Used = max(g.Used, g.Capacity*(1-drained))
	g.Peak = max(g.Peak, g.Used)
}
