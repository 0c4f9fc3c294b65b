package amount

import (
	"strconv"
	"testing"
	"time"
)

func TestANumberIsReadInEveryUsualSpelling(t *testing.T) {
	for want, texts := range map[float64][]string{
		1500:    {"1500", "1500.0", "1,500", "1,500.00", "1 500", "1\u00a0500", "1'500", "1.500,0", "1500,0", "1.5e3", "1,5E+03", "１５００", "１，５００", " +1500 "},
		2.5:     {"2.5", "2,5", "2,50", "2.500", "２．５"},
		0.125:   {"0,125"},
		1234567: {"1,234,567", "1.234.567"},
	} {
		for _, text := range texts {
			if got, ok := Number(text); !ok || got != want {
				t.Errorf("%q gives %v, %v; want %v", text, got, ok, want)
			}
		}
	}
	for _, text := range []string{"", "-1", "NaN", "Inf", "0x10", "1_000", "1,2,3", "5, 10", "1.2.3", "192.0.2.1", "1e400", "12 34", "1234567890123456"} {
		if got, ok := Number(text); ok {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestASpanKeepsItsOwnUnit(t *testing.T) {
	for want, texts := range map[time.Duration][]string{
		305 * time.Second:       {"305", "305000 ms", "305,000ms", "5m5s", "5 minutes and 5 seconds", "5분 5초", "PT5M5S", "0:05:05", "３０５초"},
		2500 * time.Millisecond: {"2,5", "2,5 s", "2.5 Sec", "2500000µs", "00:00:02.5"},
	} {
		for _, text := range texts {
			if got, ok := Span(text, time.Second); !ok || got != want {
				t.Errorf("%q gives %v, %v; want %v", text, got, ok, want)
			}
		}
	}
	for _, text := range []string{"", "5", "-1s", "5 apples", "1s 2s", "5:05", "401 days", "3 s=1"} {
		if got, ok := Span(text, 0); ok {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"1.234,5", "１，５００ ms", "1h2m and 3,5s", "PT1S", "0:00:01", "1e9", "0.3", "12.000000000000000001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, isNumber := Number(text)
		if plain, ok := Plain(text); ok && (!isNumber || n != plain) || isNumber && !(n >= 0 && n <= 1e15) {
			t.Errorf("the number is %v", n)
		}
		if plain, ok := Plain(text); ok {
			if want, err := strconv.ParseFloat(text, 64); err != nil || plain != want {
				t.Errorf("the plain number is %v, want %v", plain, want)
			}
		}
		if d, ok := Span(text, time.Second); ok && (d < 0 || d > MaxSpan) {
			t.Errorf("the span is %v", d)
		}
		if d, length := LeadingSpan(text); d < 0 || d > MaxSpan || length > len(text) {
			t.Errorf("it starts with %v in %d bytes", d, length)
		}
	})
}
