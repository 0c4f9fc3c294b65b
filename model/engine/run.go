package engine

import "ratetop/model/call"

const (
	// failureRun is how many failures in a row are more than chance.
	failureRun = 3
	// errorRun is the same for 500s, 502s and 504s, which one bad request and its retries also get.
	errorRun = 6
	// errorsOnlyTimes as many are needed in a log of errors only, where successes may have come between them.
	errorsOnlyTimes = 3
)

// A Run says how many calls this one adds to a run of failures that is more than chance: none while the run is short,
// then the whole of it, then its own.
type Run struct {
	Denied              int64        // 401s and true 403s of the job, on the key or on one endpoint
	Unavailable         int64        // calls that found the server down, on the key
	ProviderUnavailable int64        // the same on the key, or across its provider's keys
	Since               call.Instant // with ProviderUnavailable: the time of the run's first call
}

// A downRun is calls in a row that found the server down.
type downRun struct {
	calls, unavailable int64 // the second are those that said so, with a 503
	since              call.Instant
}

func (r *downRun) add(c *call.Call, calls int64) {
	if r.calls == 0 {
		r.since = c.Time
	}
	r.calls += calls
	if c.Class == call.Unavailable {
		r.unavailable += calls
	}
}

func longEnough(run, least int64, anyAccepted bool) bool {
	return run >= least*errorsOnlyTimes || anyAccepted && run >= least
}

func (r *downRun) isOutage(anyAccepted bool) bool {
	return longEnough(r.unavailable, failureRun, anyAccepted) || longEnough(r.calls, errorRun, anyAccepted)
}

// follow adds a call, and returns how many calls that adds to an outage.
func (r *downRun) follow(c *Facts, anyAccepted bool) int64 {
	was := r.isOutage(anyAccepted)
	r.add(c.Call, c.Calls)
	return added(was, r.isOutage(anyAccepted), r.calls, c.Calls)
}

// added is what some calls add to a run that was long enough before them, or is with them.
func added(was, is bool, run, calls int64) int64 {
	switch {
	case was:
		return calls
	case is:
		return run
	}
	return 0
}

func (c *Facts) followRun(r *orderedRow, anyAccepted bool) {
	switch k, class := c.Key, c.Call.Class; {
	case class == call.NoResponse:
	case class == call.Unauthorized, class == call.Forbidden:
		c.Job.denied += c.Calls
		r.denied++
		run := max(c.Job.denied, int64(r.denied))
		c.Run.Denied = added(longEnough(run-c.Calls, failureRun, anyAccepted), longEnough(run, failureRun, anyAccepted), run, c.Calls)
	case call.ServerDown(c.Call.Status, class):
		longer := &k.Provider.down
		if k.down.calls > longer.calls {
			longer = &k.down
		}
		c.Run.Unavailable = k.down.follow(c, anyAccepted)
		c.Run.ProviderUnavailable = k.Provider.down.follow(c, anyAccepted)
		if longer == &k.down {
			c.Run.ProviderUnavailable = c.Run.Unavailable
		}
		c.Run.Since = longer.since
	default:
		c.Job.denied, r.denied = 0, 0
		k.down, k.Provider.down = downRun{}, downRun{}
	}
}
