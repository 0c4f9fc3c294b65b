package call

import "time"

// A Provider is an API's profile: the limits that hold even when no reply states them.
type Provider struct {
	Name     string
	Limits   []Limit
	Advice   string  // added to the advice when a key is throttled
	Abnormal float64 // the calls a second that it may refuse whatever room its limits have; 0 when it names none
	Apart    bool    // its calls are counted apart from the same key's other calls
	OneKey   bool    // the key is the account that is called, such as a mall, so no job can have another
}

// A Limit is one ceiling on a key's use.
type Limit struct {
	Name      string
	Capacity  float64
	Window    time.Duration // for a leaky bucket, the time that a full one takes to drain; 0 when unknown
	Algorithm Algorithm
	Unit      Unit
	Scope     Scope
	Routes    *Routes // nil for all

	Counts        Counts
	FromFirstCall bool   // a fixed window opens with a call, not on the clock
	RefusesWith   Status // 503 or 403, where nothing in such a reply says that it is a refusal; else 0
}

// Counts says which calls use up a limit.
type Counts uint8

// What a limit can count.
const (
	CountsAsUsual  Counts = iota // a window counts refused calls too, and the other algorithms do not
	CountsAccepted               // refused calls are free
	CountsAll
)

func (c Counts) String() string { return [...]string{"", "accepted", "all"}[c] }

// CountsRefused says whether refused calls use up a limit.
func CountsRefused(l Limit) bool {
	return l.Counts == CountsAll || l.Counts == CountsAsUsual && l.Track() != BucketTrack
}

// Algorithm is how use is forgotten.
type Algorithm uint8

// The algorithms.
const (
	FixedWindow Algorithm = iota
	SlidingWindow
	LeakyBucket
	WeightedWindow // this window's calls, and a fading share of the last one's
	Concurrency    // the calls in flight; it has no Window
)

var algorithmNames = []string{"fixed", "sliding", "leaky", "weighted", "concurrency"}

func (a Algorithm) String() string { return algorithmNames[a] }

// Unit is what a limit counts.
type Unit uint8

// The units. InPoints covers query costs, and whatever else is none of the others.
const (
	InCalls Unit = iota
	InSeconds
	InPercent
	InPoints
	InTokens
)

func (u Unit) String() string {
	return [...]string{"calls", "seconds", "percent", "points", "tokens"}[u]
}

// Scope is what shares one allowance of a limit. A key shows the fullest of its endpoints' readings, and otherwise the
// allowance that its latest call drew on.
type Scope uint8

// The scopes.
const (
	PerKey Scope = iota
	PerEndpoint
	PerResource
	PerHost
	PerAddress
	Shared // by every caller of a host
)

func (s Scope) String() string {
	return [...]string{"key", "endpoint", "resource", "host", "address", "all"}[s]
}

// Broad returns one of the four scopes that people are shown: PerKey, PerEndpoint, PerAddress or Shared.
func (s Scope) Broad() Scope {
	switch s {
	case PerResource:
		return PerKey
	case PerHost:
		return Shared
	default:
		return s
	}
}

// A Reading is a limit's use as a reply or a gauge stated it.
type Reading struct {
	Limit
	Used  float64
	Reset time.Duration // or Unknown
}

// A Track is one of the three ways that a key's limits are summed up.
type Track uint8

// The tracks.
const (
	BucketTrack Track = iota
	QuotaTrack        // windows of calls or points
	TimeTrack         // windows of call time
)

// Track returns the track that the limit is drawn on.
func (l Limit) Track() Track {
	switch {
	case l.Algorithm == LeakyBucket, l.Algorithm == Concurrency:
		return BucketTrack
	case l.Unit == InSeconds:
		return TimeTrack
	}
	return QuotaTrack
}

// Resized changes the capacity. A bucket keeps its drain rate.
func Resized(l Limit, capacity float64) Limit {
	if l.Track() == BucketTrack && l.Capacity > 0 {
		l.Window = time.Duration(min(float64(l.Window)*capacity/l.Capacity, 1e18))
	}
	l.Capacity = capacity
	return l
}

// Defined says whether enough is known of a limit to count calls against it.
func Defined(l Limit) bool { return l.Capacity > 0 && (l.Window > 0 || l.Algorithm == Concurrency) }

// Rate is the use that a limit gives back each second, or 0 when unknown.
func Rate(l Limit) float64 {
	if l.Window <= 0 {
		return 0
	}
	return l.Capacity / l.Window.Seconds()
}
