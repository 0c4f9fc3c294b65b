package snapshot

import "ratetop/model/message"

// Unseen names the row of whoever spends a limit and is not in the logs.
const Unseen = "(unseen)"

// A Gap is something that a job's log leaves out, and that an answer about its key needs.
type Gap struct {
	Job     string
	Missing Missing
}

// Missing is what a log can leave out.
type Missing uint8

// What can be missing, the most harmful first.
const (
	NoSuccesses Missing = iota
	NoDurations
	NoTokens
	NoHeaders
)

func (m Missing) String() string { return [...]string{"successes", "duration", "tokens", "headers"}[m] }

// Tell says that some jobs leave it out, what is unknown for that, and what would close the gap.
func (m Missing) Tell(jobs message.Arg) message.Text {
	switch m {
	case NoSuccesses:
		return message.New("No accepted call of %s is logged, so what it spends and loses is unknown. Log every call, not errors only.", jobs)
	case NoDurations:
		return message.New("No durations are logged for %s, so call time cannot be counted. Log each call's duration.", jobs)
	case NoTokens:
		return message.New("No tokens are logged for %s, so they cannot be counted. Log each reply's usage, or name its field with --field.", jobs)
	case NoHeaders:
	}
	return message.New("No headers are logged for %s, so the limit and its wait are unknown. Log the reply's limit headers.", jobs)
}

// Throughput is the calls a second that a key had accepted while it was refusing others.
type Throughput struct {
	PerSecond float64
	Range     [2]float64 // over parts of that time
}
