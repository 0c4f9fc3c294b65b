package model

import "fmt"

var missingRetryAfter = &rule{
	Rule: Rule{"missing-retry-after", "Two or more throttled replies whose headers are logged give no wait."},
	on:   onRefusal,
	see: func(s *step) {
		if s.call.Wait < 0 && s.call.Traits.Has(HeadersLogged) {
			s.note()
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		if d.count < 2 {
			return Finding{}
		}
		return Finding{
			Severity: Info,
			Summary:  fmt.Sprintf("%d of the %d refusals on %s gave no Retry-After.", d.count, of.view.Throttled, of.view.Name),
			Advice:   "If the server is yours, send it; if not, back off exponentially with jitter.",
		}
	},
}
