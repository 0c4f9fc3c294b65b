// Package human words numbers, durations and log text for people.
package human

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Duration words d for a sentence: "120 ms", "2.9 s", "4m38s", "3h05m".
func Duration(d time.Duration) string {
	switch {
	case d < 0:
		return "-" + Duration(-max(d, -math.MaxInt64))
	case d == 0:
		return "0 s"
	case d < time.Second:
		return Number(float64(d)/float64(time.Millisecond)) + " ms"
	case d < 100*time.Second:
		return Number(d.Seconds()) + " s"
	}
	s := int64(d.Round(time.Second) / time.Second)
	switch {
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 48*3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
	return fmt.Sprintf("%d days", s/86400)
}

// Number keeps one decimal below 10 and none above.
func Number(v float64) string {
	if math.Abs(v) < 10 {
		return strconv.FormatFloat(math.Round(v*10)/10, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', 0, 64)
}

// Percent words part as a share of whole.
func Percent[N ~int | ~int64 | ~float64](part, whole N) string {
	return strconv.FormatFloat(100*float64(part)/float64(whole), 'f', 0, 64) + "%"
}

// Count words n of a noun with a regular plural: "1 call", "3 retries".
func Count[N ~int | ~int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ry"), strings.HasSuffix(noun, "ly"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return strconv.FormatInt(int64(n), 10) + " " + noun
}

// List joins names as "a, b and c", naming at most five.
func List(names []string) string {
	const most = 5
	switch n := len(names); {
	case n == 0:
		return ""
	case n == 1:
		return names[0]
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), n-most+1)
	default:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
}

// Clean makes foreign text safe to print: escape sequences go, and control characters, text-direction overrides and
// invalid bytes become spaces or U+FFFD.
func Clean(s string) string {
	const ones = 0x0101010101010101
	plain := 0
	for ; plain+8 <= len(s); plain += 8 {
		// A high bit shows a byte that is below a space, or above a tilde.
		if w := binary.LittleEndian.Uint64([]byte(s[plain : plain+8])); (w|(w+ones)|(w-' '*ones))&(0x80*ones) != 0 {
			break
		}
	}
	for plain < len(s) && s[plain]-' ' < 0x7f-' ' {
		plain++
	}
	if plain == len(s) {
		return s
	}
	if strings.IndexByte(s, 0x1b) >= 0 {
		s = ansi.Strip(s)
	}
	return strings.Map(func(r rune) rune {
		if r >= ' ' && r < 0x7f {
			return r
		}
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, s)
}

// ShellWord quotes a word where a shell would not take it as it is.
func ShellWord(word string) string {
	if word == "" || strings.ContainsAny(word, " \n\t'\"$`\\;&|<>()*?[]{}!#~") {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return word
}

// Grouped writes a number whole, with commas between its thousands.
func Grouped(n float64) string {
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
