package model

import (
	"fmt"
	"strings"

	"ratetop/internal/human"
)

var sharedAcrossEnvs = &rule{
	Rule: Rule{"shared-across-envs", "One key is used in two environments."},
	on:   onHandover,
	see: func(s *step) {
		// A host or an address says nothing of the credential behind it.
		if s.key.kind <= ByAddress {
			return
		}
		before, now := s.key.previous.caller.Value().Env, s.call.Caller.Value().Env
		if before != "" && now != "" && !strings.EqualFold(before, now) {
			d, _ := s.note()
			d.name(before)
			d.name(now)
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		return Finding{
			Severity: Warning,
			Summary:  fmt.Sprintf("%s is used in %d environments: %s.", of.view.Name, len(d.names), human.List(d.names)),
			Advice:   "Issue a key for each environment, so that a test run cannot use up production's limits.",
		}
	},
}
