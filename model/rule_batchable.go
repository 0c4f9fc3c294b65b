package model

import (
	"fmt"
	"strings"

	"ratetop/internal/human"
)

// minBatchable is enough calls for batching to free half a bucket.
const minBatchable = 20

var batchable = &rule{
	Rule: Rule{"batchable", "A key under pressure fetches items one by one, or in pages of 20 or fewer."},
	on:   onPressure | onRefusal,
	see: func(s *step) {
		if p := s.lane.endpoint; p.method == "GET" && (strings.HasSuffix(p.name, "}") || s.call.Traits.Has(SmallPage)) {
			s.note()
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		var v verdict
		var top *lane
		var most int64
		for _, who := range d.suspects {
			var fetches int64
			for _, l := range who.job.lanes {
				n := l.batchableCalls()
				if fetches += n; n > most {
					top, most = l, n
				}
			}
			// Batching must be able to take a good part off the key.
			if who.count >= 2 && fetches >= minBatchable && 3*fetches >= of.view.Calls {
				v.jobs, v.count = append(v.jobs, who.job.program.name), v.count+fetches
			}
		}
		if v.count == 0 {
			return Finding{}
		}
		how, advice := "one item at a time", "Fetch many items in one call, by listing their ids or filtering the collection."
		if top.smallPages > 0 {
			how, advice = "in small pages", "Raise limit= to the most that the endpoint allows."
		}
		return v.finding(Info, fmt.Sprintf("%s fetched %s on %s in %s, most of them %s.",
			human.List(v.jobs), how, of.view.Name, human.Count(v.count, "call"), top.endpoint.name), advice)
	},
}

func (l *lane) batchableCalls() (n int64) {
	if l.endpoint.method != "GET" {
		return 0
	}
	if !strings.HasSuffix(l.endpoint.name, "}") {
		return int64(l.smallPages)
	}
	n = l.ok
	for _, s := range l.statuses {
		n += s.Count
	}
	return n
}
