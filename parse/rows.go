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
	hasDigit := false
	for i := range len(row) {
		switch b := row[i]; {
		case b|0x20-'a' < 26 || b >= 0x80:
			word = (word ^ uint32(b)) * prime
		case b-'0' <= 9:
			hasDigit = true
		case b != '-':
			if word != 0 && !hasDigit {
				all = (all ^ word) * prime
			}
			word, hasDigit = 0, false
		}
	}
	return all | 1
}
