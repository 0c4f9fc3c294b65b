package rule

import (
	"time"

	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

const (
	// maxSkew is the difference between clocks that goes unremarked.
	maxSkew = 5 * time.Second
	// minSkewRun rules out a stalled reply or a slow log write.
	minSkewRun = 5
	// maxSkewDrift tells a wrong clock from a cached reply, whose Date is old too but whose age keeps changing.
	maxSkewDrift = 3 * time.Second
	// zoneStep is the step in which nearly all time zones differ.
	zoneStep = 30 * time.Minute
)

// skew is a run of calls whose time is far, and about equally far, ahead of their Date.
type skew struct {
	by    time.Duration
	calls int64
}

func (skew) plus(later skew) skew { return later }

func clockSkew() checker {
	var runs table[skew]
	return &rule[skew]{
		Rule:      Rule{"clock-skew", "The Date header and the log's clock differ by over 5 s on 5 calls in a row."},
		on:        engine.OnDate,
		ofSource:  true,
		remembers: &runs,
		see: func(r *rule[skew], c *engine.Facts) {
			// The server wrote its Date, cut to the second, at some time between the call's start and end.
			date, run := c.Call.Date.Add(time.Second/2), runs.at(c.Key.Number)
			switch by := min(max(date, c.Start), c.At).Sub(date); {
			case by.Abs() <= maxSkew:
				run.calls = 0
			case run.calls > 0 && (by-run.by).Abs() < maxSkewDrift:
				run.calls++
			default:
				*run = skew{by, 1}
			}
			if run.calls >= minSkewRun {
				e := r.episode(c)
				e.add(c, c.Job, 1+oneIf(run.calls == minSkewRun)*(minSkewRun-1))
				e.notes = *run
			}
		},
		judge: func(e *episode[skew]) verdict[skew] {
			return e.whole(snapshot.Warning)
		},
		tell: func(v *verdict[skew], of subject) (summary, advice message.Text) {
			by, source := v.notes.by.Abs(), message.Name(v.evidence[0].Source)
			advice = message.New("Fix this host's clock: a Retry-After given as a date is off by as much.")
			if by > zoneStep/2 && (by-by.Round(zoneStep)).Abs() < 2*maxSkew {
				advice = message.New("That looks like a time zone: give the log's zone with --tz.")
			}
			if v.notes.by < 0 {
				return message.New("The clock of %s is %s behind the server's.", source, wholeSeconds(by)), advice
			}
			return message.New("The clock of %s is %s ahead of the server's.", source, wholeSeconds(by)), advice
		},
	}
}
