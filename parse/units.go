package parse

import (
	"math"
	"time"
)

// units works out the unit of a source's bare durations. One value cannot tell: 3.4 may be seconds or milliseconds.
// So each votes for the unit in which it is a usual latency, and all are read in the one that leads.
type units struct {
	votes [len(unitChoices)]int64
	lead  int
	used  bool
}

var unitChoices = [...]struct {
	unit time.Duration
	name string
}{{time.Millisecond, "milliseconds"}, {time.Second, "seconds"}, {time.Nanosecond, "nanoseconds"}}

func (u *units) read(n float64) time.Duration {
	choice := 0
	switch {
	case n >= 200_000:
		choice = 2
	case n < 15 && n != math.Trunc(n):
		choice = 1
	}
	if n > 1 || choice == 1 { // 0 and 1 fit any
		if u.votes[choice]++; u.votes[choice] > u.votes[u.lead] {
			u.lead = choice
		}
	}
	u.used = true
	if d := n * float64(unitChoices[u.lead].unit); d < float64(24*time.Hour) {
		return time.Duration(d + 0.5)
	}
	return -1
}

func (u *units) name() string { return unitChoices[u.lead].name }
