package ui

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// A usage is the calls of a job, of an endpoint or of a whole key.
type usage struct {
	*snapshot.Row
	kind  field         // jobField, endpointField or keyField
	key   *snapshot.Key // nil for an endpoint or a job across all keys
	whole int64         // the calls that it is a share of
	keys  int           // how many keys a job uses, in its row across all keys
}

func usagesOf(k *snapshot.Key, kind field, rows []snapshot.Row, usages []usage) []usage {
	for i := range rows {
		usages = append(usages, usage{Row: &rows[i], kind: kind, key: k, whole: k.Calls})
	}
	return usages
}

func mostRefusedFirst(usages []usage) []usage {
	slices.SortStableFunc(usages, func(a, b usage) int {
		return cmp.Or(cmp.Compare(b.Throttled, a.Throttled), cmp.Compare(b.Calls, a.Calls))
	})
	return usages
}

func usageLabel(lang phrase.Lang, u usage) string {
	switch {
	case u.kind == keyField:
		return lang.Say("all calls")
	case u.kind == jobField:
		return lang.Spender(u.Row)
	case u.key == nil && u.Origin == call.FromMetrics:
		return lang.Say("%s (metrics)", lang.Endpoint(u.Name))
	}
	return lang.Endpoint(u.Name)
}

// share is a job's part in the limit that its key's jobs compete for, and anything else's in the calls.
func (u usage) share() (part, whole int64) {
	const million = 1e6
	if u.kind == jobField && u.key != nil {
		return int64(phrase.SpentBy(u.key, u.Row) * million), million
	}
	return u.Calls, u.whole
}

func usageKey(lang phrase.Lang, u usage) string {
	if u.keys > 0 {
		return lang.Count(int64(u.keys), "key")
	}
	if u.key == nil {
		return lang.Say("all")
	}
	return lang.Key(u.key.KeyID)
}

func (u usage) id() rowID {
	id := rowID{kind: string(u.kind), name: u.Name, number: int64(u.Origin)}
	if u.key != nil {
		id.key = u.key.KeyID
	}
	return id
}

// has answers for the row where it can, and else for its key: jobs and endpoints are not counted by each other.
func (u usage) has(t term) bool {
	switch {
	case t.in(u.kind, u.Name), t.inStats(&u.Stats):
		return true
	case u.key == nil:
		return false
	}
	return keyIs(u.key, t) || u.kind != jobField && t.inRows(jobField, u.key.Jobs) ||
		u.kind != endpointField && t.inRows(endpointField, u.key.Endpoints)
}

// busiestKey is the row's key or, for a row across keys, the one among the worst where it was refused most.
func (u usage) busiestKey(s *scene) *snapshot.Key {
	if u.key != nil {
		return u.key
	}
	var busiest *snapshot.Key
	var most *snapshot.Row
	for i, k := range s.Keys {
		if i >= rowsSampled && busiest != nil {
			break
		}
		rows := k.Jobs
		if u.kind == endpointField {
			rows = k.Endpoints
		}
		for i := range rows {
			if r := &rows[i]; r.Name == u.Name && (most == nil || r.Throttled > most.Throttled) {
				busiest, most = k, r
			}
		}
	}
	return busiest
}

func usageCalls(s *scene, u usage) page {
	var q call.Query
	if u.key != nil {
		q.Key = &u.key.KeyID
	}
	if u.kind == jobField {
		q.Job = u.Name
	}
	if u.kind == endpointField {
		q.Endpoint = u.Name
	}
	return openCalls(usageLabel(s.Lang, u), q, u.Origin)
}

func usageList(rows func(*scene) []usage, names ...columns.Column[usage]) *list[usage] {
	stats := func(u usage) *snapshot.Stats { return &u.Stats }
	return &list[usage]{
		columns: slices.Concat(names, columns.OnScreen(columns.Usage(stats, usage.share))),
		rows:    rows, id: usage.id, has: usage.has, empty: waiting, opens: usageCalls,
		panels: usagePanels, detailShare: 60,
	}
}

var usageKeyColumn = columns.Words(draw.Column{Title: "KEY", Least: 12, Path: true, Drop: 2}, usageKey)

// usagePanels has the row's figures beside its waits, over its key's chart.
func usagePanels(s *scene, u usage, size draw.Size) []draw.Line {
	main, side := s.split(size.Width)
	height := min(size.Height, 6)
	if s.framed {
		height = min(size.Height, 8)
	}
	lines := s.panel(draw.Size{Width: main, Height: height}, func(size draw.Size) []draw.Line { return usageLines(s, u, size.Width) })
	if side > 0 {
		waits := s.panel(draw.Size{Width: side, Height: height}, func(size draw.Size) []draw.Line { return waitLines(s, u.Waits, size) })
		lines = s.beside(lines, main, waits)
	}
	size.Height -= height
	return append(lines, s.panel(size, func(size draw.Size) []draw.Line { return timeline(s, u.busiestKey(s), true, size) })...)
}

func usageLines(s *scene, u usage, width int) []draw.Line {
	title := draw.Strong.Text(usageLabel(s.Lang, u))
	if u.key != nil {
		title = draw.Join(title, draw.Plain.Text(s.Say(" on %s", usageKey(s.Lang, u))))
	}
	if phrase.IsUnseen(u.Row) {
		words := s.Say("The part of the limit that no logged call accounts for: a job that logs errors only, a sample, or a caller with no log.")
		return append([]draw.Line{draw.Rule(title, nil, width)}, draw.Plain.Wrap(words, width)...)
	}
	refused := s.Say("%[1]s of %[2]s", phrase.Count(u.Throttled), phrase.Count(u.Calls))
	if u.Throttled > 0 && u.Retried >= 0 {
		refused += s.Say("; %s retried", phrase.Count(u.Retried))
	}
	if u.Waits != nil && u.Waits.Missing > 0 {
		refused += s.Say("; %s with no wait", phrase.Count(u.Waits.Missing))
	}
	busy := phrase.Unknown
	if u.Latency.P50 >= 0 {
		busy = phrase.Duration(u.Busy)
		if u.key != nil && u.kind != keyField {
			busy += s.Say(", %s of the key's", phrase.Share(u.Busy.Milliseconds(), u.key.Busy.Milliseconds()))
		}
	}
	facts := slices.Concat(
		s.labelled("refused", draw.Plain, refused, width),
		s.labelled("statuses", draw.Plain, s.Statuses(&u.Stats), width),
		s.labelled("latency", draw.Plain, phrase.Latency(u.Latency), width),
		s.labelled("call time", draw.Plain, busy, width))
	if u.Tokens > 0 {
		facts = append(facts, s.labelled("tokens", draw.Plain, phrase.Count(int64(u.Tokens)), width)...)
	}
	if u.Points > 0 {
		facts = append(facts, s.labelled("points", draw.Plain, phrase.Count(int64(u.Points)), width)...)
	}
	return append([]draw.Line{draw.Rule(title, nil, width)}, facts...)
}
