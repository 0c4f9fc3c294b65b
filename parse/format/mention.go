package format

import (
	"time"

	"ratetop/parse/prose"
)

// A Mention is what a line, or a part of one, has to do with a call.
type Mention struct {
	Kind    Kind
	Role    Role
	Format  string
	Text    string // the line inside its wrappers
	Problem string // why it is Malformed

	// Statement is a hash that stands for the log statement that wrote the line. A statement logs each response once,
	// so two lines from one statement are two calls, however alike.
	Statement uint32
	Attempt   uint32        // stands for the tag that a client puts on every line about one attempt, or is 0
	FirstTry  uint32        // the Attempt that this one retries, or its own
	Wait      time.Duration // that its words say the server asked for, or 0
	Sequel    prose.Sequel
	Refused   bool // its words say that the call was over a limit
	Nested    bool // it is an indented line within a dump of an object
}

// Kind says which part of an exchange a mention tells of.
type Kind uint8

// The kinds of mention.
const (
	Response Kind = iota
	Request       // with no status yet
	Details       // headers or fields of the request or response nearby
	Body          // of the response before it
	Boundary      // the end of the lines that belong together
	Malformed
)

// Role says what sort of line a mention is, which decides how it is joined to others.
type Role uint8

// The roles. Those from Prose on are prose.
const (
	Plain      Role = iota // a client's trace, or named fields
	Complete               // a record of a call, which needs no other line
	StatusLine             // the start of a response, which headers and a body may follow
	AfterBody              // written once the body is read, which can be long after the status came
	Echo                   // a trace that can only repeat a response
	Prose                  // running text, such as an error's message
	Exception              // the head of a stack trace
	CodeInBody             // "code": 429 on a line of a body, which can only repeat a response
	TooLarge               // words that say the error on the line above was about a message's size
)

// IsProse says whether the line is running text, whose layout is no guide to what it tells of.
func (r Role) IsProse() bool { return r >= Prose }

// OnlyRepeats says whether the line can repeat a response but never be one.
func (r Role) OnlyRepeats() bool { return r == Echo || r == CodeInBody }
