package call

import "slices"

// Learned says how well a limit that was fitted to accepted and refused calls is known.
type Learned struct {
	Confident bool
	SureRate  bool // it is Confident, or falls short of that only in its size
	Borrowed  bool // from another key of the host, since this one has too few refusals
	OfHost    bool // it was fitted to the calls of a host, and holds for each of its keys
	AtLeast   bool // the size is a lower bound, since the calls never show the bucket empty

	// What fits about as well. These are no confidence intervals. A limit on calls in flight has no rates.
	RateRange, SizeRange [2]float64
	AlsoFits             []Algorithm

	Explained, Refusals int // of the refusals that it was fitted to
}

// A LearnedLimit is a limit that was fitted to a key's calls.
type LearnedLimit struct {
	Limit
	Learned
}

// Knowledge is what has been learned from an input. It never changes once made.
type Knowledge struct {
	Naming
	Limits     map[KeyID][]LearnedLimit
	HostLimits map[string][]LearnedLimit
	SameKey    map[KeyID]KeyID // from a credential to the first of those that share its allowance
}

// LimitsOf returns a key's own learned limits, and then its host's.
func (k *Knowledge) LimitsOf(id KeyID) []LearnedLimit {
	if ofHost := k.HostLimits[id.Host]; ofHost != nil && id.Origin == FromLog {
		return slices.Concat(k.Limits[id], ofHost)
	}
	return k.Limits[id]
}

// Unlearned says why a key's refusals gave no limit.
type Unlearned uint8

// The reasons.
const (
	NoReason Unlearned = iota // one was found, or none was sought
	TooFewRefusals
	TooFewAccepted // as in a log of errors only
	TooFewSpells   // one overload looks just like one long window
	NoFit          // callers outside the log, or refusals that do not depend on the rate
	NoTimeToFit    // other keys used up the time allowed for fits
)
