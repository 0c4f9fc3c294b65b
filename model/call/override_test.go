package call

import (
	"testing"
	"time"
)

func TestNginxSpellingAndScopesOverrideALimit(t *testing.T) {
	routes := &Routes{Name: "/v1"}
	zone := Limit{Name: "z", Capacity: 10, Window: time.Second, Algorithm: LeakyBucket, Scope: PerAddress, Routes: routes, RefusesWith: 503}
	changed := func(capacity float64, window time.Duration) Limit {
		l := zone
		l.Capacity, l.Window, l.Counts = capacity, window, CountsAccepted
		return l
	}
	bucket := func(capacity float64, window time.Duration, scope Scope) Limit {
		return Limit{Name: "z", Capacity: capacity, Window: window, Algorithm: LeakyBucket, Counts: CountsAccepted, Scope: scope}
	}
	for _, c := range []struct {
		text       string
		from, want Limit
	}{
		{"z=4r/s,burst=7,nodelay", zone, changed(8, 2*time.Second)},
		{"z=2r/s", zone, changed(10, 5*time.Second)},
		{"z=2r/s,burst=0", zone, changed(1, time.Second/2)},
		{"z=30r/m,shared", Limit{}, bucket(1, 2*time.Second, Shared)},
		{"z=1r/s,per-address,burst=2", Limit{}, bucket(3, 3*time.Second, PerAddress)},
		{"z=1r/s", Limit{Name: "z", Capacity: 600, Window: time.Hour}, bucket(1, time.Second, PerKey)},
		{"z=5/1s,per-endpoint", Limit{}, Limit{Name: "z", Capacity: 5, Window: time.Second, Algorithm: SlidingWindow, Scope: PerEndpoint}},
	} {
		o, err := ParseOverride(c.text)
		if got := o.Apply(c.from); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", c.text, got, err, c.want)
		}
	}
}

func TestBadRatesAndBurstsAreErrors(t *testing.T) {
	for _, text := range []string{"z=0r/s", "z=NaNr/s", "z=4r/h", "z=r/s", "z=4r/s,burst=-1", "z=4r/s,burst=", "z=4/s,burst=2", "z=4r/s,fixed"} {
		if _, err := ParseOverride(text); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}
