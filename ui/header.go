package ui

import (
	"time"

	"github.com/charmbracelet/bubbles/progress"
	"github.com/muesli/termenv"

	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// header says which moment is shown, how fresh the input is, and how many keys are in trouble.
func (a *app) header(width int) draw.Line {
	s := &a.scene
	parts := []draw.Part{{Line: draw.Strong.Text("ratetop"), Drop: 5}, {Line: a.moment()}}
	if s.present.Simulated {
		parts = append(parts, draw.Part{Line: draw.WarnBadge.Text(s.Say("SIMULATED")), Drop: 1})
	}
	parts = append(parts, draw.Part{Line: a.activity(), Drop: 2}, draw.Part{Line: a.freshness(), Drop: 3})
	parts = append(parts, troubles(s)...)
	if s.Mode == snapshot.LiveMode {
		parts = append(parts, draw.Part{Line: draw.Plain.Text(s.Say("%s calls/s", human.Number(s.Rate))), Drop: 8})
	}
	if s.Mode == snapshot.PastMode {
		parts = append(parts, draw.Part{Line: draw.Faint.Text(s.Say("counts cover 10m")), Drop: 7})
	}
	if n := len(s.present.Sources); n > 0 {
		parts = append(parts, draw.Part{Line: draw.Faint.Text(s.Count(int64(n), "source")), Drop: 9})
	}
	return draw.Squeeze(parts, width)
}

func (a *app) moment() draw.Line {
	s := &a.scene
	badge := draw.AccentBadge.Text(s.Say(" REPLAY "))
	switch {
	case !s.sought.IsZero():
		badge = draw.WarnBadge.Text(s.Say(" PAST "))
	case a.paused:
		badge = draw.WarnBadge.Text(s.Say(" PAUSED "))
	case s.Mode == snapshot.LiveMode:
		badge = draw.GoodBadge.Text(s.Say(" LIVE "))
	case s.Loading && s.Now.IsZero():
		return nil
	case len(s.Keys) == 0:
		badge = draw.AccentBadge.Text(s.Say(" WAITING "))
	}
	// While a seek is under way the time is faint: the page still shows the moment before.
	at, tone, layout := s.cursor(), draw.Strong, phrase.Clock+" MST"
	if a.seeking.working() {
		tone = draw.Faint
	}
	if at.IsZero() {
		return badge
	}
	if a.size.Width >= 60 && phrase.Time(at, s.zone, time.DateOnly) != phrase.Time(a.wall(), s.zone, time.DateOnly) {
		layout = phrase.Stamp
	}
	return draw.Join(badge, tone.Text(" "+phrase.Time(at, s.zone, layout)))
}

func (a *app) activity() draw.Line {
	spinner := draw.Accent.Text(a.scene.spinner)
	switch {
	case a.latest.Loading && a.latest.Progress >= 0:
		bar := progress.New(progress.WithWidth(10), progress.WithoutPercentage(), progress.WithColorProfile(termenv.Ascii))
		done := min(a.latest.Progress, 1)
		return draw.Accent.Text(a.scene.Say("%s loading %s %.0f%%", a.scene.spinner, bar.ViewAs(done), 100*done))
	case a.latest.Loading:
		return draw.Join(spinner, draw.Accent.Text(" "+a.scene.Say("loading")))
	case a.saving.working():
		return draw.Join(spinner, draw.Accent.Text(" "+a.scene.Say("saving")))
	}
	return nil
}

// freshness is the last call's age, without which a dead log would pass for a quiet one.
func (a *app) freshness() draw.Line {
	s := a.latest
	switch {
	case s.Loading:
		return nil
	case s.To.IsZero() && s.Total.Calls > 0:
		return draw.Warn.Text(a.scene.Say("calls have no time"))
	case s.To.IsZero():
		return draw.Warn.Text(a.scene.Say("no call yet"))
	}
	now, tone := a.wall(), draw.Plain
	if s.Mode == snapshot.LiveMode {
		now = s.Now
	}
	age := now.Sub(s.To).Truncate(time.Second)
	if age.Abs() >= time.Minute {
		age = age.Truncate(time.Minute)
		tone = draw.Warn
	}
	if age <= -time.Minute {
		return tone.Text(a.scene.Say("last call %s ahead", phrase.Period(-age)))
	}
	words := phrase.Duration(max(age, 0))
	if age >= time.Minute && age < time.Hour {
		words = phrase.Period(age)
	}
	return tone.Text(a.scene.Say("last call %s ago", words))
}

func troubles(s *scene) (parts []draw.Part) {
	failing := 0
	for i := range s.present.Sources {
		if s.present.Sources[i].State == snapshot.SourceFailing {
			failing++
		}
	}
	if failing > 0 {
		parts = append(parts, draw.Part{Line: draw.Bad.Text(s.Say("%s failing", message.Count(failing, "source"))), Drop: 3})
	}
	var keys [snapshot.Stale]int
	for _, k := range s.Keys {
		if k.State >= snapshot.Stale {
			break
		}
		keys[k.State]++
	}
	for state, words := range [...]message.Template{"%d throttled", "%d auth", "%d outage", "%d near"} {
		if keys[state] > 0 {
			tone := columns.StateTone(snapshot.State(state))
			parts = append(parts, draw.Part{Line: tone.Text(s.Say(words, keys[state])), Drop: 4 + min(state, 1)})
		}
	}
	return parts
}
