// Package coverage keeps what a key's input shows of its calls, and what it leaves out. Whatever makes a figure or a
// claim asks it first, so that less evidence makes it say less.
package coverage

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A Key is what the input covers of one key, as of the latest call in time order.
type Key struct {
	Accepted bool // some call was, so the log is not one of errors only
	Timed    bool // some call has a duration
	Served   bool // some call is from a server's access log
	Sampled  bool // some calls may have been left out

	late       int64 // calls that came after their turn
	jobs       []*Job
	throughput *throughput // nil until a call is refused
}

// A Job is what the input covers of one job on one key.
type Job struct {
	Name string

	accepted, refused int64
	timed, costed     int64 // of the accepted: those with a duration, and with tokens or points
	listed            bool
	acceptedAnywhere  bool // on this key or another
	headers           bool // a refusal was logged with its headers
	prompts           bool // it calls an LLM
}

// Add takes what any call shows, even ahead of its turn.
func (k *Key) Add(c *call.Call) {
	k.Accepted = k.Accepted || c.Class == call.OK
	k.Sampled = k.Sampled || c.Traits.Has(call.Sampled)
	k.Served = k.Served || c.Traits.Has(call.AccessLog)
	k.Timed = k.Timed || c.Duration >= 0
}

// Count takes a job's call at its turn. acceptedAnywhere says that the job has had an accepted call on any key.
func (k *Key) Count(j *Job, c *call.Ordered, acceptedAnywhere bool) {
	logged := c.Call
	k.Add(logged)
	if !j.listed {
		j.listed = true
		k.jobs = append(k.jobs, j)
	}
	j.acceptedAnywhere = acceptedAnywhere
	if c.At != 0 && !c.InOrder {
		k.late++
	}
	switch logged.Class {
	case call.OK:
		j.accepted += c.Calls
		if logged.Duration >= 0 {
			j.timed += c.Calls
		}
		if cost := logged.Cost; cost != nil && max(cost.Tokens, cost.Points) >= 0 {
			j.costed += c.Calls
		}
	case call.Throttled:
		j.refused += c.Calls
		j.headers = j.headers || logged.Traits.Has(call.HeadersLogged) || logged.Gate != nil || len(logged.Limits) > 0 || c.Origin == call.FromMetrics
		j.prompts = j.prompts || c.AsksModel()
	default:
	}
	k.followThroughput(c)
}

const (
	// leastRefusals is how many refusals with no accepted call show a log of errors only.
	leastRefusals = 3
	// A job logs a field if it does so on all but one call in mostLacking.
	mostLacking = 10
)

func (j *Job) lacks(what snapshot.Missing) bool {
	switch what {
	case snapshot.NoSuccesses:
		return !j.acceptedAnywhere && j.refused >= leastRefusals
	case snapshot.NoDurations:
		return mostLacking*(j.accepted-j.timed) > j.accepted
	case snapshot.NoTokens:
		return mostLacking*(j.accepted-j.costed) > j.accepted
	case snapshot.NoHeaders:
	}
	return j.refused > 0 && !j.headers
}

// Lacks says whether some job's log leaves something out.
func (k *Key) Lacks(what snapshot.Missing) bool {
	return slices.ContainsFunc(k.jobs, func(j *Job) bool { return j.lacks(what) })
}

// Gaps lists the jobs that leave out any of the things that are needed, each with the first of those.
func (k *Key) Gaps(needed []snapshot.Missing) (gaps []snapshot.Gap) {
	for _, j := range k.jobs {
		if i := slices.IndexFunc(needed, j.lacks); i >= 0 {
			gaps = append(gaps, snapshot.Gap{Job: j.Name, Missing: needed[i]})
		}
	}
	return gaps
}

// Prompts says whether calls to an LLM were refused.
func (k *Key) Prompts() bool {
	return slices.ContainsFunc(k.jobs, func(j *Job) bool { return j.prompts })
}

// Logged counts the accepted calls and the refused.
func (k *Key) Logged() (accepted, refused int64) {
	for _, j := range k.jobs {
		accepted += j.accepted
		refused += j.refused
	}
	return accepted, refused
}

// ErrorsOnlyShare estimates the part of the calls that is made by jobs which log errors only. Refusals fall on jobs
// about as their calls do, so it is their part of the refusals.
func (k *Key) ErrorsOnlyShare() float64 {
	var theirs int64
	for _, j := range k.jobs {
		if j.lacks(snapshot.NoSuccesses) {
			theirs += j.refused
		}
	}
	_, all := k.Logged()
	return float64(theirs) / float64(max(all, 1))
}

// missedPerLate is how many calls a reading may miss for each that has come late: a writer's buffer holds more by then.
const missedPerLate = 3

// MayBeLate says whether so many calls, which readings show and the log did not, may only have been logged late.
func (k *Key) MayBeLate(calls float64) bool { return float64(missedPerLate*k.late) >= calls }
