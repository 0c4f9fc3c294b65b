package model

import (
	"fmt"
	"slices"
	"time"

	"ratetop/internal/human"
)

var outage = &rule{
	Rule: Rule{"outage", "A provider answers 503 three or more times in a row, on one key or across its keys."},
	on:   onFailure,
	see: func(s *step) {
		if s.call.Class != Unavailable {
			return
		}
		if run := max(s.key.unavailable, s.key.service.unavailable); run >= s.run {
			s.noteService(s.shareOf(run)).proven = !s.call.Traits.Has(AccessLog)
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		advice := "This is their side, not your quota: check the status page, and back off meanwhile."
		if !d.proven {
			advice = "If this is nginx, add its error log, since limit_req answers 503 too; otherwise check the upstream."
		}
		return Finding{
			Severity: Critical,
			Keys:     slices.Sorted(slices.Values(d.names)),
			Summary: fmt.Sprintf("%s was unavailable for %s%s, on %s.",
				of.service.name, human.Count(d.count, "call"), spanPhrase(d), human.List(d.names)),
			Advice: advice,
		}
	},
}

func spanPhrase(d *dossier) string {
	if span := d.last.Sub(d.first); span >= time.Second {
		return " over " + human.Duration(span.Round(time.Second))
	}
	return ""
}
