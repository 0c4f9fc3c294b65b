package rule

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/retry"
)

// Three gaps show a trend, and three such signs rule out the luck of jitter.
const minFlatGaps, minFlatRetries = 3, 3

const (
	// Without the headers, steady gaps may be a steady Retry-After, unless they are well under its one second.
	belowAnyWait = 900 * time.Millisecond
	// A gap has grown when it is longer than the first by half and by timerNoise.
	timerNoise = 50 * time.Millisecond
	// usualBackoffCap is where most backoffs stop growing.
	usualBackoffCap = 30 * time.Second
)

// flatGaps is the latest of a job's gaps that did not grow.
type flatGaps struct{ gap time.Duration }

func (flatGaps) plus(later flatGaps) flatGaps { return later }

func noBackoff() checker {
	return &rule[flatGaps]{
		Rule: Rule{"no-backoff", "With no wait given, the gaps between a request's retries do not grow."},
		on:   engine.OnRetry,
		see: func(r *rule[flatGaps], c *engine.Facts) {
			f, gap := c.Retry.Of, c.Retry.Gap
			transient := f.Class == call.Throttled || f.Class == call.NoResponse || f.Status >= 500
			visible := f.Traits.Has(call.HeadersLogged) || f.Class == call.NoResponse || gap < belowAnyWait
			switch {
			case !transient || !visible || f.Wait >= 0 || f.OwnGaps+1 < minFlatGaps || f.Traits.Has(call.CoarseTime):
			case c.Retry.Tie < retry.SameRequest:
			case max(f.LongestGap, gap) > f.FirstGap*3/2+timerNoise, gap >= usualBackoffCap:
				r.episode(c).partOf(c.Job).excused++
			default:
				r.count(c, 1).gap = gap
			}
		},
		judge: atLeast[flatGaps](minFlatRetries),
		tell: func(v *verdict[flatGaps], of subject) (summary, advice message.Text) {
			return message.New("%s retried on %s without backing off: %s came no later than the first, about %s apart.",
					v.jobNames(), of.name, message.Count(v.count, "retry"), message.Duration(v.notes.gap)),
				message.New("Double the pause after each failure, with jitter and a cap.")
		},
	}
}
