package parse

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/parse/stamp"
)

const (
	day = 24 * time.Hour
	// probeCalls is how many calls show which way a source runs. maxProbe is how many when their times are all but
	// equal, or have no year.
	probeCalls, maxProbe = 64, 1 << 14
	// maxHeld caps the calls that wait for the end of their source: it is newest first, or its times have no date.
	maxHeld = 1_000_000
)

// order is the last stage of an Assembler. It holds a source's first calls until it knows which way they run and when
// they begin, and then passes them to its timeline, oldest first.
type order struct {
	timeline
	held     backlog
	bare     []bareDuration // the durations of the held calls, to be read again if their unit changes
	first    heldTime
	last     call.Instant // the last held time
	up, down int          // how often the held times go each way

	forwards  bool
	reversed  bool
	releasing bool         // the held calls are on their way out
	start     call.Instant // where the first of them belongs, if its time leaves that open
}

func (o *order) put(c *call.Call, doubt stamp.Doubt) {
	if o.releasing {
		o.releaseAll()
	}
	if o.forwards {
		o.pass(c, doubt)
		return
	}
	if o.held.add(c, doubt) {
		o.bare = o.bare[:0]
	}
	switch {
	case c.Time == 0:
	case o.last == 0:
		o.first = heldTime{c.Time, doubt}
	case c.Time > o.last:
		o.up++
	case c.Time < o.last:
		o.down++
	}
	if c.Time != 0 {
		o.last = c.Time
	}
	if n := o.held.count; n == maxHeld || n >= probeCalls && n&(n-1) == 0 && o.seenEnough(c, doubt) {
		o.releaseAll()
	}
}

// goesOn says whether put would only accept a call whose time leaves nothing open.
func (o *order) goesOn(c *call.Call) bool {
	return o.forwards && !o.releasing && len(o.pending) == 0 && c.Time != 0 && c.Time >= o.previous.Add(-jump) && c.Time <= o.previous.Add(jump)
}

// seenEnough says whether later calls could no longer change how the held ones are read. c is the latest.
func (o *order) seenEnough(c *call.Call, doubt stamp.Doubt) bool {
	first := o.first.doubt
	// In a file from an earlier year, only a 29 February still to come would show which year it is.
	leapYear := first.Yearless && o.first.at.Time().Month() == time.February && o.written.Sub(o.first.at) > 31*day
	if o.backwards() || first.Dateless || leapYear || first.Repeat != 0 && doubt.Repeat != 0 {
		return false
	}
	return o.held.count >= maxProbe || !first.Yearless && (o.up+o.down >= 3 || c.Time == 0)
}

func (o *order) backwards() bool { return o.down >= 2 && o.down > 4*o.up }

func (o *order) releaseAll() {
	for o.held.count > 0 {
		o.releasePart()
	}
}

// releasePart passes on the oldest part of the held calls.
func (o *order) releasePart() {
	if !o.releasing {
		o.releasing = true
		o.bare = nil
		o.forwards = !o.backwards()
		o.reversed = o.reversed || !o.forwards
		o.start = o.findStart()
	}
	part := o.held.take(!o.forwards)
	for i := range part {
		c := &part[i]
		if c.Time != 0 && o.start != 0 {
			c.Time, o.start = o.start, 0
		}
		o.pass(&c.Call, c.doubt)
	}
	if o.held.count == 0 {
		o.held, o.bare = backlog{}, nil
		o.last, o.up, o.down = 0, 0, 0
		o.releasing = false
	}
}

// A heldTime is the time of a held call.
type heldTime struct {
	at    call.Instant
	doubt stamp.Doubt
}

// findStart places the first held time so that the last is not after the source was written. It returns zero if there
// is nothing to place.
func (o *order) findStart() call.Instant {
	if o.previous != 0 || len(o.pending) > 0 || !o.held.doubtful {
		return 0
	}
	times := o.held.times()
	if !o.forwards {
		slices.Reverse(times)
	}
	start, doubt := times[0].at, times[0].doubt
	switch {
	case doubt.Dateless:
		if over := o.try(start, times).latest.Sub(o.written.Add(stamp.DaySlack)); over > 0 && o.written != 0 {
			return o.reader.Back(start, 0, int(over/day)+1)
		}
	case doubt.Yearless:
		end := times[len(times)-1].at
		leap := slices.IndexFunc(times, func(t heldTime) bool { return t.doubt.Yearless && o.reader.IsLeapDay(t.at) })
		if leap >= 0 {
			end = times[leap].at
		}
		// Each time was placed by itself, so one that seems long after a later line is in too late a year.
		years := 0
		for o.reader.Back(start, years, 0).Sub(end) > 183*day {
			years++
		}
		if years > 0 {
			return o.reader.Back(start, years, 0)
		}
	case doubt.Repeat != 0:
		later := o.try(doubt.Later(start), times)
		endsInDoubt := times[len(times)-1].doubt.Repeat != 0
		if later.falls+later.strays == 0 && (!endsInDoubt || later.latest.Sub(o.written).Abs() <= jump) {
			return doubt.Later(start)
		}
	}
	return 0
}

// try returns the timeline that the times would make if they began at start.
func (o *order) try(start call.Instant, times []heldTime) *timeline {
	t := &timeline{reader: o.reader}
	t.pass(&call.Call{Time: start}, stamp.Doubt{})
	for _, next := range times[1:] {
		t.out = t.out[:0]
		t.pass(&call.Call{Time: next.at}, next.doubt)
	}
	t.judgeAll(0)
	return t
}

// flushPart lets go of some calls, or of none when none is left. now is the wall time at which the last was read.
func (o *order) flushPart(now time.Time) {
	if at := call.InstantOf(now); o.written == 0 || o.written > at {
		o.written = at
	}
	for before := len(o.out); o.held.count > 0; {
		o.releasePart()
		if len(o.out) > before {
			return
		}
	}
	o.judgeAll(call.InstantOf(now))
}

// flush lets go of all calls.
func (o *order) flush(now time.Time) {
	for o.held.count > 0 || len(o.pending) > 0 {
		o.flushPart(now)
	}
}
