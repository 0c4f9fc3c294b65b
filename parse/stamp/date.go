package stamp

import (
	"strconv"
	"strings"
	"time"
)

type date struct{ year, month, day int }

// valid refuses the years that only a wrong or zero clock gives, and those that model.Instant cannot hold.
func (d date) valid() bool {
	if d.year < 1980 || d.year > 2200 || d.month < 1 || d.month > 12 || d.day < 1 || d.day > 31 {
		return false
	}
	return d.day <= 28 || time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC).Day() == d.day
}

var months = [...]string{"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december"}

// month reads a month's English name, whole or cut to three letters or more. It gives 0 for any other word.
func month(word string) int {
	if len(word) < 3 {
		return 0
	}
	for i, name := range &months {
		if word[0]|0x20 == name[0] && word[1]|0x20 == name[1] && word[2]|0x20 == name[2] &&
			(len(word) == 3 || len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])) {
			return i + 1
		}
	}
	return 0
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// A part is a number or a month's name.
type part struct {
	value  int
	width  int  // digits; 0 for a name
	before byte // the byte in front of it
}

type finding uint8

const (
	absent finding = iota
	present
	ambiguous
)

// dateBefore reads the date that ends where the clock starts. Its year is 0 when the log leaves it out.
func (r *Reader) dateBefore(s string, c *clock) (date, finding) {
	if strings.HasSuffix(s, "오전 ") || strings.HasSuffix(s, "오후 ") {
		c.setHalf(strings.HasSuffix(s, "오후 "))
	}
	p := lastParts(s)
	x, y, z := p[0], p[1], p[2]
	small := func(p part) bool { return p.width == 1 || p.width == 2 }
	name := func(p part) bool { return p.width == 0 && p.value > 0 }
	switch {
	case x.width == 4 && (small(y) || name(y)) && small(z):
		return date{x.value, y.value, z.value}, present
	case name(x) && small(y) && z.width == 4:
		return date{z.value, x.value, y.value}, present
	case small(x) && name(y) && z.width == 4:
		return date{z.value, y.value, x.value}, present
	case small(x) && name(y) && z.width == 2 && z.before != ' ':
		return date{2000 + z.value, y.value, x.value}, present
	case small(x) && small(y) && z.width == 4:
		return r.dayAndMonth(x.value, y.value, z, c)
	case small(x) && small(y) && z.width == 2 && y.before == z.before && z.before != ' ':
		if r.Order == AnyOrder && !c.twelveHour {
			return date{}, ambiguous // any of the three could be the year
		}
		z.value += 2000
		return r.dayAndMonth(x.value, y.value, z, c)
	case name(y) && small(z), y.width == 2 && z.width == 2 && z.before == '-':
		return date{0, y.value, z.value}, present
	case z.width == 8:
		return date{z.value / 10000, z.value / 100 % 100, z.value % 100}, present
	case z.width == 4 && strings.IndexByte("IWEF", z.before) >= 0: // klog
		return date{0, z.value / 100, z.value % 100}, present
	}
	return date{}, absent
}

func (r *Reader) dayAndMonth(a, b int, year part, c *clock) (date, finding) {
	switch {
	case a > 12, r.Order == DayFirst && b <= 12, r.Order == AnyOrder && year.before == '.':
		return date{year.value, b, a}, present
	case b > 12, a == b, r.Order == MonthFirst, c.twelveHour:
		return date{year.value, a, b}, present
	}
	return date{}, ambiguous
}

// lastParts returns the last three parts of s that no other word separates.
func lastParts(s string) (p [3]part) {
	for i := 0; i < len(s); {
		next := part{before: ' '}
		if i > 0 {
			next.before = s[i-1]
		}
		n := digits(s[i:])
		if n > 0 {
			next.width = n
			next.value, _ = strconv.Atoi(s[i : i+min(n, 9)])
		} else {
			for i+n < len(s) && isLetter(s[i+n]) {
				n++
			}
			next.value = month(s[i : i+n])
		}
		switch word := s[i : i+n]; {
		case next.width > 0 || next.value > 0:
			p = [3]part{p[1], p[2], next}
		case n > 0 && word != "T" && word != "at" && word != "th":
			p = [3]part{}
		}
		i += max(n, 1)
	}
	return p
}
