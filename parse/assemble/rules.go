package assemble

import "ratetop/parse/format"

// A rule is one way in which a line relates to earlier lines. It has a function for fragments, for complete calls, or
// for both.
//
// Rules see only the lines that package format makes a Mention of. Scanner.text there decides which running text is one,
// and of what kind. It drops a line that has no status, request, known field or words about a limit.
type rule struct {
	name string

	kind     format.Kind                   // of the fragments that it is tried on
	fragment func(*Joiner, *Fragment) bool // reports whether it has dealt with the fragment
	call     func(*Joiner, Call) verdict

	sample string // a log in which the rule applies
	want   string // the calls in the sample: of each its status, and its path and wait if it has them, as "429 /a wait 3s; 200"
}

// anyKind makes a rule apply to fragments of every kind.
const anyKind = format.Malformed + 1

// A verdict is what a rule makes of a complete call.
type verdict uint8

const (
	undecided verdict = iota // the next rule is tried
	count
	drop // it is counted already
)

// rules are tried in order, and the first that fits a line deals with it. A fragment that none fits is ignored.
var rules = []rule{
	taggedAttempt,

	// Lines with a status.
	lineOfPage,
	statusInResponse,
	numberInBody,
	repeatOfOpenResponse,
	repeatOfCountedCall,
	recordOfException,
	recordAfterTrace,
	strayEcho,
	retryNotice,
	secondRecord,
	newResponse,

	// Lines without one.
	request,
	strayExplanation,
	messageTooLarge,
	fieldInBody,
	details,
	body,
	boundary,
}
