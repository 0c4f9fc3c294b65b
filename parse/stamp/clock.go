package stamp

import (
	"strings"
	"time"
)

// clock is a time of day with whatever follows it.
type clock struct {
	hour, minute, second, nanos int
	offset                      int            // seconds east of UTC
	place                       *time.Location // the zone that follows by name, or nil
	year                        int            // asctime puts it last
	fine, zoned, twelveHour     bool
}

// findClock finds the first H:MM:SS. Outside a line, H:MM will do.
func findClock(s string, inLine bool) (start int, c clock, ok bool) {
	for i := 1; i+2 < len(s) && i < searchWidth; i++ {
		if s[i] != ':' || !isDigit(s[i-1]) || digits(s[i+1:]) != 2 {
			continue
		}
		start = i - 1
		if start > 0 && isDigit(s[start-1]) {
			start--
		}
		if start > 0 && isDigit(s[start-1]) {
			continue
		}
		c = clock{hour: int(s[i-1] - '0'), minute: two(s[i+1:])}
		if start < i-1 {
			c.hour = two(s[start:])
		}
		rest := s[i+3:]
		if len(rest) >= 3 && rest[0] == ':' && digits(rest[1:]) >= 2 {
			c.second, rest = two(rest[1:]), rest[3:]
		} else if inLine {
			continue
		}
		c.finish(rest)
		return start, c, true
	}
	return 0, c, false
}

// finish reads what can follow the seconds: a fraction, AM or PM, a zone, a year.
func (c *clock) finish(s string) {
	if len(s) > 1 && (s[0] == '.' || s[0] == ',' || s[0] == ':') {
		// After a comma or a colon, anything but milliseconds or microseconds is the next field.
		if n := digits(s[1:]); n > 0 && (s[0] == '.' || n == 3 || n == 6) {
			scale := 100_000_000
			for _, b := range []byte(s[1 : 1+min(n, 9)]) {
				c.nanos += int(b-'0') * scale
				scale /= 10
			}
			c.fine = true
			s = s[1+n:]
		}
	}
	if s != "" && s[0] == 'Z' {
		c.zoned = true
		return
	}
	if c.readOffset(s) || s == "" {
		return
	}
	s = strings.TrimLeft(s, " \u202f")
	if half := strings.ToUpper(s[:min(len(s), 2)]); (half == "AM" || half == "PM") && wordEnds(s, 2) {
		c.setHalf(half == "PM")
		s = strings.TrimLeft(s[2:], " ")
	}
	s = c.readZone(s)
	if c.place == nil && !c.readOffset(s) && digits(s) == 4 && s[0] == '2' && s[1] == '0' && (len(s) == 4 || s[4] == ']' || s[4] == ' ' || s[4] == ':') {
		c.year = two(s)*100 + two(s[2:])
	}
}

// readZone reads KST, UTC+9 or Asia/Seoul, and returns what follows a bare abbreviation.
func (c *clock) readZone(s string) string {
	if len(s) > 1 && (s[0] == '(' || s[0] == '[') {
		if name, _, closed := strings.Cut(s[1:min(len(s), maxZoneName)], closing[s[0]]); closed && !strings.Contains(name, " ") {
			c.readOffset(c.readZone(name))
		}
		return s
	}
	if c.place = leadingPlace(s); c.place != nil {
		c.zoned = true
		return ""
	}
	for _, z := range zoneNames {
		rest, ok := strings.CutPrefix(s, z.name)
		if !ok || !wordEnds(s, len(z.name)) {
			continue
		}
		c.zoned, c.offset = true, z.hours*3600
		if seconds, length := leadingOffset(rest); length > 0 {
			c.offset, rest = seconds, rest[length:]
		}
		return strings.TrimLeft(rest, " ")
	}
	return s
}

// maxZoneName is more bytes than any zone's name has, with its brackets.
const maxZoneName = 36

var closing = [256]string{'(': ")", '[': "]"}

func wordEnds(s string, n int) bool { return len(s) == n || !isLetter(s[n]) }

func (c *clock) setHalf(afternoon bool) {
	c.twelveHour = true
	if c.hour <= 12 {
		c.hour %= 12
		if afternoon {
			c.hour += 12
		}
	}
}

// readOffset reads +09:00, +0900 or, with no space before it, +09.
func (c *clock) readOffset(s string) bool {
	spaced := s != "" && s[0] == ' '
	if spaced {
		s = s[1:]
	}
	seconds, length := leadingOffset(s)
	if length < len("+09") || length == len("+09") && spaced {
		return false
	}
	c.zoned, c.offset = true, seconds
	return true
}
