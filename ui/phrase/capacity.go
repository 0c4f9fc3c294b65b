package phrase

import (
	"strings"

	"ratetop/model/snapshot"
)

// Capacity words a limit's size, marked if it was learned: "600s", "~13".
func Capacity(g *snapshot.Gauge) string {
	size := strings.TrimPrefix(outOf(g.Limit), "/")
	if g.Learned != nil {
		return "~" + size
	}
	return size
}
