package engine

import (
	"cmp"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// An Observer sees the facts of every call, in time order. It changes nothing in them, and copies what it keeps.
type Observer interface {
	See(c *Facts)
	// Forget drops what it holds on a key that has made way. A later key gets the same Number.
	Forget(k *Key)
}

// Facts is one call, with what the calls before it show about it.
type Facts struct {
	Call      *call.Call
	Number    int64 // its place among all calls
	Calls     int64 // more than 1 for a counter's rise, and 0 for a gauge
	At, Start call.Instant
	Counted   bool         // it is not from before Since
	Timely    bool         // it is from a log, has a time and is in order, so the facts of timing are there
	Began     call.Instant // the first moment that the input covers

	Key        *Key
	Job        *Job
	Row        *Row
	JobGuessed bool   // the job is only the source's name
	Model      string // whose limits it counts against; mostly empty
	Events     Event

	Idle time.Duration // since the job's previous call on the key ended
	Run  Run

	FillBefore float64 // of the fullest short limit, without this call
	HasRoom    bool    // a limit is known by more than a fit, and none is near
	Blamed     *Limit  // with OnRefusal: the limit that was full, if any
	Cause      string  // with OnRefusal: its ID, or a name that only the reply gives; empty when unknown

	Explained Explained      // with OnExplained
	Near      *Limit         // with OnPressure: the fullest limit that is near
	Gauge     snapshot.Gauge // of Near
	Unseen    Unseen         // with OnUnseen
	Retry     Retry          // with OnRetry or OnSwap
	Wait      Wait           // with OnWait

	fills    [3]float64 // of the fullest limit on each Track; Unknown without one
	quote    *Quote
	brief    bool
	registry *registry
}

// An Event is a set of things that hold of a call.
type Event uint32

// The events.
const (
	OnCall       Event = 1 << iota // it is a call or a rise, not a gauge
	OnRefusal                      // throttled
	OnFailure                      // any other failure
	OnRetry                        // repeats a failed call
	OnWaitedOut                    // takes up a refused request again, after its wait
	OnSwap                         // repeats a refused call on another key
	OnNextKey                      // repeats a call that just succeeded on another key
	OnWait                         // starts within its row's Wait
	OnPressure                     // a limit is near
	OnFull                         // a short limit is full
	OnExplained                    // shows which limit refused the calls before it
	OnUnseen                       // a reading rose beyond the logged calls
	OnOtherJob                     // the key's Previous call was another job's
	OnOtherEnv                     // or of another environment
	OnAfterPause                   // its job was Idle for Pause or longer
	OnWrite                        // a Timely write that succeeded
	OnDate                         // Timely, with a Date header
	OnSecret                       // its line held a credential
)

// Pause is the idle time after which a job may have been started anew.
const Pause = 10 * time.Second

// Is says whether any of the events holds.
func (c *Facts) Is(events Event) bool { return c.Events&events != 0 }

// Blur is how far the call's start may be from the truth.
func (c *Facts) Blur() time.Duration {
	switch {
	case c.Call.Traits.Has(call.CoarseTime):
		return time.Second
	case c.Call.Duration < 0:
		return 500 * time.Millisecond
	}
	return 0
}

// A PreviousCall is the call that came before on the same key.
type PreviousCall struct {
	Job *Job // nil for a key's first call
	At  call.Instant
	*Setting
}

// A Setting is where a call was made and logged. Calls share it, so it is never written to.
type Setting struct {
	Source, Env string
	JobGuessed  bool
}

// maxSettings caps those that are kept to be shared.
const maxSettings = 10_000

func (e *Engine) shared(s Setting) *Setting {
	for _, known := range &e.firstSettings { // those of a few logs that take turns are sooner compared than hashed
		if known != nil && *known == s {
			return known
		}
	}
	known := e.settings[s]
	if known == nil {
		if e.settings == nil || len(e.settings) == maxSettings {
			e.settings = map[Setting]*Setting{}
		}
		known = new(s)
		if len(e.settings) < len(e.firstSettings) {
			e.firstSettings[len(e.settings)] = known
		}
		e.settings[s] = known
	}
	return known
}

// analyse works out the facts of a call, and shows them to the observers.
func (e *Engine) analyse(logged *call.Call, row *Row, calls int64) {
	k, c := row.Key, &e.facts
	c.Number++
	c.Call, c.Calls, c.At, c.Start = logged, calls, logged.Time, logged.Start()
	c.Key, c.Job, c.Row = k, row.Job, row
	env := ""
	c.JobGuessed, c.Model = row.Job.guessed, ""
	if row.Job.varies {
		env, c.JobGuessed = logged.Caller.Value().Env, logged.Caller.Value().JobGuessed
	}
	if k.models != nil {
		c.Model = k.modelOf(logged)
	}
	c.Events, c.Run, c.Counted = 0, Run{}, e.counts(c.At)
	c.FillBefore, c.HasRoom, c.Blamed, c.quote = 0, false, nil, nil
	c.fills[0], c.fills[1], c.fills[2] = call.Unknown, call.Unknown, call.Unknown
	if k.Origin == call.FromMetrics {
		c.Start = c.At // a rise's Duration is a sum
	}
	k.rejudge = true
	if k.Accepted {
		e.accepted = true
	}

	inOrder := c.At != 0 && c.At >= k.at
	if inOrder {
		k.at = c.At
		if k.began == 0 {
			k.began = c.At
			e.began = cmp.Or(e.began, c.Start)
		}
	}
	c.Timely, c.Began = inOrder && k.Origin == call.FromLog, e.began

	if logged.Class != call.NoResponse {
		k.measure(c, inOrder, e.opts.NearLimit, e.calmBelow)
	}
	switch {
	case logged.Class == call.Throttled:
		c.Events |= OnRefusal
	case call.Failed(logged):
		c.Events |= OnFailure
	}
	if calls > 0 {
		c.Events |= OnCall
		c.followRun(e.accepted)
		c.followCaller(env)
	}
	if c.Timely {
		e.failures.follow(c, e.opts.Since)
		c.followTiming()
	}
	if len(logged.Limits) > 0 {
		row.hasReadings = true
	}

	for _, o := range e.opts.Observers {
		o.See(c)
	}
	if e.opts.History && c.Counted && c.At != 0 {
		k.remember(c, len(e.keyList))
	}
	if calls > 0 {
		p := &k.Previous
		p.Job, p.At = c.Job, c.At
		if s := p.Setting; s == nil || s.Source != logged.Source || s.Env != env || s.JobGuessed != c.JobGuessed {
			p.Setting = e.shared(Setting{logged.Source, env, c.JobGuessed})
		}
	}
}

func (c *Facts) followCaller(env string) {
	if c.Call.Traits.Has(call.SecretLogged) {
		c.Events |= OnSecret
	}
	before := &c.Key.Previous
	if before.Job != c.Job && before.Job != nil {
		c.Events |= OnOtherJob
	}
	if before.Job != nil && before.Env != env {
		c.Events |= OnOtherEnv
	}
}

func (c *Facts) followTiming() {
	c.Idle = c.Start.Sub(c.Job.lastEnd)
	c.Job.lastEnd = c.At
	if c.Idle >= Pause {
		c.Events |= OnAfterPause
	}
	if c.Row.Endpoint.Write && c.Call.Class == call.OK {
		c.Events |= OnWrite
	}
	if c.Call.Date != 0 {
		c.Events |= OnDate
	}
}
