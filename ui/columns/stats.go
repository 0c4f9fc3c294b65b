package columns

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// Usage returns the figures of a job or an endpoint, which follow the columns that name it. The screen alone shows share,
// so reports may pass nil.
func Usage[R any](stats func(R) *snapshot.Stats, share func(R) (part, whole int64)) []Column[R] {
	of := statsOf[R](stats)
	return []Column[R]{
		of.calls(2),
		of.tokens().ScreenOnly(),
		Share("SHARE", 5, share).ScreenOnly(),
		of.refused(),
		Share("RATE", 3, func(r R) (int64, int64) { return phrase.OfClass(of(r), call.Throttled), of(r).Calls }),
		of.retried(4),
		of.lost(),
		of.failed("401", draw.Extra, call.Unauthorized).ScreenOnly(),
		of.failed("403", draw.Extra, call.Forbidden).ScreenOnly(),
		of.failed("5xx", draw.Extra, call.Unavailable).ScreenOnly(),
		of.wait(6),
		Duration("TIME P90", 7, func(r R) time.Duration { return of(r).Latency.P90 }),
	}
}

// statsOf finds a row's counts. Its methods make the columns that keys, jobs and endpoints have in common.
type statsOf[R any] func(R) *snapshot.Stats

func (of statsOf[R]) calls(drop int) Column[R] {
	return Count("CALLS", drop, draw.Plain, func(r R) int64 { return of(r).Calls })
}

func (of statsOf[R]) tokens() Column[R] {
	return Count("TOKENS", 4, draw.Plain, func(r R) int64 { return int64(of(r).Tokens) })
}

func (of statsOf[R]) refused() Column[R] {
	return Count("REFUSED", 1, draw.Bad, func(r R) int64 { return phrase.OfClass(of(r), call.Throttled) }).When(nil)
}

func (of statsOf[R]) failed(title message.Template, drop int, class call.Class) Column[R] {
	return Count(title, drop, draw.Odd, func(r R) int64 { return phrase.OfClass(of(r), class) })
}

func (of statsOf[R]) lost() Column[R] {
	return Count("LOST", 2, draw.Bad, func(r R) int64 { return of(r).Lost })
}

func (of statsOf[R]) retried(drop int) Column[R] {
	return Share("RETRIED", drop, func(r R) (int64, int64) { return of(r).Retried, of(r).Throttled })
}

func (of statsOf[R]) wait(drop int) Column[R] {
	return Duration("WAIT P90", drop, func(r R) time.Duration {
		waits := of(r).Waits
		if waits == nil || waits.Count == 0 {
			return call.Unknown
		}
		return waits.P90
	})
}
