package model

import (
	"fmt"
	"slices"

	"ratetop/internal/human"
)

var authFailure = &rule{
	Rule: Rule{"auth-failure", "A job gets 3 or more 401s or true 403s in a row, on its key or on one endpoint."},
	on:   onFailure,
	see: func(s *step) {
		run := max(s.job.denied, int64(s.lane.denied))
		if class := s.call.Class; class != Unauthorized && class != Forbidden || run < s.run {
			return
		}
		d := s.dossier()
		d.add(s, s.job, s.shareOf(run))
		d.name(s.call.Status.String())
	},
	judge: func(d *dossier, of *subject) Finding {
		v, _ := d.convict(1)
		advice := "This is no rate limit: refresh or reissue the token."
		if !slices.Contains(d.names, "401") {
			advice = "This is no rate limit: check the app's scopes, and that it is still installed."
		}
		return v.finding(Critical, fmt.Sprintf("%s was denied %s in a row with %s.",
			of.view.Name, human.Count(d.count, "call"), human.List(d.names)), advice)
	},
}

// shareOf is how many calls of a run that ends with this step are not yet counted.
func (s *step) shareOf(run int64) int64 {
	if run-s.calls < s.run {
		return run
	}
	return s.calls
}
