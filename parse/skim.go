package parse

import (
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/stamp"
	"ratetop/parse/view"
)

// A Skimmer finds the times of lines without parsing them, at a fraction of the cost. It is for ruling lines out, so it
// would rather give a time that is too late: any number that could be a Unix time counts as one.
type Skimmer struct {
	clock stamp.Reader
	limit call.Instant // a later number is no time
}

// NewSkimmer returns a skimmer for a log that was last written at the given time.
func (p *Parser) NewSkimmer(written time.Time) *Skimmer {
	s := &Skimmer{clock: p.clock, limit: call.InstantOf(time.Now().Add(day))}
	s.clock.Ref = written
	return s
}

// Latest returns the latest time of any line in text, or zero.
func (s *Skimmer) Latest(text []byte) (latest call.Instant) {
	for line := range strings.Lines(view.String(text)) {
		latest = max(latest, s.timeOf(line))
	}
	return latest
}

// timeOf reads whichever comes first in a line: a time of day with its date, or a Unix time.
func (s *Skimmer) timeOf(line string) call.Instant {
	const unixDigits = 10
	digits := 0
	for i := range len(line) {
		if line[i]-'0' <= 9 {
			digits++
			continue
		}
		switch {
		case line[i] == ':' && digits > 0 && i+3 < len(line) && line[i+3] == ':':
			// Find looks near the start of its text, and a field can be anywhere.
			if at := s.clock.Find(line[strings.LastIndexAny(line[:i], `"[=`)+1:]).At; at != 0 {
				return at
			}
		case digits >= unixDigits:
			if at := s.clock.Parse(line[i-digits : i]).At; at != 0 && at <= s.limit {
				return at
			}
		}
		digits = 0
	}
	return 0
}
