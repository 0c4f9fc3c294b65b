package prose

import (
	"strings"
	"time"

	"ratetop/parse/amount"
)

// wait returns the first wait that the server asked for, or 0. The client's own backoff has other words.
func (r *Reader) wait() time.Duration {
	for i, w := range r.words {
		if !w.is(number) {
			continue
		}
		cue := r.waitCue(i)
		seconds, next := r.span(i)
		if next == i && cue.is(bareSeconds|quotedWait) && !r.isQuantity(i) && !strings.HasPrefix(r.rest(i), "/") {
			seconds = r.figure(i)
		}
		asked := cue.is(waitBefore|quotedWait) || r.at(next).is(waitAfter) || r.isServersRetry(i)
		if d, fits := amount.Of(seconds, time.Second); asked && fits && d > 0 {
			return d.Round(time.Microsecond)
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
	for next = i; r.at(next).is(number) && r.at(next+1).is(timeUnit); next += 2 {
		if r.at(next + 2).is(joiner) {
			next++
		}
	}
	// The words give the end, since a Korean unit runs into its ending.
	start := r.at(i).start
	d, length := amount.LeadingSpan(r.text[start:max(r.at(next-1).end, start)])
	for next > i && r.at(next-1).end > start+length {
		next--
	}
	return d.Seconds(), next
}

// figure returns a number's value, or 0 for a date, an address or the like.
func (r *Reader) figure(i int) float64 {
	if n, ok := amount.Number(r.spelling(i)); ok {
		return n
	}
	return 0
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
