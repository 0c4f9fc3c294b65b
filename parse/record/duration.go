package record

import (
	"cmp"
	"strings"
	"time"

	"ratetop/parse/amount"
)

// Unitless reports whether a Duration's unit is told by neither its name nor its value, and gives the number.
func (r *Record) Unitless() (float64, bool) {
	if !r.Has(Duration) || r.Unit != 0 || r.startUnit != 0 {
		return 0, false
	}
	return amount.Number(r.values[Duration])
}

// maxDuration is longer than any call takes. More is an overflow or a wrong unit.
const maxDuration = 24 * time.Hour

// Span returns the Duration field, if its unit is known.
func (r *Record) Span() (time.Duration, bool) {
	value := r.Get(Duration)
	if n, ok := smallNumber(value); ok && r.Unit != 0 && r.Unit <= time.Second { // nearly every one
		return n * r.Unit, true
	}
	unit := cmp.Or(r.Unit, r.startUnit)
	if unit == time.Second && amount.TwoWays(value, ',') { // hardly any call takes 1,000 seconds
		value = strings.Replace(value, ",", ".", 1)
	}
	d, ok := amount.Span(value, unit)
	return d, ok && d <= maxDuration
}

// smallNumber reads one to four digits.
func smallNumber(s string) (n time.Duration, ok bool) {
	for i := range min(len(s), 4) {
		if s[i]-'0' > 9 {
			return 0, false
		}
		n = 10*n + time.Duration(s[i]-'0')
	}
	return n, s != "" && len(s) <= 4
}
