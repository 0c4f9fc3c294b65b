// Package stamp reads the timestamps that logs have, without being told their layout.
package stamp

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"ratetop/model/call"
)

// A Stamp is a time as a log gave it. At is zero when there was none.
type Stamp struct {
	At call.Instant
	Form
	Doubt
}

// A Form is how a time was written. It is a struct of its own since only those of up to four fields stay in registers.
type Form struct {
	Coarse    bool // whole seconds
	Zoned     bool
	Ambiguous bool // day and month could be either way round, so At is zero
}

// Order says how to read 01/02/2026.
type Order uint8

// The orders.
const (
	AnyOrder Order = iota
	DayFirst
	MonthFirst
)

// A Reader holds what a timestamp may leave out. One goroutine uses it.
type Reader struct {
	Zone  *time.Location
	Order Order
	Ref   time.Time // soon after the line was written: gives a missing year or day

	last                 memo
	steadyFrom, steadyTo call.Instant // no time between these is repeated
}

// searchWidth is how far into a line its own timestamp can start.
const searchWidth = 80

// maxDate is how far into a line the clock starts when nothing but a date and a level is before it.
const maxDate = 22

// Parse reads a field that holds only a time: a date in any usual spelling, or a Unix time in s, ms, µs or ns.
func (r *Reader) Parse(s string) Stamp {
	if st, ok := r.Recall(s); ok {
		return st
	}
	if st, ok := r.common(s); ok {
		r.last.keep(s, st)
		return st
	}
	if st, ok := epoch(s); ok {
		return st
	}
	return r.search(s, false)
}

// Find reads the timestamp near the start of a line.
func (r *Reader) Find(line string) Stamp {
	if st, ok := r.common(strings.TrimPrefix(line, "[")); ok {
		return st
	}
	if len(line) > 12 && line[0] == '1' {
		if word, _, _ := strings.Cut(line, " "); len(word) >= 10 {
			if st, ok := epoch(word); ok {
				return st
			}
		}
	}
	return r.search(line, true)
}

// common reads the two layouts that nearly every line has, 2026-12-25T15:04:05 and 25/Dec/2026:15:04:05, by position.
// search gives the same result, more slowly.
func (r *Reader) common(s string) (Stamp, bool) {
	var d date
	switch {
	case len(s) >= 19 && s[4] == '-' && s[7] == '-' && (s[10] == 'T' || s[10] == ' '):
		d, s = date{two(s)*100 + two(s[2:]), two(s[5:]), two(s[8:])}, s[11:]
	case len(s) >= 20 && s[2] == '/' && s[6] == '/' && s[11] == ':':
		d, s = date{two(s[7:])*100 + two(s[9:]), month(s[3:6]), two(s)}, s[12:]
	default:
		return Stamp{}, false
	}
	if s[2] != ':' || s[5] != ':' {
		return Stamp{}, false
	}
	c := clock{hour: two(s), minute: two(s[3:]), second: two(s[6:])}
	c.finish(s[8:])
	st := r.join(d, &c)
	return st, st.At != 0
}

// two reads two digits, or gives a number too large for any part of a date.
func two(s string) int {
	if a, b := s[0]-'0', s[1]-'0'; a <= 9 && b <= 9 {
		return int(a)*10 + int(b)
	}
	return 1 << 20
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func digits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func epoch(s string) (Stamp, bool) {
	n := digits(s)
	if n == 1 && strings.ContainsAny(s, "eE") {
		if f, err := strconv.ParseFloat(s, 64); err == nil && f > 1e9 && f < 9e18 {
			return epoch(strconv.FormatFloat(f, 'f', -1, 64))
		}
	}
	if n < 10 || n > 19 || n%3 != 1 || n < len(s) && (s[n] != '.' || n+1+digits(s[n+1:]) != len(s)) || s[0] > '8' || s[0] == '0' {
		return Stamp{}, false
	}
	var at int64
	places := 0
	for i := 0; i < len(s) && places < 19; i++ {
		if i != n {
			at = at*10 + int64(s[i]-'0')
			places++
		}
	}
	for ; places < 19; places++ {
		at *= 10
	}
	return Stamp{At: call.Instant(at), Form: Form{Coarse: len(s) == 10, Zoned: true}}, true
}

// spokenOf matches the text before a clock that a message speaks of, which is not the time of its line.
var spokenOf = regexp.MustCompile(`(?i)[?&]\S+=\S*$|\b(resets?|until|since|after|before|again|resumes?|expire[sd]|retry)([ _](at|on))?[ :=]\W*(\w+, )?(\d\S*\s?|\w{3}\s){0,4}$`)

// inAccessStamp says whether the text before a clock ends as in an access log: " - user [25/Dec/2026:".
func inAccessStamp(before string) bool {
	n := len(before) - len(" [25/Dec/2026:")
	return n > 0 && before[n:n+2] == " [" && before[n+4] == '/' && strings.Contains(before[:n+1], " - ")
}

func (r *Reader) search(s string, inLine bool) Stamp {
	start, c, ok := findClock(s, inLine)
	if !ok || inLine && start > maxDate && !inAccessStamp(s[:start]) && spokenOf.MatchString(s[:start]) {
		return Stamp{}
	}
	d, found := r.dateBefore(s[:start], &c)
	switch {
	case found == ambiguous:
		return Stamp{Form: Form{Ambiguous: true}}
	case found == absent && start > 12:
		return Stamp{}
	case found == absent:
		return r.latest(&c, func(t time.Time) date { return date{t.Year(), int(t.Month()), t.Day()} }, 0, 1)
	case d.year == 0 && c.year == 0:
		return r.latest(&c, func(t time.Time) date { return date{t.Year(), d.month, d.day} }, 1, 0)
	case d.year == 0:
		d.year = c.year
	}
	return r.join(d, &c)
}

// DaySlack is how far after Ref a time of day can be, and yearSlack a date.
const DaySlack, yearSlack = time.Hour, 48 * time.Hour

// latest completes a date from Ref, going back by years or days while that would put it after Ref, or on no day.
func (r *Reader) latest(c *clock, complete func(time.Time) date, years, days int) Stamp {
	ref := r.Ref.In(r.Zone)
	limit := ref.Add(DaySlack)
	if years > 0 {
		limit = ref.Add(yearSlack)
	}
	const betweenLeapYears = 8
	for back := range betweenLeapYears + 1 {
		if st := r.join(complete(goBack(limit, back*years, back*days)), c); st.At != 0 && !st.At.Time().After(limit) {
			st.Dateless, st.Yearless = days > 0, years > 0
			return st
		}
	}
	return Stamp{}
}

func goBack(t time.Time, years, days int) time.Time {
	if years+days == 0 {
		return t
	}
	return t.AddDate(-years, 0, -days)
}

func (r *Reader) join(d date, c *clock) Stamp {
	if !d.valid() || c.hour > 23 || c.minute > 59 || c.second > 60 {
		return Stamp{}
	}
	zone := r.Zone
	if c.zoned {
		zone = cmp.Or(c.place, time.UTC)
	}
	at := time.Date(d.year, time.Month(d.month), d.day, c.hour, c.minute, c.second-c.offset, c.nanos, zone)
	st := Stamp{At: call.Instant(at.UnixNano()), Form: Form{Coarse: !c.fine, Zoned: c.zoned}}
	if !c.zoned {
		st.At, st.Doubt = r.earlier(at)
	}
	return st
}
