package cli

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
)

// notify says on stderr what the results cannot: that lines were broken or unclear, or why there is nothing.
func (a *app) notify(s *snapshot.Snapshot, found bool) {
	var lines, calls, malformed int64
	for _, src := range s.Sources {
		lines, calls, malformed = lines+src.Lines, calls+src.Calls, malformed+src.Malformed
		if len(src.Problems) > 0 {
			first := src.Problems[0]
			a.warn("%s:%d: %s (%s in all)", src.Name, first.Line, first.Reason, human.Count(src.Malformed, "malformed line"))
		}
		for _, warning := range src.Warnings {
			a.warn("%s: %s", src.Name, warning)
		}
	}
	a.notifyOfLimits(s)
	outlined := slices.IndexFunc(s.Sources, func(src snapshot.Source) bool { return src.Outline != "" })
	switch {
	case found:
	case calls > 0:
		a.warn("no calls found: all %d lie outside --since and --until", calls)
	case lines == 0 && malformed > 0:
		a.warn("no calls found")
	case lines == 0:
		a.warn("no calls found: the input is empty")
	case !slices.ContainsFunc(s.Sources, func(src snapshot.Source) bool { return src.Kind.Origin() == call.FromLog }):
		a.warn("no calls found: no series counts requests by status; `ratetop inspect` shows why, and [[metric]] in the configuration maps one")
	case 2*malformed > lines:
		a.warn("no calls found: the input is mostly not text; if it is UTF-16 with no byte-order mark, give --encoding utf-16le")
	case outlined >= 0:
		a.warn("no calls found: %s: %s", s.Sources[outlined].Name, s.Sources[outlined].Outline)
	default:
		a.warn("no calls found: none of %s shows an HTTP status; if one is in a field of its own name, give --field status=NAME, or else a --pattern or --nginx-conf",
			human.Count(lines, "line"))
	}
}

func (a *app) notifyOfLimits(s *snapshot.Snapshot) {
	for _, text := range a.limits {
		o, _ := call.ParseOverride(text) // configure has checked it
		if len(s.Keys) > 0 && !anyKeyHas(s, o) {
			a.warn("--limit %s changed nothing: no key matches, the replies state that limit themselves, or it is a new one and needs a /WINDOW", text)
		}
	}
}

func anyKeyHas(s *snapshot.Snapshot, o call.Override) bool {
	for k := range s.AllKeys() {
		if slices.ContainsFunc(k.Limits, func(g snapshot.Gauge) bool { return g.Name == o.Name && (g.Capacity == o.Capacity || o.Capacity == 0) }) {
			return true
		}
	}
	return false
}
