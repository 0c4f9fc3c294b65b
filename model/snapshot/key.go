package snapshot

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
)

// A Key is the state of whoever a limit is counted against.
type Key struct {
	call.KeyID
	Provider string
	Kind     call.KeyKind
	// Credentials lists the first 20 of those that were found to be this one key. It is nil for a single one.
	Credentials []string

	State        State
	BlockedBy    string    // the limit to blame while Blocked; empty when unknown
	BlockedModel string    // and the model that it is of, if any
	ResumeAt     time.Time // when calls can resume while Blocked or in an Outage; zero when unknown
	First        time.Time // the first call that was judged; a key that made way and came back starts anew
	Last         time.Time // the latest call or reading
	Shared       bool      // several jobs used it lately

	Stats
	Hasty       int64   // of the Retried, those that were not waited out
	ThrottledBy []Cause // most first; "unknown" is one of them
	Limits      []Gauge
	Safe        Pace         // the fastest steady pace that all its limits allow
	Learning    message.Text // what was learned of its limits, or why nothing was; may be empty
	Gaps        []Gap        // what the jobs' logs leave out
	Throughput  *Throughput  // only where most refusals are of unknown cause
	Jobs        []Row        // most throttled first, then busiest
	Endpoints   []Row

	Timeline  Timeline   // only with Options.History
	Incidents []Incident // oldest first; only with Options.History
}

// A Pace is a rate of calls, and how many of them may go out at once. What is not known is zero.
type Pace struct{ PerSecond, Burst float64 }

// Gauge returns the key's fullest limit on a track.
func (k *Key) Gauge(t call.Track) (g Gauge, ok bool) {
	for i := range k.Limits {
		if l := &k.Limits[i]; l.Track() == t && (!ok || l.Basis != NoBasis && (g.Basis == NoBasis || l.Fill() > g.Fill())) {
			g, ok = *l, true
		}
	}
	return g, ok
}

// Blocker returns the limit that BlockedBy names, or nil.
func (k *Key) Blocker() *Gauge {
	for i := range k.Limits {
		if g := &k.Limits[i]; g.Name == k.BlockedBy && g.Model() == k.BlockedModel {
			return g
		}
	}
	return nil
}

// State is a key's condition.
type State uint8

// The states, worst first.
const (
	Blocked State = iota
	AuthFailing
	Outage
	NearLimit
	Stale // no call for 10 minutes of a live input, no response to its latest, or its scrape fails
	Healthy
)

func (s State) String() string {
	return [...]string{"blocked", "auth", "outage", "near", "stale", "ok"}[s]
}

// A Cause counts the refusals put down to one limit.
type Cause struct {
	Limit string
	Count int64
}

// A Gauge is a limit and its use.
type Gauge struct {
	call.Limit
	Used, Peak   float64 // Used means nothing with NoBasis; Peak is Unknown until something was known
	Basis        Basis
	ResetAt      time.Time     // zero when unknown
	FullIn       time.Duration // at the current rate; Unknown when it is not filling
	Learned      *call.Learned // nil for a limit that is stated in full
	Spent        *Spent        // nil for a limit on calls or seconds that is of no model
	Refusals     int64         // that were put down to it
	AtLeast      bool          // Used and Peak are lower bounds, since the logs lack calls or costs
	Unseen       float64       // the share of it that callers outside the logs spent; Unknown when nobody's share is known
	SpentEarlier bool          // they did so before the logs began
	WithOthers   bool          // other keys spend it too, so this key's jobs have no share of the whole
	Filler       string        // the job that has spent over half of it since it last had plenty of room, if any
	FillerShare  float64
}

// Fill is the share of the limit in use. It can pass 1.
func (g Gauge) Fill() float64 { return g.Used / g.Capacity }

// Basis says how a figure is known.
type Basis uint8

// The bases.
const (
	NoBasis Basis = iota
	Estimated
	Reported
)

func (b Basis) String() string { return [...]string{"unknown", "estimated", "reported"}[b] }

// A Row is the figures of one job or endpoint. An endpoint's name is empty when the log has no path.
type Row struct {
	Name   string
	Origin call.Origin
	Stats
}
