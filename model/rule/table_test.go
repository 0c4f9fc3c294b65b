package rule

import (
	"testing"
	"time"

	"ratetop/model/call"
)

func TestATableKeepsEachNumberApart(t *testing.T) {
	var values table[int]
	numbers := []int{1000, 0, 255, 256}
	for _, n := range numbers {
		*values.at(n) = n + 1
	}
	values.clear(1)
	values.clear(5000)
	for _, n := range numbers {
		if got := *values.find(n); got != n+1 {
			t.Errorf("%d holds %d", n, got)
		}
	}
	values.clear(256)
	if *values.find(256) != 0 || values.find(600) != nil || values.find(1024) != nil || values.size() != 1024 {
		t.Errorf("%d after clearing, in a table of %d", *values.find(256), values.size())
	}
}

func TestOnlyIdleEpisodesThatDoNotFireAreEvicted(t *testing.T) {
	const sweptAt = call.Instant(time.Hour)
	idle := stretch{began: 1, latest: sweptAt - 1}
	for name, c := range map[string]struct {
		episode     episode[noNotes]
		number, new int
		after       time.Duration
		evicted     bool
	}{
		"idle":                      {episode[noNotes]{stretch: idle}, 10_000, 4096, 10 * time.Second, true},
		"among few keys":            {episode[noNotes]{stretch: idle}, 9_900, 4096, 10 * time.Second, false},
		"after few new ones":        {episode[noNotes]{stretch: idle}, 10_000, 4095, 10 * time.Second, false},
		"soon after the last sweep": {episode[noNotes]{stretch: idle}, 10_000, 4096, 10*time.Second - 1, false},
		"with a call since":         {episode[noNotes]{stretch: stretch{1, sweptAt}}, 10_000, 4096, 10 * time.Second, false},
		"one that fires":            {episode[noNotes]{stretch: idle, count: 2}, 10_000, 4096, 10 * time.Second, false},
		"after one that fired":      {episode[noNotes]{stretch: idle, past: new(verdict[noNotes])}, 10_000, 4096, 10 * time.Second, false},
	} {
		r := missingRetryAfter().(*rule[noNotes])
		*r.episodes.at(c.number) = &c.episode
		r.begun, r.sweptAt = c.new, sweptAt
		r.evictIdle(sweptAt.Add(c.after))
		if evicted := r.open(c.number) == nil; evicted != c.evicted {
			t.Errorf("%s: evicted: %v", name, evicted)
		}
	}
}
