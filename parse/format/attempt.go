package format

import (
	"cmp"
	"strconv"
	"strings"

	"ratetop/parse/record"
)

// The SDKs that Stainless generates, OpenAI's and Anthropic's among them, start each message about one attempt with
// the same tag: [log_7c008d], or [log_7c008d, retryOf: log_e5aded], which names the request's first attempt.
const attemptMark, firstTryMark, attemptDigits = "[log_", ", retryOf: log_", 6

// attemptAfter returns a number for the attempt whose id follows a mark, or 0.
func attemptAfter(mark, tag string) uint32 {
	_, id, _ := strings.Cut(tag, mark)
	if len(id) <= attemptDigits || id[attemptDigits] != ']' && id[attemptDigits] != ',' {
		return 0
	}
	n, err := strconv.ParseUint(id[:attemptDigits], 16, 32)
	if err != nil {
		return 0
	}
	return uint32(n) + 1
}

// tagged emits a message that has an attempt's tag, and reports whether it had one. The record holds the line's fields.
func (s *Scanner) tagged(message, line string) bool {
	attempt := attemptAfter(attemptMark, message)
	if attempt == 0 {
		return false
	}
	_, rest, _ := strings.Cut(message[strings.Index(message, attemptMark):], "] ")
	m := Mention{Kind: Details}
	outcome, isOutcome := s.match(outcomes, rest)
	switch {
	case isOutcome:
		m = outcome
	case strings.HasPrefix(rest, "sending request"):
		m.Kind = Request
	case strings.HasPrefix(rest, "connection timed out"), strings.HasPrefix(rest, "connection failed"):
		s.rec.Put(record.Status, "0")
		m.Kind, m.Role = Response, Echo
	case !strings.HasPrefix(rest, "response start") && !strings.HasPrefix(rest, "response error"):
		m.Kind = Body
	case s.rec.Has(record.Status):
		m.Kind = Response
	}
	m.Attempt, m.Text = attempt, line
	m.FirstTry = cmp.Or(attemptAfter(firstTryMark, message), attempt)
	s.emit(m)
	return true
}

// outcomes are the traces that follow a tag.
var outcomes = []trace{
	{name: "stainless", cue: " with status ", pattern: pattern(`^(?P<method>[A-Za-z]{3,7}) URL \w+ with status STATUS in DURATION`),
		sample: `[log_7c008d] post https://h/x failed with status 429 in 11ms - retrying, 4 attempts remaining`},
}
