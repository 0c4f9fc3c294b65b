package model

import (
	"fmt"

	"ratetop/internal/human"
)

// One repeat of a URL with a new key can be a new write.
const minUnsafeRetries = 2

var unsafeWriteRetry = &rule{
	Rule: Rule{"unsafe-write-retry", "A POST or PATCH is retried with a new idempotency key, or with none logged, twice or more."},
	on:   onRetry,
	see: func(s *step) {
		c, method := &s.retry.of, s.lane.endpoint.method
		switch {
		case method != "POST" && method != "PATCH", s.retry.routine, c.class == Unauthorized, c.class == Forbidden:
		case c.idempotency != 0 && c.idempotency == s.call.Idempotency:
			s.dossier().suspect(s.job).against++
		case c.idempotency != 0 || !s.call.Traits.Has(CoarseTime) || c.tries > 1:
			_, who := s.note()
			if c.idempotency != 0 {
				who.worst = 1
			}
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		v, ok := d.convict(minUnsafeRetries)
		if !ok {
			return Finding{}
		}
		what := fmt.Sprintf("%s retried %s on %s", human.List(v.jobs), human.Count(v.count, "write"), of.view.Name)
		if v.worst == 0 {
			return v.finding(Info, what+" with no idempotency key in the log.",
				"If the write must not happen twice, send one idempotency key with every try, and log it.")
		}
		return v.finding(Warning, what+" with a new idempotency key, so they can be applied twice.",
			"Make the key once for each write, outside the retry loop.")
	},
}
