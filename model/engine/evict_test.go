package engine

import (
	"testing"
	"time"

	"ratetop/model/call"
)

func TestAKeyIsKeptWhileItCallsOrIsBlocked(t *testing.T) {
	const last call.Instant = 1_800_000_000e9
	for name, c := range map[string]struct {
		wait, silence time.Duration
		want          bool
	}{
		"silent for 10 minutes": {call.Unknown, 10 * time.Minute, false},
		"silent for longer":     {call.Unknown, 10*time.Minute + 1, true},
		"as its wait ends":      {time.Hour, time.Hour, false},
		"after its wait":        {time.Hour, time.Hour + 1, true},
	} {
		k := &arrivedKey{last: last}
		k.ordered.noteOutcome(&call.Call{Time: last, Status: 429, Class: call.Throttled, Wait: c.wait}, 1)
		if got := k.evictableAt(last.Add(c.silence)); got != c.want {
			t.Errorf("%s: evictable is %v", name, got)
		}
		if k.ordered.at = last; k.ordered.QuietAt(last.Add(c.silence)) != c.want {
			t.Errorf("%s: quiet is %v", name, !c.want)
		}
	}
}
