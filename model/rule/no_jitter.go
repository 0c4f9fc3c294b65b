package rule

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/retry"
)

const (
	// minWave is more retries in one instant than a few workers make by chance.
	minWave = 8
	// waveSpread is how far apart timers that were set to one instant go off.
	waveSpread = 100 * time.Millisecond
	// minWavePause leaves out retries with no pause, which has no room for jitter.
	minWavePause = 2 * waveSpread
)

// A wave is a group of a job's retries that started in the same instant.
type wave struct {
	start         call.Instant
	size, counted int32
	waiting       int32 // the job's failures that awaited a retry when the first started
}

// waves is the size of a job's largest wave.
type waves struct{ largest int32 }

func (w waves) plus(later waves) waves { return waves{max(w.largest, later.largest)} }

func noJitter() checker {
	var latest jobTable[wave]
	return &rule[waves]{
		Rule:      Rule{"no-jitter", "8 or more of a job's retries, and half of all that wait, start within 100 ms."},
		on:        engine.OnRetry,
		event:     true,
		remembers: &latest,
		see: func(r *rule[waves], c *engine.Facts) {
			if c.Retry.Tie == retry.Guessed {
				return
			}
			w := latest.at(c.Job)
			if c.Start.Sub(w.start).Abs() > waveSpread {
				*w = wave{start: c.Start, waiting: c.Retry.Waiting}
			}
			w.size++
			if w.size < minWave || 2*w.size < w.waiting || c.Retry.Gap < minWavePause || c.Call.Traits.Has(call.CoarseTime) {
				return
			}
			all := r.count(c, int64(w.size-w.counted))
			all.largest = max(all.largest, w.size)
			w.counted = w.size
		},
		judge: atLeast[waves](minWave),
		tell: func(v *verdict[waves], of subject) (summary, advice message.Text) {
			return message.New("%s retried on %s in waves: up to %s retries woke in the same instant, %s in all.",
					v.jobNames(), of.name, message.Int(v.notes.largest), message.Int(v.count)),
				message.New("Add a random share to each pause, so that retries spread out.")
		},
	}
}
