package engine

import (
	"slices"

	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// tellGaps tells each kind of gap once, for all the jobs that have it. On a key that is in no trouble,
// only missing tokens are worth telling: the user has stated their limit.
func tellGaps(keys []*snapshot.Key) (told []message.Text) {
	var jobs [snapshot.NoHeaders + 1][]string
	for _, k := range keys {
		for _, gap := range k.Gaps {
			list := &jobs[gap.Missing]
			if (k.Throttled > 0 || k.State == snapshot.NearLimit || gap.Missing == snapshot.NoTokens) && !slices.Contains(*list, gap.Job) {
				*list = append(*list, gap.Job)
			}
		}
	}
	for missing, names := range jobs {
		if len(names) > 0 {
			told = append(told, snapshot.Missing(missing).Tell(firstNames(names, "more job")))
		}
	}
	return told
}
