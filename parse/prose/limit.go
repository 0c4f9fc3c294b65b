package prose

import (
	"time"

	"ratetop/model/call"
	"ratetop/parse/amount"
)

// Limit returns the limit that a refusal states. Its capacity is 0 when there is none, and its window when unknown.
func (r *Reader) Limit() call.Limit {
	for i, w := range r.words {
		if !w.is(number) || r.figure(i) < 1 {
			continue
		}
		if l := r.rate(i); l.Window > 0 {
			return l
		}
		cue, window := r.cueBefore(i), r.find(period, 0, len(r.words))
		if cue.is(limitValue) || cue.is(limitWord) && window >= 0 && !r.couldBeStatus(i) {
			return limitOf(r.figure(i), float64(r.at(window).value), window >= 0 && r.find(tokens, window-3, window) >= 0)
		}
	}
	return call.Limit{}
}

// rate reads "100 per 1 minute", "60 requests/min" or "분당 60회" at a number.
func (r *Reader) rate(i int) call.Limit {
	size, next := r.figure(i), i+1
	for r.at(next).is(calls|tokens) && r.gapIsOnly(next, " ") {
		next++
	}
	named, inTokens := next > i+1, r.find(tokens, i+1, next-1) >= 0
	switch {
	case r.at(next).is(period) && r.gap(next) == " ":
		return limitOf(size, float64(r.at(next).value), inTokens)
	case r.at(i-1).is(period) && named && isHangul(r.text[r.at(i-1).start]):
		return limitOf(size, float64(r.at(i-1).value), inTokens)
	case r.at(next).is(per) && r.gap(next) == " " && (named || r.spelling(next) != "in"):
		next++
	case r.gap(next) != "/" && r.gap(next) != " / ", !named && r.at(next).is(number): // "1/5 s" is a count of tries
		return call.Limit{}
	}
	if r.at(next).is(timeUnit) {
		return limitOf(size, float64(r.at(next).value), inTokens)
	}
	seconds, _ := r.span(next)
	return limitOf(size, seconds, inTokens)
}

func limitOf(size, seconds float64, inTokens bool) call.Limit {
	if size > 1e12 || seconds > amount.MaxSpan.Seconds() {
		return call.Limit{}
	}
	l := call.Limit{Name: "requests", Capacity: size, Window: time.Duration(seconds * 1e9).Round(time.Millisecond)}
	if inTokens {
		l.Name, l.Unit = "tokens", call.InTokens
	}
	return l
}
