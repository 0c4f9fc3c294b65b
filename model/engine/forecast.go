package engine

import (
	"cmp"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// forecastFrom is the fill from which a forecast is worth a warning: before it, a short run would raise one.
const forecastFrom = 1.0 / 3

// trend remembers a limit's use at two earlier moments, one horizon apart, to tell how fast it fills.
type trend struct {
	older, newer pastUse
}

type pastUse struct {
	at   call.Instant
	used float64
}

// horizonOf is long enough to even out single calls, and short against the time that the limit takes to fill.
func horizonOf(l call.Limit) time.Duration {
	return min(max(cmp.Or(l.Window, time.Hour)/20, 2*time.Second), time.Minute)
}

func (l *Limit) trendDue(t call.Instant) bool { return t.Sub(l.trend.newer.at) >= l.horizon }

// followTrend notes the use at t, and reports whether a horizon has passed.
func (l *Limit) followTrend(used float64, t call.Instant) bool {
	if !l.trendDue(t) || t == 0 {
		return false
	}
	horizon, now := l.horizon, pastUse{t, used}
	l.trend = trend{older: l.trend.newer, newer: now}
	if t.Sub(l.trend.older.at) > 4*horizon {
		l.trend.older = now
	}
	return true
}

// fullIn forecasts how long the limit lasts at the current rate, or Unknown if it will not fill.
func (l *Limit) fullIn(used, capacity float64, now call.Instant) time.Duration {
	from, horizon := l.trend.older, l.horizon
	span, rise := now.Sub(from.at), used-from.used
	switch {
	case used >= capacity:
		return 0
	case span < horizon, span > 5*horizon, used <= from.used+capacity/200:
		return call.Unknown
	}
	left := call.Seconds((capacity - used) / rise * span.Seconds())
	if !l.limiter.Fills(limiter.Trend{From: from.at, To: now, Rise: rise, FullAt: now.Add(left)}) {
		return call.Unknown
	}
	return left
}
