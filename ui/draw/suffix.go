package draw

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// suffixCounts says how many different names of a column end in each suffix.
type suffixCounts map[string]int

// suffixesOf yields the ends of a name that start at a separator, the longest first.
func suffixesOf(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 1; i < len(name); i++ {
			if strings.IndexByte(".-_", name[i]) >= 0 && !yield(name[i:]) {
				return
			}
		}
	}
}

// countSuffixes returns nil for a column in which every name fits.
func countSuffixes(rows [][]Line, column, width int) suffixCounts {
	if width == 0 || !slices.ContainsFunc(rows, func(cells []Line) bool { return cells[column].Width() > width }) {
		return nil
	}
	counts, seen := suffixCounts{}, map[string]bool{}
	for _, cells := range rows {
		name := cells[column].String()
		if seen[name] {
			continue
		}
		seen[name] = true
		for suffix := range suffixesOf(name) {
			counts[suffix]++
		}
	}
	return counts
}

// lastLabel matches an end such as ".com" or ".log", which tells little even when no other name has it.
var lastLabel = regexp.MustCompile(`^\.[a-z]+$`)

// shorten cuts a name's shared suffix first, and its middle only if that is not enough. A path loses its middle.
func (counts suffixCounts) shorten(cell Line, width int) Line {
	if len(cell) != 1 || cell.Width() <= width || strings.Contains(cell[0].text, "/") {
		return cell.Shorten(width)
	}
	name, tone := cell[0].text, cell[0].tone
	for suffix := range suffixesOf(name) {
		if counts[suffix] < 2 && !lastLabel.MatchString(suffix) {
			continue
		}
		stem := tone.Text(strings.TrimSuffix(name, suffix))
		if stem.Width() < width {
			return cell.Clip(width)
		}
		return stem.Shorten(width)
	}
	return cell.Shorten(width)
}
