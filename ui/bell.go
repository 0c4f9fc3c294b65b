package ui

import (
	"ratetop/model/snapshot"
)

// A bell remembers which critical findings are active.
type bell struct {
	active map[rowID]bool // nil until the input has loaded: findings in the stored input ring no bell
}

// rings reports whether s has a critical finding that the snapshot before it had not.
func (b *bell) rings(s *snapshot.Snapshot) (news bool) {
	if s.Loading {
		return false
	}
	active := make(map[rowID]bool, len(b.active))
	for i := range s.Findings {
		if f := &s.Findings[i]; f.Active && f.Severity == snapshot.Critical {
			id := findingID(f)
			active[id] = true
			news = news || b.active != nil && !b.active[id]
		}
	}
	b.active = active
	return news
}
