package prose

import (
	"strings"

	"ratetop/parse/record"
)

// couldBeStatus says whether a word is a status that stands alone: not within a time, a path, an id or a quantity.
func (r *Reader) couldBeStatus(i int) bool {
	w := r.at(i)
	if w.marks != number || w.end-w.start != 3 || r.text[w.start] == '0' {
		return false
	}
	if _, known := record.StatusOf(r.spelling(i)); !known {
		return false
	}
	if w.start > 0 {
		before := r.text[w.start-1]
		if isLetter(before) && !r.at(i-1).is(httpWord) || strings.IndexByte("./-#_%$+", before) >= 0 {
			return false
		}
	}
	if rest := r.rest(i); rest != "" {
		if isLetter(rest[0]) || strings.IndexByte("_%/#", rest[0]) >= 0 || len(rest) > 1 && rest[0] == '-' && isLetter(rest[1]) {
			return false
		}
	}
	return !r.isQuantity(i)
}

func (r *Reader) isQuantity(i int) bool { return r.at(i+1).is(counted) && IsUnit(r.rest(i)) }

// IsUnit says whether the text after a number starts with its unit, which is not the name of the next field.
func IsUnit(after string) bool {
	after = strings.TrimPrefix(after, " ")
	start, end := nextWord(after, 0)
	if start > 0 || end == 0 || isUpper(after[0]) && end > 2 {
		return false
	}
	w := word{end: end}
	lookUp(after, &w)
	return w.is(counted) && !strings.HasPrefix(after[w.end:], "=") && !strings.HasPrefix(after[w.end:], "_")
}

// isStatus says whether a number's neighbours make it a status.
func (r *Reader) isStatus(i int, refused bool) bool {
	status, _ := record.StatusOf(r.spelling(i))
	cue := r.cueBefore(i)
	next := r.at(i + 1)
	if !r.gapIsOnly(i+1, ` :-,()[]"'`) {
		next = word{}
	}
	switch {
	case r.isCompared(i), r.isHopedFor(i), cue.is(notStatus), strings.HasPrefix(r.rest(i), " --- "): // Spring puts the pid there
		return false
	case next.is(number) && strings.Count(r.spelling(i+1), ".") == 2: // SMTP's 503 5.5.1
		return false
	case cue.is(statusCue), r.besideRequest(i), next.is(reason) && next.value == float32(status):
		return true
	case status < 400:
		return false
	case r.namesReason(float32(status)), refused && (status == 429 || next.is(refusalCode|refusal|rateLimit) || cue.is(failureBefore)):
		return true
	case status == 429 && (r.has(waitBefore) && r.rest(i) == ")" || r.gap(i) == ": " && r.at(i-3).is(statusCue)): // status code was unacceptable: 429
		return true
	case next.marks == 0 && r.gap(i+1) == " " && isPlural(r.spelling(i+1)):
		return false
	}
	// Bare words like "got" and "code" are believed only of the statuses that ratetop is about.
	watched := status == 429 || status == 401 || status == 403 || status == 503 || status == 529
	if cue.is(failureBefore | rateLimit | refusal | vagueRefusal) {
		hasBody := strings.HasPrefix(strings.TrimLeft(r.rest(i), " -|:,"), "{")
		return watched || hasBody || r.find(httpWord|link, 0, i) >= 0
	}
	isPID := strings.HasSuffix(r.gap(i), "[") && next.is(level)
	isSource := r.spelling(i+1) == "from" && !r.has(httpWord|link|apiWord)
	return next.is(httpWord) && next.is(failureAfter) || watched && next.is(failureAfter|rateLimit) && !isPID && !isSource
}

func isPlural(s string) bool { return len(s) > 3 && isLower(s[0]) && strings.HasSuffix(s, "s") }

// cueBefore returns the word that introduces a number, as in "status was 429" and "got a 429".
func (r *Reader) cueBefore(i int) word {
	for ; r.gapIsOnly(i, ` :=([<"'\`); i-- {
		switch r.spelling(i - 1) {
		case "a", "is", "was", "of", "with":
		default:
			if r.at(i-2).is(notStatus) && r.gap(i-1) == " " && strings.HasPrefix(r.spelling(i-2), "ex") { // expected status 200
				return r.at(i - 2)
			}
			return r.at(i - 1)
		}
	}
	return word{}
}

func (r *Reader) namesReason(status float32) bool {
	for _, w := range r.words {
		if w.is(reason) && w.value == status && isUpper(r.text[w.start]) {
			return true
		}
	}
	return false
}

// isCompared says whether a number is compared or assigned in source code or SQL.
func (r *Reader) isCompared(i int) bool {
	gap := strings.TrimRight(r.gap(i), " '")
	if !strings.HasSuffix(gap, "=") {
		return false
	}
	before := strings.ToLower(r.text[:r.at(i).start])
	return strings.HasSuffix(gap, "==") || strings.HasSuffix(gap, "!=") || strings.Contains(before, " set ") || strings.Contains(before, " where ")
}

func (r *Reader) isHopedFor(i int) bool { return IsExpected(r.text[:r.at(i).start]) }

// IsExpected says whether the status that follows a text is one that a test or a check hoped for.
func IsExpected(before string) bool {
	before = before[max(len(before)-24, 0):]
	return hasAny(before, "xpect", "want") && !hasAny(before, "nexpected", "got", "but")
}

func hasAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// isRequest says whether a method in capitals and its target start at a word.
func (r *Reader) isRequest(i int) bool {
	return r.at(i).is(method) && isUpper(r.text[r.at(i).end-1]) && (r.at(i+1).is(link|path) || strings.HasPrefix(r.rest(i), " /"))
}

func (r *Reader) namesRequest() bool {
	for i := range r.words {
		if r.isRequest(i) {
			return true
		}
	}
	return false
}

// besideRequest says whether a number comes right before a request or right after one.
func (r *Reader) besideRequest(i int) bool {
	if !r.has(method) {
		return false
	}
	if r.isRequest(i+1) && r.gapIsOnly(i+1, " -]):") {
		return true
	}
	if r.at(i-1).is(failureBefore) && !r.at(i-1).is(level) { // returned, failed
		i--
	} else if r.afterDuration(i-2) == i {
		i -= 2
	}
	if !r.gapIsOnly(i, " \t|:-=>→⇒[(\"',/") {
		return false
	}
	return r.isRequest(i-2) && r.at(i-1).is(link|path) || r.isRequest(i-1) || r.at(i-1).is(link|path) && r.find(method, i-4, i-2) >= 0
}
