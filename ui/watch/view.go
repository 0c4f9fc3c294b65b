package watch

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// The rules that a watcher listens to. The others explain these, or are about habits.
const (
	throttled   = "throttled"
	overload    = "overload-as-429"
	outage      = "outage"
	authFailure = "auth-failure"
	nearLimit   = "near-limit"
)

// A subject is what a finding is about: one rule, on a key or a provider.
type subject struct {
	rule     string
	key      call.KeyID
	provider string
}

func subjectOf(f *snapshot.Finding) subject { return subject{f.Rule, f.Key, f.Provider} }

// A view is a snapshot with its indexes.
type view struct {
	*snapshot.Snapshot
	clock    time.Time
	now      time.Time // on the log's clock, which runs on while a log that is not live stands still
	advanced time.Time // the clock when Snapshot.Now last moved

	keys     map[call.KeyID]*snapshot.Key // only those that have a refusal or a finding
	findings map[subject]*snapshot.Finding
}

func newView(s *snapshot.Snapshot, clock time.Time, previous *view) *view {
	v := &view{Snapshot: s, clock: clock, advanced: clock, keys: map[call.KeyID]*snapshot.Key{}, findings: map[subject]*snapshot.Finding{}}
	if previous != nil && previous.Now.Equal(s.Now) {
		v.advanced = previous.advanced
	}
	v.now = s.Now.Add(clock.Sub(v.advanced))
	for i := range s.Findings {
		switch f := &s.Findings[i]; f.Rule {
		case throttled, overload, outage, authFailure, nearLimit:
			v.findings[subjectOf(f)] = f
			v.keys[f.Key] = nil
		}
	}
	for _, k := range s.Keys {
		if _, found := v.keys[k.KeyID]; found || k.Throttled > 0 {
			v.keys[k.KeyID] = k
		}
	}
	return v
}

// key never returns nil: a key that is not there has counted nothing.
func (v *view) key(id call.KeyID) *snapshot.Key {
	if v != nil && v.keys[id] != nil {
		return v.keys[id]
	}
	return &snapshot.Key{KeyID: id, State: snapshot.Stale}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
