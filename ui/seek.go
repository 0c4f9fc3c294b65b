package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// seek moves the cursor at once, and shows that moment when the feed has it.
func (a *app) seek(t time.Time) tea.Cmd {
	a.scene.sought = t
	present := a.scene.present
	return start(a.ctx, &a.seeking, func(ctx context.Context) (*snapshot.Snapshot, error) {
		past, err := a.feed.At(ctx, t)
		if err != nil {
			return nil, err
		}
		return withSilentKeys(past, present), nil
	}, func(past *snapshot.Snapshot, err error) {
		if err != nil {
			a.scene.sought = time.Time{}
			a.catchUp()
			a.say(draw.Bad, "Cannot go back: %s", err.Error())
			return
		}
		a.scene.Snapshot = past
	})
}

// withSilentKeys adds the keys that had no call then, so that the selection and its timeline last through a gap.
func withSilentKeys(past, present *snapshot.Snapshot) *snapshot.Snapshot {
	called := make(map[call.KeyID]bool, len(past.Keys))
	for _, k := range past.Keys {
		called[k.KeyID] = true
	}
	whole := *past
	whole.Keys = slices.Clip(past.Keys)
	for _, k := range present.Keys {
		if !called[k.KeyID] {
			silent := &snapshot.Key{KeyID: k.KeyID, Provider: k.Provider, Kind: k.Kind, State: snapshot.Stale}
			silent.Latency = snapshot.Quantiles{P50: call.Unknown, P90: call.Unknown, P99: call.Unknown}
			whole.Keys = append(whole.Keys, silent)
		}
	}
	return &whole
}

func (a *app) toPresent() {
	a.seeking.stop()
	a.scene.sought, a.scene.closeUp, a.paused = time.Time{}, 0, false
	a.catchUp()
}

func (a *app) step(steps int) tea.Cmd {
	s := &a.scene
	if s.present.From.IsZero() {
		a.say(draw.Warn, "There is nothing to seek in: no call has a time.")
		return nil
	}
	t := s.cursor().Add(time.Duration(steps) * zooms[s.zoomLevel()].step)
	if t.Before(s.present.From) {
		t = s.present.From
	}
	if !t.Before(s.present.Now) {
		a.toPresent()
		return nil
	}
	a.keepTo(a.focus())
	return a.seek(t)
}

func (a *app) zoomBy(levels int) {
	a.scene.zoom = max(min(a.scene.zoomLevel()+levels, len(zooms)-1), 0)
}

// toIncident goes through the selected key's incidents, or every key's if it has none, and wraps round.
func (a *app) toIncident(direction int) tea.Cmd {
	incidents := history.Incidents(a.scene.present.Keys...)
	if k := a.focus(); k != nil && len(k.Incidents) > 0 {
		incidents = history.Incidents(k)
	}
	if len(incidents) == 0 {
		return a.noIncident()
	}
	at := a.scene.cursor()
	i := max(slices.IndexFunc(incidents, func(in history.Incident) bool { return in.To.After(at) }), 0)
	if direction < 0 {
		// From the present, the latest incident comes first even if it is still going on.
		i = slices.IndexFunc(incidents, func(in history.Incident) bool { return !in.To.Before(at) && !a.scene.sought.IsZero() })
		i = (max(i, 0) + len(incidents) - 1) % len(incidents)
	}
	return a.showIncident(incidents[i])
}

func (a *app) toWorst() tea.Cmd {
	incidents := history.Incidents(a.scene.present.Keys...)
	if len(incidents) == 0 {
		return a.noIncident()
	}
	return a.showIncident(slices.MinFunc(incidents, history.Compare))
}

func (a *app) noIncident() tea.Cmd {
	a.say(draw.Plain, "No incident so far: no call was refused, and no run of calls failed.")
	return nil
}

// showIncident goes to its last failure, when the counts cover it and the key is still in trouble.
func (a *app) showIncident(in history.Incident) tea.Cmd {
	// What was opened belongs to another moment, and perhaps to another key.
	if _, ok := a.page().(picker); !ok || a.focus() != in.Key {
		a.showTab(a.tab)
	}
	a.keepTo(in.Key)
	a.scene.closeUp = 2*(in.To.Sub(in.From)+history.Lead(in.Key)) + time.Minute
	zone := a.scene.zone
	a.say(draw.Accent, "Incident %d of %d on %s, %s to %s: %s",
		slices.Index(in.Key.Incidents, in.Incident)+1, len(in.Key.Incidents), a.scene.Key(in.Key.KeyID),
		phrase.Time(in.From, zone, phrase.Clock), phrase.Time(in.To, zone, phrase.Clock), a.scene.Incident(in.Incident))
	return a.seek(in.To)
}
