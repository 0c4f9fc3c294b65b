// Package snapshot holds what an engine has found at one moment: keys, their figures, and findings.
package snapshot

import (
	"iter"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
)

// A Snapshot is the whole state at one moment. It never changes once made, and may share memory with others.
type Snapshot struct {
	Now      time.Time // the moment that gauges are aged to
	From, To time.Time // the first and last call; zero when no call has a time
	Total    Stats     // of logs, or of metrics when no log has a call
	Rate     float64   // calls a second over the last 10 s
	Late     int64     // calls that came after their turn in the reorder buffer
	Pending  int64     // refused requests whose retry may still come, so that they are not lost yet

	Keys       []*Key          // worst state first; with Options.Brief, see AllKeys and AllFindings
	Endpoints  []Row           // most throttled first
	Jobs       []Job           // the same
	Limits     []Limit         // the same
	Groups     []Group         // of the findings, the worst first
	Findings   []Finding       // a key's findings stand together, cause first; the gravest key comes first
	GapNotices []message.Text  // what the logs of Keys leave out, each told once
	Recent     []call.Call     // the latest calls, oldest first; only with Options.History
	Knowledge  *call.Knowledge // what was learned

	// Only with Options.KeepLost.
	Lost       iter.Seq[*call.Call] // the last try of each lost request, oldest first
	LostListed int                  // how many of those there are

	// Whoever feeds the engine fills in the rest.
	Mode      Mode
	Sources   []Source
	Loading   bool
	Progress  float64  // from 0 to 1 while Loading, or Unknown
	Simulated bool     // the input is the demo's
	Notices   []string // what the reader must know before trusting the figures

	whole *Whole
}

// Mode says what Snapshot.Now follows.
type Mode uint8

// The modes.
const (
	ReplayMode Mode = iota // the log's own clock
	LiveMode               // the wall clock
	PastMode               // a moment that was sought; counts cover the 10 minutes before it
)

// Overflow names the row that gathers whatever exceeds a cap on keys, jobs or endpoints.
const Overflow = "(overflow)"
