package prose

import "strings"

// How many words can lie between a limit and the word that says it was exceeded.
const exceededBefore, exceededAfter = 5, 8

// refusal returns the surest refusal that the text reports.
func (r *Reader) refusal() (surest Refusal) {
	const evidence = refusalCode | refusal | vagueRefusal | rateLimit | vagueLimit
	if !r.has(evidence) || r.has(ownLimiter) {
		return NoRefusal
	}
	aboutAPI, complains := r.has(apiWord|waitBefore) && !r.has(otherResource), r.isComplaint()
	for i, w := range r.words {
		if !w.is(evidence) || !w.is(refusalCode|refusal|rateLimit) && !aboutAPI {
			continue
		}
		first, last, found := r.extent(i)
		if !found || r.isName(last) || r.isTallied(first) {
			continue
		}
		if r.couldBeStatus(first - 1) {
			first--
		}
		if r.isDenied(first, last) || !complains && (r.isSupposed(first, last) || r.isSetting(last) || r.describesAThing(last)) {
			continue
		}
		if w.is(refusalCode) {
			return ByCode
		}
		surest = InWords
	}
	return surest
}

// extent returns the words of the refusal at i. A limit makes one only with a word nearby that says it was exceeded.
func (r *Reader) extent(i int) (first, last int, found bool) {
	if r.at(i).is(refusalCode | refusal | vagueRefusal) {
		return i, i, true
	}
	verb := r.find(exceeded, i-exceededBefore, i+exceededAfter)
	if verb < 0 || r.at(i).is(period) && r.find(calls|tokens|limitWord|apiWord, i-2, i+3) < 0 {
		return 0, 0, false
	}
	first, last = min(i, verb), max(i, verb)
	inPart := strings.Contains(r.text[r.at(first).start:r.at(last).end], "%")
	return first, last, !inPart && r.find(denies|deniedAfter|otherResource|reason, first, last) < 0
}

// describesAThing says whether a refusal is an adjective before a noun: "a rate-limited client".
func (r *Reader) describesAThing(i int) bool {
	next := r.at(i + 1)
	return r.at(i).is(adjective) && r.gap(i+1) == " " && next.start < next.end && isLetter(r.text[next.start]) && !next.is(clause|method|link)
}

// isSetting says whether a refusal is in a line about how the program is set up, and no retry or wait follows from it.
func (r *Reader) isSetting(last int) bool {
	return r.find(setting, 0, last+2) >= 0 && !r.has(retry|retrying|waitBefore)
}

// isName says whether a refusal's last word is part of the name of a field, a function, a class or a metric.
func (r *Reader) isName(i int) bool {
	rest, next := r.rest(i), r.at(i+1)
	if rest == "" || isHangul(r.text[r.at(i).end-1]) || isHangul(rest[0]) {
		return false
	}
	if gap := r.gap(i + 1); (gap == "" || gap == "_" || gap == ".") && len(r.spelling(i+1)) > 1 {
		return !next.is(errorWord | number | refusal | refusalCode | exceeded | httpWord)
	}
	isField := rest[0] == '=' || rest[0] == '{' || strings.HasPrefix(rest, `":`) || strings.HasPrefix(rest, `':`)
	isCall := rest[0] == '(' && r.text[0] <= ' '
	return isCall || isField && !strings.EqualFold(r.spelling(i+1), "true")
}

// isTallied says whether a count comes before a refusal: "12 requests were throttled".
func (r *Reader) isTallied(i int) bool {
	if !isLower(r.text[r.at(i).start]) {
		return false
	}
	plural := false
	for r.gap(i) == " " && r.at(i-1).is(filler) {
		i--
		plural = plural || isPlural(r.spelling(i)) || r.spelling(i) == "were"
	}
	count := r.spelling(i - 1)
	isCount := r.gap(i) == " " && r.at(i-1).is(number) && strings.Trim(count, "0123456789") == "" && !r.couldBeStatus(i-1)
	return isCount && !strings.HasSuffix(r.gap(i-1), ":") && (plural || count == "0" || strings.HasSuffix(r.gap(i-1), ", "))
}
