package engine

import (
	"slices"
	"time"

	"ratetop/model/snapshot"
)

// A Judge says what is wrong with a key or a provider, in the order that it is to be told.
type Judge interface {
	Observer
	// Key returns a key's findings. It calls view at most once, and only if there is something to tell.
	Key(k *Key, view func() *snapshot.Key) []Finding
	Provider(p *Provider) []Finding
}

// A Finding is one that does not yet depend on the time of the snapshot. It comes with no Evidence.
type Finding struct {
	snapshot.Finding
	Quotes         []*Quote // its evidence
	ActiveUntil    time.Time
	ActiveSeverity snapshot.Severity // in place of Severity until then
	Shared         bool              // while it is active, its key is Shared
	Once           string            // of the findings that have the same, only the first is told

	// For its group.
	Event bool   // it is about something that happened at a time, not about a habit
	Cause string // tells it from its rule's findings on other keys that have the same jobs
	Harm  int64  // the calls that failed
	Lost  int64
}

func (f *Finding) activeAt(now time.Time) bool { return f.Last.IsZero() || now.Before(f.ActiveUntil) }

func (f *Finding) severityAt(now time.Time) snapshot.Severity {
	if f.activeAt(now) {
		return f.ActiveSeverity
	}
	return f.Severity
}

// told returns the finding as a snapshot has it. Its evidence is filled in the first time.
func (f *Finding) told(now time.Time) snapshot.Finding {
	if f.Quotes != nil {
		f.Evidence = slices.Grow(f.Evidence, len(f.Quotes))
		for _, q := range f.Quotes {
			f.Evidence = append(f.Evidence, q.call())
		}
		f.Quotes = nil
	}
	told := f.Finding
	told.Active, told.Severity = f.activeAt(now), f.severityAt(now)
	return told
}
