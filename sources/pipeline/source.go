// Package pipeline takes what sources deliver, parses it in parallel, and gives it to one engine in time order. It
// knows no kind of input.
package pipeline

import (
	"context"
	"time"

	"ratetop/model/call"
)

// A Source is an input of any kind. When it is opened it adds a Row for each thing that it reads.
type Source interface {
	// Run delivers to the rows, on a goroutine of its own, until the input or ctx ends. Snapshots say "loading" until
	// it has moved each row on, with SetState, End or Finish. Its error ends a session that does not follow.
	Run(ctx context.Context, span Span) error
}

// A Stored source has logs that exist already, as files do. The logs of all such sources are merged by time. Its own
// methods are called on the pipeline's goroutine, and so must deliver nothing.
type Stored interface {
	Source
	// Extent returns the times of the earliest and latest call, or zeros.
	Extent(ctx context.Context) (first, last call.Instant, err error)
	// Past returns the logs, which are read to their present end before Run. Lines before from may be left out.
	// Unless a log is Piped, it may be called a second time, to start again.
	Past(ctx context.Context, from time.Time) []*Log
	// Close is the last call, whether or not there were others.
	Close()
}

// A Span is the time that --since and --until select. A zero end is open.
type Span struct{ Since, Until time.Time }

// WarmUp is how long before a span its calls are read, so that 10-minute quotas are right from its start.
const WarmUp = 10 * time.Minute
