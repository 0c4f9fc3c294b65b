package parse

import (
	"math"
	"time"

	"ratetop/model/call"
)

// units works out the unit of a source's bare durations. One value cannot tell: 3.4 may be seconds or milliseconds.
// So each votes for the unit in which it is a usual latency, and all are read in the one that leads.
type units struct {
	votes        [len(unitChoices)]int64
	lead         int  // the index of the unit with the most votes
	count        int  // of the durations read
	inconsistent bool // the leading unit changed after some calls were passed on
}

// A bareDuration is what it takes to read a held call's duration again.
type bareDuration struct {
	callNote
	held int // the call's place among the latest
	time call.Instant
}

var unitChoices = [...]struct {
	unit time.Duration
	name string
}{{time.Millisecond, "milliseconds"}, {time.Second, "seconds"}, {time.Nanosecond, "nanoseconds"}}

// read gives a call its duration. It comes before the call is put in order.
func (u *units) read(c *call.Call, note *callNote, o *order) {
	if u.vote(note.unitless) {
		u.inconsistent = u.inconsistent || u.count > len(o.bare)
		for _, b := range o.bare {
			held := &o.held.latest[b.held].Call
			held.Time = b.time
			u.apply(held, &b.callNote)
		}
	}
	u.count++
	if !o.forwards {
		o.bare = append(o.bare, bareDuration{*note, len(o.held.latest), c.Time})
	}
	u.apply(c, note)
}

// vote reports whether the lead has changed.
func (u *units) vote(n float64) bool {
	choice, weight := 0, int64(4)
	switch fraction := n != math.Trunc(n); {
	case n >= 200_000:
		choice = 2
	case n < 1 && fraction:
		choice = 1
	case n < 15 && fraction: // slow in seconds, or quick in milliseconds
		choice, weight = 1, 1
	case n <= 1: // 0 and 1 fit any
		weight = 0
	case n < 15:
		weight = 1
	case n <= 60:
		weight = 2
	}
	u.votes[choice] += weight
	if u.votes[choice] <= u.votes[u.lead] {
		return false
	}
	u.lead = choice
	return true
}

func (u *units) apply(c *call.Call, note *callNote) {
	c.Duration = call.Unknown
	if d := note.unitless * float64(unitChoices[u.lead].unit); d < float64(24*time.Hour) {
		c.Duration = time.Duration(d + 0.5)
	}
	if note.atStart {
		c.Time = c.Time.Add(max(c.Duration, 0))
	}
}

func (u *units) name() string { return unitChoices[u.lead].name }
