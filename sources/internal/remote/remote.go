// Package remote holds the sources that are asked rather than read: metrics endpoints and query back ends.
package remote

import (
	"context"

	"ratetop/model"
)

// A Source is one remote input.
type Source struct {
	Name string // safe to show: it holds no credential
	Kind model.SourceKind

	// Run feeds the sink until the input ends or ctx does. While following, it reports failures through Sink.Health
	// and tries again; otherwise it returns them.
	Run func(ctx context.Context, sink Sink) error
}

// A Sink takes what a Source finds. Its functions may block, and keep what they are given.
type Sink struct {
	Metrics  func(*model.Metrics)
	Lines    func([]byte) // whole log lines in time order, each ending in a newline, for the normal parser
	Health   func(Health) // after every attempt
	CaughtUp func()       // once, when the past has been delivered or could not be
}

// Health is a source's condition after an attempt.
type Health struct {
	Err              error // nil after a success; it holds no credential
	Lines, Malformed int64 // of the latest page; left at zero by a source of log lines
	Families         []model.Tally
	Problems         []model.Problem
	Notes            []string // which families were chosen or passed over, and why; warnings from the server
}
