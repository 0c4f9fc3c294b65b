package parse

import (
	"testing"
	"time"
)

func TestSkimmingFindsTheTimeWhereverALineHasIt(t *testing.T) {
	p, err := New(Options{Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	want := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	for _, line := range []string{
		`2026-03-01 09:00:00,000 INFO GET /x 200`,
		`Mar  1 09:00:00 host app[12]: GET /x 200`,
		`192.0.2.1 - - [01/Mar/2026:18:00:00 +0900] "GET /x HTTP/1.1" 200 5`,
		`{"url":"https://api.example.com:8443/orders/9999999999","time":"2026-03-01T09:00:00Z","reset":1772359200}`,
		`{"level":30,"time":1772355600000,"status":200}`,
		`level=info ts=1772355600.000 status=200`,
	} {
		if got := p.NewSkimmer(want.Add(time.Hour)).Latest([]byte("no time\n" + line + "\n")).Time(); !got.Equal(want) {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func FuzzSkim(f *testing.F) {
	p, err := New(Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte("ts=1772355600 [01/Mar/2026:18:00:00 +0900]\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		s := p.NewSkimmer(time.Unix(1772355600, 0))
		if half := s.Latest(text); s.Latest(append([]byte("no time\n"), text...)) != half {
			t.Error("a line with no time changes the result")
		}
	})
}
