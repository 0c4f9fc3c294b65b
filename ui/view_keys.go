package ui

import (
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

func keysView() page {
	return &list[*snapshot.Key]{
		columns: columns.OnScreen(columns.Keys),
		rows:    func(s *scene) []*snapshot.Key { return s.Keys },
		id:      func(k *snapshot.Key) rowID { return rowID{key: k.KeyID} },
		has:     keyHas,
		empty:   waiting,
		opens:   func(s *scene, k *snapshot.Key) page { return keyPage(s, k.KeyID) },
		tally:   keyTally,
		panels:  keyPanels, detailShare: 78, snug: true,
	}
}

func keyTally(s *scene) draw.Line {
	if len(s.Keys) == 0 {
		return nil
	}
	return draw.Faint.Text(" " + phrase.Count(int64(len(s.Keys))))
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
