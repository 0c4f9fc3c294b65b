package snapshot

import (
	"iter"
	"slices"
)

// Whole stands in for the lists that a brief snapshot cuts short. The engine makes each item as it is asked for.
type Whole struct {
	KeyCount int
	Keys     iter.Seq[*Key]
	Findings iter.Seq[*Finding]
}

// Extend gives a brief snapshot its whole lists.
func Extend(s *Snapshot, w *Whole) { s.whole = w }

// KeyCount is the number of AllKeys.
func (s *Snapshot) KeyCount() int {
	if s.whole != nil {
		return s.whole.KeyCount
	}
	return len(s.Keys)
}

// AllKeys is Keys with those that Options.Brief left out. Each may be written over by the next.
func (s *Snapshot) AllKeys() iter.Seq[*Key] {
	if s.whole != nil {
		return s.whole.Keys
	}
	return slices.Values(s.Keys)
}

// AllFindings is the same for Findings.
func (s *Snapshot) AllFindings() iter.Seq[*Finding] {
	if s.whole != nil {
		return s.whole.Findings
	}
	return func(yield func(*Finding) bool) {
		for i := range s.Findings {
			if !yield(&s.Findings[i]) {
				return
			}
		}
	}
}
