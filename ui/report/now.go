package report

import (
	"cmp"
	"time"

	"ratetop/model/snapshot"
)

// nowKeys is how many keys' now lines open a report.
const nowKeys = 3

// nowLines words the worst few keys that are in trouble now, and names the others.
func (r Report) nowLines() (lines []string) {
	var others []string
	for _, k := range r.Keys {
		switch {
		case k.State > snapshot.NearLimit:
		case len(lines) < r.few(nowKeys):
			lines = append(lines, r.now(k))
		default:
			others = append(others, r.Key(k.KeyID))
		}
	}
	switch {
	case len(others) > 0:
		return append(lines, r.Say("More keys are in trouble: %s.", r.List(others)))
	case len(lines) == 0 && r.Total.Throttled > 0:
		return []string{r.Say("No key is blocked now.")}
	}
	return lines
}

func (r Report) now(k *snapshot.Key) string {
	return r.NowLine(k, r.Now, cmp.Or(r.Zone, time.UTC)).String()
}
