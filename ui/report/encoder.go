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

func (e *encoder) int(name string, n int64) { e.buf = strconv.AppendInt(e.begin(name), n, 10) }

// appendRounded keeps three decimals, without zeros at their end.
func appendRounded(buf []byte, v float64) []byte {
	return strconv.AppendFloat(buf, math.Round(v*1000)/1000, 'f', -1, 64)
}

func (e *encoder) bool(name string, b bool) {
	e.buf = strconv.AppendBool(e.begin(name), b)
}

// float keeps three decimals, and leaves out NaN and infinities.
func (e *encoder) float(name string, v float64) {
	if !math.IsNaN(v) && !math.IsInf(v*1000, 0) {
		e.buf = appendRounded(e.begin(name), v)
	}
}

// duration counts in unit, and leaves out what is unknown.
func (e *encoder) duration(name string, d, unit time.Duration) {
	if d >= 0 {
		e.float(name, float64(d)/float64(unit))
	}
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
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(human.Clean(s)) // a string always marshals
			e.buf = append(buf, quoted...)
			return
		}
	}
	e.buf = append(append(append(buf, '"'), s...), '"')
}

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

// amount writes a fraction whose name comes from the input.
func (e *encoder) amount(name string, v float64) {
	e.string("", name)
	e.buf = appendRounded(append(e.buf, ':'), v)
}
