package prose

import "strings"

// OnlyTalksOf says whether the text speaks of a status, as summaries, settings and help do, and reports no response.
func (r *Reader) OnlyTalksOf(status string) bool {
	for i := range r.words {
		if r.spelling(i) == status && r.couldBeStatus(i) {
			return r.onlyTalks(i)
		}
	}
	return false
}

// onlyTalks is OnlyTalksOf for one word. A line that names a request reports a response.
func (r *Reader) onlyTalks(i int) bool {
	if r.has(link) || r.has(method) && r.namesRequest() {
		return false
	}
	return r.isDenied(i, i) || (r.isSupposed(i, i) || r.isListed(i)) && !r.isComplaint()
}

// isComplaint says whether the line is a warning or an error, which only a plain denial can make harmless.
func (r *Reader) isComplaint() bool {
	for i, w := range r.words {
		isLevel := w.is(level) && (isUpper(r.text[w.end-1]) || w.start == 0 || strings.IndexByte(`[="`, r.text[w.start-1]) >= 0)
		if isLevel || w.is(complaint) && r.spelling(i+1) != "0" {
			return true
		}
	}
	return r.Exception() != ""
}

// lead returns the word that governs the one at i: "avoid" in "avoid a 429", "if" in "if the API returns 429".
func (r *Reader) lead(i int) int {
	for ; r.gapIsOnly(i, ` :=(["'_`); i-- {
		if !r.at(i - 1).is(filler | statusCue) {
			return i - 1
		}
	}
	return -1
}

// successor returns the first word after i that says something new: "0" in "429 errors: 0".
func (r *Reader) successor(i int) int {
	for i++; r.gapIsOnly(i, ` ):="'`); i++ {
		if !r.at(i).is(noun) {
			return i
		}
	}
	return len(r.words)
}

// isDenied says whether the text says that what the words from first to last tell of did not happen.
func (r *Reader) isDenied(first, last int) bool {
	lead, next := r.lead(first), r.successor(last)
	if r.at(lead).is(denies) && !strings.Contains(r.gap(lead+1), ":") && (r.spelling(lead) != "t" || r.gap(lead) == "'") {
		return true
	}
	// Python clients print "429 None" for a reply with no length.
	return r.at(next).is(deniedAfter) && (r.spelling(next) != "None" || !r.at(last).is(number)) || r.spelling(next) == "0" && r.endsTally(next)
}

// endsTally says whether a number is a count of what came before it.
func (r *Reader) endsTally(i int) bool {
	rest := r.rest(i)
	if rest == "" || strings.IndexByte(",;)}", rest[0]) >= 0 {
		return true
	}
	nextField := rest[0] == ' ' && (strings.HasPrefix(r.rest(i+1), "=") || strings.HasPrefix(r.rest(i+1), ":") || strings.HasPrefix(r.rest(i+1), "_"))
	return nextField || r.spelling(i+1) == "건" || r.spelling(i) == "0" && (rest[0] == ' ' || isHangul(rest[0]))
}

// isSupposed says whether the words from first to last are in a condition, a policy or a tally.
func (r *Reader) isSupposed(first, last int) bool {
	lead, next := r.lead(first), r.successor(last)
	switch before, after := r.at(lead), r.at(next); {
	case before.is(supposes), before.is(upon|retry) && r.find(setting, 0, lead) >= 0 && !before.is(retrying):
		return true
	case r.spelling(lead) == "0" && r.gap(lead+1) == " ":
		return r.spelling(lead-1) == "with" || r.spelling(lead-1) == "INFO" || strings.ContainsAny(r.gap(lead), ",:]")
	case after.is(supposedAfter):
		return true
	case after.is(number):
		return r.spelling(next+1) == "건" || strings.ContainsAny(r.gap(next), ":=") && r.endsTally(next) && !r.couldBeStatus(next)
	}
	return false
}

// isListed says whether a status is one of a list of failures.
func (r *Reader) isListed(i int) bool {
	next, previous := i+1, r.lead(i)
	if r.at(next).is(joiner) {
		next++
	}
	if r.at(previous).is(joiner) {
		previous--
	} else if previous < 0 && r.gapIsOnly(i, " ,|") {
		previous = i - 1
	} else {
		previous = -1
	}
	isFailure := func(i int) bool { return r.couldBeStatus(i) && r.spelling(i) >= "400" }
	return isFailure(previous) || isFailure(next) && r.gapIsOnly(next, " ,|") && (next > i+1 || r.gap(next) != " ")
}
