package engine

import (
	"testing"

	"ratetop/model/snapshot"
)

func TestOnACalmKeyOnlyMissingTokensAreTold(t *testing.T) {
	for name, c := range map[string]struct {
		throttled int64
		state     snapshot.State
		missing   snapshot.Missing
		told      int
	}{
		"calm":           {0, snapshot.Healthy, snapshot.NoDurations, 0},
		"missing tokens": {0, snapshot.Healthy, snapshot.NoTokens, 1},
		"one refusal":    {1, snapshot.Healthy, snapshot.NoHeaders, 1},
		"near its limit": {0, snapshot.NearLimit, snapshot.NoDurations, 1},
	} {
		k := &snapshot.Key{State: c.state, Gaps: []snapshot.Gap{{Job: "a", Missing: c.missing}}}
		k.Throttled = c.throttled
		if told := tellGaps([]*snapshot.Key{k}); len(told) != c.told {
			t.Errorf("%s: %v", name, told)
		}
	}
}
