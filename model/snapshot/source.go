package snapshot

import (
	"time"

	"ratetop/model/call"
)

// A Source is the health of one input.
type Source struct {
	Name    string
	Kind    SourceKind
	State   SourceState
	Error   string    // why it is failing
	Updated time.Time // wall time of the last data or successful scrape
	Last    time.Time // time of its latest call

	Lines, Calls, Ignored, Malformed int64

	Captured bool // `ratetop run` wrote it, so it has every header that was sent
	Complete bool // and its program has ended, so no retry is still to come

	Formats  []Tally   // calls by format, or series by metric family
	Fields   []Tally   // calls that have each field, in a fixed order
	Problems []Problem // the first few malformed lines
	Warnings []string  // what leaves the figures in doubt until the user sets something
	Notes    []string  // gaps, assumptions and choices made

	Outline string // what a log with no call looks like, and which flag would help

	// Only when the parser was asked for a survey.
	Tags  [][]Tally // the values of tag1, tag2 and so on, commonest first; a last with no name says that there are more
	Guess Guess
}

// A Guess is the settings that would read more of a source.
type Guess struct {
	Job                string // its file's name, where no line names a job
	JobField, KeyField string
	Pattern            string
}

// Flags returns a guess as a shell takes it.
func (g Guess) Flags() (flags []string) {
	if g.JobField != "" {
		flags = append(flags, "--field job="+g.JobField)
	}
	if g.KeyField != "" {
		flags = append(flags, "--field key="+g.KeyField)
	}
	if g.Pattern != "" {
		flags = append(flags, "--pattern '"+g.Pattern+"'")
	}
	return flags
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
	OTLPSource         SourceKind = "otlp"
	DemoSource         SourceKind = "demo"
)

// Origin says whether such a source has lines of a log, or series.
func (k SourceKind) Origin() call.Origin {
	if k == ScrapeSource || k == PrometheusSource {
		return call.FromMetrics
	}
	return call.FromLog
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
