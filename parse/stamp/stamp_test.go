package stamp

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func newReader() *Reader {
	return &Reader{Zone: time.FixedZone("KST", 9*3600), Ref: time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)}
}

func TestSpellings(t *testing.T) {
	const want = "2025-12-25T06:04:05"
	for text, fraction := range map[string]string{
		"2025-12-25T06:04:05Z": "", "2025-12-25 15:04:05,120": ".12", "2025-12-25T15:04:05.123456789+0900": ".123456789",
		"2025-12-24 23:04:05 -0700 PDT": "", "2025/12/25 15:04:05": "", "25/Dec/2025:15:04:05 +0900": "", "Thu, 25 Dec 2025 06:04:05 GMT": "",
		"Thu Dec 25 15:04:05 2025": "", "Dec 25, 2025 3:04:05 PM": "", "12/25/2025, 3:04:05 PM": "", "25.12.2025 15:04:05": "",
		"2025. 12. 25. 오후 3:04:05": "", "2025년 12월 25일 15:04:05": "", "Dec 25 15:04:05": "", "I1225 15:04:05.500000": ".5", "12-25 15:04:05.250": ".25",
		"1766642645": "", "1766642645.25": ".25", "1766642645250": ".25", "1766642645250000": ".25", "20251225 15:04:05": "",
	} {
		r := newReader()
		for _, st := range []Stamp{r.Parse(text), r.Parse(text), r.Find(text + " INFO pid 12:34")} {
			if got := st.At.Time().Format(time.RFC3339Nano); got != want+fraction+"Z" || st.Coarse != (fraction == "") {
				t.Errorf("%s: %s, coarse %v", text, got, st.Coarse)
			}
		}
	}
	for _, text := range []string{"", "soon", "2025-02-30 10:00:00", "2025-12-25 25:00:00", "0001-01-01T00:00:00Z", "12345", "address is at de:ad:12:34:56"} {
		if st := newReader().Parse(text); st.At != 0 {
			t.Errorf("%q: %v", text, st.At.Time())
		}
	}
	if st := newReader().Parse("01/02/2026 10:00:00"); !st.Ambiguous || st.At != 0 {
		t.Errorf("%+v", st)
	}
}

func TestShortcutsAgreeWithTheSearchAndWithPackageTime(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	r := newReader()
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02 15:04:05,000Z0700", "02/Jan/2006:15:04:05 -0700", "02/Jan/2006:15:04:05.000 -0700"} {
		at := time.Now()
		for i := range 5000 {
			at = at.Add(time.Duration(rng.Int64N(3e8)))
			if i%10 == 0 {
				at = time.Unix(4e8+rng.Int64N(6e9), 0).In(time.FixedZone("", 1800*(rng.IntN(48)-24)))
			}
			text := at.Format(layout)
			want, _ := time.Parse(layout, text)
			if got := r.Parse(text); got != r.search(text, false) || !got.At.Time().Equal(want) {
				t.Fatalf("%s: %v", text, got.At.Time())
			}
		}
	}
}

func FuzzStamp(f *testing.F) {
	f.Add("2025-12-25T06:04:05.120+09:00", "2025-12-25T06:04:05.999+09:00")
	f.Add("25/Dec/2025:15:04:05 +0900", "Dec 25, 2025 3:04:05 PM")
	f.Fuzz(func(t *testing.T, first, second string) {
		r := newReader()
		r.Parse(first)
		if got := r.Parse(second); got != newReader().Parse(second) || got.At < 0 || r.Find(second).At < 0 {
			t.Errorf("%+v", got)
		}
	})
}

func TestATimeThatAMessageSpeaksOfIsNotTheLines(t *testing.T) {
	for line, own := range map[string]bool{
		"GET /x 429 reset at 2025-12-25T06:04:05Z":                     false,
		"GET /orders?page=2&since=2025-12-25T06:04:05Z 429":            false,
		"429, blocked until 2025-12-25 15:04:05":                       false,
		"GET /x 429 Retry-After: Thu, 25 Dec 2025 15:04:05 +0900":      false,
		"HTTP 429, try again on Dec 25, 2025 3:04:05 PM":               false,
		`Started GET "/x?a=1" for ::1 at 2025-12-25 15:04:05 +0900`:    true,
		"[password-reset] WARNING 2025-12-25 15:04:05 GET /x 429":      true,
		"level=warning app=retry time=2025-12-25T06:04:05Z status=429": true,
	} {
		if st := newReader().Find(line); own != (st.At != 0) {
			t.Errorf("%s: %v", line, st.At.Time())
		}
	}
}

func TestAZoneIsReadInEverySpelling(t *testing.T) {
	want := time.Date(2025, 12, 25, 6, 4, 5, 0, time.UTC)
	for zone, clock := range map[string]string{
		"UTC+9": "15:04:05", "GMT+09": "15:04:05", "UTC+5:30": "11:34:05", "UTC-3": "03:04:05", "+09:00": "15:04:05",
		"Asia/Seoul": "15:04:05", "America/New_York": "01:04:05", "JST": "15:04:05",
	} {
		r := &Reader{Zone: time.UTC}
		for _, written := range []string{" " + zone, " (" + zone + ")", "[" + zone + "]"} {
			text := "2025-12-25 " + clock + written
			if got := r.Find(text + " INFO x"); !got.At.Time().Equal(want) || r.Parse(text) != got || !got.Zoned {
				t.Errorf("%s gives %v", text, got.At.Time())
			}
		}
		given, err := Zone(zone)
		if err != nil || want.In(given).Format(time.TimeOnly) != clock {
			t.Errorf("%s as a flag gives %v, %v", zone, given, err)
		}
	}
	if _, err := Zone("CST"); err == nil || !strings.Contains(err.Error(), "Asia/Shanghai") {
		t.Errorf("CST gives %v, want its meanings", err)
	}
}
