package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ratetop/internal/human"
)

const (
	sharedKeyName = "shared-key"
	// sharedWithin is the longest quota window that jobs commonly compete for.
	sharedWithin = 10 * time.Minute
)

var sharedKey = &rule{
	Rule: Rule{sharedKeyName, "Two or more jobs use one key within 10 minutes."},
	on:   onHandover | onRefusal,
	see: func(s *step) {
		if before := &s.key.previous; s.events&onHandover != 0 && before.job != s.job && s.at.Sub(before.at) <= sharedWithin {
			// Within one log, a line that names no job is no sign of a second one.
			if before.source != s.call.Source || !before.caller.Value().JobGuessed && !s.call.Caller.Value().JobGuessed {
				d := s.dossier()
				d.suspect(before.job).count++
				d.add(s, s.job, 1)
			}
		}
		if d := find(s.key.cases, s.rule); d != nil && s.events&onRefusal != 0 && s.at.Sub(d.last) <= sharedWithin {
			d.proven = true
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		v, _ := d.convict(1)
		rows := slices.DeleteFunc(slices.Clone(of.view.Jobs), func(r Row) bool { return !slices.Contains(v.jobs, r.Name) })
		if len(rows) < 2 {
			return Finding{}
		}
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(b.Calls, a.Calls) })
		f := Finding{Severity: Warning, Advice: "Give each job its own key, or make them share one limiter."}
		for _, r := range rows {
			f.Jobs, f.Count = append(f.Jobs, r.Name), f.Count+r.Calls
		}
		shares := make([]string, len(rows))
		for i, r := range rows {
			shares[i] = r.Name + " " + human.Percent(r.Calls, max(f.Count, 1))
		}
		f.Summary = fmt.Sprintf("%s is shared by %d jobs: %s.", of.view.Name, len(rows), human.List(shares))
		switch {
		case of.key.kind <= ByAddress:
			f.Severity, f.Advice = Info, "They may hold different keys: record the key or its alias to be sure."
		case d.proven:
			f.Severity = Critical
		}
		return f
	},
}
