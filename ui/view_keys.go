package ui

import (
	"slices"
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

func keysView() page {
	return &list[*snapshot.Key]{
		columns: keyColumns,
		rows:    func(s *scene) []*snapshot.Key { return s.Keys },
		id:      func(k *snapshot.Key) rowID { return rowID{key: k.KeyID} },
		has:     keyHas,
		empty:   waiting,
		opens:   func(s *scene, k *snapshot.Key) page { return keyPage(s, k.KeyID) },
		tally:   keyTally,
		panels:  keyPanels, detailShare: 78,
	}
}

var keyColumns = slices.Concat([]column[*snapshot.Key]{
	wordColumn(draw.Column{Title: "KEY", Least: 12, Path: true}, func(lang phrase.Lang, k *snapshot.Key) string { return lang.Key(k.KeyID) }),
	{
		draw.Column{Title: "STATE", Least: 7},
		func(s *scene, k *snapshot.Key) draw.Line { return stateTone(k.State).Text(s.State(k)) },
		nil, // the usual order
		nil,
	},
	{draw.Column{Title: "BUCKET", Drop: 3}, bucketCell, byFill(call.BucketTrack), hasLimit(call.BucketTrack)},
	fillColumn("QUOTA", call.QuotaTrack),
	fillColumn("TIME", call.TimeTrack),
	countColumn("CALLS", draw.Extra, draw.Plain, func(k *snapshot.Key) int64 { return k.Calls }),
	countColumn("TOKENS", 4, draw.Plain, func(k *snapshot.Key) int64 { return int64(k.Tokens) }),
}, failureColumns(func(k *snapshot.Key) *snapshot.Stats { return &k.Stats }), []column[*snapshot.Key]{
	countColumn("LOST", 2, draw.Bad, func(k *snapshot.Key) int64 { return k.Lost }),
	shareColumn("RETRIED", draw.Extra+1, func(k *snapshot.Key) (int64, int64) { return k.Retried, k.Throttled }),
	durationColumn("WAIT P90", draw.Extra+2, func(k *snapshot.Key) time.Duration { return waitP90(&k.Stats) }),
	{draw.Column{Title: "JOBS", Right: true, Drop: 5}, jobsCell, descending(func(k *snapshot.Key) int { return len(k.Jobs) }), namesJobs},
	{draw.Column{Title: "RESUME", Drop: 2}, resumeCell, latestFirst(func(k *snapshot.Key) time.Time { return k.ResumeAt }), nil},
	textColumn(draw.Column{Title: "HOST", Least: 16, Drop: draw.Extra + 3}, func(k *snapshot.Key) string { return k.Host }).
		when(func(k *snapshot.Key) bool { return k.Host != "" }),
})

func bucketCell(s *scene, k *snapshot.Key) draw.Line {
	g, _ := k.Gauge(call.BucketTrack)
	if g.Basis == snapshot.NoBasis {
		return known(draw.Plain, phrase.Unknown)
	}
	use := draw.Plain.Text(s.UseInUnit(g))
	return draw.Join(gaugeBar(s, g, 8), use.Right(max(use.Width()+1, 6)))
}

func fillColumn(title message.Template, t call.Track) column[*snapshot.Key] {
	return column[*snapshot.Key]{draw.Column{Title: title, Right: true, Drop: 4}, func(_ *scene, k *snapshot.Key) draw.Line {
		g, _ := k.Gauge(t)
		tone := fillTone(g.Fill())
		if tone == draw.Good {
			tone = draw.Plain
		}
		return known(tone, phrase.Fill(g))
	}, byFill(t), hasLimit(t)}
}

func hasLimit(t call.Track) func(*snapshot.Key) bool {
	return func(k *snapshot.Key) bool {
		for i := range k.Limits {
			if g := &k.Limits[i]; g.Basis != snapshot.NoBasis && g.Track() == t {
				return true
			}
		}
		return false
	}
}

func namesJobs(k *snapshot.Key) bool {
	return len(k.Jobs) > 1 || len(k.Jobs) == 1 && k.Jobs[0].Name != ""
}

func keyTally(s *scene) draw.Line {
	if len(s.Keys) == 0 {
		return nil
	}
	return draw.Faint.Text(" " + phrase.Count(int64(len(s.Keys))))
}

func byFill(t call.Track) func([]*snapshot.Key) {
	return descending(func(k *snapshot.Key) float64 {
		if g, _ := k.Gauge(t); g.Basis != snapshot.NoBasis {
			return g.Fill()
		}
		return call.Unknown
	})
}

func jobsCell(_ *scene, k *snapshot.Key) draw.Line {
	if k.Shared {
		return draw.Warn.Text(strconv.Itoa(len(k.Jobs)) + "!")
	}
	if len(k.Jobs) == 0 {
		return draw.Faint.Text("·")
	}
	return draw.Plain.Text(strconv.Itoa(len(k.Jobs)))
}

func resumeCell(s *scene, k *snapshot.Key) draw.Line {
	if k.ResumeAt.After(s.Now) {
		return draw.Bad.Text(s.Resume(k, s.Now))
	}
	return draw.Faint.Text(s.Resume(k, s.Now))
}

func keyHas(k *snapshot.Key, t term) bool {
	return keyIs(k, t) || t.inStats(&k.Stats) || t.inRows(jobField, k.Jobs) || t.inRows(endpointField, k.Endpoints)
}

// keyIs reports whether the term is about the key itself, and so about all that belongs to it.
func keyIs(k *snapshot.Key, t term) bool {
	return t.inKey(k.KeyID) || t.in(keyField, k.Credentials...) || t.in(anyField, k.Provider)
}

// waiting says why there is no call to show.
func waiting(s *scene) string {
	sources := s.present.Sources
	failing := slices.IndexFunc(sources, func(s snapshot.Source) bool { return s.State == snapshot.SourceFailing })
	names := make([]string, len(sources))
	for i := range sources {
		names[i] = sources[i].Name
	}
	switch input := phrase.Input(s.present); {
	case s.Mode == snapshot.PastMode:
		return s.Say("No call in the 10 minutes before this moment. n and p go to incidents, and 0 back to now.")
	case s.Loading:
		return s.Say("Reading the input…")
	case failing >= 0:
		return s.Say("Waiting for %s, which is failing: %s", sources[failing].Name, sources[failing].Error)
	case s.program != nil && s.program.Running():
		return s.Say("Waiting for the first call from %s. What it prints is under Output.", s.program.Name())
	case s.program != nil:
		return s.Say("No call was seen. What %s printed is under Output.", s.program.Name())
	case input.Lines > 0:
		return s.Say("No API call in the %s read so far. A line needs an HTTP status to count. "+
			"The Sources view shows what was skipped; --field status=NAME points at a status with an unusual name.", s.Count(input.Lines, "line"))
	case len(sources) == 0:
		return s.Say("Waiting for the first call.")
	case !slices.ContainsFunc(sources, func(s snapshot.Source) bool { return s.State != snapshot.SourceEnded }):
		return s.Say("The input ended with nothing in it: %s.", s.List(names))
	}
	return s.Say("Waiting for the first call from %s.", s.List(names))
}
