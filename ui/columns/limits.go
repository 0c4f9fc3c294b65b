package columns

import (
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// namedKeys is how many of a limit's keys its row names.
const namedKeys = 2

// Limits are the columns of a table of limits, each over all its keys.
var Limits = append(append([]Column[*snapshot.Limit]{
	Words(draw.Column{Title: "LIMIT", Least: 16}, phrase.Lang.LimitTitle),
	Words(draw.Column{Title: "SCOPE"}, phrase.Lang.Scope),
	Text(draw.Column{Title: "ROUTES", Least: 12, Path: true, Drop: 5}, routes).When(func(l *snapshot.Limit) bool { return l.Routes != nil }),
	Words(draw.Column{Title: "ALLOWS", Drop: 3}, phrase.Lang.Allowance),
	peakDemand(),
}, Effects(func(l *snapshot.Limit) snapshot.Effect { return l.Effect })...),
	Words(draw.Column{Title: "WHO", Least: 12, Drop: 4}, func(lang phrase.Lang, l *snapshot.Limit) string { return lang.Hit(l, namedKeys) }),
	Text(draw.Column{Title: "API", Least: 12, Drop: draw.Extra}, func(l *snapshot.Limit) string { return l.Provider }).ScreenOnly(),
)

func routes(l *snapshot.Limit) string {
	if l.Routes == nil {
		return ""
	}
	return l.Routes.Name
}

func peakDemand() Column[*snapshot.Limit] {
	c := figure("DEMAND", 2, phrase.PeakDemand)
	c.Sort = Descending(func(l *snapshot.Limit) float64 { return l.PeakDemand })
	return c.When(func(l *snapshot.Limit) bool { return l.PeakDemand > 0 })
}

// Effects returns the columns of what a limit did to calls.
func Effects[R any](of func(R) snapshot.Effect) []Column[R] {
	return []Column[R]{
		Count("REFUSED", 0, draw.Bad, func(r R) int64 { return of(r).Throttled }).When(nil),
		Count("WOULD REFUSE", 1, draw.Warn, func(r R) int64 { return of(r).WouldRefuse }),
		Count("DELAYED", 1, draw.Warn, func(r R) int64 { return of(r).Delayed }),
	}
}
