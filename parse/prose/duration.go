package prose

import (
	"net/http"
	"strings"

	"ratetop/parse/record"
)

// waiting marks the words that make a length of time a wait or a backoff.
const waiting = pause | retry | retrying | backoff | waitBefore | waitAfter | quotedWait

// DurationIn reads the message of a record whose status is a field, and returns the call's duration as written, or "".
func (r *Reader) DurationIn(message string) string {
	if !hasNumberWithUnit(message) {
		return ""
	}
	r.emptyText = r.emptyText[:0]
	r.split(message[:min(len(message), maxText)])
	for i := range r.words {
		if r.couldBeStatus(i) {
			return r.duration(i)
		}
	}
	return r.duration(len(r.words))
}

// hasNumberWithUnit spares most messages the splitting. It looks for a digit before the first byte of ms, s, µs or Korean.
func hasNumberWithUnit(text string) bool {
	for i := 1; i < len(text); i++ {
		if b := text[i]; (b == 'm' || b == 's' || b >= 0x80) && (isDigit(text[i-1]) || i > 1 && text[i-1] == ' ' && isDigit(text[i-2])) {
			return true
		}
	}
	return false
}

// duration returns the text that gives the duration of the call whose status is the given word, or "". With no status
// in the text, statusAt is past its last word.
func (r *Reader) duration(statusAt int) string {
	if !r.has(timeUnit) {
		return ""
	}
	status, _ := record.StatusOf(r.spelling(statusAt))
	for i := 0; i < len(r.words); i++ {
		next := r.afterDuration(i)
		if next == i {
			continue
		}
		text := r.text[r.at(i).start:r.at(next-1).end]
		// In "429 (30s)", whole seconds are more likely the wait.
		mayBeWait := status >= 400 && r.at(next-1).value >= 1 && r.gap(next-1) != "µ" && !strings.Contains(text, ".")
		placed := r.followsCallSummary(i, statusAt, http.StatusText(int(status))) || r.precedesStatus(i, next, statusAt) || r.followsFinished(i)
		if (r.followsTimed(i) || placed && !mayBeWait) && !r.isCalledWait(next) {
			return text
		}
		i = next - 1
	}
	return ""
}

// afterDuration returns the word after a length of time that ends in seconds or less, such as 1m2.5s. With none at i,
// it returns i.
func (r *Reader) afterDuration(i int) int {
	if !r.at(i).is(number) || r.gap(i) == "" && i > 0 || strings.ContainsAny(r.spelling(i), ":-") {
		return i
	}
	unit := i + 1
	if r.spelling(unit) == "m" && r.gap(unit) == "" && r.at(unit+1).is(number) && r.gap(unit+1) == "" {
		unit += 2
	}
	isUnit := r.at(unit).is(timeUnit) && r.at(unit).value <= 1 && r.gapIsOnly(unit, " µ")
	if rest := r.rest(unit); !isUnit || rest != "" && (isDigit(rest[0]) || strings.IndexByte("=/_", rest[0]) >= 0) {
		return i
	}
	return unit + 1
}

// durationGap is what may stand between a duration and the rest of a call's summary.
const durationGap = " \t-,|()[]+\"'=>→"

// followsCallSummary says whether only a reason, a request, a size or "in" lies between the status and the word at i.
func (r *Reader) followsCallSummary(i, statusAt int, reasonText string) bool {
	if i <= statusAt || !r.gapIsOnly(i, durationGap) || r.gap(i) == "=" {
		return false
	}
	for j := statusAt + 1; j < i; j++ {
		w := r.at(j)
		isSize := w.is(number) || w.is(counted) && r.at(j-1).is(number) && !w.is(calls|tokens)
		isReason := w.is(reason) || isUpper(r.text[w.start]) && strings.Contains(reasonText, r.spelling(j))
		if !isSize && !isReason && !w.is(method|link|path) && (r.spelling(j) != "in" || j != i-1) {
			return false
		}
	}
	return true
}

// precedesStatus says whether the words from i up to next stand between a request and its status: GET /x 12ms 200.
func (r *Reader) precedesStatus(i, next, statusAt int) bool {
	nextIsStatus := next == statusAt || next+1 == statusAt && r.at(next).is(statusCue)
	return nextIsStatus && statusAt < len(r.words) && r.at(i-1).is(link|path) && r.gapIsOnly(i, durationGap)
}

// followsTimed says whether a word such as "took" introduces the number at i. "wait time" does not.
func (r *Reader) followsTimed(i int) bool {
	isWait := r.at(i-2).is(waiting) && r.gapIsOnly(i-1, " _-")
	return r.at(i-1).is(timed) && r.gapIsOnly(i, " :=(") && !isWait
}

// followsFinished says whether words such as "completed in" introduce the number at i.
func (r *Reader) followsFinished(i int) bool {
	return r.spelling(i-1) == "in" && r.at(i-2).is(finished|link|path) && r.find(waiting, 0, i) < 0
}

// isCalledWait says whether the word at i makes a wait of the length of time before it, as in "2.5s backoff". A word
// with a value of its own does not: "12ms retry_after=3", "12ms retrying in 2s".
func (r *Reader) isCalledWait(i int) bool {
	if r.spelling(i) == "to" || r.spelling(i) == "of" {
		i++
	}
	if !r.at(i).is(waiting) || !r.gapIsOnly(i, " ") {
		return false
	}
	hasValue := r.at(i+1).is(number) && r.gapIsOnly(i+1, " :=") || r.spelling(i+1) == "in" || strings.HasPrefix(r.rest(i), "=")
	return !hasValue || isHangul(r.text[r.at(i).start]) // Korean puts the verb after its length of time
}
