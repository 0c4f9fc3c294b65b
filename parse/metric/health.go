package metric

import (
	"fmt"
	"slices"

	"ratetop/model/snapshot"
)

const (
	maxProblems = 10
	maxNotes    = 40
)

type health struct {
	lines, malformed, dropped int64 // of the latest page
	problems                  []snapshot.Problem
	restarts, unasked         int
}

func (h *health) begin() { h.lines, h.malformed, h.dropped, h.problems = 0, 0, 0, nil }

func (h *health) problem(line int64, reason string) {
	h.malformed++
	if len(h.problems) < maxProblems {
		h.problems = append(h.problems, snapshot.Problem{Line: line, Reason: reason})
	}
}

// Describe says what the latest page held, and which families were read and why. It quotes no label value.
func (m *Meter) Describe() snapshot.Source {
	h := &m.health
	s := snapshot.Source{Lines: h.lines, Malformed: h.malformed, Problems: slices.Clone(h.problems)}
	var chosen, passed []string
	for _, g := range m.groups {
		for _, f := range g.families {
			switch {
			case f.meaning.kind.gauge() && !f.stated && !f.uncapped:
			case f.read:
				s.Formats = tally(s.Formats, f)
				chosen = append(chosen, f.note())
				if f.bothEnds {
					passed = append(passed, fmt.Sprintf("passed over part of %s: both ends report the same calls", f.name))
				}
			case f.instead != nil:
				passed = append(passed, fmt.Sprintf("passed over %s: %s counts the same calls", f.name, f.instead.name))
			}
		}
	}
	if len(s.Formats) == 0 {
		s.Notes = append(s.Notes, "no family counts calls by HTTP status or states a limit; map one with [[metric]] in the config")
	}
	if warning := m.processes.warning(); warning != "" {
		s.Warnings = append(s.Warnings, warning)
	} else if h.restarts > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("restarts seen: %d; counters that fell count again from 0", h.restarts))
	}
	if h.dropped > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d series are not counted: the caps are %d series and %d families", h.dropped, maxSeries, maxFamilies))
	}
	if h.unasked > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d families are not queried: the cap is %d; ignore others with [[metric]] in the config", h.unasked, maxQueries))
	}
	for _, notes := range [...][]string{chosen, passed} {
		slices.Sort(notes)
		s.Notes = append(s.Notes, slices.Compact(notes)...)
	}
	s.Notes = s.Notes[:min(len(s.Notes), maxNotes)]
	return s
}

func tally(all []snapshot.Tally, f *family) []snapshot.Tally {
	if i := slices.IndexFunc(all, func(t snapshot.Tally) bool { return t.Name == f.name }); i >= 0 {
		all[i].Count += f.series
		return all
	}
	return append(all, snapshot.Tally{Name: f.name, Count: f.series})
}

func (f *family) note() string {
	why := "known from " + f.meaning.origin
	switch {
	case f.meaning.kind != calls:
	case f.group.outer == f:
		why += "; it sees refusals that the other families miss"
	case f.meaning.origin != guessed:
	case f.meaning.rank == rankHistogram:
		why = "a histogram with a status label, and no counter of the same calls"
	case f.meaning.rank == rankRefusals:
		why = "it counts refusals, and no family has a status label"
	default:
		why = "a counter with a status label"
	}
	switch {
	case f.meaning.kind == calls && f.precision == byClass:
		why += "; it has classes only, and a 4xx is not taken for a 429"
	case f.uncapped:
		why += "; nothing gives its capacity, so set one with [[metric]] in the config"
	}
	return fmt.Sprintf("read %s as %s: %s", f.name, f.meaning.kind, why)
}
