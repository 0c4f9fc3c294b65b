// Package amount reads numbers and lengths of time as logs, spreadsheets and people write them.
package amount

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxDigits is how many digits of a whole number a float64 holds exactly.
const maxDigits = 15

// Plain reads decimal digits with an optional fraction, as a protocol has them: no sign, exponent or groups.
func Plain(s string) (float64, bool) {
	var all uint64
	point := 0
	for i := range len(s) {
		switch b := s[i]; {
		case isDigit(b) && (i < maxDigits || point > 0):
			all = all*10 + uint64(b-'0')
		case b == '.' && i > 0 && point == 0:
			point = i
		default:
			return 0, false
		}
	}
	switch {
	case point == 0:
		return float64(all), s != ""
	case len(s) <= maxDigits: // both are exact, so their quotient is rounded as the library would round it
		return float64(all) / math.Pow10(len(s)-point-1), true
	}
	n, err := strconv.ParseFloat(s, 64)
	return n, err == nil
}

// Number reads a number that is not negative: 1500.0, 1,500, 1 500, 1.234,5, 2,5, 1.2e3 or １５００.
// A lone comma before three digits groups them, and a lone point never does.
func Number(s string) (float64, bool) {
	if n, ok := Plain(s); ok {
		return n, true
	}
	s = strings.TrimPrefix(strings.TrimSpace(Narrow(s)), "+")
	if s == "" || !isDigit(s[0]) || !isDigit(s[len(s)-1]) {
		return 0, false
	}
	switch {
	case strings.ContainsAny(s, ":-") && !strings.ContainsAny(s, "eE"): // spares dates and times the patterns
		return 0, false
	case scientific.MatchString(s):
		n, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
		return n, err == nil && n < 1e15
	case commaGroups.MatchString(s):
		s = strings.ReplaceAll(s, ",", "")
	case pointGroups.MatchString(s):
		s = strings.ReplaceAll(s, ".", "")
	case spaceGroups.MatchString(s):
		s = withoutSpaces.Replace(s)
	}
	return Plain(strings.Replace(s, ",", ".", 1))
}

var (
	scientific    = regexp.MustCompile(`^\d+([.,]\d+)?[eE][+-]?\d+$`)
	commaGroups   = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	pointGroups   = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}((\.\d{3})+|(\.\d{3})*,\d+)$`)
	spaceGroups   = regexp.MustCompile(`^[1-9]\d{0,2}([ '\x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
	withoutSpaces = strings.NewReplacer(" ", "", "'", "", "\u00a0", "", "\u202f", "")
)

// TwoWays says whether a number's only mark is the given one, and could either group digits or start a fraction:
// 1.500 is 1.5 in Seoul and 1500 in Berlin.
func TwoWays(s string, mark byte) bool {
	at := len(s) - len(".000")
	return at >= 1 && at <= 3 && s[at] == mark && s[0] != '0' && digits(s) == at && digits(s[at+1:]) == 3
}

// Narrow respells full-width digits, commas and points in ASCII.
func Narrow(s string) string {
	if !strings.Contains(s, fullWidthPrefix) {
		return s
	}
	return strings.Map(func(c rune) rune {
		if c >= '０' && c <= '９' || c == '，' || c == '．' {
			return c - '０' + '0'
		}
		return c
	}, s)
}

// fullWidthPrefix is the bytes that each of those starts with.
const fullWidthPrefix = "\xef\xbc"

// StartsWithDigit says whether a text starts with a digit of either width.
func StartsWithDigit(s string) bool {
	return s != "" && isDigit(s[0]) || s >= "０" && s < "："
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// digits counts those that a text starts with.
func digits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
