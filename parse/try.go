package parse

import (
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"

	"ratetop/model/call"
	"ratetop/parse/amount"
	"ratetop/parse/record"
	"ratetop/parse/secret"
)

// tryNumbering says what one line shows of how its job numbers the tries of a request.
type tryNumbering uint8

const (
	fromOne    tryNumbering = iota // Call.Attempt is right as it is
	fromZero                       // the line has attempt 0
	fromEither                     // Call.Attempt is as logged
)

// readTry sets what a line says of which try a call is, and of what request.
func readTry(c *call.Call, r *record.Record, note *callNote) {
	if hash := r.Get(record.BodyHash); c.FirstTry == 0 && !secret.Masked(hash) {
		c.FirstTry = max(uint32(xxhash.Sum64String(hash)), 1)
	}
	attempt, numbered := tryNumber(r.Get(record.Attempt))
	retries, counted := tryNumber(r.Get(record.Retries))
	switch {
	case counted && !r.Mapped(record.Attempt) && (retries > 0 || !numbered): // an SDK's 0 may be within the caller's own retry
		c.Attempt = retries + 1
	case !numbered:
	case attempt == 0:
		c.Attempt, note.try = 1, fromZero
	default:
		c.Attempt, note.try = attempt, fromEither
	}
}

// tryNumber reads "2" or "2/5". It leaves room to add 1.
func tryNumber(text string) (uint8, bool) {
	text, _, _ = strings.Cut(text, "/")
	n, ok := amount.Number(text)
	return uint8(min(n, math.MaxUint8-1)), ok && n == math.Trunc(n)
}

// tries remembers the jobs of a source that number their tries from 0. A first try comes before a second, so that
// shows in time.
type tries struct{ fromZero map[string]bool }

// maxRemembered caps the jobs in tries, and the limits in refills.
const maxRemembered = 1024

func (t *tries) number(c *call.Call, numbering tryNumbering) {
	job := c.Caller.Value().Job
	switch {
	case numbering == fromEither:
		if t.fromZero[job] {
			c.Attempt++
		}
	case t.fromZero == nil:
		t.fromZero = map[string]bool{job: true}
	case len(t.fromZero) < maxRemembered:
		t.fromZero[job] = true
	}
}
