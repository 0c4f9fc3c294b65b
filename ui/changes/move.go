package changes

import (
	"math"
	"strconv"
	"strings"
	"time"

	"ratetop/model/whatif"
)

// Move returns a change with the next round value above its own, or below. ok is false when it has no value, or the
// flag takes none further that way.
func Move(c whatif.Change, up bool) (moved whatif.Change, ok bool) {
	var value string
	switch c.Kind {
	case whatif.ObeyChange, whatif.OwnKeyChange:
		return c, false
	case whatif.PaceChange, whatif.ShiftChange:
		value = c.Target() + "=" + nextDelay(c.Delay, up).String()
	case whatif.ConcurrencyChange, whatif.BatchChange:
		value = c.Job + "=" + number(nextCount(float64(c.Count), up))
	case whatif.SharedLimitChange:
		pace := nextDelay(c.Delay/time.Duration(c.Count), up)
		value = c.Key + ":" + strconv.Itoa(c.Count) + "/" + (pace * time.Duration(c.Count)).String()
	case whatif.ScaleChange:
		value = c.Job + "=" + number(next(c.Times, up))
	case whatif.TryLimitChange:
		name, rest, _ := strings.Cut(c.Limit, "=")
		end := strings.IndexAny(rest+"/", "r/,")          // nginx spells a rate 4r/s
		capacity, _ := strconv.ParseFloat(rest[:end], 64) // the change was parsed
		value = name + "=" + number(nextCount(capacity, up)) + rest[end:]
	}
	moved, err := whatif.ParseChange(c.Kind, value)
	if err != nil {
		return c, false
	}
	return moved, true
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// roundValues are those that people set, in each power of ten.
var roundValues = []int{10, 11, 12, 14, 15, 16, 18, 20, 22, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90}

// next returns the round value beyond n. It is 0 below 0.01, and past the largest that a flag takes.
func next(n float64, up bool) (below float64) {
	for power := 1.0; power < 1e17; power *= 10 {
		for _, digits := range roundValues {
			value := float64(digits) * power / 1000
			switch {
			case up && value > n:
				return value
			case !up && value >= n:
				return below
			}
			below = value
		}
	}
	return 0
}

func nextCount(n float64, up bool) float64 {
	if up {
		return math.Ceil(next(n, up))
	}
	return math.Floor(next(n, up))
}

// nextDelay moves in milliseconds, and from a minute on in whole minutes.
func nextDelay(d time.Duration, up bool) time.Duration {
	unit := time.Millisecond
	if d > time.Minute || d == time.Minute && up {
		unit = time.Minute
	}
	return time.Duration(nextCount(float64(d)/float64(unit), up)) * unit
}
