package record

import (
	"cmp"
	"strings"
	"time"

	"ratetop/parse/provider"
)

// Unitless reports whether a Duration's unit is told by neither its name nor its value, and gives the number.
func (r *Record) Unitless() (float64, bool) {
	if !r.Has(Duration) || r.Unit != 0 || r.startUnit != 0 {
		return 0, false
	}
	return provider.Number(r.values[Duration])
}

// maxDuration is longer than any call takes. More is an overflow or a wrong unit.
const maxDuration = 24 * time.Hour

// Span returns the Duration field, if its unit is known.
func (r *Record) Span() (time.Duration, bool) {
	value := r.Get(Duration)
	if n, ok := smallNumber(value); ok && r.Unit != 0 && r.Unit <= time.Second { // nearly every one
		return n * r.Unit, true
	}
	if n, ok := provider.Number(value); ok {
		unit := cmp.Or(r.Unit, r.startUnit)
		n *= float64(unit)
		return time.Duration(n + 0.5), unit != 0 && n <= float64(maxDuration)
	}
	if value == "" {
		return 0, false
	}
	value = strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(value, " ", ""), "PT"))
	if h, rest, ok := strings.Cut(value, ":"); ok { // 0:00:00.048
		value = h + "h" + strings.Replace(rest, ":", "m", 1) + "s"
	}
	d, err := provider.ParseSpan(value)
	return d, err == nil && d >= 0 && d <= maxDuration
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
