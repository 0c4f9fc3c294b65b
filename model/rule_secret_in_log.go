package model

import (
	"fmt"

	"ratetop/internal/human"
)

var secretInLog = &rule{
	Rule: Rule{"secret-in-log", "A call's line holds a raw credential."},
	on:   onSecret,
	see:  func(s *step) { s.note() },
	judge: func(d *dossier, of *subject) Finding {
		v, _ := d.convict(1)
		return v.finding(Warning,
			fmt.Sprintf("A raw credential for %s was logged with %s.", of.view.Name, human.Count(d.count, "call")),
			"Log an alias or a hash instead, and treat the credential as known to all who can read the log.")
	},
}
