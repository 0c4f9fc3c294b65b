package engine

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/limit"
	"ratetop/model/retry"
)

// An Observer sees the facts of every call, in time order. It changes nothing in them, and copies what it keeps.
type Observer interface {
	See(c *Facts)
	// Forget drops what it holds on a key that was evicted. A later key gets the same Number.
	Forget(k *Key)
}

// Facts is one call, with what the calls before it show about it.
type Facts struct {
	call.Ordered
	Began call.Instant // the first moment that the input covers

	Key        *Key
	Job        *Job
	JobGuessed bool   // the job is only the source's name
	Model      string // whose limits it counts against; mostly empty
	Events     Event

	Idle        time.Duration // if Timely: since the job's previous call on the key ended
	Run         Run
	Retry       retry.Facts // with OnRetry, OnSwap or OnWait
	SwappedFrom *Job        // with OnSwap: the same job on the key that refused it
	limit.Facts

	quote *Quote
	brief bool
}

// An Event is a set of things that hold of a call.
type Event uint32

// The events.
const (
	OnCall        Event = 1 << iota // it is a call or a rise, not a gauge
	OnRefusal                       // throttled
	OnFailure                       // any other failure
	OnRetry                         // repeats a failed call
	OnWaitedOut                     // takes up a refused request again, after its wait
	OnSwap                          // repeats a refused call on another key
	OnNextKey                       // repeats a call that just succeeded on another key
	OnWait                          // starts within Retry.Wait
	OnPressure                      // a limit is near
	OnFull                          // a short limit is full
	OnExplained                     // shows which limit refused the calls before it
	OnUnseen                        // a reading rose beyond the logged calls
	OnOtherJob                      // the key's Previous call was another job's
	OnOtherEnv                      // or of another environment
	OnAfterPause                    // its job was Idle for Pause or longer
	OnWrite                         // a Timely write that succeeded
	OnDate                          // Timely, with a Date header
	OnSecret                        // its line held a credential
	OnDenial                        // a gateway's metrics say that it denied the calls
	OnWouldRefuse                   // a limit in a dry run would have refused it
)

// Pause is the idle time after which a job may have been started anew.
const Pause = 10 * time.Second

// Is says whether any of the events holds.
func (c *Facts) Is(events Event) bool { return c.Events&events != 0 }

func (c *Facts) raiseIf(holds bool, event Event) {
	if holds {
		c.Events |= event
	}
}
