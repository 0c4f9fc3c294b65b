package model

import (
	"cmp"
	"fmt"
	"time"

	"ratetop/internal/human"
)

var waitExceedsTimeout = &rule{
	Rule: Rule{"wait-exceeds-timeout", "A wait is longer than the job's timeout, where one is given."},
	on:   onRefusal | onFailure,
	see: func(s *step) {
		if timeout := s.opts.timeoutOf(s.job.program.name); timeout > 0 && s.call.Wait > timeout {
			_, who := s.note()
			who.worst = max(who.worst, s.call.Wait.Seconds())
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(1)
		if !ok {
			return Finding{}
		}
		return v.finding(Warning,
			fmt.Sprintf("%s got %s on %s longer than the timeout of %s, up to %s.", human.List(v.jobs), human.Count(v.count, "wait"),
				of.view.Name, human.Duration(of.opts.timeoutOf(v.jobs[0])), human.Duration(seconds(v.worst))),
			"Requeue the work with that delay instead of sleeping through it.")
	},
}

func (o *Options) timeoutOf(job string) time.Duration {
	return cmp.Or(o.JobTimeouts[job], o.JobTimeout)
}
