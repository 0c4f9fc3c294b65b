package prose

import (
	"strconv"
	"strings"
	"time"
)

// maxWait is longer than any quota's window.
const maxWait = 400 * 24 * time.Hour

// wait returns the first wait that the server asked for, or 0. The client's own backoff has other words.
func (r *Reader) wait() time.Duration {
	for i, w := range r.words {
		if !w.is(number) {
			continue
		}
		cue := r.waitCue(i)
		seconds, next := r.span(i)
		if next == i && cue.is(bareSeconds|quotedWait) && !r.isQuantity(i) && !strings.HasPrefix(r.rest(i), "/") {
			seconds = r.amount(i)
		}
		asked := cue.is(waitBefore|quotedWait) || r.at(next).is(waitAfter) || r.isServersRetry(i)
		if asked && seconds > 0 && seconds <= maxWait.Seconds() {
			return time.Duration(seconds*1e6+0.5) * time.Microsecond
		}
	}
	return 0
}

// isServersRetry says whether "retry in" before a number is the server's own words. Mostly they are the client's.
func (r *Reader) isServersRetry(i int) bool {
	if !r.at(i-2).is(retry) || r.at(i-2).is(retrying) || r.spelling(i-1) != "in" {
		return false
	}
	before := r.text[:r.at(i).start]
	return r.has(asksWait) || strings.LastIndex(before, `{"`) > strings.LastIndexByte(before, '}')
}

// waitCue returns the word that introduces the number at i.
func (r *Reader) waitCue(i int) word {
	if !r.gapIsOnly(i, " \t\n:=_~(\"'\\") {
		return word{}
	}
	switch r.spelling(i - 1) {
	case "about", "approximately", "for", "of", "is", "seconds": // retry_delay { seconds: 27 }
		i--
	}
	cue := r.at(i - 1)
	if cue.is(quotedWait) && !strings.ContainsAny(r.gap(i), `{`) && (r.gap(i) == "" || !strings.ContainsAny(r.gap(i)[:1], `\"'`) || r.spelling(i+1) != "s") {
		return word{}
	}
	return cue
}

// span reads a length of time in seconds, such as 7m12.48s or "1 minute and 5 seconds", and returns the word after it.
func (r *Reader) span(i int) (seconds float64, next int) {
	for r.at(i).is(number) && r.at(i+1).is(timeUnit) && r.gapIsOnly(i+1, " ") {
		seconds += r.amount(i) * float64(r.at(i+1).value)
		i += 2
		if r.at(i).is(joiner) && r.at(i+1).is(number) {
			i++
		} else if !r.gapIsOnly(i, " ") {
			break
		}
	}
	return seconds, i
}

// amount returns a number's value, or 0 for a date, an address or the like.
func (r *Reader) amount(i int) float64 {
	n, err := strconv.ParseFloat(strings.ReplaceAll(r.spelling(i), ",", ""), 64)
	if err != nil || !r.at(i).is(number) {
		return 0
	}
	return n
}

// Sequel is what a line that tells of a failure says the client does next.
type Sequel uint8

// The sequels.
const (
	Unsaid     Sequel = iota
	Retries           // it may have served its wait already
	WaitsFirst        // it retries after a wait that starts now
	GivesUp
)

// Sequel reads the message of a failure. "(retry 2)" is none: that is the outcome of a retry.
func (r *Reader) Sequel() Sequel {
	if r.has(givesUp) {
		return GivesUp
	}
	if r.has(backoff) {
		return WaitsFirst
	}
	first := r.find(retry|retrying, 0, len(r.words))
	if first < 0 {
		return Unsaid
	}
	onlyNumbers := first == 0
	for i := first + 1; i < len(r.words); i++ {
		if r.spelling(i-1) == "in" && r.at(i).is(number) {
			return WaitsFirst
		}
		onlyNumbers = onlyNumbers && r.at(i).is(number)
	}
	if r.has(retrying) || onlyNumbers || strings.HasSuffix(r.text, "재시도") {
		return Retries
	}
	return Unsaid
}
