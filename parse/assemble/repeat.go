package assemble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/parse/format"
	"ratetop/parse/prose"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

const (
	// repeatWithin is how soon a second line about a response follows the first. Few clients retry sooner.
	repeatWithin = 500 * time.Millisecond
	// maxUntimedBack is how many responses back a line with no time can reach.
	maxUntimedBack = 8
)

var repeatOfOpenResponse = rule{
	name: "another statement's line about a response that was told in fragments",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		if !j.mayRepeat(f) {
			return false
		}
		x := j.repeated(f)
		if x != nil {
			j.join(x, f)
		}
		return x != nil
	},
	sample: "2026-12-25 15:00:00.1 INFO GET https://h/a 429\n2026-12-25 15:00:00.2 ERROR sync failed: HTTP 429, try again in 3s",
	want:   "429 /a wait 3s",
}

// mayRepeat is false for a line within a dump, and for a client's own trace after a request: that is its answer.
func (j *Joiner) mayRepeat(f *Fragment) bool {
	x := j.previous(f)
	afterRequest := x != nil && !x.answered && x.request != 0
	isTrace := !f.Role.IsProse() && !f.Role.OnlyRepeats() && f.Request == 0
	return !f.Nested && (!afterRequest || !isTrace)
}

// repeated returns the latest open response that the fragment can be one more mention of, or nil.
func (j *Joiner) repeated(f *Fragment) *exchange {
	timed := f.at().At != 0
	for i, x := range slices.Backward(j.open) {
		if timed && x.loggedBy[0] == f.Statement { // a shortcut: in a busy log nearly all are
			continue
		}
		if f.Role == format.Prose && x.loggedBy[0] == f.Statement { // this statement begins responses, so it repeats no earlier one
			break
		}
		sameRequest := x.request == 0 || f.repeatsRequest(x.request, x.path)
		if sameRequest && !x.loggedBy.has(f.Statement) && x.fits(f) && j.inTime(x, f) && (timed || !x.startsLike(f)) && agree(&f.Record, &x.Record) &&
			!x.differs(f) {
			return x
		}
		// With no times to go by, prose can only speak of the latest responses of its status.
		if !timed && (f.Role.IsProse() && !x.fits(f) || len(j.open)-i >= maxUntimedBack) {
			break
		}
	}
	return nil
}

// inTime says whether a fragment comes soon enough to repeat a response.
func (j *Joiner) inTime(x *exchange, f *Fragment) bool {
	switch {
	case f.endsRetriesOf(x.Mention.Sequel, x.at()):
		return false
	case x.near(f.at()):
		return true
	case f.Role == format.StatusLine:
		return x.hasBody() && x == j.current
	case f.Role == format.AfterBody:
		return f.at().At.Sub(x.at().At).Abs() <= answerWithin
	}
	return false
}

// endsRetriesOf says whether the fragment is the outcome of a retry that an earlier line announced, and so another call.
func (f *Fragment) endsRetriesOf(sequel prose.Sequel, announced stamp.Stamp) bool {
	isFinal := f.Role == format.Exception || f.Sequel == prose.GivesUp
	return isFinal && sequel == prose.WaitsFirst && announced.At != 0 && f.at().At.Sub(announced.At) > recordWithin
}

// fits says whether a mention can be of this response, by its status and by the wait that it quotes.
func (x *exchange) fits(f *Fragment) bool {
	bothRefused := x.Mention.Refused && f.Refused && (x.status == record.Unnumbered || f.Status == record.Unnumbered)
	otherWait := f.Wait != 0 && x.Mention.Wait != 0 && (f.Wait-x.Mention.Wait).Abs() >= time.Second
	return (bothRefused || sameStatus(x.status, f.Status)) && !otherWait
}

// differs says whether a line with its own time tells of another failure, as when a program falls back to a second
// provider. A line with no time is part of a stack trace, where each exception words the same failure anew.
func (x *exchange) differs(f *Fragment) bool {
	if !record.IsFailure(f.Status) || f.Own.At == 0 && f.at().At != 0 || f.Role == format.Exception {
		return false
	}
	if a, b := x.Record.Get(record.Model), f.Record.Get(record.Model); !strings.Contains(a, b) && !strings.Contains(b, a) {
		return true
	}
	told := cmp.Or(x.Record.Get(record.Body), x.Mention.Text)
	return prose.Differ(told, f.Text) || prose.SameLead(x.Mention.Text, f.Text, f.Status.String())
}

// startsLike says whether two lines of prose start with the same three words. Where no time tells them apart, that shows
// one statement, though its values have more words in one line than in the other.
func (x *exchange) startsLike(f *Fragment) bool {
	if !f.Role.IsProse() || !x.Mention.Role.IsProse() || f.Role == format.Exception {
		return false
	}
	first, words := x.Mention.Text, 0
	for i := 1; i < min(len(first), len(f.Text)) && first[i-1] == f.Text[i-1] && words < 3; i++ {
		if first[i-1] >= 'A' && first[i] == ' ' && f.Text[i] == ' ' {
			words++
		}
	}
	return words == 3
}
