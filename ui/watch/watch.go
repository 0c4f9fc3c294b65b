// Package watch turns successive snapshots into the few events that a team should hear of. It reads no clock.
package watch

import (
	"time"

	"ratetop/model/snapshot"
	"ratetop/ui/phrase"
)

// Options say what a Watcher tells, and how.
type Options struct {
	On           snapshot.Severity // the least that makes an incident
	RecoverAfter time.Duration     // the quiet that ends an incident
	SilentAfter  time.Duration
	Sources      []string // the paths that the user named
	Replay       bool     // the sources were read ahead, so only their calls show when they were silent
	Lang         phrase.Lang
	Zone         *time.Location
}

// A Watcher remembers what has been told.
type Watcher struct {
	Options
	previous *view // nil until the input has loaded

	spells    map[subject]*spell
	incidents []*incident
	recovered []*incident // lately, to tell a relapse by
	forecasts []*forecast
	sources   sourceHealth
}

// New returns a watcher that has seen nothing.
func New(o Options) *Watcher { return &Watcher{Options: o, spells: map[subject]*spell{}} }

// See takes the next snapshot and the time on the clock, and returns what has changed.
func (w *Watcher) See(s *snapshot.Snapshot, clock time.Time) []Event {
	if w.previous == nil && s.Loading {
		return nil
	}
	v := newView(s, clock, w.previous)
	w.followSpells(v)
	events := w.followIncidents(v)
	events = append(events, w.followQuotas(v)...)
	events = append(events, w.followSources(v)...)
	w.previous = v
	return events
}

// End takes the last snapshot of a replay, and tells what was still waiting to be judged. It lets too little time pass
// to say that anything is over.
func (w *Watcher) End(s *snapshot.Snapshot) (events []Event) {
	for _, after := range []time.Duration{0, longStall, longStall + gather} {
		events = append(events, w.See(s, s.Now.Add(after))...)
	}
	return events
}
