package limit

import (
	"cmp"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

const (
	// forecastFrom is the fill from which a forecast is worth a warning: before it, a short run would raise one.
	forecastFrom = 1.0 / 3
	// After a pause of staleHorizons, the trend starts anew. It gives no forecast from one horizon later.
	staleHorizons = 4
	// leastRise is the share of a limit that a rise must pass to be more than rounding.
	leastRise = 1.0 / 200
)

// trend remembers a limit's use at two earlier moments, one horizon apart, to tell how fast it fills.
type trend struct {
	older, newer pastUse
}

type pastUse struct {
	at   call.Instant
	used float64
}

// horizonOf is long enough to even out single calls, and short against the time that the limit takes to fill: a 20th
// of its window, within 2 s and a minute.
func horizonOf(l call.Limit) time.Duration {
	return min(max(cmp.Or(l.Window, time.Hour)/20, 2*time.Second), time.Minute)
}

// follow notes the use at a time if a horizon has passed, and reports whether it has.
func (t *trend) follow(used float64, at call.Instant, horizon time.Duration) bool {
	if at.Sub(t.newer.at) < horizon {
		return false
	}
	now := pastUse{at, used}
	*t = trend{older: t.newer, newer: now}
	if at.Sub(t.older.at) > staleHorizons*horizon {
		t.older = now
	}
	return true
}

// fullIn forecasts how long the limit lasts at the current rate, or Unknown if it will not fill.
func (l *Limit) fullIn(u use, now call.Instant) time.Duration {
	from := l.trend.older
	span, rise := now.Sub(from.at), u.used-from.used
	switch {
	case u.used >= u.capacity:
		return 0
	case span < l.horizon, span > (staleHorizons+1)*l.horizon, rise <= leastRise*u.capacity:
		return call.Unknown
	}
	left := call.Seconds((u.capacity - u.used) / rise * span.Seconds())
	if !l.limiter.Fills(limiter.Trend{From: from.at, To: now, Rise: rise, FullAt: now.Add(left)}) {
		return call.Unknown
	}
	return left
}
