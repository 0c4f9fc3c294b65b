package engine

import "ratetop/model/call"

// failureRun is how many failures in a row are more than chance.
const failureRun = 3

// errorsOnlyRun is the same for a log of errors only, where successes may have come between them.
const errorsOnlyRun = 9

// A Run says how many calls this one adds to a run of failures that is more than chance: none while the run is short,
// then the whole of it, then its own.
type Run struct {
	Denied              int64 // 401s and true 403s of the job, on the key or on one endpoint
	Unavailable         int64 // 503s on the key
	ProviderUnavailable int64 // 503s on the key, or across its provider's keys
}

func (c *Facts) followRun(r *orderedRow, anyAccepted bool) {
	least := int64(failureRun)
	if !anyAccepted {
		least = errorsOnlyRun
	}
	added := func(run int64) int64 {
		switch {
		case run < least:
			return 0
		case run-c.Calls < least:
			return run
		}
		return c.Calls
	}
	switch k := c.Key; c.Call.Class {
	case call.Unauthorized, call.Forbidden:
		c.Job.denied += c.Calls
		r.denied++
		c.Run.Denied = added(max(c.Job.denied, int64(r.denied)))
	case call.Unavailable:
		k.unavailable += c.Calls
		k.Provider.unavailable += c.Calls
		c.Run.Unavailable = added(k.unavailable)
		c.Run.ProviderUnavailable = added(max(k.unavailable, k.Provider.unavailable))
	case call.OK, call.Throttled, call.OtherClass:
		c.Job.denied, r.denied, k.Provider.unavailable = 0, 0, 0
		k.unavailable = 0
	case call.NoResponse:
	}
}
