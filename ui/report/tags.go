package report

import (
	"fmt"
	"strings"

	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/ui/phrase"
)

// shownValues is how many of a tag's values are listed.
const shownValues = 5

// tags lists the values of a source's bracketed words, and the flags that would read more of it.
func (p *page) tags(s *snapshot.Source) {
	shown := false
	for place, values := range s.Tags {
		if len(values) == 0 {
			continue
		}
		shown = true
		count := human.Count(len(values), "value")
		if values[len(values)-1].Name == "" {
			count += " or more"
		}
		list := phrase.Tallies(values[:min(len(values), shownValues)])
		if len(values) > shownValues {
			list += ", …"
		}
		p.text(fmt.Sprintf("  tag%-7d", place+1), count+": "+list)
	}
	if flags := s.Guess.Flags(); len(flags) > 0 {
		p.verbatim("  try       " + strings.Join(flags, " "))
	}
	if shown {
		p.text("            ", "Any tag can be named: --field job=tagN, --field key=tagN or --key-by tagN.")
	}
}
