package phrase

import "ratetop/model/snapshot"

// Capacity words a limit's size, marked if it was learned: "600s", "~13", "≥6".
func Capacity(g *snapshot.Gauge) string {
	if g.Learned != nil {
		return Mark(g.Learned.AtLeast, true) + size(g.Limit)
	}
	return size(g.Limit)
}
