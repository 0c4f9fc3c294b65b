package rule

import (
	"cmp"
	"time"

	"ratetop/model/engine"
	"ratetop/model/message"
)

// longWaits is the longest wait that a job was given.
type longWaits struct{ longest time.Duration }

func (l longWaits) plus(later longWaits) longWaits { return longWaits{max(l.longest, later.longest)} }

func waitExceedsTimeout(opts *Options) checker {
	timeoutOf := func(job string) time.Duration { return cmp.Or(opts.JobTimeouts[job], opts.JobTimeout) }
	return &rule[longWaits]{
		Rule: Rule{"wait-exceeds-timeout", "A wait is longer than the job's timeout, where one is given."},
		on:   engine.OnRefusal | engine.OnFailure,
		see: func(r *rule[longWaits], c *engine.Facts) {
			if timeout := timeoutOf(c.Job.Name); timeout > 0 && c.Call.Wait > timeout {
				waits := r.count(c, c.Calls)
				waits.longest = max(waits.longest, c.Call.Wait)
			}
		},
		judge: atLeast[longWaits](1),
		tell: func(v *verdict[longWaits], of subject) (summary, advice message.Text) {
			jobs := v.jobNames()
			return message.New("%s got %s on %s longer than the timeout of %s, up to %s.",
					jobs, message.Count(v.count, "wait"), of.name, message.Duration(timeoutOf(jobs[0])), message.Duration(v.notes.longest)),
				message.New("Requeue the work with that delay instead of sleeping through it.")
		},
	}
}
