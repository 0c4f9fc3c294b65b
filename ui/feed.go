// Package ui is the dashboard, which draws snapshots in a terminal.
package ui

import (
	"context"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
)

// A Feed is where the dashboard gets its data. Every method but Snapshots can take a while, and stops early when ctx
// ends.
type Feed interface {
	// Snapshots delivers the present state: at once, whenever it changes (at most 25 times a second), and every second
	// while it is live. A slow reader gets only the latest. The channel closes when the feed has stopped.
	Snapshots() <-chan *snapshot.Snapshot
	// At returns the state at an earlier moment, in the mode snapshot.PastMode, with its own fine timeline.
	At(ctx context.Context, t time.Time) (*snapshot.Snapshot, error)
	// Calls returns the latest calls that q selects, at most call.MaxQueried, oldest first. whole is false when a part of the
	// span is no longer retained. With no q.From, it looks as far back as is cheap, and at least 10 minutes from q.To.
	Calls(ctx context.Context, q call.Query) (calls []call.Call, whole bool, err error)
	// WhatIf replays a key's demand from one time to another. With no changes, it ranks candidates.
	WhatIf(ctx context.Context, key call.KeyID, from, to time.Time, changes []whatif.Change) (whatif.WhatIf, error)
}
