package stamp

import (
	"time"

	"ratetop/model/call"
)

// A Doubt is what a timestamp leaves open, for its place in the file to decide. The zero value leaves nothing open.
type Doubt struct {
	Dateless bool  // a time of day, placed on the last day that fits Reader.Ref
	Yearless bool  // placed in the last year that fits Reader.Ref
	Repeat   uint8 // minutes until the clock, put back, shows the same time again
}

// Later is the second of the two moments that a repeated time names.
func (d Doubt) Later(at call.Instant) call.Instant {
	return at.Add(time.Duration(d.Repeat) * time.Minute)
}

const (
	// disorder is how far a time can be behind the previous line's without meaning the next day or the repeated hour.
	disorder = 5 * time.Minute
	// sameYear is how near the previous line a date must be to take its year from it.
	sameYear = 31 * 24 * time.Hour
	// maxRepeat is more than any clock is put back by.
	maxRepeat = 4 * time.Hour
)

// Follow returns the moment that a time names, given that of the line before it.
func (r *Reader) Follow(previous, at call.Instant, d Doubt) call.Instant {
	if step := at.Sub(previous); step.Abs() <= disorder {
		return at
	}
	switch {
	case d.Dateless:
		before := previous.Add(-disorder).Time().In(r.Zone)
		for days := 0; ; days++ {
			moved, repeat := r.onDay(at, before.Year(), before.Month(), before.Day()+days)
			if moved = firstAfter(previous, moved, repeat); moved.Sub(previous) >= -disorder || days == 2 {
				return moved
			}
		}
	case d.Yearless && at.Sub(previous).Abs() > sameYear:
		_, month, day := at.Time().In(r.Zone).Date()
		for _, near := range [...]call.Instant{previous.Add(-sameYear), previous.Add(sameYear)} {
			year := near.Time().Year()
			moved, repeat := r.onDay(at, year, month, day)
			if (date{year, int(month), day}).valid() && moved.Sub(previous).Abs() <= sameYear {
				return firstAfter(previous, moved, repeat)
			}
		}
	}
	return firstAfter(previous, at, d)
}

// firstAfter chooses between the two moments of a repeated time. Long after both, another log has begun.
func firstAfter(previous, at call.Instant, d Doubt) call.Instant {
	if later := d.Later(at); at.Sub(previous) < -disorder && previous.Sub(later) < later.Sub(at) {
		return later
	}
	return at
}

// Back moves a time back by years and days of the calendar.
func (r *Reader) Back(at call.Instant, years, days int) call.Instant {
	year, month, day := at.Time().In(r.Zone).Date()
	moved, _ := r.onDay(at, year-years, month, day-days)
	return moved
}

// IsLeapDay reports whether a time is on 29 February.
func (r *Reader) IsLeapDay(at call.Instant) bool {
	_, month, day := at.Time().In(r.Zone).Date()
	return month == time.February && day == 29
}

// onDay returns the same time of day on another day.
func (r *Reader) onDay(at call.Instant, year int, month time.Month, day int) (call.Instant, Doubt) {
	t := at.Time().In(r.Zone)
	hour, minute, second := t.Clock()
	return r.earlier(time.Date(year, month, day, hour, minute, second, t.Nanosecond(), r.Zone))
}

// earlier returns the first moment at which the zone's clock shows what it does at t.
func (r *Reader) earlier(t time.Time) (call.Instant, Doubt) {
	at := call.Instant(t.UnixNano())
	if at > r.steadyFrom && at < r.steadyTo {
		return at, Doubt{}
	}
	start, end := t.ZoneBounds()
	r.steadyFrom, r.steadyTo = 0, 1<<63-1
	if !start.IsZero() {
		r.steadyFrom = call.InstantOf(start.Add(maxRepeat))
		if back := putBack(start); t.Sub(start) < back {
			r.steadyTo = 0
			return at.Add(-back), Doubt{Repeat: uint8(back.Minutes())}
		}
	}
	if !end.IsZero() {
		r.steadyTo = call.InstantOf(end.Add(-maxRepeat))
		if back := putBack(end); back > 0 && end.Sub(t) <= back {
			return at, Doubt{Repeat: uint8(back.Minutes())}
		}
	}
	return at, Doubt{}
}

// putBack is how far the clock of t's zone is put back at t.
func putBack(t time.Time) time.Duration {
	_, before := t.Add(-time.Second).Zone()
	_, after := t.Zone()
	return min(time.Duration(before-after)*time.Second, maxRepeat)
}
