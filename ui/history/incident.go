package history

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// An Incident is an incident and its key.
type Incident struct {
	snapshot.Incident
	Key       *snapshot.Key
	OtherKeys int // how many more keys a joined incident is on; Key is the one that it hit worst
}

// Incidents returns those of the keys, in the order that they ended.
func Incidents(keys ...*snapshot.Key) (all []Incident) {
	for _, k := range keys {
		for _, in := range k.Incidents {
			all = append(all, Incident{Incident: in, Key: k})
		}
	}
	slices.SortStableFunc(all, func(a, b Incident) int { return a.To.Compare(b.To) })
	return all
}

// Compare puts the worse incident first.
func Compare(a, b Incident) int { return cmp.Compare(b.Refused+b.Failed, a.Refused+a.Failed) }

// joinWithin is the longest gap between two keys' parts in one incident.
const joinWithin = time.Minute

// Joined makes one incident of those that are close in time and share a cause. It returns them in the order that they began.
func Joined(incidents []Incident) (joined []Incident) {
	type run struct {
		index int // in joined
		worst Incident
		keys  map[*snapshot.Key]bool
	}
	latest := map[cause]*run{}
	slices.SortStableFunc(incidents, func(a, b Incident) int { return a.From.Compare(b.From) })
	for _, in := range incidents {
		c := causeOf(in)
		r := latest[c]
		if r == nil || in.From.Sub(joined[r.index].To) > joinWithin {
			latest[c] = &run{index: len(joined), worst: in, keys: map[*snapshot.Key]bool{in.Key: true}}
			joined = append(joined, in)
			continue
		}
		if Compare(in, r.worst) < 0 {
			r.worst = in
		}
		r.keys[in.Key] = true
		all := &joined[r.index]
		if in.To.After(all.To) {
			all.To = in.To
		}
		all.Key = r.worst.Key
		all.OtherKeys = len(r.keys) - 1
		all.Refused += in.Refused
		all.Failed += in.Failed
	}
	return joined
}

// A cause is what incidents on different keys must share to be one.
type cause struct {
	provider   string
	class      call.Class // Throttled, Unavailable, or Unauthorized for both 401 and 403
	limit, job string
	onlyOn     *snapshot.Key // set in place of the rest when the cause is not known
}

// Refusals are counted by limit for a whole key, not for each incident. A limit with this share of them stands for all.
const dominantLimitShare = 0.8

func causeOf(in Incident) cause {
	k := in.Key
	provider := cmp.Or(k.Provider, k.Host)
	if in.Refused >= in.Failed {
		if len(k.ThrottledBy) == 0 || float64(k.ThrottledBy[0].Count) < dominantLimitShare*float64(k.Throttled) {
			return cause{onlyOn: k}
		}
		job := jobWithMost(k, func(s *snapshot.Stats) int64 { return s.Throttled })
		return cause{provider: provider, class: call.Throttled, limit: k.ThrottledBy[0].Limit, job: job}
	}
	// An incident does not say how its calls failed. The key's totals do, if they leave only one way.
	switch {
	case denied(&k.Stats) <= in.Failed/2:
		return cause{provider: provider, class: call.Unavailable}
	case serverErrors(&k.Stats) <= in.Failed/2:
		return cause{provider: provider, class: call.Unauthorized, job: jobWithMost(k, denied)}
	}
	return cause{onlyOn: k}
}

func denied(s *snapshot.Stats) int64 { return s.Count(call.Unauthorized) + s.Count(call.Forbidden) }

func serverErrors(s *snapshot.Stats) (n int64) {
	for _, c := range s.Status {
		if c.Class == call.Unavailable || c.Class == call.OtherClass && c.Status/100 == 5 {
			n += c.Count
		}
	}
	return n
}

func jobWithMost(k *snapshot.Key, count func(*snapshot.Stats) int64) string {
	if len(k.Jobs) == 0 {
		return ""
	}
	return slices.MaxFunc(k.Jobs, func(a, b snapshot.Row) int { return cmp.Compare(count(&a.Stats), count(&b.Stats)) }).Name
}
