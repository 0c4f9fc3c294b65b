package parse

import (
	"time"

	"ratetop/model/call"
)

const (
	// rememberedRows is how many requests of an export can lie between two rows of one.
	rememberedRows = 4096
	// maxRequestSpan is how long a function can run and go on printing.
	maxRequestSpan = 15 * time.Minute
	// sameMoment is how far apart two layers of a platform can log one request.
	sameMoment = 500 * time.Millisecond
)

// requestRows makes one call of the rows that an export has for one request: a platform repeats the request's id and
// status on each line that its handler printed. Tries that share a trace's id stay apart, since each has a duration
// or the same words.
type requestRows struct {
	latest *[rememberedRows]requestRow
	timed  bool // some row has had a duration
}

type requestRow struct {
	requestKey
	at      call.Instant
	took    time.Duration
	timed   bool
	wording uint32
}

type requestKey struct {
	id, request uint64
	status      call.Status
	attempt     uint8
}

// repeats reports whether a call is another row of a request that has been counted.
func (r *requestRows) repeats(c *call.Call, note *callNote) bool {
	if r.latest == nil {
		r.latest = new([rememberedRows]requestRow)
	}
	row := requestRow{requestKey{c.ID, c.Request, c.Status, c.Attempt}, c.Time, c.Duration, c.Duration >= 0 || note.unitless >= 0, note.wording}
	r.timed = r.timed || row.timed
	earlier := &r.latest[(c.ID^c.ID>>16)%rememberedRows]
	if earlier.requestKey == row.requestKey {
		gap := row.at.Sub(earlier.at).Abs()
		onlyPrinted := r.timed && (!row.timed || !earlier.timed) && gap <= maxRequestSpan
		if onlyPrinted || row.wording != earlier.wording && gap <= max(row.took, earlier.took, sameMoment) {
			if row.timed {
				*earlier = row
			}
			return true
		}
	}
	*earlier = row
	return false
}

// wordingOf stands for the words of a row that have no digit, and is never 0.
func wordingOf(row string) uint32 {
	const prime = 16777619
	var all, word uint32
	var seen byteClass
	for _, b := range []byte(row) {
		switch class := byteClasses[b]; {
		case class&(letter|digit) != 0: // one branch for both, as an id mixes them at random
			word = (word ^ uint32(b)) * prime
			seen |= class
		case class != dash:
			if seen == letter {
				all = (all ^ word) * prime
			}
			word, seen = 0, 0
		}
	}
	return all | 1
}

// A byteClass is what a byte is within a word. It is 0 for one that ends a word.
type byteClass uint8

const (
	letter byteClass = 1 << iota
	digit
	dash
)

var byteClasses = func() (classes [256]byteClass) {
	for i := range classes {
		switch b := byte(i); {
		case b|0x20-'a' < 26 || b >= 0x80:
			classes[i] = letter
		case b-'0' <= 9:
			classes[i] = digit
		case b == '-':
			classes[i] = dash
		}
	}
	return classes
}()
