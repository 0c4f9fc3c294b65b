package export

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/snapshot"
)

// Caps on what gets series of its own. What is in trouble, or has series already, may go up to twice each cap.
const (
	maxKeys    = 500
	maxRows    = 2_500 // of jobs, and of endpoints
	maxSources = 1_000
)

// staleAfter is the silence after which a row or a source is stale, as a key is.
const staleAfter = 10 * time.Minute

// A need is how much something needs series of its own.
type need uint8

const (
	stale need = iota
	active
	troubled
	blocked
)

func needOfKey(k *snapshot.Key, refused bool) need {
	switch {
	case k.State == snapshot.Blocked:
		return blocked
	case k.State == snapshot.Stale:
		return stale
	case k.State != snapshot.Healthy || refused:
		return troubled
	}
	return active
}

func needSince(last, now time.Time) need {
	if now.Sub(last) > staleAfter {
		return stale
	}
	return active
}

// A claim asks for a place on the page.
type claim[ID comparable] struct {
	id     ID
	need   need
	listed bool // it was on the previous page
	last   time.Time
}

// choose returns those that get a place. One that has a place loses it only to one with more need.
func choose[ID comparable](claims []claim[ID], limit int) map[ID]bool {
	slices.SortStableFunc(claims, func(a, b claim[ID]) int {
		return cmp.Or(cmp.Compare(b.need, a.need), cmp.Compare(oneIf(b.listed), oneIf(a.listed)), b.last.Compare(a.last))
	})
	chosen := map[ID]bool{}
	for _, c := range claims {
		if len(chosen) < limit || len(chosen) < 2*limit && (c.listed || c.need >= troubled) {
			chosen[c.id] = true
		}
	}
	return chosen
}
