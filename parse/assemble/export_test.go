package assemble

import (
	"strings"
	"testing"
)

// A WatchedRule is a rule's sample, and whether the rule has applied to a line.
type WatchedRule struct {
	Name, Sample, Want string
	Applied            bool
	TriedOn            []string // the text of each fragment that reached it
}

// WatchRules makes every rule note when it applies, until the test ends.
func WatchRules(t *testing.T) (watched []*WatchedRule) {
	t.Helper()
	for i, r := range rules {
		w := &WatchedRule{Name: r.name, Sample: r.sample, Want: r.want}
		watched = append(watched, w)
		t.Cleanup(func() { rules[i] = r })
		if r.fragment != nil {
			rules[i].fragment = func(j *Joiner, f *Fragment) bool {
				w.TriedOn = append(w.TriedOn, strings.Clone(f.Text))
				taken := r.fragment(j, f)
				w.Applied = w.Applied || taken
				return taken
			}
		}
		if r.call != nil {
			rules[i].call = func(j *Joiner, c Call) verdict {
				v := r.call(j, c)
				w.Applied = w.Applied || v != undecided
				return v
			}
		}
	}
	return watched
}
