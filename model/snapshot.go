package model

import "time"

// A Snapshot is the whole state at one moment. It never changes once made, and may share memory with others.
type Snapshot struct {
	Now      time.Time // the moment that gauges are aged to
	From, To time.Time // the first and last call; zero when no call has a time
	Total    Stats     // of logs, or of metrics when no log has a call
	Rate     float64   // calls a second over the last 10 s
	Late     int64     // calls that came after their turn in the reorder buffer

	Keys      []*Key    // worst state first
	Endpoints []Row     // most throttled first
	Findings  []Finding // a key's findings stand together, cause first; the gravest key comes first
	Recent    []Call    // the latest calls, oldest first; only with Options.History

	// Whoever feeds the engine fills in the rest.
	Mode      Mode
	Sources   []Source
	Loading   bool
	Progress  float64  // from 0 to 1 while Loading, or Unknown
	Simulated bool     // the input is the demo's
	Notices   []string // what the reader must know before trusting the figures
}

// Mode says what Snapshot.Now follows.
type Mode uint8

// The modes.
const (
	ReplayMode Mode = iota // the log's own clock
	LiveMode               // the wall clock
	PastMode               // a moment that was sought; counts cover the 10 minutes before it
)

// Origin says whether figures come from logs or from metrics. The two are never added up.
type Origin uint8

// The origins.
const (
	FromLog Origin = iota
	FromMetrics
)

func (o Origin) String() string { return [...]string{"log", "metrics"}[o] }

// Overflow names the row that gathers whatever exceeds a cap on keys, jobs or endpoints.
const Overflow = "(overflow)"

// A Key is the state of whoever a limit is counted against.
type Key struct {
	KeyID
	Provider string
	Kind     KeyKind

	State     State
	BlockedBy string    // the limit to blame while Blocked; empty when unknown
	ResumeAt  time.Time // when calls can resume while Blocked or in an Outage; zero when unknown
	Last      time.Time // the latest call or reading
	Shared    bool      // several jobs used it lately

	Stats
	ThrottledBy []Cause // most first; "unknown" is one of them
	Limits      []Gauge
	Jobs        []Row // most throttled first, then busiest
	Endpoints   []Row

	Timeline  Timeline   // only with Options.History
	Incidents []Incident // oldest first; only with Options.History
}

// A KeyID tells a key from all others, in every snapshot.
type KeyID struct {
	Name, Host string
	Pool       string // the provider's name when its calls are counted apart
	Origin     Origin
}

// Gauge returns the key's fullest limit on a track.
func (k *Key) Gauge(t Track) (g Gauge, ok bool) {
	for _, l := range k.Limits {
		if l.Track() == t && (!ok || l.Basis != NoBasis && (g.Basis == NoBasis || l.Fill() > g.Fill())) {
			g, ok = l, true
		}
	}
	return g, ok
}

// State is a key's condition.
type State uint8

// The states, worst first.
const (
	Blocked State = iota
	AuthFailing
	Outage
	NearLimit
	Stale // no call for 10 minutes, or its scrape fails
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
	Limit
	Used, Peak float64 // Used means nothing with NoBasis; Peak is Unknown until something was known
	Basis      Basis
	ResetAt    time.Time     // zero when unknown
	FullIn     time.Duration // at the current rate; Unknown when it is not filling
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
	case l.Algorithm == LeakyBucket:
		return BucketTrack
	case l.Unit == InSeconds:
		return TimeTrack
	}
	return QuotaTrack
}

// A Row is the figures of one job or endpoint. An endpoint's name is empty when the log has no path.
type Row struct {
	Name   string
	Origin Origin
	Stats
}

// A Source is the health of one input.
type Source struct {
	Name    string
	Kind    SourceKind
	State   SourceState
	Error   string    // why it is failing
	Updated time.Time // wall time of the last data or successful scrape
	Last    time.Time // time of its latest call

	Lines, Calls, Ignored, Malformed int64

	Formats  []Tally   // calls by format, or series by metric family
	Fields   []Tally   // calls that have each field, in a fixed order
	Problems []Problem // the first few malformed lines
	Warnings []string  // what leaves the figures in doubt until the user sets something
	Notes    []string  // gaps, assumptions and choices made
}

// SourceKind is what a source reads from.
type SourceKind string

// The kinds of source.
const (
	FileSource         SourceKind = "file"
	PipeSource         SourceKind = "pipe"
	ScrapeSource       SourceKind = "scrape"
	PrometheusSource   SourceKind = "prometheus"
	VictoriaLogsSource SourceKind = "victorialogs"
	DemoSource         SourceKind = "demo"
)

// Origin says whether such a source has lines of a log, or series.
func (k SourceKind) Origin() Origin {
	if k == ScrapeSource || k == PrometheusSource {
		return FromMetrics
	}
	return FromLog
}

// SourceState is what a source is doing.
type SourceState uint8

// The states of a source.
const (
	SourceLoading SourceState = iota
	SourceFollowing
	SourceEnded
	SourceFailing
)

func (s SourceState) String() string {
	return [...]string{"loading", "following", "ended", "failing"}[s]
}

// A Tally is a named count.
type Tally struct {
	Name  string
	Count int64
}

// A Problem names a malformed line and what is wrong with it, without quoting it.
type Problem struct {
	Line   int64
	Reason string
}
