package engine

import (
	"cmp"

	"ratetop/model/call"
)

// takeTurn moves a key on by its next call in time order, and shows the call's facts to the observers. calls is how
// many it stands for.
func (e *Engine) takeTurn(logged *call.Call, from *caller, r *row, calls int64) {
	c := e.begin(logged, from, r, calls)
	k := c.Key
	total := r.job.total
	total.accepted = total.accepted || logged.Class == call.OK
	k.Coverage.Count(&c.Job.covered, &c.Ordered, total.accepted)
	e.accepted = e.accepted || k.Coverage.Accepted
	k.noteOutcome(logged, calls)
	e.limitCall.Zones = from.zones
	e.followLimits(c, &r.ordered)
	c.raiseIf(logged.Class == call.Throttled, OnRefusal)
	c.raiseIf(logged.Class != call.Throttled && call.Failed(logged), OnFailure)
	if calls > 0 {
		c.Events |= OnCall
		c.followRun(&r.ordered, e.accepted)
		c.followCaller(from.env)
	}
	if c.Timely {
		e.followRetries(c, &r.ordered)
		c.followTiming()
	}

	for _, o := range e.opts.Observers {
		o.See(c)
	}
	if e.opts.History && c.Counted && c.At != 0 {
		k.remember(c, e.keysSeen)
	}
	if calls > 0 {
		k.Previous = PreviousCall{Job: c.Job, At: c.At, Source: logged.Source, Env: from.env, JobGuessed: c.JobGuessed}
	}
}

// begin starts the facts of a call, and moves its key's clock on.
func (e *Engine) begin(logged *call.Call, from *caller, r *row, calls int64) *Facts {
	c, j := &e.facts, &r.job.ordered
	k := j.Key
	c.Number++
	c.Call, c.Endpoint, c.Calls, c.Origin = logged, &r.endpoint.Endpoint, calls, k.Origin
	c.At, c.Start = logged.Time, logged.Start()
	if k.Origin == call.FromMetrics {
		c.Start = c.At // a rise's Duration is a sum
	}
	c.Counted, c.InOrder = e.counts(c.At), c.At != 0 && c.At >= k.at
	c.Timely = c.InOrder && k.Origin == call.FromLog
	c.Key, c.Job, c.JobGuessed = k, j, from.jobGuessed
	c.Events, c.Run, c.quote = 0, Run{}, nil

	if c.InOrder {
		k.at, k.began = c.At, cmp.Or(k.began, c.At)
		e.began = cmp.Or(e.began, c.Start)
	}
	c.Began = e.began
	k.changed = true
	k.Counted = k.Counted || c.Counted
	if len(k.Jobs) == 0 {
		e.keysSeen++
	}
	if j.Number < 0 {
		j.Number = len(k.Jobs)
		k.Jobs = append(k.Jobs, j)
	}
	if from.profile != k.Profile {
		e.adopt(k, from.profile)
	}
	return c
}

func (e *Engine) followLimits(c *Facts, r *orderedRow) {
	k := c.Key
	c.Model = k.Meet(c.Call)
	c.Reset()
	if c.Call.Class == call.NoResponse {
		return
	}
	k.Calls += c.Calls
	*k.hostCalls += c.Calls
	if c.Call.Class == call.OK {
		k.OKCalls += c.Calls
	}
	own := &e.limitCall
	own.Ordered, own.Job, own.Model = &c.Ordered, c.Job.Number, c.Model
	own.KeyBegan, own.KeyAt, own.EndpointRead, own.HostCalls = k.began, k.at, r.hasReadings, *k.hostCalls-k.Calls
	k.Observe(own, &c.Facts)
	r.hasReadings = r.hasReadings || len(c.Call.Limits) > 0

	c.raiseIf(c.Full, OnFull)
	c.raiseIf(c.Near != nil, OnPressure)
	c.raiseIf(c.Explained.Limit != nil, OnExplained)
	c.raiseIf(c.Unseen.Limit != nil, OnUnseen)
}

func (e *Engine) followRetries(c *Facts, r *orderedRow) {
	e.retries.Follow(&c.Ordered, &r.retry, &c.Retry)
	if c.Retry.Swapped {
		c.Events |= OnSwap
		c.SwappedFrom = &c.Retry.Of.Row.Ledger.(*row).job.ordered
	}
	c.raiseIf(c.Retry.Of != nil && !c.Retry.Swapped, OnRetry)
	c.raiseIf(c.Retry.WaitedOut, OnWaitedOut)
	if of := c.Retry.Of; of != nil && of.Class == call.Throttled && !c.Retry.WaitedOut {
		refused := of.Row.Ledger.(*row).job.ordered.Key
		refused.hasty++
		refused.changed = true
	}
	c.raiseIf(c.Retry.NextKey, OnNextKey)
	c.raiseIf(c.Retry.InWait, OnWait)
}

func (c *Facts) followCaller(env string) {
	before := &c.Key.Previous
	c.raiseIf(c.Call.Traits.Has(call.SecretLogged), OnSecret)
	c.raiseIf(c.Call.Cause == call.DeniedByGateway, OnDenial)
	c.raiseIf(c.Call.Gate != nil && c.Call.Gate.WouldRefuse != "", OnWouldRefuse)
	c.raiseIf(before.Job != nil && before.Job != c.Job, OnOtherJob)
	c.raiseIf(before.Job != nil && before.Env != env, OnOtherEnv)
}

func (c *Facts) followTiming() {
	c.Idle = c.Start.Sub(c.Job.lastEnd)
	c.Job.lastEnd = c.At
	c.raiseIf(c.Idle >= Pause, OnAfterPause)
	c.raiseIf(c.Endpoint.Write && c.Call.Class == call.OK, OnWrite)
	c.raiseIf(c.Call.Date != 0, OnDate)
}
