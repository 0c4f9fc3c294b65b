package report

import (
	"encoding/json"
	"io"
	"math"
	"strconv"
	"time"

	"ratetop/model/human"
	"ratetop/ui/phrase"
)

// encoder streams JSON. A report can have 100,000 keys, for which encoding/json would hold a second copy of
// everything, and take several times as long.
type encoder struct {
	w     io.Writer
	lang  phrase.Lang // of the sentences
	buf   []byte
	comma bool // a value came before, at this depth
	err   error
}

const flushAt = 32 << 10

// begin starts a member of an object, or with no name an element of an array. It returns the buffer, for the
// value to be appended.
func (e *encoder) begin(name string) []byte {
	buf := e.buf
	if e.comma {
		buf = append(buf, ',')
	}
	e.comma = true
	if name != "" {
		buf = append(append(append(buf, '"'), name...), '"', ':')
	}
	return buf
}

// line starts the next value on a line of its own.
func (e *encoder) line() {
	if e.comma {
		e.buf = append(e.buf, ',')
	}
	e.buf, e.comma = append(e.buf, '\n'), false
	if len(e.buf) >= flushAt {
		e.flush()
	}
}

func (e *encoder) flush() {
	if e.err == nil {
		_, e.err = e.w.Write(e.buf)
	}
	e.buf = e.buf[:0]
}

func (e *encoder) finish() error {
	e.buf = append(e.buf, '\n')
	e.flush()
	return e.err
}

func (e *encoder) open(name string, bracket byte) {
	e.buf, e.comma = append(e.begin(name), bracket), false
}

func (e *encoder) close(bracket byte) { e.buf, e.comma = append(e.buf, bracket), true }

func (e *encoder) int(name string, n int64) { e.buf = appendInt(e.begin(name), n) }

// digits holds each number below 1,000 as three digits.
var digits = func() (all [1000][3]byte) {
	for n := range all {
		all[n] = [3]byte{'0' + byte(n/100), '0' + byte(n/10%10), '0' + byte(n%10)}
	}
	return all
}()

func appendInt(buf []byte, n int64) []byte {
	switch {
	case n < 0 || n >= 1000:
		return strconv.AppendInt(buf, n, 10)
	case n < 10:
		return append(buf, digits[n][2])
	case n < 100:
		return append(buf, digits[n][1], digits[n][2])
	}
	return append(buf, digits[n][0], digits[n][1], digits[n][2])
}

// appendRounded keeps three decimals, without zeros at their end. It gives what strconv does, in a fifth of the time.
func appendRounded(buf []byte, v float64) []byte {
	thousandths := math.Round(v * 1000)
	if !(thousandths > 0 && thousandths < 1e15) {
		return strconv.AppendFloat(buf, thousandths/1000, 'f', -1, 64)
	}
	buf = appendInt(buf, int64(thousandths)/1000)
	if rest := uint64(thousandths) % 1000; rest != 0 {
		buf = append(buf, '.', digits[rest][0], digits[rest][1], digits[rest][2])
		for buf[len(buf)-1] == '0' {
			buf = buf[:len(buf)-1]
		}
	}
	return buf
}

func (e *encoder) bool(name string, b bool) {
	e.buf = strconv.AppendBool(e.begin(name), b)
}

// float keeps three decimals, and leaves out what is no number.
func (e *encoder) float(name string, v float64) {
	if !math.IsNaN(v) && !math.IsInf(v*1000, 0) {
		e.buf = appendRounded(e.begin(name), v)
	}
}

// duration counts in unit, and leaves out what is unknown.
func (e *encoder) duration(name string, d, unit time.Duration) {
	if d >= 0 {
		e.buf = appendDuration(e.begin(name), d, unit)
	}
}

func appendDuration(buf []byte, d, unit time.Duration) []byte {
	return appendRounded(buf, float64(d)/float64(unit))
}

// time leaves out the zero time.
func (e *encoder) time(name string, t time.Time) {
	if !t.IsZero() {
		e.buf = append(t.UTC().AppendFormat(append(e.begin(name), '"'), time.RFC3339Nano), '"')
	}
}

func (e *encoder) string(name, s string) {
	buf := e.begin(name)
	for _, c := range []byte(s) {
		if !plain[c] {
			quoted, _ := json.Marshal(human.Clean(s)) // a string always marshals
			e.buf = append(buf, quoted...)
			return
		}
	}
	e.buf = append(append(append(buf, '"'), s...), '"')
}

// plain is the bytes that stand in a string as they are.
var plain = func() (is [256]bool) {
	for c := ' '; c <= '~'; c++ {
		is[c] = c != '"' && c != '\\'
	}
	return is
}()

// optional leaves out the empty string.
func (e *encoder) optional(name, s string) {
	if s != "" {
		e.string(name, s)
	}
}

func (e *encoder) strings(name string, list []string) {
	e.open(name, '[')
	for _, s := range list {
		e.string("", s)
	}
	e.close(']')
}

// count writes a member whose name comes from the input.
func (e *encoder) count(name string, n int64) {
	e.string("", name)
	e.buf = strconv.AppendInt(append(e.buf, ':'), n, 10)
}

// amount is count for a fraction.
func (e *encoder) amount(name string, v float64) {
	e.string("", name)
	e.buf = appendRounded(append(e.buf, ':'), v)
}
