// Package coverage keeps what a key's input shows of its calls, and what it leaves out.
package coverage

import "ratetop/model/call"

// A Key is what the input covers of one key, as of the latest call in time order.
type Key struct {
	Accepted bool // some call was, so the log is not one of errors only
	Timed    bool // some call has a duration
	Sampled  bool // some calls may have been left out
}

// Add takes the next call.
func (k *Key) Add(c *call.Call) {
	k.Accepted = k.Accepted || c.Class == call.OK
	k.Sampled = k.Sampled || c.Traits.Has(call.Sampled)
	k.Timed = k.Timed || c.Duration >= 0
}
