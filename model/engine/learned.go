package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// fitting is what only a limit that is Fitted, or that refuses with another status, needs.
type fitting struct {
	statedWindow  time.Duration
	shortfall     float64      // what refusals have lately added to a learned bucket's estimate
	strayed       bool         // the calls have plainly differed from what was learned
	refusingSince call.Instant // the start of a run of RefusesWith
}

func (l *Limit) fitting() *fitting {
	if l.fit == nil {
		l.fit = new(fitting)
	}
	return l.fit
}

// StatedWindow is the window that replies give to a limit that is Fitted, or 0.
func (l *Limit) StatedWindow() time.Duration { return l.fitting().statedWindow }

// Open says that replies state the limit's size, and leave open how it gives calls back.
func (l *Limit) Open() bool {
	return !l.countable && !l.bucket && l.Unit == call.InCalls && l.Model() == ""
}

// Fitted says whether the limit is one that a fit may set: it is not stated in full.
func (l *Limit) Fitted() bool { return l.Learned != nil || l.Open() }

// Unexplained counts the key's refusals that nothing was blamed for.
func (k *Key) Unexplained() int64 {
	n := k.Refusals
	for _, l := range k.Limits {
		n -= l.Refusals
	}
	for _, c := range k.causes() {
		n -= c.Count
	}
	return n
}

// Strayed says whether the calls have plainly differed from a learned limit since this was last asked.
func (k *Key) Strayed() (strayed bool) {
	for _, l := range k.Limits {
		if l.Learned != nil {
			strayed = strayed || l.fit.strayed
			l.fit.strayed = false
		}
	}
	return strayed
}

// SetUnlearned says why the key's refusals gave no limit.
func (k *Key) SetUnlearned(why call.Unlearned) {
	if why != k.Unlearned {
		k.Unlearned, k.rejudge = why, true
	}
}

// setLearned gives the key its learned limits, in place of earlier ones. A stated limit of the same name wins.
func (k *Key) setLearned(learned []call.LearnedLimit) {
	k.Limits = slices.DeleteFunc(k.Limits, func(l *Limit) bool {
		outdated := l.Learned != nil && !slices.ContainsFunc(learned, func(next call.LearnedLimit) bool { return next.Name == l.Name })
		if outdated && l.Refusals > 0 {
			k.failures.causes = AddCause(k.failures.causes, l.ID(), l.Refusals)
		}
		return outdated
	})
	for i := range learned {
		def, l := learned[i].Limit, k.Limit(learned[i].Name)
		switch {
		case l == nil:
			l = k.addLimit(def, "", true)
		case l.Fitted():
			l.redefine(k.Provider.definition(def, true))
		default:
			continue
		}
		l.Learned, l.overrun, l.fit = &learned[i].Learned, 0, &fitting{statedWindow: l.StatedWindow()}
	}
}

// Learn gives a key that has had calls its learned limits. recent adds those calls to a limiter that is new. Of the
// refusals that had no cause, as many as the fit explains are put down to the limits.
func (e *Engine) Learn(k *Key, learned []call.LearnedLimit, recent func(limiter.Limiter, call.Limit)) {
	k.endCalm()
	k.setLearned(learned)
	k.rejudge = true
	for _, l := range k.Limits {
		if l.Learned == nil {
			continue
		}
		e.refusesOtherwise = e.refusesOtherwise || l.RefusesWith != 0
		if l.countedAt == 0 {
			recent(l.limiter, l.Limit)
			l.countedAt = k.at
		}
		l.peak = max(l.peak, l.Capacity)
		if n := min(k.Unexplained(), int64(l.Learned.Explained)); n > 0 && l.RefusesWith == 0 {
			l.Refusals += n
			k.failures.unexplained.count = 0
			k.failures.cause = l.ID()
			e.tell(k, Explained{l, n})
		}
	}
}

// refused takes a refusal as proof that a learned limit is full. A bucket's estimate would else drift, for as long as
// the bucket is never empty.
func (l *Limit) refused(c *Facts) {
	l.overrun = 0
	if short := l.Capacity - 1 - l.limiter.Used(c.Start); short > 0 && l.bucket && l.Window > 0 && l.readings == &noReadings {
		l.limiter.Add(c.Start, short, 0)
		l.fit.shortfall += short
		l.fit.strayed = l.fit.strayed || l.fit.shortfall > 2*l.Capacity+10
	}
}

// tell shows the observers, between calls, which limit refused a key's latest calls.
func (e *Engine) tell(k *Key, explained Explained) {
	at := k.failures.refusedAt
	c := Facts{Call: &call.Call{Time: at}, At: at, Start: at, Counted: true, Key: k, Events: OnExplained, Explained: explained}
	e.opts.Judge.See(&c)
}

// classed returns a batch in which the 503s or 403s that a limit refuses with are throttles. A run of them that lasts
// longer than the limit could stay full is left as it is: that is an outage, or a credential gone bad.
func (e *Engine) classed(batch []call.Call, places []place) []call.Call {
	e.reclassed = append(e.reclassed[:0], batch...)
	for i, p := range places {
		if p.row == nil {
			continue
		}
		c := &e.reclassed[i]
		for _, l := range p.job.Key.Limits {
			switch {
			case l.RefusesWith == 0:
			case c.Status != l.RefusesWith:
				l.fitting().refusingSince = 0
			default:
				f := l.fitting()
				f.refusingSince = cmp.Or(f.refusingSince, c.Time)
				if c.Time.Sub(f.refusingSince) <= l.staysFull() {
					c.Class = call.Throttled
				}
			}
		}
	}
	return e.reclassed
}

// staysFull is the longest that a limit refuses every call, with room for times that are whole seconds.
func (l *Limit) staysFull() time.Duration {
	const slack = 2 * time.Second
	switch {
	case l.Window == 0:
		return 5 * slack
	case l.bucket:
		return call.Seconds(1/call.Rate(l.Limit)) + slack
	}
	return l.Window + slack
}
