package scope

import (
	"maps"
	"math"
	"strconv"
	"testing"
	"time"

	"ratetop/model/call"
)

// newSeries returns the series of a new credential of a host, which has brought some readings.
func newSeries(h *host, job string, readings ...reading) *series {
	s := (&credential{host: h}).follow("core")
	s.job = job
	for _, r := range readings {
		s.add(&r)
	}
	return s
}

// rising is n readings a second apart, each one higher.
func rising(from time.Duration, used float64, n int) (readings []reading) {
	for i := range n {
		readings = append(readings, window(from+time.Duration(i)*time.Second, used+float64(i)))
	}
	return readings
}

func TestTheEvidenceThatAGuessNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		bits, unseen, luck float64
		guesses            int
		want               bool
	}{
		"8 bits":                     {8, 3, 0, 1, true},
		"fewer":                      {7.9, 3, 0, 1, false},
		"running in step":            {100, 2.9, 0, 1, false},
		"3 more with each doubling":  {14, 3, 0, 4, true},
		"fewer among 4 guesses":      {13.9, 3, 0, 4, false},
		"twice what a wrong one got": {18, 3, 5, 1, true},
		"less than twice":            {17.9, 3, 5, 1, false},
	} {
		h := new(host)
		leader, follower := newSeries(h, "a"), newSeries(h, "b")
		leader.owner.unseen = 50 // from before the guess
		g := follower.guessAfter(leader)
		g.bits, h.guesses, h.luckBits = c.bits, c.guesses, c.luck
		follower.owner.unseen += c.unseen
		if g.proven() != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestWhatAReadingDoesToAGuess(t *testing.T) {
	for name, c := range map[string]struct {
		own, partners, used float64 // the follower's use before, the leader's since, and the follower's now
		before, after, luck float64
		dropped             bool
	}{
		"next after a rise of 32":       {69, 100, 101, 0, 4, 0, false},
		"next after a rise of 2":        {99, 100, 101, 0, 1, 0, false},
		"a rise of its own one call":    {100, 100, 101, 0, 0, 0, false},
		"calls between":                 {69, 100, 105, -1, -2, 0, false},
		"calls between once too often":  {69, 100, 105, -2, -3, 0, true},
		"lower, with little evidence":   {69, 100, 70, 10, -3, 10, true},
		"lower, with much":              {69, 100, 70, 12, -2, 12, false},
		"lower, with more than is luck": {69, 100, 70, 100, 42, 32, false},
	} {
		h := new(host)
		follower, leader := newSeries(h, "b"), newSeries(h, "a")
		follower.latest, follower.readings, leader.latest = window(0, c.own), 1, window(time.Second, c.partners)
		g := follower.guessAfter(leader)
		g.bits = c.before
		follower.add(new(window(2*time.Second, c.used)))
		if g.bits != c.after || h.luckBits != c.luck || g.dropped != c.dropped || (len(leader.guesses) == 0) != c.dropped {
			t.Errorf("%s: %v bits, %v of luck, dropped: %v", name, g.bits, h.luckBits, g.dropped)
		}
	}
}

func TestOnlyAChangeOfTurnsIsEvidence(t *testing.T) {
	h := new(host)
	leader, follower := newSeries(h, "a", window(0, 127)), newSeries(h, "b", window(time.Second, 128), window(2*time.Second, 140))
	if len(leader.guesses) != 1 || follower.guesses[0].bits != 3.5 { // half of the 7 bits in a first reading of 128
		t.Errorf("%+v", follower.guesses)
	}
}

func TestAPartnerIsSoughtOnlyAfterAnUnexplainedRise(t *testing.T) {
	for name, c := range map[string]struct {
		searches int
		reading  reading
		guessed  bool
	}{
		"a rise to the partner's use": {1, window(time.Minute, 101), true},
		"no search is left":           {0, window(time.Minute, 101), false},
		"a rise past it":              {1, window(time.Minute, 102), false},
	} {
		h := new(host)
		s := newSeries(h, "b", window(0, 69))
		newSeries(h, "old", window(-time.Second, 100))
		newSeries(h, "earlier", window(time.Second, 100))
		latest := newSeries(h, "a", window(3*time.Second, 100))
		newSeries(h, "between", window(2*time.Second, 100))
		s.owner.searches = c.searches
		g := s.add(&c.reading)
		if (g != nil) != c.guessed || s.owner.searches != 0 || g != nil && (g.leader != latest || g.bits != 4) {
			t.Errorf("%s: %+v, with %d searches left", name, g, s.owner.searches)
		}
	}
}

func TestWhenANewCredentialHasTakenOver(t *testing.T) {
	for name, c := range map[string]struct {
		first                    float64 // the new credential's first reading
		oldCalls, newCalls       int
		newJob                   string
		before, after, comesBack bool // a stranger begins with use before or after it; the old one calls again
		want                     bool
	}{
		"at a use of 256":                {first: 256, oldCalls: 1, newCalls: 3, want: true},
		"at 255":                         {first: 255, oldCalls: 3, newCalls: 3},
		"after 2 calls":                  {first: 256, oldCalls: 1, newCalls: 2},
		"the same job at 4":              {first: 4, oldCalls: 3, newCalls: 3, newJob: "a", want: true},
		"the same job after 2 old calls": {first: 200, oldCalls: 2, newCalls: 3, newJob: "a"},
		"a stranger before, at 2,048":    {first: 2048, oldCalls: 1, newCalls: 3, before: true, want: true},
		"a stranger before, at 2,047":    {first: 2047, oldCalls: 1, newCalls: 3, before: true},
		"a stranger after, at 2,048":     {first: 2048, oldCalls: 1, newCalls: 3, after: true, want: true},
		"a stranger after, at 2,047":     {first: 2047, oldCalls: 1, newCalls: 3, after: true},
		"the old one calls again":        {first: 256, oldCalls: 1, newCalls: 3, comesBack: true},
	} {
		h := new(host)
		newSeries(h, "fresh", window(0, 3)) // so little use makes no stranger
		if c.before {
			newSeries(h, "stranger", window(0, 50))
		}
		old := newSeries(h, "a", rising(time.Second, c.first-float64(c.oldCalls), c.oldCalls)...)
		s := newSeries(h, c.newJob, rising(time.Minute, c.first, c.newCalls)...)
		g := s.guesses[0]
		if c.after {
			newSeries(h, "stranger", window(2*time.Minute, 50))
		}
		if c.comesBack {
			old.add(new(window(2*time.Minute, c.first+3)))
		}
		if g.leader != old || g.proven() != c.want {
			t.Errorf("%s: want %v of %+v", name, c.want, g.takeover)
		}
	}
}

func TestATakeoverDuringCallsInFlightIsWorthLess(t *testing.T) {
	h := new(host)
	newSeries(h, "a", window(0, 317).lasting(2*time.Second))
	s := newSeries(h, "b", window(time.Second, 320))
	if got := s.guesses[0].takeover.bits; math.Abs(got-6) > 1e-9 { // one of 5 readings in 320
		t.Errorf("%v bits", got)
	}
}

func TestAnotherLimitCanTellTwoCredentialsApart(t *testing.T) {
	for used, want := range map[float64]bool{21: true, 30: true, 20: false} {
		h := new(host)
		old, s := newSeries(h, "a", window(0, 255)), newSeries(h, "b", rising(time.Second, 256, 3)...)
		old.owner.follow("search").latest = window(0, 20)
		s.owner.follow("search").latest = window(time.Second, used)
		if s.guesses[0].proven() != want || old.owner.readsApartFrom(s.owner, "core") == want {
			t.Errorf("20 and then %v: want one key: %v", used, want)
		}
	}
}

func TestWhichReadingOfASeriesStands(t *testing.T) {
	slow := window(0, 100).lasting(2 * time.Second)
	for name, c := range map[string]struct {
		earlier, later reading
		want           float64
	}{
		"a later one":                 {slow, window(3*time.Second, 90), 90},
		"a higher one in flight":      {slow, window(time.Second, 101), 101},
		"a lower one in flight":       {slow, window(time.Second, 99), 100},
		"one of the window before":    {slow, window(time.Second, 900).resetting(0), 100},
		"a refusal that adds nothing": {bucket(0, 39), bucket(250*ms, 40).ofRefusal(), 39},
		"a refusal after a rise":      {bucket(0, 39), bucket(300*ms, 40).ofRefusal(), 40},
	} {
		if got := newSeries(new(host), "a", c.earlier, c.later).latest.used; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatIsFollowedHasCaps(t *testing.T) {
	h := new(host)
	s := newSeries(h, "a", window(0, 1))
	guesses := 0
	for i := range 256 {
		if !s.listed {
			t.Fatalf("it left the list after %d others", i)
		}
		other := newSeries(h, "b", window(0, 1))
		for _, g := range []*guess{s.guessAfter(other), other.guessAfter(s)} {
			if g != nil {
				guesses++
			}
		}
		s.owner.follow(strconv.Itoa(i))
	}
	if s.listed || len(h.recent) != 256 || guesses != 8 || h.guesses != 8 || len(s.owner.series) != 4 {
		t.Errorf("listed: %v of %d, with %d guesses and %d limits", s.listed, len(h.recent), guesses, len(s.owner.series))
	}
}

func TestJoinLeadsEachCredentialToTheFirst(t *testing.T) {
	a, b, c, d := call.KeyID{Name: "a"}, call.KeyID{Name: "b"}, call.KeyID{Name: "c"}, call.KeyID{Name: "d"}
	known := map[call.KeyID]call.KeyID{d: c}
	same, news := Join(known, []Pair{{b, d}, {a, b}})
	if !news || !maps.Equal(same, map[call.KeyID]call.KeyID{b: a, c: a, d: a}) || len(known) != 1 {
		t.Errorf("got %v, %v", same, news)
	}
	for _, pairs := range [][]Pair{nil, {{d, b}}} {
		if again, news := Join(same, pairs); news || !maps.Equal(again, same) {
			t.Errorf("%v gives %v, %v", pairs, again, news)
		}
	}
}

func TestJoinStopsAt100000(t *testing.T) {
	known := map[call.KeyID]call.KeyID{}
	for i := range 99_999 {
		known[call.KeyID{Name: strconv.Itoa(i)}] = call.KeyID{}
	}
	if same, _ := Join(known, []Pair{{Second: call.KeyID{Name: "a"}}, {Second: call.KeyID{Name: "b"}}}); len(same) != 100_000 {
		t.Errorf("%d credentials", len(same))
	}
}
