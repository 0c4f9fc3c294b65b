package stamp

import "strings"

// clock is a time of day with whatever follows it.
type clock struct {
	hour, minute, second, nanos int
	offset                      int // seconds east of UTC
	year                        int // asctime puts it last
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

var zoneNames = []struct {
	name  string
	hours int
}{{"UTC", 0}, {"GMT", 0}, {"KST", 9}, {"JST", 9}, {"PST", -8}, {"PDT", -7}, {"EST", -5}, {"EDT", -4}, {"CEST", 2}, {"CET", 1}}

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
	for _, z := range zoneNames {
		if rest, ok := strings.CutPrefix(s, z.name); ok && wordEnds(s, len(z.name)) {
			c.zoned, c.offset, s = true, z.hours*3600, strings.TrimLeft(rest, " ")
			break
		}
	}
	if !c.readOffset(s) && digits(s) == 4 && s[0] == '2' && s[1] == '0' && (len(s) == 4 || s[4] == ']' || s[4] == ' ' || s[4] == ':') {
		c.year = two(s)*100 + two(s[2:])
	}
}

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
	if len(s) < 3 || s[0] != '+' && s[0] != '-' {
		return false
	}
	minutes := 0
	switch n := digits(s[1:]); {
	case n == 4:
		minutes = two(s[3:])
	case n == 2 && len(s) >= 6 && s[3] == ':':
		minutes = two(s[4:])
	case n != 2 || spaced:
		return false
	}
	if two(s[1:]) > 14 || minutes > 59 {
		return false
	}
	c.zoned, c.offset = true, two(s[1:])*3600+minutes*60
	if s[0] == '-' {
		c.offset = -c.offset
	}
	return true
}
