package rule

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/retry"
	"ratetop/model/snapshot"
)

const (
	// minEarlyCalls spares a second worker that learns of the block from its own refusal.
	minEarlyCalls = 3
	// A call that starts this soon after a refusal could not have known of it.
	earlyGrace = 100 * time.Millisecond
	// minGrowingWait leaves out a bucket's short waits, which vary by themselves.
	minGrowingWait = 10 * time.Second
)

// earlyCalls is how a job treated its waits.
type earlyCalls struct {
	lengthened  int64         // early retries whose refusal put the end of the wait further out
	longestWait time.Duration // of those that it ignored

	// First tries during a wait may be those of other workers, who have not heard of it.
	firstTries   int64
	refusedTries int64 // of those
	servedWaits  int64 // retries that came after their own wait
}

func (e earlyCalls) plus(later earlyCalls) earlyCalls {
	return earlyCalls{longestWait: max(e.longestWait, later.longestWait), lengthened: e.lengthened + later.lengthened}
}

// byOtherWorkers is the number of calls that are excused, since each worker that was refused served its own wait.
func (e earlyCalls) byOtherWorkers() int64 {
	if e.servedWaits == 0 || 2*e.servedWaits < e.refusedTries {
		return 0
	}
	return e.firstTries
}

func earlyRetry() checker {
	return &rule[earlyCalls]{
		Rule: Rule{"early-retry", "A job retries, or goes on calling the endpoint, before its wait ends, 3 times or more."},
		on:   engine.OnRetry | engine.OnWait,
		see: func(r *rule[earlyCalls], c *engine.Facts) {
			wait, ignored := ignoredWait(c)
			if !ignored {
				if c.Is(engine.OnRetry) && wait > 0 {
					r.episode(c).partOf(c.Job).notes().servedWaits++
				}
				return
			}
			early := r.count(c, 1)
			early.longestWait = max(early.longestWait, wait)
			early.lengthened += oneIf(c.Is(engine.OnRetry) && c.Call.Wait > wait+time.Second && wait >= minGrowingWait)
			if !c.Is(engine.OnRetry) {
				early.firstTries++
				early.refusedTries += oneIf(c.Is(engine.OnRefusal))
			}
		},
		judge: func(e *episode[earlyCalls]) verdict[earlyCalls] {
			return e.against(snapshot.Warning, func(p *part[earlyCalls]) bool {
				return p.count-p.notes().byOtherWorkers() >= minEarlyCalls
			})
		},
		tell: func(v *verdict[earlyCalls], of subject) (summary, advice message.Text) {
			summary = message.New("%s ignored Retry-After on %s: %s went out during waits of up to %s.",
				v.jobNames(), of.name, message.Count(v.count, "call"), message.Duration(v.notes.longestWait))
			if 2*v.notes.lengthened > v.count {
				summary = message.New("%s Going on made the wait longer.", summary)
			}
			return summary, message.New("Pause the whole job until Retry-After has passed.")
		},
	}
}

// ignoredWait returns the wait that a call went out in. A retry has only its own to serve.
func ignoredWait(c *engine.Facts) (time.Duration, bool) {
	if c.Is(engine.OnRetry) {
		return c.Retry.Of.Wait, c.Retry.Tie >= retry.NextAttempt && !c.Retry.Of.WaitedOut(c.Retry.Gap)
	}
	if c.Call.Class == call.OK && call.ModelOf(c.Call) != "" { // the wait was for room for a larger prompt
		return 0, false
	}
	// With no path or no job in the log, the call may be to another endpoint, or someone else's.
	return c.Retry.Wait.Length, c.Start.Sub(c.Retry.Wait.From) > earlyGrace+2*c.Blur() && c.Call.Request != 0 && !c.JobGuessed
}
