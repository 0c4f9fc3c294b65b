package amount

import (
	"math"
	"strings"
	"time"
)

// MaxSpan is longer than any quota's window. What exceeds it is an overflow, or a date in another unit.
const MaxSpan = 400 * 24 * time.Hour

// Units gives the names of each unit of time, between commas.
var Units = []struct {
	Length time.Duration
	Names  string
}{
	{time.Nanosecond, "ns,nanos,nanoseconds"},
	{time.Microsecond, "us,µs,μs,micros,microseconds,마이크로초"},
	{time.Millisecond, "ms,msec,msecs,millis,millisecond,milliseconds,밀리초"},
	{time.Second, "s,sec,secs,second,seconds,초"},
	{time.Minute, "m,min,mins,minute,minutes,분"},
	{time.Hour, "h,hr,hrs,hour,hours,시간"},
	{24 * time.Hour, "d,day,days"},
}

var unitByName = func() map[string]time.Duration {
	all := map[string]time.Duration{}
	for _, u := range Units {
		for name := range strings.SplitSeq(u.Names, ",") {
			all[name] = u.Length
		}
	}
	return all
}()

// Of returns n units, unless that is over MaxSpan.
func Of(n float64, unit time.Duration) (time.Duration, bool) {
	n *= float64(unit)
	if n <= float64(MaxSpan) {
		return time.Duration(math.Round(n)), true
	}
	return 0, false
}

// Span reads a length of time: 48ms, 1,200 ms, 2,5 s, 1분 30초, PT1.5S or 0:00:01.5. A bare number is in the given
// unit, and is no length of time if that is 0.
func Span(s string, unit time.Duration) (time.Duration, bool) {
	if d, length := LeadingSpan(s); length > 0 && length == len(s) { // nearly every one that has a unit
		return d, true
	}
	if n, ok := Number(s); ok {
		d, fits := Of(n, unit)
		return d, fits && unit != 0
	}
	s = strings.TrimPrefix(strings.TrimSpace(Narrow(s)), "PT")
	if strings.Count(s, ":") == 2 {
		s = strings.Replace(strings.Replace(s, ":", "h", 1), ":", "m", 1) + "s"
	}
	d, length := LeadingSpan(s)
	return d, length > 0 && length == len(s)
}

// LeadingSpan reads the numbers and units that a text starts with, such as 7m12.48s or "1 minute and 5 seconds".
// length is how many bytes they take, and 0 if there are none.
func LeadingSpan(s string) (total time.Duration, length int) {
	previous := MaxSpan
	for at := 0; ; {
		n, unit, size := term(s[at:])
		if size == 0 || unit >= previous {
			return total, length
		}
		d, fits := Of(n, unit)
		if !fits || total+d > MaxSpan {
			return 0, 0
		}
		total += d
		previous = unit
		length = at + size
		if length == len(s) {
			return total, length
		}
		at = len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[length:], " "), "and "))
	}
}

// term reads one number and its unit. size is 0 without them.
func term(s string) (n float64, unit time.Duration, size int) {
	end := digits(s)
	for end > 0 && end < len(s) && (s[end] == '.' || s[end] == ',') && digits(s[end+1:]) > 0 {
		end += 1 + digits(s[end+1:])
	}
	rest := strings.TrimPrefix(s[end:], " ")
	name := 0
	for name < len(rest) && ((rest[name]|0x20)-'a' < 26 || rest[name] >= 0x80) {
		name++
	}
	if end == 0 || name == 0 {
		return 0, 0, 0
	}
	if name < len(rest) && (rest[name] == '=' || rest[name] == '_') { // it names the next field
		return 0, 0, 0
	}
	unit, named := unitByName[strings.ToLower(rest[:name])]
	if !named {
		return 0, 0, 0
	}
	n, ok := Number(s[:end])
	if !ok {
		return 0, 0, 0
	}
	return n, unit, len(s) - len(rest) + name
}
