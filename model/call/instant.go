package call

import "time"

// Instant is a time in Unix nanoseconds. Zero means unknown.
type Instant int64

// InstantOf converts t. The zero time gives zero.
func InstantOf(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(t.UnixNano())
}

// Time converts i, in UTC. Zero gives the zero time.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i)).UTC()
}

// Add returns i moved by d.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d) }

// Sub returns the time from earlier to i.
func (i Instant) Sub(earlier Instant) time.Duration { return time.Duration(i - earlier) }

// Unknown stands for a duration or a count that the input does not give.
const Unknown = -1

// Seconds converts a number of seconds, up to some 30 years.
func Seconds(s float64) time.Duration { return time.Duration(min(s, 1e9) * 1e9) }
