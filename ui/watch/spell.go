package watch

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// recent is the oldest that a failure can be and still be news. A request is known to be lost within it.
	recent = 3 * time.Minute
	// goingOn is how long before the start a failure can be, and be taken to go on.
	goingOn = 10 * time.Second
	// oneEpisode is the quiet after which a finding starts a new episode, so a shorter finding has only one.
	oneEpisode = 10 * time.Minute
	// findingLag is the longest that a finding comes after the call that it counts.
	findingLag = 30 * time.Second
)

// A spell is a run of failures on one key or provider. It is part of an incident once it is severe enough.
type spell struct {
	subject
	since, last time.Time // its first and latest failure
	until       time.Time // the end of what was severe enough: a failure or a wait
	severity    snapshot.Severity
	incident    *incident

	finding       *snapshot.Finding // the latest
	before, after *snapshot.Key     // the key before the first failure, and now
	failing       *snapshot.Key     // the key when its state last showed the trouble, or nil
	countBefore   int64             // the finding's count before the first failure
	accepted      int64             // calls that had been accepted by the latest failure
	partial       bool              // it began at an unknown time before the watch did
	refusals      refusals
}

// ofRefusals says whether it follows a key's own counts, which are ahead of its finding, and not the finding.
func (s *spell) ofRefusals() bool { return s.rule == throttled && s.provider == "" }

// followSpells starts a spell for each new failure, and judges them all.
func (w *Watcher) followSpells(v *view) {
	if w.previous == nil {
		w.adoptSpells(v)
	} else {
		w.noteFailures(v)
	}
	for id, s := range w.spells {
		if k := v.keys[id.key]; k != nil {
			s.after = k
			if k.State == stateOf(id.rule) {
				s.failing = k
			}
		}
		if f := v.findings[id]; f != nil {
			s.finding = f
			if f.First.Before(s.since) && s.since.Sub(f.First) < findingLag {
				s.since = f.First
			}
		}
		if severity := s.judge(v); severity >= w.On {
			s.severity = max(s.severity, severity)
			s.until = later(s.until, s.last)
		}
		if s.severity >= w.On {
			s.followWait(v)
		}
		if s.incident == nil && s.severity < w.On && v.now.Sub(s.last) > recent && !s.blocked(v) {
			delete(w.spells, id)
		}
	}
}

// adoptSpells takes up what is still going on when the watch starts.
func (w *Watcher) adoptSpells(v *view) {
	for id, f := range v.findings {
		k := v.key(id.key)
		failing := v.Mode == snapshot.LiveMode && (v.now.Sub(f.Last) < goingOn || stateOf(id.rule) == k.State || id.rule == outage && v.downKey(f) != nil)
		waiting := id.rule == throttled && k.ResumeAt.After(v.clock) && f.Last.Before(v.clock)
		if id.rule == nearLimit || !f.Active || !failing && !waiting {
			continue
		}
		s := &spell{subject: id, since: f.First, last: f.Last, before: new(snapshot.Key), after: k}
		if f.Last.Sub(f.First) > oneEpisode {
			s.since, s.before, s.countBefore, s.partial = f.Last, k, f.Count, true
		}
		s.accepted = s.acceptedIn(v, f)
		s.refusals = refusals{stalledSince: f.Last, stalledAfter: k.Throttled, judged: s.before}
		w.spells[id] = s
	}
}

// stateOf is the state of a key while a rule's failures go on.
func stateOf(rule string) snapshot.State {
	if rule == authFailure {
		return snapshot.AuthFailing
	}
	return snapshot.Blocked
}

// downKey returns one of an outage's keys that is failing now, or nil.
func (v *view) downKey(f *snapshot.Finding) *snapshot.Key {
	for _, k := range v.Keys {
		if k.State == snapshot.Outage && slices.Contains(f.Keys, k.Name) {
			return k
		}
	}
	return nil
}

// noteFailures finds the failures since the previous snapshot.
func (w *Watcher) noteFailures(v *view) {
	for id, k := range v.keys {
		before := w.previous.key(id)
		if k == nil || k.Throttled <= before.Throttled || v.now.Sub(k.Last) > recent {
			continue
		}
		s := w.spellOf(subject{rule: throttled, key: id}, k.Last, before, 0)
		accepted := k.Count(call.OK)
		if s.refusals.judged == nil || accepted != s.accepted {
			s.refusals.stalledSince, s.refusals.stalledAfter = k.Last, k.Throttled-1
		}
		if s.refusals.judged == nil {
			s.refusals.judged = before
		}
		s.last, s.accepted = k.Last, accepted
	}
	for id, f := range v.findings {
		var before int64
		if earlier := w.previous.findings[id]; earlier != nil {
			before = earlier.Count
		}
		byKey := id.rule == throttled && id.provider == ""
		if byKey || id.rule == nearLimit || f.Count <= before || v.now.Sub(f.Last) > recent {
			continue
		}
		s := w.spellOf(id, f.Last, w.previous.key(id.key), before)
		s.last, s.accepted = f.Last, s.acceptedIn(v, f)
	}
}

func (w *Watcher) spellOf(id subject, since time.Time, before *snapshot.Key, countBefore int64) *spell {
	if w.spells[id] == nil {
		w.spells[id] = &spell{subject: id, since: since, before: withPendingLost(before, w.previous.Pending), after: before, countBefore: countBefore}
	}
	return w.spells[id]
}

// withPendingLost counts as lost a key's refusals that still await a retry, so that a later spell is not charged with them.
// pending is their number on all keys.
func withPendingLost(k *snapshot.Key, pending int64) *snapshot.Key {
	settle := func(s *snapshot.Stats) {
		lost := max(s.Lost, 0)
		s.Lost = lost + min(max(s.Throttled-max(s.Retried, 0)-lost, 0), pending)
	}
	settled := *k
	settled.Jobs = slices.Clone(k.Jobs)
	settle(&settled.Stats)
	for i := range settled.Jobs {
		settle(&settled.Jobs[i].Stats)
	}
	return &settled
}

// acceptedIn counts the accepted calls of the keys that a finding is about.
func (s *spell) acceptedIn(v *view, f *snapshot.Finding) (accepted int64) {
	if s.provider == "" {
		return v.key(s.key).Count(call.OK)
	}
	for _, k := range v.Keys {
		if slices.Contains(f.Keys, k.Name) {
			accepted += k.Count(call.OK)
		}
	}
	return accepted
}

// judge returns the severity of what has happened since it was last asked. Info is nothing new.
func (s *spell) judge(v *view) snapshot.Severity {
	f := v.findings[s.subject]
	switch {
	case f == nil, !f.Active, s.since.Sub(f.Last) > findingLag: // a hiccup, a muted rule or old lines
		return snapshot.Info
	case s.ofRefusals():
		return s.judgeRefusals(v)
	}
	return f.Severity
}

// blocked says whether the key is still in a wait that is too long to pass over.
func (s *spell) blocked(v *view) bool {
	k := v.key(s.key)
	return k.State == snapshot.Blocked && s.refusals.longUntil.After(v.now)
}

// followWait stretches the spell over a long wait, until that ends or calls get through ahead of it.
func (s *spell) followWait(v *view) {
	switch {
	case s.blocked(v):
		s.until = v.now
	case s.refusals.longUntil.After(v.now):
		s.refusals.longUntil = time.Time{}
	default:
		s.until = later(s.until, s.refusals.longUntil)
	}
}

// failures counts its failed calls.
func (s *spell) failures() int64 {
	if s.ofRefusals() {
		return max(s.after.Throttled-s.before.Throttled, 0)
	}
	return max(s.finding.Count-s.countBefore, 0)
}
