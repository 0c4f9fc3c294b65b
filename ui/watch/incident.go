package watch

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// gather is how long a message waits for other keys with the same cause.
	gather = 2 * time.Second
	// A cause that returns within relapseWithin times --recover-after is flapping. By default that covers a job that
	// runs every 10 minutes.
	relapseWithin = 6
	// unconfirmedFor is how long an outage or a denial stays open with no call at all, since only a call can end it.
	unconfirmedFor = time.Hour
	// A request counts as lost a little over 2 minutes after its wait, so the end waits for that by this part of its quiet.
	lossGraceParts = 8
	// maxSpells caps the spells that an incident keeps, as keys come and go. The quiet ones past it stay in its counts.
	maxSpells = 10_000
)

// An incident is the spells that have one cause.
type incident struct {
	cause  cause
	spells []*spell
	folded harm // of the spells past maxSpells
	opened time.Time
	since  time.Time
	until  time.Time
	quiet  time.Duration     // that ends it
	told   snapshot.Severity // Info until it has been told
}

// followIncidents groups the spells that are severe enough, and tells when a group begins, worsens and ends.
func (w *Watcher) followIncidents(v *view) (events []Event) {
	w.recovered = slices.DeleteFunc(w.recovered, func(in *incident) bool { return v.now.Sub(in.until) > relapseWithin*w.RecoverAfter })
	var joining []*spell
	for _, s := range w.spells {
		if s.incident == nil && s.severity >= w.On {
			joining = append(joining, s)
		}
	}
	slices.SortFunc(joining, compareSpells)
	for _, s := range joining {
		s.incident = w.incidentOf(s, v.now)
		s.incident.spells = append(s.incident.spells, s)
	}
	w.incidents = slices.DeleteFunc(w.incidents, func(in *incident) bool {
		severity := in.update()
		switch {
		case v.now.Sub(in.opened) < gather:
		case severity > in.told:
			in.told = severity
			events = append(events, w.began(in, v))
		case in.isOver(v):
			events = append(events, w.ended(in, v))
			w.forget(in.spells)
			in.spells = nil
			w.recovered = append(w.recovered, in)
			return true
		case len(in.spells) > maxSpells:
			w.foldQuiet(in, v.now)
		}
		return false
	})
	return events
}

// compareSpells puts the worst first, and leaves nothing to the order of a map.
func compareSpells(a, b *spell) int {
	return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(a.after.State, b.after.State), cmp.Compare(b.failures(), a.failures()),
		cmp.Compare(a.key.Name, b.key.Name), cmp.Compare(a.key.Host, b.key.Host), cmp.Compare(a.key.Pool, b.key.Pool),
		cmp.Compare(a.key.Origin, b.key.Origin), cmp.Compare(a.provider, b.provider), cmp.Compare(a.rule, b.rule))
}

// incidentOf finds the open incident with a spell's cause, or opens one.
func (w *Watcher) incidentOf(s *spell, now time.Time) *incident {
	c := s.cause()
	matches := func(in *incident) bool { return in.cause.matches(c) }
	if i := slices.IndexFunc(w.incidents, matches); i >= 0 {
		return w.incidents[i]
	}
	in := &incident{cause: c, opened: now, since: s.since, quiet: w.RecoverAfter}
	if i := slices.IndexFunc(w.recovered, matches); i >= 0 {
		in.quiet = max(in.quiet, 2*s.since.Sub(w.recovered[i].until))
	}
	w.incidents = append(w.incidents, in)
	return in
}

// update stretches the incident over its spells, and returns their worst severity.
func (in *incident) update() (severity snapshot.Severity) {
	for _, s := range in.spells {
		severity = max(severity, s.severity)
		in.until = later(in.until, s.until)
		if s.since.Before(in.since) {
			in.since = s.since
		}
	}
	return severity
}

func (in *incident) isOver(v *view) bool {
	quiet := v.now.Sub(in.until)
	if quiet < in.quiet || v.now.Sub(in.opened) < in.quiet/2 {
		return false
	}
	if quiet < in.quiet+in.quiet/lossGraceParts && in.harm().unretried > 0 {
		return false
	}
	if in.cause.rule == throttled {
		// Refusals that have not been judged yet may still be part of it.
		unjudged := func(s *spell) bool {
			return s.refusals.batch != nil && !s.refusals.waitedOut && v.now.Sub(s.last) < retryWithin
		}
		return !slices.ContainsFunc(in.spells, unjudged)
	}
	return in.confirmed(v) || quiet > unconfirmedFor
}

// confirmed says whether a call has been accepted since the failures. A log of errors only cannot show that.
func (in *incident) confirmed(v *view) bool {
	errorsOnly := v.Total.Count(call.OK) == 0 && in.cause.rule != authFailure
	return errorsOnly || slices.ContainsFunc(in.spells, func(s *spell) bool {
		lastWasAccepted := s.provider == "" && s.after.Last.After(s.finding.Last) && s.after.State == snapshot.Healthy
		return lastWasAccepted || s.acceptedIn(v, s.finding) > s.accepted
	})
}

func (w *Watcher) forget(spells []*spell) {
	for _, s := range spells {
		delete(w.spells, s.subject)
	}
}

func (w *Watcher) foldQuiet(in *incident, now time.Time) {
	in.spells = slices.DeleteFunc(in.spells, func(s *spell) bool {
		quiet := now.Sub(s.until) > max(in.quiet, recent)
		if quiet {
			in.folded.add(s)
			delete(w.spells, s.subject)
		}
		return quiet
	})
}

// harm is what an incident has cost.
type harm struct {
	failed      int64
	lost        int64
	unretried   int64 // refusals that are not known to be lost yet
	lostUnknown bool
	partial     bool
}

func (h *harm) add(s *spell) {
	h.failed += s.failures()
	h.partial = h.partial || s.partial
	if !s.ofRefusals() || s.after.Lost < 0 || s.after.Retried < 0 {
		h.lostUnknown = true
		return
	}
	lost := max(s.after.Lost-max(s.before.Lost, 0), 0)
	h.lost += lost
	if s.last.After(s.until) && s.refusals.waitedOut { // its latest refusals are only waiting their turn
		return
	}
	h.unretried += max(s.failures()-lost-(s.after.Retried-max(s.before.Retried, 0)), 0)
}

func (in *incident) harm() harm {
	sum := in.folded
	// A provider's finding counts the same refusals as its keys do.
	byKey := slices.ContainsFunc(in.spells, (*spell).ofRefusals)
	for _, s := range in.spells {
		if s.ofRefusals() == byKey {
			sum.add(s)
		}
	}
	return sum
}
