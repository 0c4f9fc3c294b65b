package watch

import (
	"slices"
	"strings"
	"time"

	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/phrase"
)

// maxNamed caps the keys, jobs or sources in an event's lists.
const maxNamed = 100

func (w *Watcher) event(kind Kind, severity snapshot.Severity, at time.Time, sentences ...string) Event {
	text := strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
	return Event{Time: w.inZone(at), Kind: kind, Severity: severity.String(), Text: human.Clean(text)}
}

func (w *Watcher) inZone(t time.Time) time.Time { return t.Truncate(time.Millisecond).In(w.Zone) }

func seconds(d time.Duration) message.Duration {
	return message.Duration(max(d.Round(time.Second), time.Second))
}

func withName(names []string, more ...string) []string {
	for _, name := range more {
		if name != "" && len(names) < maxNamed && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// list names a few keys and counts the rest.
func (w *Watcher) list(names []string, count int) string {
	const named = 3
	if count <= named+1 {
		return w.Lang.List(names)
	}
	return w.Lang.Say("%s and %s", strings.Join(names[:named], ", "), message.Count(count-named, "more key"))
}

// keys names the incident's keys, the worst first, and counts them.
func (in *incident) keys() (names []string, count int) {
	slices.SortFunc(in.spells, compareSpells)
	seen := map[string]bool{}
	for _, s := range in.spells {
		own := s.finding.Keys
		if s.provider == "" {
			own = []string{s.key.Name}
		}
		for _, name := range own {
			seen[name] = true
		}
		names = withName(names, own...)
	}
	return names, len(seen)
}

// describe fills in what an incident's events have in common.
func (w *Watcher) describe(e Event, in *incident) Event {
	e.Keys, _ = in.keys()
	e.Rule, e.Provider, e.Limit = in.spells[0].rule, in.cause.provider, in.cause.limit
	for _, s := range in.spells {
		e.Jobs = withName(e.Jobs, s.jobs()...)
	}
	h := in.harm()
	e.Since, e.Failed, e.AtLeast = w.inZone(in.since), h.failed, h.partial
	return e
}

func (w *Watcher) began(in *incident, v *view) Event {
	names, count := in.keys()
	s := in.spells[0]
	k := s.failingKey(v)
	opening, advice, others := w.Lang.Of(s.finding.Summary), w.Lang.Of(s.finding.Advice), ""
	if k != nil {
		line := w.Lang.NowLine(k, v.now, w.Zone)
		opening = line.String()
		if line.Action != "" {
			advice = ""
		}
		names = slices.DeleteFunc(names, func(name string) bool { return name == k.Name })
	} else if s.provider == "" {
		names = slices.DeleteFunc(names, func(name string) bool { return name == s.key.Name })
	}
	if count > 1 && (k != nil || s.provider == "") {
		others = w.Lang.Say("The same on %s.", w.list(names, count-1))
	}
	e := w.describe(w.event(Incident, in.told, v.now, opening, others, advice), in)
	if k != nil && k.ResumeAt.After(v.now) {
		e.ResumeAt = w.inZone(k.ResumeAt)
	}
	return e
}

// failingKey returns a key to word the now line of, with only the spell's losses, or nil if none shows the trouble.
func (s *spell) failingKey(v *view) *snapshot.Key {
	if s.rule == outage {
		return v.downKey(s.finding)
	}
	if s.failing == nil {
		return nil
	}
	k := *s.failing
	k.Jobs = s.jobCounts()
	return &k
}

func (w *Watcher) ended(in *incident, v *view) Event {
	l, h := w.Lang, in.harm()
	names, count := in.keys()
	length := in.until.Sub(in.since)
	atLeast := func(amount message.Arg) message.Arg {
		if h.partial {
			return message.New("at least %s", amount)
		}
		return amount
	}
	opening := l.Say("Over on %s, after %s.", w.list(names, count), atLeast(seconds(length)))
	failed := l.Say("Failed: %s.", atLeast(message.Count(h.failed, "call")))
	if in.cause.rule == throttled {
		failed = l.Say("Refused: %s.", atLeast(message.Count(h.failed, "call")))
	}
	unconfirmed := ""
	if !in.confirmed(v) {
		unconfirmed = l.Say("No call has been accepted since.")
	}
	e := w.describe(w.event(Recovered, snapshot.Info, v.now, opening, failed, w.lostWords(in, h), unconfirmed), in)
	e.Seconds = new(length.Round(time.Millisecond).Seconds())
	e.Unretried = h.unretried
	if !h.lostUnknown && (h.lost > 0 || h.unretried == 0) {
		e.Lost = new(h.lost)
	}
	return e
}

func (w *Watcher) lostWords(in *incident, h harm) string {
	l := w.Lang
	switch {
	case in.cause.rule != throttled:
		return ""
	case h.lost > 0 && (h.lostUnknown || h.partial || h.unretried > 0):
		return l.Say("Lost: %s.", message.New("at least %s", message.Count(h.lost, "request")))
	case h.lost > 0:
		return l.Say("Lost: %s.", message.Count(h.lost, "request"))
	case h.lostUnknown, h.partial:
		return l.Say("Whether work was lost is unknown.")
	case h.unretried > 0:
		return l.Say("Not retried so far: %s.", message.Count(h.unretried, "request"))
	}
	return l.Say("No request was lost.")
}

func (w *Watcher) runsOut(fc *forecast, v *view) Event {
	var names []string
	first := fc.keys[0]
	for _, k := range fc.keys[1:] {
		names = append(names, k.Name)
	}
	others := ""
	if len(names) > 0 {
		others = w.Lang.Say("The same on %s.", w.list(names, len(names)))
	}
	fullAt := v.now.Add(runningOut(first).FullIn)
	line := w.Lang.NowLine(first, v.now, w.Zone)
	when := w.Lang.Say("It will run out at about %s.", phrase.Time(fullAt, w.Zone, phrase.Clock))
	e := w.event(Quota, snapshot.Warning, v.now, line.State, when, line.Action, others)
	e.Rule, e.Provider, e.Limit = nearLimit, fc.cause.provider, fc.cause.limit
	e.Keys, e.Jobs, e.FullAt = withName([]string{first.Name}, names...), fc.cause.jobs, w.inZone(fullAt)
	return e
}

func (w *Watcher) sourcesChanged(kind Kind, sources []*source, v *view) Event {
	var names []string
	var heard time.Time
	for _, s := range sources {
		name := s.name
		if name == "" {
			name = w.Lang.Say("the input")
		}
		names = append(names, name)
		heard = later(heard, s.heard)
	}
	l, list := w.Lang, message.Names(names)
	e := w.event(kind, snapshot.Info, v.clock, l.Say("Hearing from %s again.", list))
	switch kind { //nolint:exhaustive // the other kinds are not about sources
	case SourceSilent:
		e = w.event(kind, snapshot.Warning, v.clock, l.Say("Nothing from %s for %s, so a block there would go unseen.", list, seconds(v.clock.Sub(heard))))
	case SourceFailing:
		e = w.event(kind, snapshot.Warning, v.clock, l.Say("Cannot read %s (%s), so a block there would go unseen.", list, sources[0].failure))
	}
	e.Sources = names[:min(len(names), maxNamed)]
	return e
}

// Dropped words the message that stands in for those that a full queue dropped. Any goroutine may call it.
func (w *Watcher) Dropped(count int, clock time.Time) Event {
	e := w.event(Dropped, snapshot.Warning, clock, w.Lang.Say("Dropped %s while the receiver was not taking any.", message.Count(count, "message")))
	e.Dropped = count
	return e
}
