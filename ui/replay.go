package ui

import (
	"context"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/ui/history"
)

// A replay is a stretch of one key's demand.
type replay struct {
	key      call.KeyID
	from, to time.Time
}

// replayMargin takes in the calls that led up to an incident, and the retries that came after.
const replayMargin = 5 * time.Minute

// replayAt covers the key's last run of refusals by the cursor, or else the time just before it.
func replayAt(s *scene, k *snapshot.Key) replay {
	r := replay{k.KeyID, s.cursor().Add(-call.Lookback), s.cursor()}
	refusals := slices.DeleteFunc(slices.Clone(k.Incidents), func(in snapshot.Incident) bool { return in.Refused == 0 })
	if i := history.Nearest(refusals, s.cursor()); i >= 0 {
		r.from, r.to = refusals[i].From.Add(-replayMargin-history.Lead(k)), refusals[i].To.Add(replayMargin)
	}
	if r.from.Before(s.present.From) {
		r.from = s.present.From
	}
	if r.to.After(s.present.Now) {
		r.to = s.present.Now
	}
	return r
}

func (r replay) run(ctx context.Context, feed Feed) (whatif.WhatIf, error) {
	return feed.WhatIf(ctx, r.key, r.from, r.to, nil)
}
