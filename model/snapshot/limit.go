package snapshot

import "ratetop/model/call"

// A Limit is one limit over all the keys that it applies to. One that is known only by name has no Capacity, and then
// its Scope and Algorithm mean nothing.
type Limit struct {
	call.Limit
	Provider   string // or the host, where no provider is known
	Model      string
	Learned    *call.Learned // of the key that it refused most; nil for a limit that is stated in full
	PeakDemand float64       // the most calls in one second to one of its allowances, refused ones too; 0 when unknown
	Effect
	Keys []LimitKey // that it had an effect on, the most refused first
}

// Effect counts what a limit did to calls.
type Effect struct {
	Throttled   int64
	WouldRefuse int64 // in a dry run
	Delayed     int64
}

// Add adds another effect.
func (e *Effect) Add(more Effect) {
	e.Throttled += more.Throttled
	e.WouldRefuse += more.WouldRefuse
	e.Delayed += more.Delayed
}

// A LimitKey is what a limit did to one key.
type LimitKey struct {
	call.KeyID
	Effect
}
