package metric

import (
	"cmp"
	"slices"
	"strings"
)

var (
	limitWords = setOf("rate ratelimit ratelimits ratelimiter limiter limit limits quota bucket leaky x")
	// The first role that matches a name wins: "rate_limit_time_left" is a reset, and "limit_remaining" no capacity.
	gaugeRoles = []struct {
		kind  kind
		words wordSet
	}{
		{reset, setOf("reset resets")},
		{window, setOf("window period")},
		{remaining, setOf("remaining left available")},
		{used, setOf("used usage use current consumed level fill utilization utilisation")},
		{capacity, setOf("limit ratelimit max maximum capacity total quota size allowed")},
	}
	gaugeFiller = setOf("ratio percent percentage pct timestamp epoch unix at after in until gauge")
	plainRoles  = setOf("limit remaining used reset")
)

const remainingRole = 2

// limitMark returns where the name begins to speak of a limit, or -1. It is sure of "ratelimit_remaining", but not of
// "days_remaining".
func (w words) limitMark() (at int, sure bool) {
	for i, word := range w {
		next := w[i+1 : min(i+2, len(w))]
		switch {
		case word == "ratelimit", word == "ratelimits", word == "ratelimiter", word == "quota", word == "bucket",
			word == "rate" && (next.has(limitWords) || next.has(plainRoles)),
			callWords[word] && next.has(plainRoles),
			word == "remaining" && next.has(pluralCalls):
			return i, true
		}
	}
	return slices.IndexFunc(w, func(word string) bool { return plainRoles[word] && word != "used" }), false
}

// guessGauge reads a meaning from the name of a limit's gauge, or returns nil.
func (w words) guessGauge() *meaning {
	mark, sure := w.limitMark()
	if mark < 0 || w.has(foreign) {
		return nil
	}
	before, rest := w[:mark], w[mark:]
	if slices.Contains(before, "remaining") { // remaining_quota
		before, rest = before.without(gaugeRoles[remainingRole].words), append(words{"remaining"}, rest...)
	}
	s := before.meaning(ignored)
	s.scale = w.meaning(ignored).scale
	s.unsure = !sure
	for _, role := range slices.Backward(gaugeRoles) {
		if rest.has(role.words) {
			s.kind = role.kind
		}
	}
	ratio, percentage := rest.holds("ratio"), rest.holds("percent") || rest.holds("percentage") || rest.holds("pct")
	switch {
	case s.kind == ignored, (ratio || percentage) && (s.kind == remaining || !sure):
		return nil
	case s.kind == reset, rest.holds("time_left"):
		s.kind = reset
		rest = rest.without(timeWords)
	case ratio:
		s.kind, s.scale = percent, 100
	case percentage:
		s.kind = percent
	}
	s.limit, s.genericLimit = limitName(before, rest)
	return s
}

// limitName names the limit that a gauge is about, as Cafe24's profile does where it can.
func limitName(before, rest words) (name string, generic bool) {
	own := rest.without(limitWords, callWords, unitWords, filler, gaugeFiller)
	for _, role := range gaugeRoles {
		own = own.without(role.words)
	}
	switch {
	case rest.holds("bucket"), rest.holds("call_limit"):
		return "bucket", false
	case own.has(timeWords), before.has(timeWords):
		return "time", false
	case len(own) == 0 && (rest.holds("quota") || rest.holds("calls")):
		return "calls", true
	}
	return cmp.Or(strings.Join(own, "-"), "requests"), len(own) == 0
}
